"""Questions that nobody answered."""

import re

from hetergraph.conversation import Room, Utterance

QUESTION = re.compile(
    r"[?？؟¿](?![\w=&])"  # not the one inside a link
    r"|\b(?:any(?:one|body) (?:here |else )?(?:knows?|help|ha(?:s|ve)|seen|tried|got|want)|any ideas?"
    r"|(?:can|could) (?:some|any)(?:one|body)|how (?:do|can|would) (?:i|you|we)|need (?:some )?help)\b"
    r"|^(?:how to|is there|(?:what|where|when|why|which|who)(?:'s| is| are| does| do| can))\b",
    re.IGNORECASE,
)


def unanswered(room: Room) -> list[Utterance]:
    """In a linked room, each question that nobody else replied to, directly or through its asker's follow-ups.

    A question inside a thread is left out if its addressee went on to say anything more there.
    """
    speaker = {utterance.id: utterance.speaker_id for utterance in room}
    answered: set[str | None] = set()
    later: set[tuple[str | None, str]] = set()
    found = []
    for said in reversed(room.utterances):
        if said.id in answered or speaker.get(said.reply_to or "") != said.speaker_id:
            answered.add(said.reply_to)
        heard = said.id in answered or any((said.thread, name) in later for name in said.addressees)
        if not (heard or said.bot) and QUESTION.search(said.text):
            found.append(said)
        later.add((said.thread, said.speaker))
    return found[::-1]
