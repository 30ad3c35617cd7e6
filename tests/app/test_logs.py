import datetime as dt
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.connectors.exporters import EXPORTERS, Said

CASES = Path(__file__).parents[1] / "connectors" / "cases"
READABLE = [
    case.parent for case in sorted(CASES.glob("*/expected.json")) if "refuse" not in json.loads(case.read_bytes())
]

IRC = """\
[2024-03-01 09:00:00] <ann> is the oven on?
[2024-03-01 09:00:30] *** Joins: dan (dan@example.org)
[2024-03-01 09:01:00] <bob> ann: since eight
[2024-03-01 09:02:00] <cat> who has the keys
[2024-03-01 09:03:00] <ann> ok
[2024-03-02 09:04:00] <bob> they are under the mat
"""
WHATSAPP = [
    "13/03/2024, 09:00 - Ann: bread is out\n",
    "13/03/2024, 09:01 - Bob: ok\n",
    "13/03/2024, 09:01 - Bob: ok\n",
    "13/03/2024, 09:02 - Ann: at nien\n",
    "14/03/2024, 10:00 - Cat: morning\n",
]


@pytest.fixture(autouse=True)
def bakery(run):
    Path("bakery.log").write_text(IRC)


@pytest.fixture
def ids(run):
    """The ids of `bakery.log`, which is in the default store."""
    run("ingest", "bakery.log", "--no-link")
    return [record["id"] for record in kept(run)]


def kept(run, *options):
    return run("export", "hetergraph.db", "--no-link", *options).records


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("case", READABLE, ids=lambda case: case.name)
def test_a_store_exports_and_lists_what_its_export_does(run, case):
    source = case / json.loads((case / "expected.json").read_bytes())["input"]
    assert [run("ingest", source, "--no-link").code for _ in range(2)] == [0, 0]
    assert kept(run) == run("export", source, "--no-link").records
    assert run("rooms", "hetergraph.db", "--json").records == run("rooms", source, "--json").records


def test_ingest_says_what_it_added_and_what_it_skipped(run):
    assert run("ingest", "bakery.log", "--no-link") == (0, "bakery: 5 messages added\n", "Skipped: notice (1).\n")
    assert (
        run("ingest", "bakery.log", "./bakery.log", "--no-link").out == "bakery: 0 messages added, 5 already stored\n"
    )


def test_overlapping_whatsapp_exports_keep_two_real_oks_and_take_an_edit(run):
    Path("old.txt").write_text("".join(WHATSAPP[:2]))
    Path("mid.txt").write_text("".join(WHATSAPP[:4]))
    Path("new.txt").write_text("".join(WHATSAPP).replace("at nien", "at nine <This message was edited>"))
    for name in ("old.txt", "mid.txt", "new.txt", "mid.txt"):
        run("ingest", name, "--no-link")
    assert [record["text"] for record in kept(run)] == ["bread is out", "ok", "ok", "at nine", "morning"]


def test_a_file_of_a_stored_name_is_kept_apart_unless_it_is_sent_into_the_room(run, ids):
    Path("bakery.log").write_text(IRC.replace("2024-03", "2024-04"))
    assert "--into" in run("ingest", "bakery.log", "--no-link").err
    assert [room["room"] for room in run("rooms", "hetergraph.db", "--json").records] == ["bakery", "bakery (2)"]
    run("ingest", "bakery.log", "--no-link", "--into", "bakery")
    assert len(kept(run, "--room", "bakery")) == 10


def test_a_store_linked_piece_by_piece_exports_what_the_linked_file_does(run, tiny_model):
    Path("part").mkdir()
    Path("part/bakery.log").write_text("".join(IRC.splitlines(keepends=True)[2:5]))
    for source in ("part", "bakery.log"):
        run("ingest", source, "--model", tiny_model)
    linked = run("export", "hetergraph.db", "--model", tiny_model).records
    assert {record["link"] for record in linked} == {"inferred"}
    assert linked == run("export", "bakery.log", "--model", tiny_model).records
    assert kept(run) == run("export", "bakery.log", "--no-link").records


