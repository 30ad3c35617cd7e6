"""The store as a file: its version, and what crashes, full disks and deleting leave of it."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from hetergraph.connectors.writers import write
from hetergraph.conversation import REACH
from hetergraph.errors import InputError
from hetergraph.knowledge.index import Scope, Shelf
from hetergraph.knowledge.reading import facts_of
from hetergraph.store import open_store, reading
from hetergraph.store.entries import Correction
from hetergraph.store.forgetting import forget_person
from hetergraph.store.knowing import Stored, learn, put_profile
from hetergraph.store.merging import ingest
from hetergraph.store.protocol import Head
from hetergraph.store.sqlite import SqliteStore
from hetergraph.store.sqlite_file import VERSION
from tests.knowledge.asking import Bag, chat, dialogue, query
from tests.store.rooms import correct, link, log, names, said, stored

BEFORE, AFTER = log(range(1000, 3000)), log(range(4000))

# Ingests AFTER until the system ends the process: at a count of SQLite's steps, or on writing past a byte of a file.
DOOMED = """
import os, resource, signal, sys
from hetergraph.connectors import read
from hetergraph.store import merging, open_store
path, export, moment, count = sys.argv[1:]
rooms = read(export)
if moment == "byte":
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(count), int(count)))
with open_store(path, create=True) as store:
    store.db.execute("PRAGMA cache_size = 20")  # so that unfinished work reaches the disk, as in a large ingest
    if moment == "step":
        store.db.set_progress_handler(lambda: os.kill(os.getpid(), signal.SIGKILL), int(count))
    merging.ingest(store, rooms)
"""

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


@pytest.fixture
def path(tmp_path):
    with open_store(path := tmp_path / "store.db", create=True) as store:
        ingest(store, [BEFORE])
    return path


@pytest.fixture
def export(tmp_path):
    write([AFTER], "jsonl", export := tmp_path / "den.jsonl")
    return export


def sql(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def texts(path):
    """The stored messages, after SQLite's own checks of the file."""
    with open_store(path) as store:
        assert store.db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert store.db.execute("PRAGMA foreign_key_check").fetchall() == []
        return [one.text for name in names(store) for one in stored(store, name)]


def everything(path):
    return b"".join(file.read_bytes() for file in path.parent.glob(f"{path.name}*"))


def test_a_store_of_version_1_opens_and_takes_more(tmp_path):
    sql(path := tmp_path / "old.db", Path(__file__).with_name("version_1.sql").read_text("utf-8"))
    with open_store(path) as store:
        assert [(one.id, one.reply_to, one.link, one.addressees, one.thread) for one in stored(store)] == [
            ("m0", None, "inferred", (), "m0"),
            ("m2", "m0", "inferred", ("ann",), "m0"),
            ("m3", None, "stated", ("cat",), "m3"),
        ]
        correct(store, "m3", None)
        ingest(store, [log([0, 1, 5], key="k")])
        assert [(one.id, one.reply_to) for one in stored(store)][2:] == [("m3", "m2"), ("m5", None)]


@pytest.fixture
def old(tmp_path):
    sql(path := tmp_path / "old.db", Path(__file__).with_name("version_1_asked.sql").read_text("utf-8"))
    return path


def recalled(path):
    with open_store(path) as store:
        room = stored(store)
    return [fact.sources[0].origin for fact in Stored(path, "den").find(query(room, link=lambda same: same))]


