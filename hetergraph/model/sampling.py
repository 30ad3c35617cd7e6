"""Writing several candidate replies in one batch."""

from typing import NamedTuple

import torch
from torch import Tensor

from hetergraph.model.bridge import Memory
from hetergraph.model.decoder import Decoder

MOST_TOKENS = 48
TOP = 40
LEAST_SHARE = 0.08  # of the likeliest token's probability


class Sample(NamedTuple):
    text: str
    likelihood: float  # mean log-probability of its tokens, the line's end among them
    fit: float  # log-odds
    finished: bool


def choose(logits: Tensor, temperature: float, generator: torch.Generator) -> Tensor:
    top, tokens = logits.topk(min(TOP, logits.shape[1]))
    chances = (top / temperature).softmax(1)
    chances[chances < LEAST_SHARE * chances[:, :1]] = 0
    return tokens.gather(1, chances.multinomial(1, generator=generator))


@torch.inference_mode()
def sample(
    decoder: Decoder,
    prompt: list[int],
    memory: Memory | None,
    count: int,
    temperature: float,
    generator: torch.Generator,
) -> list[Sample]:
    """Each step feeds one token of every live candidate. One that has ended its line is judged, and dropped."""
    prompter = decoder.prompter
    cache = decoder.backbone.new_cache(len(prompt) + count * MOST_TOKENS)
    banned = [] if set(prompt) & set(prompter.link_tokens) else prompter.link_tokens  # a link can only be copied
    branches: list[int] = []

    def feed(tokens: list[int], positions: list[int], new_branches: list[int]) -> Tensor:
        branches.extend(new_branches)
        inputs = (torch.tensor([row], device=decoder.device) for row in (tokens, positions, branches))
        states: Tensor = decoder(*inputs, memory, cache)
        return states[0]

    states = feed(prompt, list(range(len(prompt))), [0] * len(prompt))[-1:].expand(count, -1)
    written: dict[int, list[int]] = {branch: [] for branch in range(1, count + 1)}
    totals = dict.fromkeys(written, 0.0)
    samples = []
    for step in range(MOST_TOKENS):
        logits = decoder.backbone.head(states).float().log_softmax(1).cpu()
        logits[:, [*banned, prompter.newline] if step == 0 else banned] = -torch.inf
        chosen = choose(logits, temperature, generator)
        live, ended = list(written), set()
        for branch, token, score in zip(
            live, chosen.flatten().tolist(), logits.gather(1, chosen).flatten().tolist(), strict=True
        ):
            totals[branch] += score
            written[branch].append(token)
            if token in prompter.special or "\n" in prompter.decode([token]):
                ended.add(branch)
        tokens = [prompter.newline if branch in ended else written[branch][-1] for branch in live]
        states = feed(tokens, [len(prompt) + step] * len(live), live)
        for row, branch in enumerate(live):
            if branch in ended or step == MOST_TOKENS - 1:
                text = prompter.decode(written.pop(branch)).partition("\n")[0].strip()
                samples.append(
                    Sample(text, totals[branch] / (step + 1), float(decoder.fit(states[row])), branch in ended)
                )
        if not written:
            break
        states = states[[branch in written for branch in live]]
    return samples
