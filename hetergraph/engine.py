"""The engine: links a room, says who speaks next, and writes a reply."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Self

import torch
from torch_geometric.data import HeteroData

from hetergraph.casting import check_name, skills
from hetergraph.conversation import Forecast, Reply, Room
from hetergraph.graph.hetero import to_heterodata
from hetergraph.knowledge.facts import Query
from hetergraph.knowledge.gathering import sources_of
from hetergraph.knowledge.profiles import Profile, profile_facts
from hetergraph.model import linking, passes, turns, writing
from hetergraph.model.bridge import gather
from hetergraph.model.decoder import Decoder
from hetergraph.model.meaning import Meaning
from hetergraph.model.routing import Router
from hetergraph.model.weights import Weights


class Engine:
    def __init__(self, weights: Weights, backbone: str | None = None) -> None:
        self.weights, self.backbone = weights, backbone
        self.encoder = weights.encoder()
        self.encoder.text.keep()
        self.decoders: dict[str, Decoder] = {}

    @classmethod
    def load(cls, model: str | Path | None = None, backbone: str | None = None) -> Self:
        """The shipped weights, or those in the folder `model`. `backbone` is a Hugging Face name or a folder."""
        return cls(Weights.find(model), backbone)

    @cached_property
    def meaning(self) -> Meaning:
        return Meaning(self.encoder.config.text_model)

    @cached_property
    def router(self) -> Router:
        return Router(self.weights, self.meaning)

    @cached_property
    def decoder(self) -> Decoder:
        """Loaded with the first reply, since linking does not need it."""
        return self.weights.decoder(self.encoder, self.backbone)

    def skilled(self, skill: str) -> Decoder:
        if skill not in self.decoders:
            decoder = self.decoder if skill == "chat" else self.weights.skill(self.decoder, skill)
            self.decoders[skill] = decoder.for_writing()
        return self.decoders[skill]

    def warm(self) -> None:
        """Load now what the first reply would, so that a bad model fails at once and no caller waits for it."""
        passes.begin(self.skilled("chat"), None, 0)
        _ = self.router.manager

    def link(self, room: Room, start: int = 0) -> Room:
        """Add the replies, addressees and threads that the log leaves unsaid, from position `start` on."""
        return room.holding(linking.link(self.encoder, room.utterances, range(len(room))[start:]))

    @torch.no_grad()
    def graph(self, room: Room, reply: Reply | None = None) -> HeteroData:
        """The room as it is linked now, with the encoder's vectors; and any `reply` in it, with its triples."""
        room, sources = (room.answered(reply), reply.sources) if reply else (room, ())
        tokens = self.encoder.text.tokenize([*(said.text for said in room), *(" ".join(s.triple) for s in sources)])
        return to_heterodata(room, self.encoder.text(tokens.to(self.encoder.device)).cpu(), sources)

    def next(self, room: Room, count: int = 5) -> list[Forecast]:
        """Who is likely to speak next, and to whom; likeliest first."""
        return turns.forecast(self.encoder, room.utterances, count) if room and count > 0 else []

    @torch.inference_mode()
    def reply(
        self,
        room: Room,
        speaker: str,
        to: str | None = None,
        *,
        reply_to: str | None = None,
        at: str | None = None,
        knowledge: Iterable[object] = (),
        profile: Profile | None = None,
        skill: str | None = None,
        style: str | Path | None = None,
        seed: int = 0,
        count: int = 1,
    ) -> Reply:
        """Write `speaker`'s reply, at the end of the room or just after `at`, with at least `count` candidates.

        `knowledge` holds sentences, triples, rows, `Path`s and `Knowledge` objects. `style` is a name, or the `Path`
        of a file of examples.
        """
        check_name("skill", skill, skills(self.weights.folder))
        room = room if at is None else room.until(at)
        turn = turns.plan(self.encoder, room, speaker, to, reply_to)
        scene = turns.stage(self.encoder, room, turn)
        generator = torch.Generator().manual_seed(seed % 2**63)
        query = Query(room, turn.speaker, scene.thread(), self.meaning, self.link)
        own = profile_facts(turn.speaker.name, profile or ())
        grounds = self.router.route(query, sources_of(knowledge), own, skill, generator)
        decoder, manner = self.skilled(grounds.skill), self.router.style(style)
        memory = decoder.remember(gather([scene], self.encoder.text), self.encoder)
        earlier = [*room.utterances[-self.encoder.config.window :], *(line.utterance for line in scene.lines)]
        for tried in grounds.attempts():
            prompt = decoder.prompt(tried.within(scene), tried.notes, manner.examples(seed) if manner else ())
            candidates = writing.write(decoder, writing.Brief(prompt, memory, earlier, tried, manner), count, generator)
            if candidates[0].fault is None:
                break
        return Reply(
            text=candidates[0].text,
            speaker=turn.speaker.name,
            to=turn.to and turn.to.name,
            reply_to=turn.reply_to,
            skill=grounds.skill,
            context=tuple(line.utterance.id for line in prompt.lines),
            sources=grounds.sources(candidates[0].text),
            candidates=tuple(candidates),
        )
