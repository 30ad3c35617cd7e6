import pytest

from hetergraph.model import writing
from hetergraph.model.grounding import Grounds
from hetergraph.model.prompt import Prompt
from hetergraph.model.sampling import Sample, Sampler
from tests.tiny import room

EARLIER = room("ann: how do I get the old glue off this chair?").utterances


@pytest.fixture
def ranked(monkeypatch, engine):
    def ranked(rounds, wanted=1):
        remaining, decoder = iter(rounds), engine.decoder
        monkeypatch.setattr(Sampler, "sample", lambda *_: next(remaining))
        brief = writing.Brief(Prompt([1], [], [0]), None, EARLIER, Grounds("chat"))
        return [(candidate.text, candidate.fault) for candidate in writing.write(decoder, brief, wanted, None)]

    return ranked


def test_a_sound_reply_beats_any_faulty_one_and_a_good_fit_beats_likely_wording(ranked):
    samples = [
        Sample("see www.example.org/glue", -0.1, 5, True),
        Sample("scrape it off with", -0.2, 5, False),
        Sample("I'm not really sure", -0.3, 5, True),
        Sample("my chair is wobbly too", -0.5, -1, True),
        Sample("use a chisel", -2.0, 3, True),
        Sample("Use a chisel", -2.0, 3, True),
    ]
    assert ranked([samples]) == [
        ("use a chisel", None),
        ("my chair is wobbly too", None),
        ("I'm not really sure", "filler"),
        ("scrape it off with", "cut off"),
        ("see www.example.org/glue", "invented link"),
    ]


def test_being_cut_off_does_not_hide_a_graver_fault(ranked):
    samples = [Sample("see www.example.org/glue for", -0.1, 5, False), Sample("scrape it off with", -2.0, 1, False)]
    assert ranked([samples] * 3) == [
        ("scrape it off with", "cut off"),
        ("see www.example.org/glue for", "invented link"),
    ]


def test_sampling_goes_on_until_enough_replies_are_sound(ranked):
    rounds = [[Sample(text, -1, 1, True)] for text in ("use a chisel", "no idea", "try vinegar")]
    assert [text for text, fault in ranked(rounds, wanted=2) if not fault] == [
        "use a chisel",
        "try vinegar",
    ]
