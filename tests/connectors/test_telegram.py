from typing import Any

from hetergraph.connectors import read
from hetergraph.conversation import Room
from tests.connectors.conftest import Save


def chat(save: Save, *messages: dict[str, Any]) -> Room:
    usual = {"type": "message", "date_unixtime": "1706781660", "from": "Bram Tolle", "from_id": "user102"}
    entries = [{"id": number, **usual, **each} for number, each in enumerate(messages)]
    [room] = read(save("result.json", {"name": None, "type": "personal_chat", "id": 7, "messages": entries}))
    return room


def test_rich_blocks_give_a_line_each(save: Save) -> None:
    pieces = [{"type": "plain", "text": "Bring "}, {"type": "bold", "text": {"type": "plain", "text": "scores"}}]
    blocks = [{"type": "heading", "text": "Friday"}, {"type": "paragraph", "text": {"type": "concat", "text": pieces}}]
    [said] = chat(save, {"rich_message": {"blocks": blocks}})
    assert said.text == "Friday\nBring scores"


def test_a_mention_by_name_addresses_the_speaker_with_that_id(save: Save) -> None:
    text = [{"type": "mention_name", "text": "Bram", "user_id": 102}, " and ", {"type": "mention", "text": "@ida"}]
    _, said = chat(save, {"text": "hi", "from_id": 102}, {"text": text, "from": "Oriel", "from_id": "user101"})
    assert (said.text, said.addressees) == ("@Bram and @ida", ("Bram Tolle", "ida"))


def test_media_shows_its_caption_or_else_its_kind(save: Save) -> None:
    photo = {"photo": "(File not included. Change data exporting settings to download.)", "text": ""}
    room = chat(save, photo, {**photo, "text": "us"}, {"media_type": "voice_message"}, {"poll": {"question": "Six?"}})
    assert [said.text for said in room] == ["[photo]", "us", "[voice message]", "[poll] Six?"]


def test_message_zero_can_be_answered(save: Save) -> None:
    _, said = chat(save, {"text": "a"}, {"text": "b", "reply_to_message_id": 0, "edited": "2024-02-01T10:00:00"})
    assert (said.reply_to, said.link, said.edited) == ("0", "stated", True)