def test_a_store_is_copied_by_ingesting_it(run, ids):
    run("ingest", "hetergraph.db", "--db", "copy.db", "--no-link")
    assert run("export", "copy.db", "--no-link").records == kept(run)


def test_rooms_lists_people_counts_and_dates(run):
    assert run("rooms", "bakery.log").out == "bakery: 5 messages, 2024-03-01 to 2024-03-02, 3 people (ann, bob, cat)\n"


def test_names_cannot_steer_the_terminal(run):
    Path("odd.jsonl").write_text(json.dumps({"room": "[red]a\x1b[2J", "speaker": "b\x1b]0;x\x07", "text": "hi"}))
    shown = run("ingest", "odd.jsonl", "--no-link").out + run("rooms", "hetergraph.db").out
    assert shown.count(r"[red]a\x1b[2J") == 2
    assert shown.replace("\n", "").isprintable()


def test_export_writes_another_form_to_a_file_and_hides_names_if_asked(run):
    assert run("export", "bakery.log", "--no-link", "--as", "csv", "-o", "out.csv", "--pseudonymise")[:2] == (0, "")
    assert len(run("export", "out.csv", "--no-link").records) == 5
    assert not re.search(r"\b(ann|bob|cat)\b", Path("out.csv").read_text("utf-8"))


def test_a_correction_sets_parent_addressees_and_thread_and_survives_an_ingest(run, ids):
    done = run("correct", "hetergraph.db", ids[4][:6], "--reply-to", ids[2][:6], "--to", "@CAT", "--to", "ann")
    assert done.out == f"{ids[4]} (bob) answers {ids[2]}, and is for cat, ann.\n"
    run("correct", "hetergraph.db", ids[2], "--opens-thread", "--to-nobody")
    run("ingest", "bakery.log", "--no-link")
    assert [
        (record["reply_to"], record["link"], record["addressees"], record["thread"]) for record in kept(run)[2::2]
    ] == [
        (None, "stated", [], ids[2]),
        (ids[2], "stated", ["cat", "ann"], ids[2]),
    ]
    for message in ids:
        run("correct", "hetergraph.db", message, "--undo")
    assert kept(run) == run("export", "bakery.log", "--no-link").records


def test_a_forgotten_person_leaves_the_file_and_does_not_come_back(run, ids):
    assert run("forget", "hetergraph.db", "--person", "Bob", typed="y\n").out.endswith("bakery: 2 messages deleted\n")
    assert "2 from forgotten people" in run("ingest", "bakery.log", "--no-link").out
    assert [record["speaker"] for record in kept(run)] == ["ann", "cat", "ann"]
    assert not re.search(b"bob|under the mat", Path("hetergraph.db").read_bytes())


def test_a_forgotten_room_leaves_the_file_and_the_others_stay(run, ids):
    Path("chat.txt").write_text("".join(WHATSAPP))
    run("ingest", "chat.txt", "--no-link")
    assert run("forget", "hetergraph.db", "--room", "bakery", "--yes").out == "bakery: 5 messages deleted\n"
    assert run("forget", "hetergraph.db", "--finish").code == 0
    assert kept(run) == run("export", "chat.txt", "--no-link").records
    assert not re.search(b"bakery|oven", Path("hetergraph.db").read_bytes())


@pytest.mark.parametrize("typed", ["n\n", ""])
def test_nothing_is_forgotten_without_a_yes(run, ids, typed):
    assert run("forget", "hetergraph.db", "--room", "bakery", typed=typed).code == 1
    assert len(kept(run)) == 5


