"""Utterances as tensors: who spoke, when, naming whom, in what manner."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np
import torch
from torch import Tensor

from hetergraph.conversation import Link, Utterance
from hetergraph.graph.names import MEMORY, Cue, Naming

UNKNOWN = -1
NAMED = 4  # people kept of those whom a message names
WORDS = 16  # longest words kept of a message
TRAITS = 14
CONTENT = re.compile(r"\w[\w./-]{2,}\w")
BOT = re.compile(r"bot(t?u)?[\W_\d]*$", re.IGNORECASE)


class Features(NamedTuple):
    """One row an utterance. Messages and people are hashed ids, only ever compared for equality."""

    lane: Tensor  # rows see only the earlier rows of their own lane: a room, or a platform thread
    key: Tensor
    parent: Tensor  # the parent's key, the row's own if it opens a thread, or UNKNOWN
    speaker: Tensor
    minute: Tensor
    named: Tensor  # [..., NAMED] people, strongest cue first
    cue: Tensor  # [..., NAMED]
    words: Tensor  # [..., WORDS], 0 where there are no more
    traits: Tensor  # [..., TRAITS]
    vector: Tensor  # [..., width] from the text encoder; no columns until it has run

    def map(self, change: Callable[[Tensor], Tensor]) -> "Features":
        return Features(*map(change, self))

    def take(self, rows: Tensor | slice) -> "Features":
        return self.map(lambda column: column[rows])

    @property
    def called(self) -> Tensor:
        """The first person whom each row calls."""
        return self.named[..., 0].where(self.cue[..., 0] == Cue.CALLED, UNKNOWN)

    def unwritten(self, speaker: Tensor, to: Tensor) -> "Features":
        """These rows as replies yet to be written: at most their speaker and addressee are known."""
        blank = self.map(torch.zeros_like)
        blank.named.fill_(UNKNOWN)[..., 0] = to
        blank.cue[..., 0] = (to != UNKNOWN) * Cue.CALLED
        unknown = torch.full_like(self.key, UNKNOWN)
        return blank._replace(lane=self.lane, key=self.key, parent=unknown, speaker=speaker, minute=unknown)


def join(parts: Sequence[Features], dim: int = 0) -> Features:
    return Features(*(torch.cat(columns, dim) for columns in zip(*parts, strict=True)))


def code(name: str | None) -> int:
    """An id as a number. Its length fills the bits above the checksum."""
    return UNKNOWN if name is None else crc32(name.encode(errors="replace")) | len(name) << 32


def featurise(
    utterances: Sequence[Utterance], namings: Sequence[Naming], known: Sequence[Link] = ("stated",)
) -> Features:
    """One lane. For linking, only stated links are `known`, so that no result depends on earlier inferences."""
    count = len(utterances)
    named, cue = np.full((count, NAMED), UNKNOWN), np.zeros((count, NAMED), dtype=np.int64)
    words = np.zeros((count, WORDS), dtype=np.int32)
    for row, naming in enumerate(namings):
        for column, (person, kind) in zip(range(NAMED), naming.cues.items(), strict=False):
            named[row, column], cue[row, column] = code(person), kind
        longest = sorted(set(CONTENT.findall(naming.body[:1000].casefold())), key=lambda word: (-len(word), word))
        # A word's lowest bit says whether it is long, and so likely to be rare.
        hashes = [crc32(word[:8].encode()) >> 2 << 1 | (len(word) > 6) for word in longest[:WORDS]]
        words[row, : len(hashes)] = hashes
    return Features(
        lane=torch.zeros(count, dtype=torch.long),
        key=torch.tensor([code(u.id) for u in utterances]),
        parent=torch.tensor([code(u.reply_to or u.id) if u.link in known else UNKNOWN for u in utterances]),
        speaker=torch.tensor([code(u.speaker_id) for u in utterances]),
        minute=torch.tensor(list(minutes(utterances))),
        named=torch.from_numpy(named),
        cue=torch.from_numpy(cue),
        words=torch.from_numpy(words),
        traits=torch.tensor(list(map(traits, utterances, namings))),
        vector=torch.zeros(count, 0),
    )


def minutes(utterances: Sequence[Utterance]) -> Iterator[int]:
    """Whole minutes, since the labelled logs have no seconds."""
    last = 0
    for utterance in utterances:
        if time := utterance.time:
            yield time.toordinal() * 1440 + time.hour * 60 + time.minute
        elif (clock := utterance.clock) is not None:
            step = (clock.hour * 60 + clock.minute - last + 10) % 1440 - 10  # a small step back is not a new day
            last += step if last else 1440 + step
            yield last
        else:
            yield UNKNOWN


def traits(utterance: Utterance, naming: Naming) -> list[float]:
    body = naming.body
    return [
        1.0,  # the message is written
        math.log1p(min(len(body), 500)) / 4,
        " " not in body,
        "?" in body,
        body.endswith("?"),
        body.endswith((".", "!")),
        body.startswith("!"),
        body[:1].isupper(),
        "://" in body,
        is_bot(utterance),
        utterance.action,
        naming.stranger,
        math.log(naming.silence) / 4,
        naming.silence == MEMORY,
    ]


def is_bot(utterance: Utterance) -> bool:
    """IRC does not mark its bots, but their names mostly do."""
    return utterance.bot or bool(BOT.search(utterance.speaker))
