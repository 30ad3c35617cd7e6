import pytest

from hetergraph.connectors import read
from hetergraph.errors import InputError
from tests.connectors.conftest import Save


@pytest.mark.parametrize(
    "header",
    [
        "19/03/2024, 15:41 - ",
        "3/19/24, 3:41\u202fPM - ",
        "19/3/24, 3:41\xa0p.\xa0m. - ",
        "19-03-2024 15:41 - ",
        "19.3.2024 klo 15.41 - ",
        "19.03.24, 3:41 nachm. - ",
        "19. 3. 2024 15:41 - ",
        "19.03.24 г., 15:41 ч. - ",
        "19/03/2024 3:41 da tarde - ",
        "19/03/2024 à 15:41 - ",
        "19.03.2024 ÖS 3:41 - ",
        "2024-03-19, 15 h 41 - ",
        "2024. 3. 19. 오후 3:41 - ",
        "2024/03/19 午後3:41 - ",
        "15:41, 19/03/2024 - ",
        "19/3/2567 15:41 - ",
        "\u200f١٩\u200f/٣\u200f/٢٠٢٤، ٣:٤١ م - ",
        "۱۴۰۲/۱۲/۲۹, ۱۵:۴۱ - ",
        "[19/03/2024, 15.41.00] ",
        "\u200e[3/19/24, 3:41:00\u2009PM] ",
        "19/03/24 15:41:00: ",
        "3/19/24, 3:41:00 PM: ",
    ],
)
def test_each_locales_header_gives_the_same_time(save: Save, header: str) -> None:
    [[said]] = read(save("chat.txt", f"{header}Cleo: tide: high\n"))
    assert (str(said.time), said.speaker, said.text) == ("2024-03-19 15:41:00", "Cleo", "tide: high")


@pytest.mark.parametrize(
    ("dates", "first"),
    [
        ("05/03/24 06/03/24 01/04/24", "2024-03-05"),
        ("03/05/24 03/06/24 04/01/24", "2024-03-05"),
        ("05/03/24 04/03/24 06/03/24", "2024-03-05"),
        ("04/04/24", "2024-04-04"),
        ("15/03/19 17/03/20 19/03/21", "2019-03-15"),
        ("24/03/09 24/03/10 24/03/12", "2024-03-09"),
    ],
)
def test_the_date_order_is_the_one_that_keeps_time_moving(save: Save, dates: str, first: str) -> None:
    [room] = read(save("chat.txt", "".join(f"{date}, 10:00 - Cleo: hi\n" for date in dates.split())))
    assert str(room.utterances[0].time).startswith(first)


def test_an_ambiguous_order_is_refused_until_the_flag_settles_it(save: Save) -> None:
    path = save("chat.txt", "03/04/2024, 10:15 - Cleo: hi\n")
    with pytest.raises(InputError, match=r"line 1: 03/04/2024 .* --date-order"):
        read(path)
    times = [str(read(path, date_order=order)[0].utterances[0].time) for order in ("dmy", "mdy")]
    assert times == ["2024-04-03 10:15:00", "2024-03-04 10:15:00"]


def test_ios_notices_need_the_mark_or_the_name_as_well_as_the_wording(save: Save) -> None:
    entries = [
        "Kayak: Messages and calls are end-to-end encrypted. Only people in this chat can read them.",
        "Wim: Wim created group “Kayak”",
        "Kayak: \u200eYou're now an admin",
        "Cleo: \u200eCleo left",
        "Cleo: \u200eVoice call, \u200e3 min",
        "Cleo: \u200eThis message was deleted.",
        "Wim: \u200eThe wind is up",
        "Wim: Cleo left",
        "Wim: \u200ePOLL:\nWho left\n\u200eOPTION: me (1 vote)",
        "Wim: chart \u200e<attached: 00000012-PHOTO-2024-03-19.jpg>",
        "Wim: \u200e<attached: 00000013-PHOTO-2024-03-19.jpg>",
        "Wim: null",
        "Wim:",
    ]
    [room] = read(save("_chat.txt", "".join(f"[19/03/2024, 10:00:00] {entry}\n" for entry in entries)))
    poll = "POLL:\nWho left\nOPTION: me (1 vote)"
    assert [said.text for said in room] == ["The wind is up", "Cleo left", poll, "chart", "[media]", "null", "[media]"]
    assert room.skipped == {"notice": 4, "call": 1, "deleted": 1}


def test_ios_notices_in_another_language_are_known_by_who_gives_them(save: Save) -> None:
    entries = [
        "Radtour: \u200eNachrichten und Anrufe sind Ende-zu-Ende-verschlüsselt.",
        "Radtour: \u200eJorid hat dich hinzugefügt.",
        "Jorid: \u200eJorid hat das Gruppenbild geändert.",
        "Jorid: \u200eBild weggelassen",
        "Jorid: Hallo \u200e<Diese Nachricht wurde bearbeitet.>",
    ]
    [room] = read(save("_chat.txt", "".join(f"[19.03.24, 10:00:00] {entry}\n" for entry in entries)))
    assert [(said.text, said.edited) for said in room] == [("[media]", False), ("Hallo", True)]


def test_android_keeps_speech_and_counts_the_rest(save: Save) -> None:
    entries = [
        'Wim changed the subject from "Kayak" to "Kayak: May"',
        "Cleo: null",
        "Cleo: You deleted this message",
        'Wim "Paddles" Oake: IMG-20240319-WA0001.jpg (file attached)\nlook\n[19/03/2024, 09:00:00] Ann: quoted',
        "+1 555 010 0199: hello",
        "Cleo: @15550100199 and @\u2068~Lou\u2069 welcome",
    ]
    [room] = read(save("WhatsApp Chat with Kayak.txt", "".join(f"19/03/2024, 10:00 - {each}\n" for each in entries)))
    assert [(said.speaker, said.text, said.line, said.addressees) for said in room] == [
        ('Wim "Paddles" Oake', "look\n[19/03/2024, 09:00:00] Ann: quoted", 4, ()),
        ("+1 555 010 0199", "hello", 7, ()),
        ("Cleo", "@15550100199 and @Lou welcome", 8, ("+1 555 010 0199", "Lou")),
    ]
    assert (room.name, room.skipped) == ("Kayak", {"notice": 1, "call": 1, "deleted": 1})


def test_an_unknown_word_for_afternoon_is_refused_and_not_taken_for_morning(save: Save) -> None:
    with pytest.raises(InputError, match=r"line 1.*'zz'"):
        read(save("chat.txt", "19/03/2024, 3:41 zz - Cleo: hi\n"))


def test_ios_keeps_a_caption_and_skips_any_marked_text_under_the_groups_name(save: Save) -> None:
    bodies = [
        "Kayak: \u200eMessages and calls are end-to-end encrypted.",
        "Al: look \u200eimage omitted",
        "Bo: nice",
        "Kayak: \u200eOnly admins can now edit the settings",
    ]
    [room] = read(save("_chat.txt", "".join(f"[13.03.24, 09:05:01] {body}\n" for body in bodies)))
    assert [said.text for said in room] == ["look", "nice"]
