"""The bot on a real server and store. Its replies are scripted, so that each check has something to catch."""

from contextlib import ExitStack, closing
from unittest.mock import Mock
from uuid import uuid4

import pytest
from msgspec.structs import replace

from hetergraph.app import bot as module
from hetergraph.app.bot import Bot
from hetergraph.app.manners import Manners
from hetergraph.connectors import irc_live
from hetergraph.connectors.irc_address import Address, Login
from hetergraph.connectors.irc_live import Channel
from hetergraph.conversation import Candidate, Reply, Source, Triple, Utterance
from hetergraph.errors import InputError
from hetergraph.store import open_store, reading
from hetergraph.store.forgetting import forget_person
from hetergraph.store.protocol import Head
from tests.connectors.irc_servers import Ngircd, Person, until

GUIDE = Source(Triple("Ovens", "says", "Run `ovenctl --light`, or see https://bakery.test/ovens."), "guide.md:1")


def writing(*candidates, sources=()):
    """Each candidate is a text, or a text and its fault."""
    pairs = [(found, None) if isinstance(found, str) else found for found in candidates]
    made = tuple(Candidate(text, 0, 1, 0, fault) for text, fault in pairs)
    return lambda room, nick, said: Reply(made[0].text, nick, said.speaker, said.id, "chat", (), sources, made)


def linking(room, start):
    """Every message opens a thread, unless it states a parent."""
    return room


@pytest.fixture
def stack(monkeypatch):
    for name in ("LINE_SECONDS", "POLL_SECONDS"):
        monkeypatch.setattr(irc_live, name, 0.01)
    monkeypatch.setattr(module, "TICK_SECONDS", 0.01)
    with ExitStack() as stack:
        yield stack


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Ngircd(tmp_path_factory.mktemp("ngircd")) as running:
        yield running


@pytest.fixture
def ann(server, stack):
    return stack.enter_context(closing(Person(server, "ann", "#room")))


@pytest.fixture
def new_bot(server, ann, stack, tmp_path):
    def build(write, nick="heterbot", patience=None, link=linking, **options):
        channel = Channel(Login(Address.parse(f"irc://127.0.0.1:{server.port}/#room"), nick), lambda _: None)
        store = stack.enter_context(open_store(tmp_path / uuid4().hex, create=True))
        return Bot(channel, store, "#room", link, write, Manners(3, patience), **options)

    return build


@pytest.fixture
def joined(new_bot, stack):
    def build(*arguments, **options):
        bot = new_bot(*arguments, **options)
        bot.channel.say = Mock(wraps=bot.channel.say)
        until(stack.enter_context(bot.channel).joined.is_set)
        return bot

    return build


def stored(bot):
    with bot.store.transaction():
        return reading.whole(bot.store, Head("#room")).utterances


def has_caught_up(bot, mark):
    own = sum(said.speaker == bot.channel.nick for said in stored(bot))
    return mark in {said.text for said in stored(bot)} and not bot.manners.waiting and own == bot.channel.say.call_count


def settle(ann, *bots):
    """Lets the bots deal with all that has been said, and with what they say to it. Returns their lines."""
    before = None
    while before != (before := [line.split(" :", 1)[1] for line in ann.seen if " PRIVMSG " in line]):
        for bot in bots:
            ann.say(mark := uuid4().hex)
            until(lambda bot=bot, mark=mark: bot.step() or has_caught_up(bot, mark))
        ann.wait()
    return before


def test_it_answers_a_call_but_no_mention_and_stores_all_of_it(joined, ann):
    bot = joined(writing("since eight"))
    ann.say("I like heterbot", "is the oven on?", "heterbot: is the oven on?")
    assert settle(ann, bot) == ["ann: since eight"]
    call, [reply] = stored(bot)[2], [said for said in stored(bot) if said.bot]
    assert (call.addressees, reply.text) == (("heterbot",), "ann: since eight")
    assert (reply.reply_to, reply.thread, reply.addressees) == (call.id, call.id, ("ann",))


BAD = [("well the", "cut off"), "see https://other.test", "try sudo reboot", "!op ann", "a\r\nQUIT", "word " * 100]


def test_it_says_the_best_candidate_that_passes(joined, ann):
    bot = joined(writing(*BAD, "run `ovenctl --light` first", "no idea", sources=(GUIDE,)))
    ann.say("heterbot: how do I light it?")
    assert settle(ann, bot) == ["ann: run `ovenctl --light` first"]


