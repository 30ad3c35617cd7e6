from typing import Any

from hetergraph.connectors import read
from hetergraph.conversation import Room
from tests.connectors.conftest import Save


def channel(save: Save, *messages: dict[str, Any], folder: str = "general") -> Room:
    save(
        "users.json",
        [
            {"id": "U1", "name": "imke", "profile": {"display_name": "", "real_name": "Imke"}},
            {"id": "U2", "name": "dov", "profile": None, "is_bot": None},
        ],
    )
    save("channels.json", [{"id": "C1", "name": "general", "members": None}])
    save("dms.json", [{"id": "D1", "members": ["U1", "U2"]}])
    day = [{"type": "message", "user": "U1", "ts": f"170000000{n}.000100", **each} for n, each in enumerate(messages)]
    [room] = read(save(f"{folder}/2023-11-14.json", day).parents[1])
    return room


def test_markup_is_resolved_before_entities_are_undone_once(save: Save) -> None:
    text = "<@U2|old> <!here> <!subteam^S1|@cooks> <#C1> <https://a.example|menu> &lt;@U1&gt; &amp;lt;"
    [said] = channel(save, {"text": text})
    assert (said.speaker, said.text, said.addressees) == (
        "Imke",
        "@dov @here @cooks #general menu <@U1> &lt;",
        ("dov",),
    )


def test_a_file_link_loses_its_access_token(save: Save) -> None:
    link = "https://files.slack.com/files-pri/T1-F1/plan.pdf"
    room = channel(
        save, {"text": f"<{link}?t=secret>"}, {"files": [{"name": "plan.pdf", "url_private": f"{link}?t=secret"}]}
    )
    assert [said.text for said in room] == [link, "[plan.pdf]"]


def test_a_thread_member_points_at_its_root(save: Save) -> None:
    root = "1700000000.000100"
    first, second = channel(save, {"text": "a", "thread_ts": root}, {"text": "b", "thread_ts": root})
    assert (first.root, first.link) == (None, None)
    assert (second.root, second.reply_to, second.link, second.thread) == (root, root, "thread", root)


def test_subtypes_that_are_speech_are_kept(save: Save) -> None:
    blocks = [{"type": "section", "text": {"type": "mrkdwn", "text": "Build passed"}}]
    room = channel(
        save,
        {"subtype": "me_message", "text": "waves"},
        {"subtype": "file_comment", "user": None, "text": "x commented", "comment": {"user": "U2", "comment": "neat"}},
        {"user": None, "bot_id": "B1", "bot_profile": {"name": "ci"}, "text": "", "blocks": blocks},
        {"subtype": "bot_add", "bot_id": "B1", "text": "added an integration"},
    )
    assert [(said.speaker, said.text, said.action, said.bot) for said in room] == [
        ("Imke", "waves", True, False),
        ("dov", "neat", False, False),
        ("ci", "Build passed", False, True),
    ]
    assert (room.key, room.skipped) == ("slack:C1", {"notice": 1})


def test_compliance_records_edit_and_delete(save: Save) -> None:
    change = {"subtype": "message_changed", "message": {"ts": "1700000000.000100", "user": "U1", "text": "Friday"}}
    deletion = {"subtype": "message_deleted", "deleted_ts": "1700000001.000100"}
    [said] = channel(save, {"text": "Fridya"}, {"text": "oops"}, change, deletion)
    assert (said.text, said.edited) == ("Friday", True)


def test_a_direct_message_room_is_named_after_its_members(save: Save) -> None:
    assert channel(save, {"text": "hi"}, folder="D1").name == "Imke, dov"
