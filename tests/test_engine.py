import math

import pytest
import torch

from hetergraph import Engine, InputError
from hetergraph.connectors import read
from hetergraph.conversation import REACH, Reply, Source, Triple
from hetergraph.data import SAMPLE, WEIGHTS
from hetergraph.graph.schema import ABOUT, DRAW_ON, KNOW, NODE_TYPES
from hetergraph.model import backbone
from tests.tiny import chatter, room


def test_the_same_seed_gives_the_same_reply_and_another_seed_another(engine):
    first, again, other = (engine.reply(chatter(20), "ann", "bob", seed=seed) for seed in (1, 1, 2))
    assert first == again
    assert first.candidates != other.candidates


def test_nothing_after_at_affects_a_reply(engine):
    whole = chatter(40)
    other = whole.holding((*whole.utterances[:21], *chatter(40, seed=1).utterances[21:]))
    replies = [engine.reply(log, "ann", at="m00020") for log in (whole, other, whole.until("m00020"))]
    assert replies[0] == replies[1] == replies[2]


def test_a_reply_is_the_same_from_a_linked_room_and_from_its_end_alone(engine):
    whole = chatter(REACH + 100)
    logs = whole, engine.link(whole, start=-100), whole.holding(whole.utterances[-REACH:])
    first, *others = (engine.reply(log, "ann") for log in logs)
    assert others == [first, first]


def test_a_newcomer_can_answer_a_room_of_one_message(engine):
    reply = engine.reply(room("ann: hello"), "new")
    assert (reply.speaker, reply.to, reply.reply_to, reply.context) == ("new", "ann", "0", ("0",))


def test_someone_alone_in_a_room_continues_their_own_message(engine):
    reply = engine.reply(room("ann: hello"), "ANN")
    assert (reply.speaker, reply.to, reply.reply_to) == ("ann", None, "0")


def test_an_addressee_who_spoke_long_ago_is_answered_on_their_own_message(engine):
    reply = engine.reply(room("ann: one", "ann>0: two", *["bob: la"] * 100), "cat", "ann")
    assert reply.reply_to == "1"
    assert reply.context[0] == "0" and reply.context[-1] == "1"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"to": "bobb"}, "no addressee 'bobb'. The nearest are: bob"),
        ({"to": "ann"}, "both the speaker and the addressee"),
        ({"reply_to": "m9"}, "no message 'm9'"),
        ({"reply_to": "m0000"}, "10 message ids start with"),
        ({"reply_to": "m00015", "at": "m00010"}, "no message 'm00015'"),
        ({"skill": "chart"}, "The nearest are: chat"),
        ({"style": "joyy"}, "The nearest are: joy"),
        ({"knowledge": "A sentence."}, "takes a list"),
    ],
)
def test_a_wrong_name_is_refused_with_the_nearest(engine, arguments, message):
    with pytest.raises(InputError, match=message):
        engine.reply(chatter(20), "ann", **arguments)


def test_a_reply_is_written_in_bfloat16_where_the_hardware_has_it(tiny_model, monkeypatch):
    monkeypatch.setattr(backbone, "best_dtype", lambda device: torch.bfloat16)
    halved = Engine.load(tiny_model)
    assert all(math.isfinite(candidate.score) for candidate in halved.reply(chatter(20), "ann").candidates)
    assert {parameter.dtype for parameter in halved.decoder.parameters()} == {torch.bfloat16}


def test_a_reply_joins_the_graph_with_the_triples_that_it_draws_on(engine):
    sources = (Source(Triple("bob", "city", "York"), "profile"), Source(Triple("York", "lies on", "the Ouse"), "a.tsv"))
    reply = Reply("York, on the Ouse", "bob", "ann", "0", "persona", ("0",), sources)
    graph = engine.graph(room("ann: where do you live?"), reply)
    assert graph.validate() and [len(graph[kind].x) for kind in NODE_TYPES] == [2, 2, 2]
    assert [graph[kind].edge_index.T.tolist() for kind in (DRAW_ON, KNOW, ABOUT)] == [[[1, 0], [1, 1]]] * 2 + [[[0, 1]]]


def test_next_ranks_distinct_people_who_answer_somebody_else(engine):
    forecasts = engine.next(chatter(30), 3)
    chances = [forecast.probability for forecast in forecasts]
    assert len({forecast.speaker for forecast in forecasts}) == 3
    assert chances == sorted(chances, reverse=True) and sum(chances) <= 1
    assert all(forecast.to not in (None, forecast.speaker) for forecast in forecasts)


def test_the_shipped_weights_keep_to_their_budget():
    assert 0 < sum(path.stat().st_size for path in WEIGHTS.rglob("*.*")) <= 40e6


def test_the_shipped_encoder_untangles_a_room_where_nobody_is_named(shipped):
    linked = shipped.link(
        room(
            "ann: does anyone have a ladder I could borrow?",
            "bob: what time does the film start tonight?",
            "cat: I have a ladder in the shed, how tall do you need?",
            "dan: the film starts at eight",
            "ann: tall enough to reach the gutter",
        )
    )
    replies = [(said.reply_to, said.addressees) for said in linked][2:]
    assert replies == [("0", ("ann",)), ("1", ("bob",)), ("2", ("cat",))]


def test_the_shipped_encoder_does_not_take_a_mention_for_an_address(shipped):
    log = room("ann: morning all", "bob: who has the key to the store room?", "cat: not me, ask ann")
    assert shipped.link(log).utterances[-1].addressees == ("bob",)


def test_the_shipped_decoder_writes_a_sound_reply_on_the_subject(shipped):
    [log] = read(SAMPLE)
    reply = shipped.reply(log, "marge", "kofi")
    assert "bike chain" in log.utterances[log.index(reply.reply_to)].text
    assert reply.candidates[0].fault is None
    assert reply.candidates[0].fit > 0.5
