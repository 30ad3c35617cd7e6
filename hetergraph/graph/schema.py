"""The graph's node types and relations, and the edges that a room has."""

from collections.abc import Iterator, Sequence

from hetergraph.conversation import Room, Source

NodeType = str
EdgeType = tuple[NodeType, str, NodeType]
Node = tuple[NodeType, str]

NODE_TYPES = ("interlocutor", "utterance", "triple")
INVERSE = {"reply": "replied_by", "speak": "spoken_by", "address": "addressed_by"}
RELATIONS = (*INVERSE, *INVERSE.values())

REPLY: EdgeType = ("utterance", "reply", "utterance")
SPEAK: EdgeType = ("interlocutor", "speak", "utterance")
ADDRESS: EdgeType = ("utterance", "address", "interlocutor")
DRAW_ON: EdgeType = ("utterance", "reply", "triple")
KNOW: EdgeType = ("interlocutor", "speak", "triple")
ABOUT: EdgeType = ("triple", "address", "interlocutor")
FORWARD = (REPLY, SPEAK, ADDRESS, DRAW_ON, KNOW, ABOUT)


def inverse(edge_type: EdgeType) -> EdgeType:
    source, relation, target = edge_type
    return target, INVERSE[relation], source


def triple_id(source: Source) -> str:
    return " | ".join([source.origin, *source.triple])


def edges(room: Room, sources: Sequence[Source] = ()) -> Iterator[tuple[EdgeType, str, str]]:
    """Each forward edge, with the ids of its ends. The last utterance draws on `sources`.

    An addressee who never speaks has their name as their id.
    """
    ids = {utterance.id for utterance in room}
    person = {utterance.speaker: utterance.speaker_id for utterance in reversed(room.utterances)}
    for utterance in room:
        person[utterance.speaker] = utterance.speaker_id  # a name means whoever holds it at the time
        yield SPEAK, utterance.speaker_id, utterance.id
        if utterance.reply_to is not None and utterance.reply_to in ids:
            yield REPLY, utterance.id, utterance.reply_to
        for name in utterance.addressees:
            yield ADDRESS, utterance.id, person.get(name, name)
    for source in sources:
        yield DRAW_ON, room.utterances[-1].id, triple_id(source)
        yield KNOW, room.utterances[-1].speaker_id, triple_id(source)
        if source.triple.subject in person:
            yield ABOUT, triple_id(source), person[source.triple.subject]
