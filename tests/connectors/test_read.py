"""What holds for every format."""

import datetime as dt
import json
import shutil
import subprocess
import sys
import tempfile
import tracemalloc
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hetergraph.connectors import documents, exports, formats, read, read_all, registry, scanning
from hetergraph.conversation import Room
from hetergraph.errors import InputError
from tests.connectors.conftest import Save
from tests.connectors.exporters import EXPORTERS, Said

START = dt.datetime(2024, 3, 19, 23, 57, tzinfo=dt.UTC)
TEXTS = ["who has the key?", "ok", "ok", "café at noon 🌱", "a\u2028b <c> & d", "ok"]
LOG = [Said(n, "Åsa", text, START + dt.timedelta(seconds=n * 20), n - 1 if n else None) for n, text in enumerate(TEXTS)]

every_format = pytest.mark.parametrize("name", EXPORTERS)
quick = settings(max_examples=25, derandomize=True, deadline=None, database=None)


def texts(rooms: list[Room]) -> list[str]:
    return [said.text for room in rooms for said in room]


def files(export: Path) -> list[Path]:
    return sorted(path for path in (export, *export.rglob("*")) if path.is_file())


@every_format
def test_a_format_is_detected_and_can_be_named(name: str, tmp_path: Path) -> None:
    export = EXPORTERS[name](LOG, tmp_path)
    assert texts(read(export)) == TEXTS
    assert read(export, format=name) == read(export)


@every_format
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_like_the_clean_one(name: str, encoding: str, tmp_path: Path) -> None:
    export = EXPORTERS[name](LOG, tmp_path)
    clean = read(export)
    for path in files(export):
        path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")
    assert read(export) == clean