def test_it_is_silent_if_none_passes_until_the_room_holds_the_link(joined, ann, capsys):
    bot = joined(writing(*BAD))
    ann.say("heterbot: where?")
    assert settle(ann, bot) == []
    assert "cut off, invented link, invented command, not one plain line" in capsys.readouterr().err
    ann.say("the guide is at https://other.test", "heterbot: where?")
    assert settle(ann, bot) == ["ann: see https://other.test"]


def test_a_dry_run_prints_its_reply_and_neither_says_nor_stores_it(joined, ann, capsys):
    bot = joined(writing("since eight"), dry_run=True)
    ann.say("heterbot: is it on?")
    assert settle(ann, bot) == []
    assert capsys.readouterr().out == "ann: since eight\n"
    assert {said.speaker for said in stored(bot)} == {"ann"}


@pytest.mark.parametrize(("sources", "lines"), [((), []), ((GUIDE,), ["ann: light it"])])
def test_sources_only_needs_a_source(joined, ann, sources, lines):
    bot = joined(writing("light it", sources=sources), sources_only=True)
    ann.say("heterbot: what now?")
    assert settle(ann, bot) == lines


@pytest.mark.parametrize(
    ("sources", "lines"), [((), []), ((Source(GUIDE.triple, "profile"),), []), ((GUIDE,), ["ann: light it"])]
)
def test_an_open_question_is_answered_only_from_a_source(joined, ann, sources, lines):
    bot = joined(writing("light it", sources=sources), patience=0)
    ann.say("the oven is cold", "how do I warm it?")
    assert settle(ann, bot) == lines


def test_a_question_that_somebody_answered_in_time_is_left_alone(joined, ann):
    bot, helper = joined(writing("light it", sources=(GUIDE,)), patience=0), joined(writing("x"), "cat")
    bot.link = lambda room, start: room.holding(
        replace(said, reply_to=room.utterances[0].id, link="inferred") if said.speaker == "cat" else said
        for said in room
    )
    ann.say("how do I warm it?")
    helper.channel.say("turn the knob", helper.channel.listen(60)[0])
    until(lambda: bot.channel.heard.qsize() == 2)
    assert settle(ann, bot) == ["ann: turn the knob"]


@pytest.mark.parametrize(("ignored", "lines"), [(frozenset(), 7), (frozenset({"two"}), 1)])
def test_two_bots_that_answer_each_other_stop(joined, ann, ignored, lines):
    one, two = joined(writing("after you"), "one", ignored=ignored), joined(writing("no, after you"), "two")
    two.channel.say("you first", Utterance("", "one", "one", ""))
    assert len(settle(ann, one, two)) == lines


def test_a_forgotten_person_is_neither_stored_nor_answered(joined, ann, server, stack):
    bot, cat = joined(writing("hello")), stack.enter_context(closing(Person(server, "cat", "#room")))
    cat.say("forget me")
    until(lambda: bot.step() or stored(bot))
    with bot.store.transaction(write=True):
        forget_person(bot.store, Head("#room"), "cat")
    cat.say("heterbot: hi")
    assert settle(ann, bot) == ["forget me", "heterbot: hi"]
    assert "cat" not in {said.speaker for said in stored(bot)}


def test_messages_wait_while_the_store_is_down(joined, ann, monkeypatch):
    def down(*_):
        raise InputError("The store is down.")

    bot = joined(writing("still here"))
    ann.say("heterbot: are you there?")
    with monkeypatch.context() as patch:
        patch.setattr(module, "append", down)
        until(lambda: bot.step() or bot.unsaved)
    assert settle(ann, bot) == ["ann: still here"]
    assert stored(bot)[0].text == "heterbot: are you there?"


def test_what_is_said_while_it_writes_is_stored_even_if_it_is_interrupted(new_bot, ann):
    def interrupted(*_):
        ann.say("one more thing")
        until(bot.channel.heard.qsize)
        raise KeyboardInterrupt

    bot = new_bot(interrupted)
    bot.channel.note = lambda _: ann.say("heterbot: hello")
    with pytest.raises(KeyboardInterrupt):
        bot.run()
    assert [said.text for said in stored(bot)] == ["heterbot: hello", "one more thing"]
    assert "QUIT" in ann.expect("QUIT")
