from hetergraph.connectors import read
from hetergraph.conversation import Room
from tests.connectors.conftest import Save


def thread(save: Save, *texts: str) -> Room:
    rows = [{"sender_name": "Zoë Brandt", "timestamp_ms": 1723302000000, "content": text} for text in texts]
    [room] = read(save("message_1.json", {"messages": rows[::-1]}))
    return room


def test_escaped_bytes_are_repaired_before_trimming_and_right_text_is_left(save: Save) -> None:
    room = thread(save, "voil\xc3\xa0", "déjà 好")
    assert [(said.speaker, said.text) for said in room] == [("Zoë Brandt", "voilà"), ("Zoë Brandt", "déjà 好")]


def test_a_notice_is_the_whole_text_under_its_doers_name(save: Save) -> None:
    room = thread(
        save, "Zoë named the group Kiln.", "Ned left the group.", "Liked a message", "Liked a message of hers"
    )
    assert [said.text for said in room] == ["Ned left the group.", "Liked a message of hers"]
    assert room.skipped == {"notice": 1, "reaction": 1}


def test_an_edit_row_replaces_the_message_that_it_corrects(save: Save) -> None:
    room = thread(save, "Fire on Fridya", "Fire on Friday (edited)", "Bring clay (edited)")
    assert [(said.text, said.edited) for said in room] == [("Fire on Friday", True), ("Bring clay", True)]


def test_the_encrypted_layout_drops_unsent_messages(save: Save) -> None:
    rows = [{"senderName": "Ned", "text": text, "timestamp": 1600000000000, "isUnsent": text == "b"} for text in "abc"]
    [room] = read(save("ned_1.json", {"participants": ["Ned"], "threadName": "Ned", "messages": rows}))
    assert (room.name, [said.text for said in room], room.skipped) == ("Ned", ["a", "c"], {"deleted": 1})


def test_seconds_in_place_of_milliseconds_keep_their_time_and_place(save: Save) -> None:
    rows = [{"sender_name": "Ned", "timestamp_ms": stamp, "content": "hi"} for stamp in (1723302060, 1723302000000)]
    [room] = read(save("message_1.json", {"messages": rows}))
    assert [str(said.time) for said in room] == ["2024-08-10 15:00:00+00:00", "2024-08-10 15:01:00+00:00"]