@every_format
def test_a_zip_with_a_wrapper_folder_reads_like_its_contents(name: str, tmp_path: Path) -> None:
    export = EXPORTERS[name](LOG, tmp_path)
    with zipfile.ZipFile(tmp_path / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for path in files(export):
            archive.write(path, f"wrapper/{path.relative_to(tmp_path)}")
            archive.writestr(f"__MACOSX/wrapper/._{path.name}", b"\0\5\x16\7")
    assert read(tmp_path / "export.zip") == read(export)


@pytest.mark.parametrize("name", sorted(EXPORTERS.keys() - {"openai", "hetermpc"}))
def test_overlapping_exports_agree_on_ids_and_repeats_stay_apart(name: str, tmp_path: Path) -> None:
    def ids(log: list[Said]) -> list[str]:
        return [said.id for room in read(EXPORTERS[name](log, Path(tempfile.mkdtemp(dir=tmp_path)))) for said in room]

    whole = ids(LOG)
    assert len(set(whole)) == len(LOG)
    assert (ids(LOG[:4]), ids(LOG[3:])) == (whole[:4], whole[3:])


@pytest.mark.parametrize("name", ["slack", "discord", "discord-csv", "telegram", "matrix", "messenger"])
def test_overlapping_exports_of_one_room_read_together_hold_each_message_once(name: str, tmp_path: Path) -> None:
    for folder in "ab":
        (tmp_path / folder).mkdir()
    [room] = read_all([EXPORTERS[name](LOG[2:], tmp_path / "a"), EXPORTERS[name](LOG[:4], tmp_path / "b")])
    assert (texts([room]), room.skipped["duplicate"]) == (TEXTS, 2)


def test_an_id_made_from_content_stays_the_same_between_releases(save: Save) -> None:
    [[said]] = read(save("log.txt", "[2024-03-19 10:00] <wren> café\n"))
    assert said.id == "2ff529bb0fcb17"


def test_two_rooms_that_share_a_file_name_stay_apart(tmp_path: Path) -> None:
    rooms = read_all(EXPORTERS["whatsapp"](log, tmp_path / str(len(log))) for log in (LOG[:1], LOG[1:]))
    assert [(room.name, len(room)) for room in rooms] == [("Allotment", 1), ("Allotment (2)", 5)]


@every_format
@quick
@given(
    cut=st.floats(0, 1), length=st.integers(0, 9), junk=st.sampled_from([b"", b"null", b'"', b"9" * 30, b"\xff", b"[]"])
)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(name: str, cut: float, length: int, junk: bytes) -> None:
    with tempfile.TemporaryDirectory() as folder:
        export = EXPORTERS[name](LOG, Path(folder))
        data = (path := files(export)[0]).read_bytes()
        place = int(cut * len(data))
        path.write_bytes(data[:place] + junk + data[place + length :])
        with suppress(InputError):
            for room in read(export):
                places = {said.id: place for place, said in enumerate(room)}
                assert len(places) == len(room)
                assert all(places[said.reply_to] < places[said.id] for said in room if said.reply_to)


@pytest.mark.parametrize("name", ["slack", "discord", "telegram", "matrix", "messenger", "convokit", "openai", "jsonl"])
def test_cut_off_json_is_refused_with_its_line(name: str, tmp_path: Path) -> None:
    export = EXPORTERS[name](LOG, tmp_path)
    data = (path := files(export)[0]).read_bytes().rstrip()[:-9].rstrip()
    path.write_bytes(data)
    with pytest.raises(InputError, match=f"line {len(data.splitlines())}: the JSON is cut off"):
        read(export)


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("log.txt", " \n", "is empty"),
        ("photo.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "is binary"),
        ("notes.txt", "Dear diary,\nit rained.\n", "no known chat format"),
        ("export.zip", b"PK\3\4cut off", "zip is cut off"),
        ("log.txt", "[09:00] *** Joins: wren (w@host.example)\n", r"no messages \(skipped notice: 1\)"),
        ("deep.jsonl", '{"speaker": "a", "text": ' + "[" * 100_000, "line 1: the JSON is nested too deeply"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_no_chat_export_is_refused_with_the_cause(
    save: Save, name: str, content: object, complaint: str
) -> None:
    with pytest.raises(InputError, match=f"{name}.*{complaint}"):
        read(save(name, content))


def test_a_missing_path_or_unknown_format_is_refused(tmp_path: Path) -> None:
    with pytest.raises(InputError, match="does not exist"):
        read(tmp_path / "absent.log")
    with pytest.raises(InputError, match="The nearest are: slack"):
        read(tmp_path, format="slak")


@every_format
def test_the_wrong_format_is_refused_and_does_not_crash(name: str, tmp_path: Path) -> None:
    export = EXPORTERS[name](LOG, tmp_path)
    for other in formats():
        with suppress(InputError):
            read(export, format=other)


def test_a_zip_that_unpacks_beyond_the_limit_is_refused(tmp_path: Path) -> None:
    with zipfile.ZipFile(tmp_path / "big.zip", "w") as archive:
        archive.writestr("_chat.txt", "19/03/2024, 10:00 - Cleo: hi\n")
        archive.getinfo("_chat.txt").file_size = exports.MAX_UNPACKED + 1
    with pytest.raises(InputError, match="more than 4 GiB"):
        read(tmp_path / "big.zip")


def test_other_files_in_a_folder_are_left_out_and_named(save: Save, capsys: pytest.CaptureFixture[str]) -> None:
    save("notes.txt", "Dear diary\n")
    assert texts(read(save("log.txt", "[09:00] <wren> hi\n").parent)) == ["hi"]
    assert "notes.txt" in capsys.readouterr().err


def test_another_package_adds_a_format_through_an_entry_point(save: Save, monkeypatch: pytest.MonkeyPatch) -> None:
    manual = (Path(__file__).parents[2] / "docs/formats.md").read_text("utf-8")
    save("site/screenplay.py", manual.partition("```python\n# screenplay.py\n")[2].partition("```")[0])
    save("site/screenplay-1.dist-info/METADATA", "Name: screenplay\nVersion: 1\n")
    points = save("site/screenplay-1.dist-info/entry_points.txt", "[hetergraph.formats]\nscreenplay = screenplay\n")
    monkeypatch.syspath_prepend(points.parents[1])
    registry.known.cache_clear()
    try:
        assert "screenplay" in formats()
        assert texts(read(save("act.txt", "SCREENPLAY\nANN: Hello\n(pause)\nBEN: Hi\n"))) == ["Hello", "Hi"]
    finally:
        registry.known.cache_clear()


def test_reading_and_writing_import_neither_torch_nor_pandas(save: Save) -> None:
    program = (
        "import sys; from hetergraph.connectors import read, writers, pseudonyms; "
        "writers.write(read(sys.argv[1]), 'jsonl'); assert not {'torch', 'pandas', 'pyarrow'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, save("log.txt", "[09:00] <wren> hi\n")], check=True)


def test_a_folder_may_hold_zips_and_binary_attachments(save: Save) -> None:
    folder = save("exports/sticker.tgs", b"\0\0\0\x18\xff\xff\xff\xff").parent
    with zipfile.ZipFile(folder / "WhatsApp Chat - Kayak.zip", "w") as archive:
        archive.writestr("_chat.txt", "[19/03/2024, 10:00:00] Cleo: hi\n")
    assert [room.name for room in read(folder)] == ["Kayak"]


@pytest.mark.parametrize("inner", [".", "slack"], ids=["wrapped", "bare"])
def test_a_folder_that_holds_only_a_slack_zip_reads_like_the_export(inner: str, tmp_path: Path) -> None:
    export = EXPORTERS["slack"](LOG, tmp_path / "made")
    shutil.make_archive(str(tmp_path / "downloads/Allotment export"), "zip", export.parent / inner)
    assert read(tmp_path / "downloads") == read(export)


@every_format
def test_rooms_read_for_a_store_hold_the_same_utterances(name: str, tmp_path: Path) -> None:
    export = EXPORTERS[name](LOG, tmp_path)
    assert [room.holding(room) for room in read_all([export], for_store=True)] == read(export)


@pytest.mark.parametrize("name", ["discord", "telegram", "matrix", "messenger"])
@pytest.mark.parametrize("block", [1, 7, 50])
def test_json_reads_the_same_in_any_key_order_and_in_pieces_of_any_size(
    name: str, block: int, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    whole = read(export := EXPORTERS[name](LOG, tmp_path))
    export.write_text(json.dumps(dict(reversed(json.loads(export.read_bytes()).items())) | {"size": 1.5e300}))
    for module, setting in ((scanning, "BLOCK"), (documents, "BATCH"), (documents, "IN_MEMORY")):
        monkeypatch.setattr(module, setting, block)
    assert read(export) == whole


def test_a_fault_deep_in_a_long_document_is_named_by_line_and_column(tmp_path: Path) -> None:
    export = EXPORTERS["telegram"]([LOG[0]._replace(number=number) for number in range(2000)], tmp_path)
    export.write_text(text := export.read_text("utf-8").replace('"id": 1900,', '"id": oops,'), "utf-8")
    with pytest.raises(json.JSONDecodeError) as fault:
        json.loads(text)
    with pytest.raises(InputError, match=f"line {fault.value.lineno}: .*column {fault.value.colno}"):
        read(export)


@pytest.mark.parametrize("name", ["discord", "telegram", "matrix", "messenger", "irc"])
def test_reading_for_a_store_takes_under_400_bytes_a_message(
    name: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    def peak(count: int) -> int:
        export = EXPORTERS[name](
            [LOG[0]._replace(number=n, text=f"{n:100}.".replace(" ", "x")) for n in range(count)], tmp_path
        )
        tracemalloc.start()
        try:
            read_all([export], for_store=True)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    monkeypatch.setattr(documents, "IN_MEMORY", 1)
    assert peak(4000) - peak(1000) < 3000 * 400
