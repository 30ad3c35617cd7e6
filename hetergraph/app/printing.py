"""Wording for the terminal."""

import re
from collections.abc import Mapping

from hetergraph.conversation import Utterance
from hetergraph.progress import stderr

CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def plain(text: str) -> str:
    """One line of users' text, with the characters that would steer a terminal spelt out."""
    return CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)


def note(text: str) -> None:
    stderr.print(plain(text))


def message_line(utterance: Utterance, short: Mapping[str, str], width: int = 160) -> str:
    """A message with its short id, cut to `width`."""
    text = " ".join(utterance.text[: 4 * width].split())
    return plain(
        f"[{short[utterance.id]}] {utterance.speaker}: {text if len(text) <= width else text[: width - 1] + '…'}"
    )
