import pytest

from hetergraph.connectors import read
from hetergraph.errors import InputError
from tests.connectors.conftest import Save


@pytest.mark.parametrize(
    ("line", "time"),
    [
        ("[09:02] <wren> hello", "2024-03-01T09:02:00"),
        ("09:02 < wren> hello", "2024-03-01T09:02:00"),
        ("09:02:05<@wren> hello", "2024-03-01T09:02:05"),
        ("[9:02 PM] <+wren> hello", "2024-03-01T21:02:00"),
        ("[09:02] (wren/#kettle) hello", "2024-03-01T09:02:00"),
        ("[2023-01-05 09:02:05] <wren> hello", "2023-01-05T09:02:05"),
        ("[25.01.2023 09:02] <wren> hello", "2023-01-25T09:02:00"),
        ("2023-01-05T09:02:05  <wren> hello", "2023-01-05T09:02:05"),
        ("2023-01-05 09:02:05.250000Z\t%wren\thello", "2023-01-05T09:02:05.250000+00:00"),
        ("kettle 2023-01-05 [09:02:05] <wren>\t hello  ", "2023-01-05T09:02:05"),
        ("Mär 02 09:02:05 <\x0304wren\x0f>\t\x1dhello", "2024-03-02T09:02:05"),
        ("<wren> hello", None),
    ],
)
def test_each_clients_line_gives_the_nick_text_and_time(save: Save, line: str, time: str | None) -> None:
    [[said]] = read(save("2024-03-01_20.raw.txt", line))
    assert (said.speaker, said.text, said.record("")["time"], said.line) == ("wren", "hello", time, 1)


def test_irssi_banners_give_the_date(save: Save) -> None:
    log = """--- Log opened Thu Feb 29 23:57:10 2024
23:58 -!- wren [~w@host.example] has joined #kettle
23:59 < wren> nearly March
--- Day changed Sat Mar 02 2024
23:59  * wren yawns
23:59 -otto(o@host.example)- a notice
--- Log closed Sat Mar 02 23:59:50 2024
"""
    [room] = read(save("#kettle.log", log))
    assert [(str(said.time), said.action) for said in room] == [
        ("2024-02-29 23:59:00", False),
        ("2024-03-02 23:59:00", True),
    ]
    assert (room.name, room.skipped) == ("#kettle", {"notice": 2})


@pytest.mark.parametrize(
    ("stamps", "minutes"),
    [
        ("23:59 00:01", [2]),
        ("11:59 12:59 01:00", [60, 1]),
        ("11:59 00:01 01:00", [2, 59]),
        ("12:59 01:00 11:59 12:00 12:59 01:00", [1, 659, 1, 59, 1]),
        ("14:00 11:00 09:00", [21 * 60, 22 * 60]),
        ("14:01 14:00", [-1]),
    ],
)
def test_gaps_survive_midnight_and_twelve_hour_clocks(save: Save, stamps: str, minutes: list[int]) -> None:
    [room] = read(save("2004-12-25.txt", "".join(f"[{stamp}] <wren> hi\n" for stamp in stamps.split())))
    times = [said.time.timestamp() / 60 for said in room if said.time]
    assert [times[place + 1] - times[place] for place in range(len(minutes))] == minutes


def test_a_log_with_no_date_has_a_clock_and_no_time(save: Save) -> None:
    [[said]] = read(save("kettle.log", "[09:02] <wren> hello\n"))
    assert (said.time, str(said.clock)) == (None, "09:02:00")


def test_old_ubuntu_actions_are_told_from_events_by_wording(save: Save) -> None:
    log = """[09:02] <wren> hello
=== otto [~o@host.example]  has joined #kettle
=== otto has left his keys at home
=== mode/#kettle [+o otto]  by ChanServ
=== ..[topic/#kettle:otto] : tea
=== pim was kicked off #kettle by otto (spam)
=== Pim left the room (quit: ).
"""
    [room] = read(save("log.txt", log))
    assert [(said.text, said.line) for said in room] == [("hello", 1), ("has left his keys at home", 3)]
    assert room.skipped == {"notice": 5}


def test_identity_follows_a_rename_and_a_freed_nick_is_someone_new(save: Save) -> None:
    log = "[09:02] <wren> a\n=== wren is now known as away\n[09:03] <Away> b\n[09:04] <wren> c\n"
    [room] = read(save("log.txt", log))
    assert [(said.speaker, said.speaker_id) for said in room] == [
        ("wren", "wren"),
        ("Away", "wren"),
        ("wren", "wren#2"),
    ]


def test_day_files_of_one_channel_are_one_room(save: Save) -> None:
    save("znc/#bakery/2021-11-05.log", "[23:00:00] <fenna> night\n[23:01:00] *** fenna is now known as fen\n")
    save("znc/#bakery/2021-11-06.log", "[07:00:00] <fen> morning\n")
    bakery, mill = read(save("znc/#mill/2021-11-05.log", "[08:00:00] <otto> flour\n").parents[1])
    assert (bakery.name, len(bakery), bakery.people(), mill.name) == ("#bakery", 2, {"fenna": "fen"}, "#mill")


def test_an_impossible_stamp_is_refused_with_its_line(save: Save) -> None:
    with pytest.raises(InputError, match="line 2"):
        read(save("log.txt", "[09:02] <wren> a\n[29:02] <wren> b\n"))


@pytest.mark.parametrize(
    "start", ["[09:03]  * ", "2024-03-01 09:03:00\t *\t", "[09:02:00] *** Joins: otto (o@host.example)\n[09:03:00] * "]
)
def test_an_action_that_reads_like_an_event_stays_where_its_mark_is_plain(save: Save, start: str) -> None:
    [[said]] = read(save("log.txt", f"{start}wren is now known as the fixer\n"))
    assert (said.speaker, said.text, said.action) == ("wren", "is now known as the fixer", True)


@pytest.mark.parametrize("space", ["\u00a0", "\u202f"])
def test_a_no_break_space_in_a_stamp_reads_like_a_space(save: Save, space: str) -> None:
    lines = f"2023-01-05 09:02:05\twren\thi\n2023-01-05{space}9:03:00{space}PM\tivo\thello\n"
    [room] = read(save("#looms.weechatlog", lines))
    assert [(str(said.time), said.text) for said in room][1:] == [("2023-01-05 21:03:00", "hello")]


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("2016-12-19_20.ascii.txt", "2016-12-19_20"),
        ("2016-12-19_20.raw.txt", "2016-12-19_20"),
        ("#node.js.log", "#node.js"),
    ],
)
def test_a_room_is_named_without_the_suffixes_of_its_file(save: Save, file: str, name: str) -> None:
    assert read(save(file, "[09:02] <wren> hello\n"))[0].name == name
