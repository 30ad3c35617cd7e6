import pytest

from hetergraph.model.faults import fault
from tests.tiny import room

EARLIER = room("ann: how do I get the old glue off this chair?", "bob: see https://example.org/glue first").utterances


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("scrape it off with a chisel", None),
        ("sorry to hear that :(", None),
        ("the page is https://example.org/glue.", None),
        ("...", "empty"),
        ("!glue", "command"),
        ("/quit", "command"),
        ("sure <ann> thanks", "speaker tag"),
        ("Ann: use a chisel", "speaker tag"),
        ("see https://example.org/chairs", "invented link"),
        ("try chairs.com", "invented link"),
        ("it is fine it is fine it is fine", "loop"),
        ("how do I get the glue off this chair", "parroting"),
        ("soak it, and", "cut off"),
        ("have a look at this:", "cut off"),
        ("use vinegar (the white kind", "cut off"),
        ("read it, idiot", "abuse"),
    ],
)
def test_each_fault_is_named(text, expected):
    assert fault(text, EARLIER) == expected
