import datetime as dt
import io

import pandas as pd
import pytest

from hetergraph.connectors import read
from hetergraph.errors import InputError
from tests.connectors.conftest import Save

CLEAN = 'id,speaker,time,text,reply_to\n0,Åsa,2024-09-13 08:00,"café\nfirst",\n1,Ren,2024-09-13 08:01,yes,0\n'
SAVED_AS = {
    "BOM and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "CR": CLEAN.replace("\n", "\r"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces": CLEAN.replace(",", ", "),
    "header case": CLEAN.replace("id,speaker,time,text,reply_to", "ID,Author,Sent At,Message,Reply To"),
    "title and empty rows": "Chat of 13 September,,,,\n\n" + CLEAN.replace("\n1,", "\n,,,,\n\n1,"),
    "decomposed accent": CLEAN.replace("Å", "A\u030a"),
    "newest first": "\n".join(CLEAN.split("\n")[place] for place in (0, 3, 1, 2)),
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_table_saved_another_way_reads_like_the_clean_one(save: Save, content: str | bytes) -> None:
    [room] = read(save("chat.txt", content))
    assert [(said.id, said.speaker, said.text, str(said.time), said.reply_to) for said in room] == [
        ("0", "Åsa", "café\nfirst", "2024-09-13 08:00:00", None),
        ("1", "Ren", "yes", "2024-09-13 08:01:00", "0"),
    ]


@pytest.mark.parametrize(
    ("cell", "time"),
    [
        ("2024-09-13T10:00:00+02:00", "2024-09-13 08:00:00+00:00"),
        ("2024-09-13 08:00:00 UTC", "2024-09-13 08:00:00+00:00"),
        ("1726214400", "2024-09-13 08:00:00+00:00"),
        ("1726214400000", "2024-09-13 08:00:00+00:00"),
        ("Fri, 13 Sep 2024 10:00:00 +0200", "2024-09-13 08:00:00+00:00"),
        ("September 13, 2024 8:00 AM", "2024-09-13 08:00:00"),
        ("9/13/2024 8:00 PM", "2024-09-13 20:00:00"),
        ("13.09.24", "2024-09-13 00:00:00"),
        ("45548.3333333", "2024-09-13 08:00:00"),
        ("3", "None"),
        ("", "None"),
    ],
)
def test_times_are_read_in_their_usual_spellings(save: Save, cell: str, time: str) -> None:
    [[said]] = read(save("chat.csv", f'speaker,time,text\nRen,"{cell}",hi\n'))
    assert str(said.time) == time


def test_a_date_column_and_a_time_column_are_joined(save: Save) -> None:
    [[said]] = read(save("chat.csv", "Date,Time,From,Message\n13/09/2024,8:00 pm,Ren,hi\n"))
    assert str(said.time) == "2024-09-13 20:00:00"


def test_wall_time_that_steps_back_an_hour_keeps_the_files_order(save: Save) -> None:
    rows = "".join(f"Ren,2024-10-27 {time},{time}\n" for time in ("01:00", "02:50", "02:05"))
    [room] = read(save("chat.csv", f"speaker,time,text\n{rows}"))
    assert [said.text for said in room] == ["01:00", "02:50", "02:05"]


def test_guessed_columns_are_reported_and_can_be_overridden(save: Save, capsys: pytest.CaptureFixture[str]) -> None:
    path = save("chat.csv", "user,agent,body\nRen,Tavi,hi\n")
    assert read(path)[0].utterances[0].speaker == "Ren"
    assert "speaker from 'user'" in capsys.readouterr().err
    assert read(path, columns={"speaker": "Agent"})[0].utterances[0].speaker == "Tavi"


@pytest.mark.parametrize(
    ("content", "columns", "complaint"),
    [
        ("a,b\nRen,hi\n", {}, "Name one of a, b with --column text=NAME"),
        ("speaker,text\nRen,hi\n", {"time": "txet"}, "no column 'txet'. The nearest are: text"),
        ("speaker,text\nRen,hi\n", {"speeker": "text"}, "no field 'speeker'. The nearest are: speaker"),
        ("speaker,text\nRen,hi\nRen,hi, there\n", {}, "line 3: the row has 3 cells"),
        ("speaker,time,text\nRen,,hi\nRen,2024-0", {}, "line 3: the row has 2 cells"),
        ("speaker,time,text\nRen,soon,hi\n", {}, "line 2: 'soon' is not a time"),
        ("speaker,time,text\nRen,03/04/2024 10:00,hi\n", {}, "line 2: 03/04/2024 could be day first"),
        ("id,speaker,text\n1,Ren,hi\n1,Tavi,bye\n", {}, "line 3: two different messages have the id '1'"),
        (f"speaker,text\nRen,{'a' * 1_000_001}\n", {}, "line 2: a message by Ren has over 1,000,000 characters"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_table_is_refused_with_the_cause(
    save: Save, content: str, columns: dict[str, str], complaint: str
) -> None:
    with pytest.raises(InputError, match=complaint):
        read(save("chat.csv", content), columns=columns)


def test_json_rows_may_nest_differ_in_keys_and_hold_nan(save: Save) -> None:
    rows = """{"id": 1, "channel": "a", "author": {"id": 7, "name": "Ren"}, "content": "half \\ud83d", "parent": NaN}
{"channel": "b", "author": {"name": "Ren"}, "content": "elsewhere", "parent": 1}
{"channel": "a", "author": {"name": "Tavi"}, "content": "yes", "parent": 1.0, "mentions": ["Ren"]}"""
    first, second = read(save("chat.jsonl", rows))
    assert [(said.speaker_id, said.text, said.reply_to, said.addressees) for said in first] == [
        ("7", "half ?", None, ()),
        ("Tavi", "yes", "1", ("Ren",)),
    ]
    assert second.skipped == {"link to a missing message": 1}


@pytest.mark.parametrize("wrapped", [True, False])
def test_a_json_array_reads_like_json_lines(save: Save, wrapped: bool) -> None:
    messages = [{"speaker": "Ren", "text": "hi"}, {"speaker": "Tavi", "text": "hello"}]
    [room] = read(save("chat.json", {"messages": messages} if wrapped else messages))
    assert [(said.speaker, said.line) for said in room] == [("Ren", None), ("Tavi", None)]


def test_a_data_frame_with_gaps_and_timestamps_reads_like_its_csv() -> None:
    frame = pd.read_csv(io.StringIO(CLEAN), parse_dates=["time"])
    [[first, second]] = read(frame)
    assert (first.reply_to, second.reply_to, second.time) == (None, "0", dt.datetime(2024, 9, 13, 8, 1))
    assert type(second.time) is dt.datetime


def test_a_rooms_own_data_frame_reads_back_unchanged(save: Save) -> None:
    [room] = read(save("chat.csv", CLEAN))
    assert read(room.to_pandas()) == [room]


def test_a_bad_cell_of_a_data_frame_is_refused_with_its_row() -> None:
    with pytest.raises(InputError, match="row 2"):
        read(pd.DataFrame({"speaker": ["a", "b"], "text": ["x", "y"], "time": [None, "soon"]}))
