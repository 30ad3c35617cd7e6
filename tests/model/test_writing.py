from hetergraph.model import writing
from hetergraph.model.sampling import Sample
from tests.tiny import room

EARLIER = room("ann: how do I get the old glue off this chair?").utterances


def ranked(monkeypatch, rounds, wanted=1):
    remaining = iter(rounds)
    monkeypatch.setattr(writing, "sample", lambda *_: next(remaining))
    return [(candidate.text, candidate.fault) for candidate in writing.write(None, [], None, EARLIER, wanted, 0)]


def test_a_sound_reply_beats_any_faulty_one_and_a_good_fit_beats_likely_wording(monkeypatch):
    samples = [
        Sample("see www.example.org/glue", -0.1, 5, True),
        Sample("scrape it off with", -0.2, 5, False),
        Sample("I'm not really sure", -0.3, 5, True),
        Sample("my chair is wobbly too", -0.5, -1, True),
        Sample("use a chisel", -2.0, 3, True),
        Sample("Use a chisel", -2.0, 3, True),
    ]
    assert ranked(monkeypatch, [samples]) == [
        ("use a chisel", None),
        ("my chair is wobbly too", None),
        ("I'm not really sure", "filler"),
        ("scrape it off with", "cut off"),
        ("see www.example.org/glue", "invented link"),
    ]


def test_being_cut_off_does_not_hide_a_graver_fault(monkeypatch):
    samples = [Sample("see www.example.org/glue for", -0.1, 5, False), Sample("scrape it off with", -2.0, 1, False)]
    assert ranked(monkeypatch, [samples] * 3) == [
        ("scrape it off with", "cut off"),
        ("see www.example.org/glue for", "invented link"),
    ]


def test_sampling_goes_on_until_enough_replies_are_sound(monkeypatch):
    rounds = [[Sample(text, -1, 1, True)] for text in ("use a chisel", "no idea", "try vinegar")]
    assert [text for text, fault in ranked(monkeypatch, rounds, wanted=2) if not fault] == [
        "use a chisel",
        "try vinegar",
    ]