def test_forget_does_not_choose_between_namesakes(run):
    rows = [{"speaker": "Al", "speaker_id": person, "text": "hi " + person} for person in ("U1", "U2")]
    Path("als.jsonl").write_text("\n".join(map(json.dumps, rows)))
    run("ingest", "als.jsonl", "--no-link")
    assert "one of 'U1', 'U2'" in run("forget", "hetergraph.db", "--person", "Al", "-y").err
    run("forget", "hetergraph.db", "--person", "U1", "-y")
    assert [record["speaker_id"] for record in kept(run)] == ["U2"]


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("ingest good.txt missing.log --no-link", "missing.log"),
        ("ingest missing.log --no-link --db new.db", "missing.log"),
        ("ingest good.txt --no-link --db bakery.log", "not a database"),
        ("ingest good.txt --no-link --db nowhere/new.db", "its folder"),
        ("ingest good.txt --no-link --db bolt://", "has the form"),
        ("ingest good.txt --no-link --room god", "nearest are: good"),
        ("ingest good.txt --no-link --date-order ydm", "dmy"),
        ("export bakery.log --no-link --as xlsx", "csv"),
        ("export hetergraph.db --no-link -o hetergraph.db", "overwrite"),
        ("rooms hetergraph.db --room bakers", "nearest are: bakery"),
        ("correct hetergraph.db zzz --opens-thread", "no message 'zzz'"),
        ("correct hetergraph.db {1} --reply-to {2}", "earlier"),
        ("correct hetergraph.db {1} --opens-thread --to anne", "nearest are: ann"),
        ("correct hetergraph.db {1} --opens-thread --reply-to {0}", "only one"),
        ("correct hetergraph.db {1}", "Give a correction"),
        ("correct bakery.log {1} --opens-thread", "hetergraph ingest"),
        ("forget hetergraph.db -y", "Say what"),
        ("forget hetergraph.db --person bobby -y", "nearest are: bob"),
        ("forget missing.db --room bakery -y", "exists"),
    ],
)
def test_bad_input_exits_2_with_one_message_and_changes_nothing(run, ids, command, complaint):
    Path("good.txt").write_text("".join(WHATSAPP))
    before = files()
    done = run(*command.format(*ids).split())
    assert (done.code, done.out, done.err.count("\n")) == (2, "", 1)
    assert complaint in done.err
    assert files() == before


@pytest.mark.parametrize(
    "command", ["--help", "rooms hetergraph.db", "export bakery.log --no-link", "ingest bakery.log --no-link"]
)
def test_commands_that_need_no_model_import_no_torch(ids, command):
    arguments = [sys.executable, "-X", "importtime", "-m", "hetergraph", *command.split()]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert not re.search(r"\| +torch$", done.stderr, re.MULTILINE)


@pytest.mark.parametrize("name", ["discord", "telegram", "matrix", "jsonl"])
@pytest.mark.parametrize("order", [1, -1], ids=["parent first", "reply first"])
@pytest.mark.parametrize("by_store", [False, True], ids=["exports", "stores"])
def test_a_stated_reply_holds_when_its_parent_comes_in_another_export(run, name, order, by_store):
    start = dt.datetime(2024, 3, 1, tzinfo=dt.UTC)
    log = [Said(n, "Ann", f"text {n}", start + dt.timedelta(minutes=n), [None, None, 0, 2][n]) for n in range(4)]
    alone = run("export", EXPORTERS[name](log[2:], Path()), "--no-link").records
    assert (alone[0]["reply_to"], alone[0]["link"]) == (None, None)
    for number, part in enumerate([log[:2], log[2:]][::order]):
        source = EXPORTERS[name](part, Path())
        if by_store:
            run("ingest", source, "--no-link", "--db", source := f"{number}.db")
        for _ in range(2):
            done = run("ingest", source, "--no-link", "--into", "plot")
        assert done.out == "plot: 0 messages added, 2 already stored\n"
    links = [[str(record[key]).lstrip("$") for key in ("reply_to", "link", "thread")] for record in kept(run)]
    assert links[2:] == [["0", "stated", "0"], ["2", "stated", "0"]]


def test_the_form_follows_the_name_of_the_output_unless_it_is_given(run):
    run("export", "bakery.log", "--no-link", "-o", "a.csv")
    run("export", "bakery.log", "--no-link", "-o", "b.csv", "--as", "jsonl")
    assert [Path(name).read_text("utf-8-sig")[:7] for name in ("a.csv", "b.csv")] == ["id,room", '{"id":"']


def test_export_does_not_overwrite_a_file_of_the_folder_that_it_reads(run):
    before = files()
    assert (run("export", ".", "--no-link", "-o", "bakery.log").code, files()) == (2, before)
