import datetime as dt
from pathlib import Path
from typing import Any

import pytest

from hetergraph.connectors import read, read_all
from tests.connectors.conftest import Save
from tests.connectors.exporters import Said, discord_message

TAVERN = {"id": "90", "type": "GuildTextChat", "name": "tavern"}


def message(number: int, text: str = "hi", parent: int | None = None, **fields: Any) -> dict[str, Any]:
    time = dt.datetime(2024, 5, 4, 20, number, tzinfo=dt.UTC)
    return discord_message(Said(number, "Moth", text, time, parent), **fields)


def export(save: Save, channel: dict[str, str], *messages: dict[str, Any]) -> Path:
    return save(f"{channel['name']}.json", {"guild": {"id": "9"}, "channel": channel, "messages": messages})


@pytest.mark.parametrize("as_folder", [True, False])
def test_a_threads_file_joins_its_parent_channel(save: Save, as_folder: bool) -> None:
    maps = {"id": "1", "type": "GuildPublicThread", "name": "maps", "categoryId": "90", "category": "tavern"}
    thread = export(save, maps, message(2, "", 1, type="21"), message(3), message(5, parent=3))
    parent = export(save, TAVERN, message(1), message(4))
    [room] = read(parent.parent) if as_folder else read_all([thread, parent])
    assert (room.name, room.key) == ("tavern", "discord:90")
    assert [(said.id, said.reply_to, said.link, said.root) for said in room] == [
        ("1", None, None, None),
        ("3", "1", "thread", "1"),
        ("4", None, None, None),
        ("5", "3", "stated", "1"),
    ]


def test_a_forward_is_not_a_reply_and_shows_what_was_forwarded(save: Save) -> None:
    forward = message(2, "", reference={"type": "Forward", "messageId": "1"}, forwardedMessage={"content": "news"})
    [[_, said]] = read(export(save, TAVERN, message(1), forward))
    assert (said.text, said.reply_to) == ("news", None)


def test_raw_mentions_become_names(save: Save) -> None:
    raw = message(
        1, "<@!8> <@9> <:dice:77>", mentions=[{"id": "8", "name": "ptar"}], timestampEdited="2024-05-05T00:00Z"
    )
    [[said]] = read(export(save, TAVERN, raw))
    assert (said.text, said.addressees, said.edited) == ("@ptar @Unknown :dice:", ("ptar",), True)


def test_a_bots_answer_to_a_command_is_read_from_its_embed(save: Save) -> None:
    fields = {
        "author": {"id": "5", "name": "roller", "isBot": True},
        "interaction": {"user": {"id": "8", "name": "ptar"}},
    }
    answer = message(1, "", type="20", embeds=[{"title": "d20", "description": "17"}], **fields)
    [room] = read(export(save, TAVERN, answer, message(2, "boosted", type="8")))
    assert [(said.text, said.bot, said.addressees) for said in room] == [("d20\n17", True, ("ptar",))]


def test_each_name_of_a_webhook_is_a_person(save: Save) -> None:
    hook = {"id": "5", "isBot": True, "discriminator": "0000"}
    [room] = read(export(save, TAVERN, *(message(n, author={**hook, "name": name}) for n, name in enumerate("ab"))))
    assert len(room.people()) == 2


def test_a_csv_attachment_shows_its_name_without_its_token(save: Save) -> None:
    rows = 'AuthorID,Author,Date,Content,Attachments,Reactions\n"7","moth","17-May-20 02:21 AM","","https://x.example/map.png?hm=secret",""'
    [[said]] = read(save("Club - tavern [90].csv", rows))
    assert (said.text, str(said.time)) == ("[map.png]", "2020-05-17 02:21:00")
