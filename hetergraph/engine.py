"""The engine: links a room, says who speaks next, and writes a reply."""

from functools import cached_property
from pathlib import Path
from typing import Self

import torch
from torch_geometric.data import HeteroData

from hetergraph.casting import choose_skill
from hetergraph.conversation import Forecast, Reply, Room
from hetergraph.graph.hetero import to_heterodata
from hetergraph.model import linking, turns, writing
from hetergraph.model.bridge import gather
from hetergraph.model.decoder import Decoder
from hetergraph.model.meaning import Meaning
from hetergraph.model.weights import Weights


class Engine:
    def __init__(self, weights: Weights, backbone: str | None = None) -> None:
        self.weights, self.backbone = weights, backbone
        self.encoder = weights.encoder()

    @classmethod
    def load(cls, model: str | Path | None = None, backbone: str | None = None) -> Self:
        """The shipped weights, or those in the folder `model`. `backbone` is a Hugging Face name or a folder."""
        return cls(Weights.find(model), backbone)

    @cached_property
    def meaning(self) -> Meaning:
        return Meaning(self.encoder.config.text_model)

    @cached_property
    def decoder(self) -> Decoder:
        """Loaded with the first reply, since linking does not need it."""
        decoder = self.weights.decoder(self.encoder, self.backbone)
        for part in (decoder.bridge, decoder.skill):
            part.to(decoder.dtype)
        return decoder

    def link(self, room: Room, start: int = 0) -> Room:
        """Add the replies, addressees and threads that the log leaves unsaid, from position `start` on."""
        return room.holding(linking.link(self.encoder, room.utterances, range(len(room))[start:]))

    @torch.no_grad()
    def graph(self, room: Room) -> HeteroData:
        """The room as it is linked now, with the encoder's vector for each utterance."""
        tokens = self.encoder.text.tokenize([utterance.text for utterance in room])
        return to_heterodata(room, self.encoder.text(tokens.to(self.encoder.device)).cpu())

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
        skill: str | None = None,
        seed: int = 0,
        count: int = 1,
    ) -> Reply:
        """Write `speaker`'s reply, at the end of the room or just after `at`, with at least `count` candidates."""
        skill = choose_skill(skill)
        room = room if at is None else room.until(at)
        turn = turns.plan(self.encoder, room, speaker, to, reply_to)
        scene = turns.stage(self.encoder, room, turn)
        prompt = self.decoder.prompter.prompt(scene)
        memory = self.decoder.remember(gather([scene], self.encoder.text), self.encoder)
        earlier = [*room.utterances[-self.encoder.config.window :], *(line.utterance for line in scene.lines)]
        candidates = writing.write(self.decoder, prompt.tokens, memory, earlier, count, seed)
        return Reply(
            text=candidates[0].text,
            speaker=turn.speaker.name,
            to=turn.to and turn.to.name,
            reply_to=turn.reply_to,
            skill=skill,
            context=tuple(line.utterance.id for line in prompt.lines),
            candidates=tuple(candidates),
        )
