"""The JSON Lines of the HeterMPC paper's Ubuntu data: one context and its answer a line, and each a room."""

from sys import intern

from hetergraph.connectors.documents import Entry, entries
from hetergraph.connectors.drafts import Reading
from hetergraph.connectors.exports import File
from hetergraph.conversation import Utterance

NOBODY = -1


class Example(Entry):
    context: list[str]
    ctx_spk: list[int]
    ctx_adr: list[int]
    relation_at: list[tuple[int, int]]  # child, parent
    answer: str | None = None
    ans_spk: int = NOBODY
    ans_adr: int = NOBODY
    ans_idx: int = NOBODY


def recognises(file: File) -> bool:
    return file.has_keys("context", "ctx_spk")


def read(file: File, into: Reading) -> None:
    stem = file.path.stem
    for number, (line, example) in enumerate(entries(file, Example), 1):
        if not len(example.context) == len(example.ctx_spk) == len(example.ctx_adr):
            raise file.error("context, ctx_spk and ctx_adr differ in length. Give each one entry a message.", line)
        turns = list(zip(example.context, example.ctx_spk, example.ctx_adr, strict=True))
        parents = dict(example.relation_at)
        if example.answer is not None:
            parents[len(turns)] = example.ans_idx
            turns.append((example.answer, example.ans_spk, example.ans_adr))
        if not all(NOBODY <= parent < child < len(turns) for child, parent in parents.items()):
            problem = "relation_at or ans_idx names no earlier message. Give [child, parent], counting from 0."
            raise file.error(problem, line)
        room = into.room(f"{stem}-{number}", file)
        for place, (text, speaker, addressee) in enumerate(turns):
            name, parent = intern(str(speaker)), parents.get(place, NOBODY)
            reply_to = None if parent == NOBODY else str(parent)
            addressees = () if addressee == NOBODY else (str(addressee),)
            room.said.append(Utterance(str(place), name, name, text, reply_to=reply_to, addressees=addressees))
