"""The documented figures, measured through the same code that users run."""

from collections.abc import Sequence

import torch

from hetergraph.conversation import Room
from hetergraph.model.decoder import Decoder
from hetergraph.model.encoder import Encoder, Head
from hetergraph.model.features import UNKNOWN
from hetergraph.model.linking import link, read
from hetergraph.model.prompt import plain, tag
from hetergraph.training.corpora import some
from hetergraph.training.examples import Example, continues, examples
from hetergraph.training.labelled import Labelled, hidden
from hetergraph.training.metrics import link_scores, percent
from hetergraph.training.skill import perplexity

FLAT = 50  # messages in the transcript that the untrained backbone reads


def labelled_positions(labelled: Labelled) -> list[int]:
    children = {child for child, _ in labelled.links}
    return [position for position, utterance in enumerate(labelled.room) if utterance.id in children]


def links(encoder: Encoder, truths: Sequence[Labelled]) -> dict[str, float]:
    """Hide the known links, infer them, and compare."""
    rooms = [t.room.holding(link(encoder, hidden(t.room).utterances, labelled_positions(t))) for t in truths]
    return link_scores(truths, rooms)


@torch.inference_mode()
def next_speakers(encoder: Encoder, truths: Sequence[Labelled]) -> dict[str, float]:
    """How often the first guess at a labelled message's speaker is right, beside three rules of thumb.

    The last addressee is the last message's inferred one; the speaker before last is the last different speaker.
    """
    hits: dict[str, list[bool]] = {"next": [], "last_addressee": [], "speaker_before_last": [], "last_speaker": []}
    for truth in truths:
        if not (positions := [position for position in labelled_positions(truth) if position]):
            continue
        said = link(encoder, hidden(truth.room).utterances, [position - 1 for position in positions])
        first = max(0, positions[0] - 2 * encoder.config.window)
        reading, _ = read(encoder, said, [list(range(first, positions[-1] + 1))])
        for rows in (torch.tensor(positions, device=encoder.device) - first).split(encoder.batch_size):
            actual, nobody = reading.features.take(rows), torch.full_like(rows, UNKNOWN)
            _, verdict = encoder(reading, actual.unwritten(nobody, nobody), rows)
            slot = encoder.chances(verdict, Head.SPEAKER)[:, 1:].argmax(1, keepdim=True) + 1
            hits["next"] += (verdict.speaker.gather(1, slot).squeeze(1) == actual.speaker).tolist()
        for position in positions:
            speaker, last = said[position].speaker, said[position - 1]
            earlier = (said[before].speaker for before in reversed(range(position)))
            other = next((name for name in earlier if name != last.speaker), None)
            hits["last_addressee"].append(speaker in last.addressees[:1])
            hits["speaker_before_last"].append(speaker == other)
            hits["last_speaker"].append(speaker == last.speaker)
    return {name: percent(found) for name, found in hits.items()}


def reply_cases(encoder: Encoder, truths: Sequence[Labelled], count: int) -> list[tuple[Example, Room]]:
    """A fixed sample of labelled replies to somebody else, each with its room. Their context has inferred links."""
    found = []
    for truth in truths:
        room = truth.room.holding(truth.room.utterances[max(0, labelled_positions(truth)[0] - 2 * FLAT) :])
        found += [(example, room) for example in examples(encoder, [room], strict=True) if not continues(example.scene)]
    return some(found, count)


def perplexities(encoder: Encoder, decoder: Decoder, cases: Sequence[tuple[Example, Room]]) -> dict[str, float]:
    """The trained decoder on its own context, against the plain backbone on that context and on a flat transcript."""
    chosen, flat, prompter = [example for example, _ in cases], [], decoder.prompter
    for example, room in cases:
        turn = example.scene.turn
        lines = [f"{tag(u.speaker, None)} {plain(u.text)}\n" for u in room.utterances[: turn.after + 1][-FLAT:]]
        flat.append(prompter.start + prompter.encode("".join(lines) + tag(turn.speaker.name, turn.to and turn.to.name)))
    untrained = Decoder.untrained(encoder, decoder.skill.config.backbone)
    return {
        "trained": perplexity(encoder, decoder, chosen),
        "untrained": perplexity(encoder, untrained, chosen),
        "untrained_flat": perplexity(encoder, untrained, chosen, flat),
    }
