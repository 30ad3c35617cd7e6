from typing import Any

from hetergraph.connectors import read
from hetergraph.conversation import Room
from tests.connectors.conftest import Save


def timeline(save: Save, *events: dict[str, Any]) -> Room:
    usual = {"type": "m.room.message", "sender": "@kit:example.org", "room_id": "!r:example.org"}
    entries = [
        {"event_id": f"${n}", "origin_server_ts": 1712048400000 + n, **usual, **each} for n, each in enumerate(events)
    ]
    [room] = read(save("export.json", {"room_name": "Darkroom", "messages": entries}))
    return room


def text(body: object, **content: Any) -> dict[str, Any]:
    return {"content": {"msgtype": "m.text", "body": body, **content}}


def edit(body: str) -> dict[str, Any]:
    return text(
        f"* {body}", **{"m.new_content": {"body": body}, "m.relates_to": {"rel_type": "m.replace", "event_id": "$0"}}
    )


def named(name: str) -> dict[str, Any]:
    return {"type": "m.room.member", "state_key": "@kit:example.org", "content": {"displayname": name}}


def test_the_senders_own_latest_edit_wins(save: Save) -> None:
    [said] = timeline(save, text("one"), edit("two"), edit("three"), {**edit("forged"), "sender": "@sol:example.org"})
    assert (said.text, said.edited) == ("three", True)


def test_an_edit_bundled_with_its_message_is_applied(save: Save) -> None:
    [said] = timeline(save, {**text("one"), "unsigned": {"m.relations": {"m.replace": edit("two")}}})
    assert said.text == "two"


def test_each_message_shows_the_name_of_its_time(save: Save) -> None:
    room = timeline(save, text("a"), named("Kit"), text("b"), named("Kit Marlo"), text("c"))
    assert [said.speaker for said in room] == ["kit", "Kit", "Kit Marlo"]
    assert (room.key, list(room.people())) == ("matrix:!r:example.org", ["@kit:example.org"])


def test_a_pill_is_a_mention(save: Save) -> None:
    pill = '<a href="https://matrix.to/#/%40kit%3Aexample.org">Kit</a>: ready'
    [said] = timeline(save, named("Kit"), {**text("Kit: ready", formatted_body=pill), "sender": "@sol:example.org"})
    assert (said.text, said.addressees) == ("@Kit: ready", ("Kit",))


def test_a_malformed_or_redacted_event_does_not_spoil_the_room(save: Save) -> None:
    room = timeline(save, text("gone"), text(["odd"]), {"type": "m.room.redaction", "redacts": "$0"}, text("kept"))
    assert ([said.text for said in room], room.skipped) == (["kept"], {"malformed": 1, "notice": 1})


def test_seconds_in_place_of_milliseconds_give_the_same_time(save: Save) -> None:
    room = timeline(save, text("a"), text("b") | {"origin_server_ts": 1712048400})
    assert [str(said.time) for said in room] == 2 * ["2024-04-02 09:00:00+00:00"]


def test_a_quote_that_the_html_marks_as_the_clients_is_dropped(save: Save) -> None:
    reply = {"m.relates_to": {"m.in_reply_to": {"event_id": "$0"}}, "formatted_body": "<mx-reply>tea?</mx-reply>yes"}
    assert timeline(save, text("tea?"), text("> tea?\n\nyes", **reply)).utterances[1].text == "yes"
