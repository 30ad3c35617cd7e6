"""Which of a table's columns holds which field of an utterance."""

import re
from collections.abc import Mapping, Sequence

from hetergraph.conversation import Utterance
from hetergraph.errors import unknown

RECORD = ("id", "room", *Utterance.__struct_fields__[1:])
OWN_MARKS = {"id", "room", "speaker", "speaker_id", "text", "reply_to", "link", "thread"}

# Likeliest first. Names are compared in lower case, without spaces or punctuation.
USUAL = {
    "id": "id messageid msgid utteranceid postid commentid",
    "room": "room roomname channel channelname chat chatname conversation roomid channelid chatid conversationid "
    "dialogueid dialogid",
    "speaker": "speaker speakername author authorname sender sendername displayname username user from fromname "
    "nick nickname name authorusername person who participant character role",
    "speaker_id": "speakerid authorid senderid userid fromid",
    "text": "text message content body msg utterance messagetext messagebody comment",
    "time": "timestamp datetime createdat sentat time date ts created createdutc sent timestampms",
    "clock": "clock",
    "reply_to": "replyto replytoid replytomessageid inreplyto inreplytoid parentid parent parentmessageid",
    "addressees": "addressees addressee to recipient recipients mentions",
    "root": "rootid threadts",
    "bot": "bot isbot",
    "edited": "edited isedited",
}


def is_record(header: Sequence[str]) -> bool:
    """Whether these are the columns of our own export."""
    return OWN_MARKS.issubset(header)


def places(header: Sequence[str], given: Mapping[str, str]) -> dict[str, int]:
    """The position of each field's column. `given` names the columns for some fields, and the rest are guessed."""
    free = {folded(name): place for place, name in reversed(list(enumerate(header)))}
    for field in given:
        if field not in RECORD:
            raise unknown("field", field, RECORD)
    found = {field: free[folded(name)] for field, name in given.items() if folded(name) in free}
    free = {name: place for name, place in free.items() if place not in found.values()}
    if "date" in free and "time" in free and "timestamp" not in free and not {"time", "clock"} & given.keys():
        found |= {"time": free.pop("date"), "clock": free.pop("time")}
    for field, usual in ({name: folded(name) for name in RECORD} if is_record(header) else USUAL).items():
        name = next((name for name in usual.split() if name in free), None)
        if name and field not in found and field not in given:
            found[field] = free.pop(name)
    return found


def suffice(found: Mapping[str, object]) -> bool:
    return "text" in found and ("speaker" in found or "speaker_id" in found)


def folded(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold() or name
