"""Caring replies by a larger language model, of which only the sound ones are kept."""

import re
from collections.abc import Iterator, Sequence

import torch

from hetergraph.conversation import Utterance
from hetergraph.model.decoder import Decoder
from hetergraph.model.faults import fault, words
from hetergraph.model.grounding import invention
from hetergraph.model.prompt import Prompt
from hetergraph.model.sampling import Sampler, longest
from hetergraph.training.lessons import Lesson

TEACHER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
TRIES, MOST_WORDS = 3, 28
UNLIKE_A_LISTENER = re.compile(  # an assistant's words, or a story of its own
    r"\b(?:AI|assist\w*|language model|professional|it's important|me|my|I (?!hope|bet|understand))\b|\"", re.IGNORECASE
)


def consoled(teacher: Decoder, messages: Sequence[str]) -> Iterator[Lesson]:
    """A reply must be short and finished, keep to the other's news, and make nothing up."""
    generator = torch.Generator().manual_seed(0)
    for message in messages:
        tokens = teacher.prompter.encode(f"Ann texts her kind, caring friend Bob.\nAnn: {message}\nBob:")
        sampler = Sampler(teacher, Prompt(tokens, [], []), None, TRIES * longest(teacher, [[]]))
        for found in sampler.sample([[]] * TRIES, 0.8, generator, None):
            text, said = found.text, [Utterance("0", "Ann", "Ann", message)]
            flawed = fault(text, said) or invention(text, message) or UNLIKE_A_LISTENER.search(text)
            if found.finished and not flawed and 3 < len(words(text)) <= MOST_WORDS:
                yield Lesson([message], text, [])
