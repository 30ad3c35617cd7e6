"""Fitting the encoder's confidences, and its readiness to open a thread, on held-out rooms."""

from collections.abc import Sequence

import torch

from hetergraph.model.encoder import Encoder, Head
from hetergraph.model.features import UNKNOWN
from hetergraph.training import evaluation
from hetergraph.training.excerpts import Labels, to_sheet
from hetergraph.training.labelled import Labelled
from hetergraph.training.structure import right_slots, surprise

TEMPERATURES = [0.8 + 0.05 * step for step in range(16)]
OPENING_BIASES = (0.0, -0.25, -0.5, -0.75, -1.0)


@torch.inference_mode()
def temperatures(encoder: Encoder, truths: Sequence[Labelled]) -> tuple[float, ...]:
    """For each head, the temperature under which the labels are likeliest."""
    losses = torch.zeros(len(Head), len(TEMPERATURES))
    for truth in truths:
        sheet = to_sheet(truth, encoder.text)
        first = max(0, int(sheet.target.long().argmax()) - 2 * encoder.config.window)
        features, tokens, labels, target = sheet.take(torch.arange(first, len(sheet.target)))
        labels = Labels(*(column.to(encoder.device) for column in labels))
        reading = encoder.read(features._replace(parent=torch.full_like(features.parent, UNKNOWN)), tokens)
        for rows in target.nonzero().flatten().to(encoder.device).split(encoder.batch_size):
            written, nobody = reading.features.take(rows), torch.full_like(rows, UNKNOWN)
            seen, foreseen = (
                encoder(reading, focus, rows)[1] for focus in (written, written.unwritten(nobody, nobody))
            )
            right, expected = (right_slots(reading.features, labels, v.rows, v.valid) for v in (seen, foreseen))
            uncalled, complete = (written.called == UNKNOWN).unsqueeze(1), labels.complete[rows]
            cases = [(seen, right.parent), (seen, right.addressee & uncalled), (foreseen, expected.speaker)]
            for head, (verdict, slots) in zip(Head, cases, strict=True):
                for column, temperature in enumerate(TEMPERATURES):
                    losses[head, column] += (
                        surprise(verdict.logits[..., head] / temperature, slots, complete).sum().cpu()
                    )
    return tuple(round(TEMPERATURES[best], 2) for best in losses.argmin(1).tolist())


def calibrate(encoder: Encoder, truths: Sequence[Labelled]) -> None:
    def quality(bias: float) -> float:
        encoder.config = encoder.config.model_copy(update={"opening_bias": bias})
        scores = evaluation.links(encoder, truths)
        return scores["link_f1"] + scores["conversation_f1"] / 4

    encoder.config = encoder.config.model_copy(update={"temperatures": temperatures(encoder, truths)})
    # Without labelled openings, never opening a thread would look best.
    if any(child == parent for truth in truths for child, parent in truth.links):
        encoder.config = encoder.config.model_copy(update={"opening_bias": max(OPENING_BIASES, key=quality)})