def layout(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(
            "SELECT type, name, user_version FROM sqlite_master, pragma_user_version ORDER BY 2"
        ).fetchall()


def test_a_store_of_version_1_becomes_like_a_new_one_with_its_questions_indexed(old, path):
    assert recalled(old) == ["bob, message m1"]
    assert layout(old) == layout(path)
    with open_store(old) as store:
        learn(store, Shelf("file"), facts_of(["The kettle is new."]), Bag())
    assert (recalled(old), len(texts(old))) == (["bob, message m1", "request"], 4)


def test_a_read_only_store_of_version_1_is_searched_and_left_as_it_is(old):
    with old.open("r+b") as file:
        file.seek(18)
        file.write(b"\3")  # SQLite's own mark of a file that it must not write, which binds root too
    before = old.read_bytes()
    assert (recalled(old), Stored(old, "den").profile("ann")) == (["bob, message m1"], None)
    with open_store(old) as store, pytest.raises(InputError, match="may write"):
        learn(store, Shelf("file"), facts_of(["The kettle is new."]), Bag())
    assert old.read_bytes() == before


def test_a_migration_that_fails_leaves_a_store_of_version_1(old):
    sql(old, "CREATE TABLE questions (mine)")
    before = layout(old)
    with pytest.raises(InputError, match="questions already exists"):
        open_store(old)
    assert layout(old) == before


def test_passages_learnt_with_another_text_model_are_refused_by_name(path):
    with open_store(path) as store:
        learn(store, Shelf("manual.md"), facts_of(f"Line {number}." for number in range(40)), Bag(width=64))
    with pytest.raises(InputError, match=r"manual\.md was learnt with another text model"):
        Stored(path, "den").find(dialogue("which line?"))


@pytest.mark.parametrize("forget", [lambda s: forget_person(s, Head("hall"), "zebedee"), lambda s: s.drop("hall")])
def test_forgetting_leaves_no_bytes_in_any_index(path, forget):
    with open_store(path) as store:
        store.db.execute("PRAGMA secure_delete = OFF")
        ingest(store, [chat("ann: hello", "zebedee: any quokka?", name="hall")], into="hall")
        items, scope = ["A wombat.", ["Numbat", "eats", "ants"], {"pet": "Xerus"}], Scope("hall", "zebedee")
        learn(store, Shelf("diary", scope), facts_of(items), Bag())
        learn(store, Shelf("shared"), facts_of(["The kettle is new."]), Bag())
        with store.transaction(write=True):
            put_profile(store, scope, "zebedee", {"city": "Ulm"})
        traces = (b"uokka", b"ombat", b"umbat", b"erus", b"Ulm", b"diary", b"ebedee")
        assert all(trace in everything(path) for trace in traces)
        with store.transaction(write=True):
            forget(store)
        store.scrub()
        assert [trace for trace in traces if trace in everything(path)] == []
    assert [fact.text for fact in Stored(path, "den").find(dialogue("kettle"))] == ["The kettle is new."]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (f"PRAGMA user_version = {VERSION + 1}", "Upgrade hetergraph"),
        ("PRAGMA application_id = 0; PRAGMA journal_mode = DELETE", "another program's database"),
    ],
)
def test_a_newer_or_foreign_database_is_refused_untouched(path, change, complaint):
    sql(path, change)
    before = everything(path)
    with pytest.raises(InputError, match=complaint):
        open_store(path, create=True)
    assert everything(path) == before


def test_a_file_that_is_no_database_is_refused_untouched(export):
    before = everything(export)
    with pytest.raises(InputError, match="not a database"):
        open_store(export, create=True)
    assert everything(export) == before


def test_a_cut_off_store_is_refused_with_a_remedy(path):
    path.write_bytes(path.read_bytes()[:100_000])
    with pytest.raises(InputError, match="backup"):
        texts(path)


def test_reading_a_missing_store_creates_none(tmp_path):
    with pytest.raises(InputError, match="exists"):
        open_store(tmp_path / "missing.db")
    assert not any(tmp_path.iterdir())


def test_a_path_is_not_read_as_an_address(tmp_path):
    with open_store(path := tmp_path / "é?mode=memory#%20.db", create=True):
        pass
    assert list(tmp_path.iterdir()) == [path]


def test_a_writer_that_waits_in_vain_says_why(path):
    with open_store(path) as first, first.transaction(write=True), closing(SqliteStore(path, patience=0)) as second:  # noqa: SIM117
        with pytest.raises(InputError, match="Another program is using"):
            ingest(second, [AFTER])


@posix
@pytest.mark.parametrize(("moment", "count"), [("step", 5_000), ("step", 150_000), ("byte", 50_001), ("byte", 200_000)])
def test_a_killed_ingest_leaves_the_store_whole_and_can_be_repeated(path, export, moment, count):
    done = subprocess.run([sys.executable, "-B", "-c", DOOMED, path, export, moment, str(count)])
    assert done.returncode in (-signal.SIGKILL, -signal.SIGXFSZ)
    assert texts(path) == [one.text for one in BEFORE]
    with open_store(path) as store:
        ingest(store, [AFTER])
    assert texts(path) == [one.text for one in AFTER]


@posix
def test_a_kill_while_a_finished_ingest_is_copied_into_the_file_loses_nothing(path, tmp_path):
    write([log(range(2990, 3300))], "jsonl", export := tmp_path / "more.jsonl")
    limit = path.stat().st_size + 5000  # the write-ahead log stays under it, and the store itself does not
    done = subprocess.run([sys.executable, "-B", "-c", DOOMED, path, export, "byte", str(limit)])
    assert done.returncode == -signal.SIGXFSZ
    assert texts(path) == [one.text for one in log(range(1000, 3300))]


@posix
@pytest.mark.parametrize("limit", [1, 3000, 40_000])
def test_a_kill_while_a_store_is_created_does_not_stop_the_next_ingest(tmp_path, export, limit):
    path = tmp_path / "new.db"
    assert subprocess.run([sys.executable, "-B", "-c", DOOMED, path, export, "byte", str(limit)]).returncode < 0
    with open_store(path, create=True) as store:
        ingest(store, [AFTER])
    assert len(texts(path)) == len(AFTER)


def test_a_full_disk_is_explained_and_leaves_the_store_whole(path, export, tmp_path):
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    (disk := tmp_path / "disk").mkdir()
    mount = f"mount -t tmpfs -o size={path.stat().st_size + 150_000} tmpfs disk"
    if not shutil.which("unshare") or subprocess.run([*private, mount], cwd=tmp_path).returncode:
        pytest.skip("needs a private mount for a small disk")
    run = '"$0" -m hetergraph ingest den.jsonl --no-link --db disk/store.db'
    script = f"{mount} && cp store.db disk && {run}; status=$?; cp disk/* .; exit $status"
    done = subprocess.run([*private, script, sys.executable], cwd=disk.parent, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert "disk is full. Free some space" in done.stderr
    assert texts(path) == [one.text for one in BEFORE]


def test_a_forgotten_person_leaves_no_bytes_even_while_another_program_has_the_store_open(path):
    def secrets(wording, **fields):
        hidden = {"speaker": "Zebedee", "speaker_id": "U-zeb", "text": f"{wording} secret " * 600} | fields
        return log(said(n, id=f"hidden{n}", **hidden) if n % 50 == 0 else n for n in range(2900, 3200))

    with open_store(path) as bystander, open_store(path) as store:
        store.db.execute("PRAGMA secure_delete = OFF")  # as most builds of SQLite have it
        ingest(store, [secrets("first")])
        link(store)
        ingest(store, [secrets("second", edited=True)])
        correct(store, "m3101", Correction("hidden3100", ("Zebedee",)))
        assert names(bystander) == ["den"]
        traces = (b"secret", b"Zebedee", b"U-zeb", b"hidden")
        assert all(trace in everything(path) for trace in traces)
        with store.transaction(write=True):
            forget_person(store, Head("den"), "U-zeb")
        store.scrub()
        assert not any(trace in everything(path) for trace in traces)
    assert len(texts(path)) == 2200 - 4


def test_scrubbing_does_not_claim_success_while_a_reader_holds_the_old_pages(path):
    with open_store(path) as reader, closing(SqliteStore(path, patience=0)) as store:
        with reader.transaction():
            reader.heads()
            with store.transaction(write=True):
                store.drop("den")
            with pytest.raises(InputError, match="still reading"):
                store.scrub()
        store.scrub()
        assert b"text 1" not in everything(path)


def test_windows_appends_and_corrections_take_no_more_steps_in_a_larger_room(tmp_path):
    def steps(size):
        with open_store(tmp_path / f"{size}.db", create=True) as store:
            ingest(store, [log(said(n, root=f"m{n - 3}", reply_to=f"m{n - 2}") if n % 4 else n for n in range(size))])
            counted = []
            store.db.set_progress_handler(lambda: counted.append(1), 100)
            with store.transaction():
                reading.window(store, Head("den"), at=f"m{size - 9}", reply_to="m2000", people=["ann"])
            ingest(store, [log(range(size - 4, size + 4))])
            ingest(store, [log(range(-20, -10))], into="den")
            correct(store, "m2000", Correction("m1"))
            return len(counted)

    assert steps(16 * REACH) < 1.1 * steps(4 * REACH)
