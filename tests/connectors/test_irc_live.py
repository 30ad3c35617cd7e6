import time
from contextlib import ExitStack, closing
from itertools import pairwise
from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hetergraph.connectors import irc_live, irc_session
from hetergraph.connectors.irc_address import Address, Login
from hetergraph.connectors.irc_live import Channel
from hetergraph.conversation import Utterance
from hetergraph.errors import InputError
from tests.connectors.irc_servers import Ngircd, Person, free_port, puppets, until

ASKED = Utterance("q", "ann", "ann", "heterbot: hello?")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Ngircd(tmp_path_factory.mktemp("ngircd")) as running:
        yield running


@pytest.fixture
def stack(monkeypatch):
    monkeypatch.setattr(irc_live, "FIRST_PAUSE", 0.02)
    monkeypatch.setattr(irc_live, "POLL_SECONDS", 0.01)
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def notes():
    return []


@pytest.fixture
def enter(stack, notes):
    def enter(address, nick="heterbot", **login):
        return stack.enter_context(Channel(Login(Address.parse(address), nick, **login), notes.append))

    return enter


@pytest.fixture
def ann(server, stack):
    """The operator of a new channel."""
    return stack.enter_context(closing(Person(server, f"a{uuid4().hex[:8]}", f"#{uuid4().hex}")))


@pytest.fixture
def channel(server, ann, enter):
    channel = enter(f"irc://127.0.0.1:{server.port}/{ann.channel}", f"b{uuid4().hex[:8]}")
    until(channel.joined.is_set)
    return channel


@pytest.fixture
def puppet(stack, enter):
    """Starts the bot towards a server that the test plays."""
    port, accept = stack.enter_context(puppets())
    return lambda **login: (enter(f"irc://127.0.0.1:{port}/#room", **login), accept)


def heard(channel, count):
    said = []
    until(lambda: said.extend(channel.listen(0.05)) or len(said) >= count)
    return said


def ending(channel):
    with pytest.raises(InputError) as raised:
        until(lambda: channel.listen(0.05) and False)
    return str(raised.value)


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("irc://localhost/#room", ("localhost", 6667, "#room", False)),
        ("ircs://IRC.test/room", ("irc.test", 6697, "#room", True)),
        ("ircs://[::1]:7000/%23%23caf%C3%A9", ("::1", 7000, "##café", True)),
    ],
)
def test_an_address_names_a_server_and_a_channel(text, parts):
    assert Address.parse(text) == Address(*parts)


@pytest.mark.parametrize(
    "text",
    [
        *("irc://localhost", "irc:///#room", "https://localhost/#room", "localhost/#room", "irc://a..b/#room"),
        *("irc://localhost/#a,#b", "irc://localhost/#a%0D%0AQUIT", "irc://localhost/#a%20b", "irc://[/#a"),
        *("irc://me:hunter2@localhost/#room", "irc://localhost:hunter2/#room", "irc://localhost/#room?key=hunter2"),
    ],
)
def test_a_bad_address_is_refused_without_repeating_it(text):
    with pytest.raises(InputError) as raised:
        Address.parse(text)
    assert "hunter2" not in str(raised.value)


def test_a_password_goes_only_over_tls_or_loopback():
    """No connection is made."""
    for address in ("ircs://irc.test/#a", "irc://localhost/#a", "irc://127.0.0.1/#a", "irc://[::1]/#a"):
        assert "hunter2" not in repr(Login(Address.parse(address), "bot", password="hunter2"))
    for address in ("irc://irc.test/#a", "irc://localhost.test/#a", "irc://127.0.0.1.test/#a"):
        with pytest.raises(InputError, match="unencrypted"):
            Login(Address.parse(address), "bot", password="hunter2")


@pytest.mark.parametrize(
    "login",
    [{"nick": "a b"}, {"nick": "a\r\nQUIT"}, {"nick": "a", "account": "me"}, {"nick": "a", "password": "é" * 150}],
)
def test_a_login_that_cannot_work_is_refused(login):
    with pytest.raises(InputError):
        Login(Address.parse("irc://localhost/#a"), **login)


def test_it_hears_messages_actions_and_notices_and_follows_renames(channel, ann):
    ann.say("\x02bold\x02 and \x0304red", "\x01ACTION waves\x01")
    ann.send(f"PRIVMSG {ann.channel} :café".encode("latin-1"), "NICK renamed", f"NOTICE {ann.channel} :built")
    said = heard(channel, 4)
    assert [u.text for u in said] == ["bold and red", "waves", "café", "built"]
    assert [(u.action, u.bot) for u in said] == [(False, False), (True, False), (False, False), (False, True)]
    assert (said[3].speaker, said[3].speaker_id) == ("renamed", said[0].speaker)


def test_private_messages_and_ctcp_requests_are_neither_heard_nor_answered(channel, ann):
    ann.send(f"PRIVMSG {channel.nick} :psst", f"PRIVMSG {channel.nick} :\x01VERSION\x01")
    ann.say("\x01PING 1\x01", "aloud")
    assert [said.text for said in heard(channel, 1)] == ["aloud"]
    channel.say("hello", ASKED)
    assert ann.answer() == "ann: hello"
    assert not any("NOTICE" in line for line in ann.seen)


def test_its_own_lines_are_spaced_out_and_heard_as_stated_replies(channel, ann, monkeypatch):
    monkeypatch.setattr(irc_live, "LINE_SECONDS", 0.4)
    start = time.monotonic()
    for text in ("one", "two", "three"):
        channel.say(text, ASKED)
    assert [ann.answer() for _ in range(3)] == ["ann: one", "ann: two", "ann: three"]
    assert time.monotonic() - start >= 0.8
    own = heard(channel, 3)[0]
    assert (own.speaker, own.text, own.reply_to, own.link, own.bot) == (channel.nick, "ann: one", "q", "stated", True)


def test_the_longest_line_that_it_allows_arrives_whole(channel, ann):
    text = max(("語" * n for n in range(1, 200) if channel.wording("語" * n, ASKED)), key=len)
    channel.say(text, ASKED)
    assert ann.answer().endswith(text)
    assert 100 < len(text) < 140


def test_a_line_that_the_server_refuses_is_not_heard(channel, ann, notes):
    ann.send(f"MODE {ann.channel} +m")
    ann.wait()
    channel.say("hello", ASKED)
    until(lambda: "refused" in notes[-1])
    ann.say("later")
    assert [said.text for said in heard(channel, 1)] == ["later"]


@pytest.mark.parametrize(
    "text",
    ["!op ann", ".kick bob", "@quit", "/quit", "see !usb", "(!usb)", "hi\r\nQUIT", "hi\rQUIT", "\x01DCC SEND\x01", ""],
)
def test_a_command_or_a_second_line_cannot_be_said(text):
    channel = Channel(Login(Address.parse("irc://localhost/#a"), "bot"), print)
    with pytest.raises(ValueError, match="not plain"):
        channel.say(text, ASKED)
    assert channel.wording("Hello! That works!!", ASKED) == "ann: Hello! That works!!"


PIECES = st.lists(st.sampled_from([*"!./@`: \r\n\0\x01\x10\x85\u2028\u200b", "op", "語" * 70]), max_size=5).map("".join)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(PIECES, PIECES)
def test_no_nick_or_text_makes_a_line_that_is_more_than_words(nick, text):
    channel = Channel(Login(Address.parse("irc://localhost/#a"), "bot"), print)
    if line := channel.wording(text, Utterance("q", nick, nick, "")):
        assert line[0].isalnum()
        assert not {*line} & {*"\r\n\0\x01\x10"}
        assert not any(word.startswith("!") for word in line.split())
        assert len(f":bot!{'u' * 10}@{'h' * 63} PRIVMSG #a :{line}\r\n".encode()) <= 512


def test_a_taken_nick_is_replaced_and_taken_back_when_its_holder_quits(server, ann, enter, stack):
    holder = stack.enter_context(closing(Person(server, "ninechars", ann.channel)))
    channel = enter(f"irc://127.0.0.1:{server.port}/{ann.channel}", "ninechars")
    until(channel.joined.is_set)
    assert channel.nick == "ninechar2"
    holder.say("mine")
    channel.say("hello", ASKED)
    assert len({said.speaker_id for said in heard(channel, 2)}) == 2
    holder.send("QUIT")
    until(lambda: channel.nick == "ninechars")


def test_a_kick_ends_its_stay(channel, ann):
    ann.send(f"KICK {ann.channel} {channel.nick}")
    assert "kicked" in ending(channel)


@pytest.mark.parametrize(("mode", "nick", "advice"), [("+i", "guest", "operators"), ("+t", "muchtoolong", "--nick")])
def test_a_server_that_turns_it_away_is_quoted(server, ann, enter, mode, nick, advice):
    ann.send(f"MODE {ann.channel} {mode}")
    ann.wait()
    assert advice in ending(enter(f"irc://127.0.0.1:{server.port}/{ann.channel}", nick))


def test_a_first_connection_that_fails_is_an_error(enter):
    assert "Check the address" in ending(enter(f"irc://127.0.0.1:{free_port()}/#a"))


def test_tls_needs_a_trusted_certificate_for_the_hosts_name(server, ann, enter, monkeypatch):
    address = f"ircs://localhost:{server.tls_port}/{ann.channel}"
    assert "CERTIFICATE_VERIFY_FAILED" in ending(enter(address))
    monkeypatch.setenv("SSL_CERT_FILE", str(server.certificate))
    assert "mismatch" in ending(enter(address.replace("localhost", "127.0.0.1")))
    channel = enter(address, "secure")
    until(channel.joined.is_set)
    channel.say("hello", ASKED)
    assert ann.answer() == "ann: hello"


def test_a_server_without_sasl_is_not_joined_with_a_password(server, ann, enter):
    assert "SASL" in ending(enter(f"irc://127.0.0.1:{server.port}/{ann.channel}", "sasl", password="hunter2"))
    ann.wait()
    assert not any(line.startswith(":sasl!") for line in ann.seen)


def test_it_comes_back_after_the_server_restarts_and_waits_longer_each_time(tmp_path, enter, notes, stack):
    with Ngircd(tmp_path) as server:
        channel = enter(f"irc://127.0.0.1:{server.port}/#room")
        until(channel.joined.is_set)
    until(lambda: len(notes) > 4)
    pauses = [float(note.split()[-2]) for note in notes[1:5]]
    assert [later / earlier for earlier, later in pairwise(pauses)] == [2, 2, 2]
    with server:
        until(lambda: notes[-1].startswith("Joined"))
        stack.enter_context(closing(Person(server, "ann", "#room"))).say("back")
        assert heard(channel, 1)[0].text == "back"


def test_it_logs_in_with_sasl(puppet):
    channel, accept = puppet(account="me", password="hünter 2")
    assert accept().register("\0me\0hünter 2".encode())
    until(channel.joined.is_set)


def test_a_wrong_password_keeps_it_out_and_is_not_shown(puppet, notes):
    channel, accept = puppet(password="hunter2")
    assert not accept().register(b"\0heterbot\0other")
    assert "login failed" in (cause := ending(channel))
    assert "hunter2" not in cause + "".join(notes)


def test_it_marks_itself_as_a_bot_knows_marked_bots_and_skips_broken_lines(puppet):
    channel, accept = puppet()
    (server := accept()).register()
    server.expect("MODE heterbot +B")
    server.send(":x!u@h QUIT", "PRIVMSG #room :nobody", ":x!u@h PRIVMSG #room", " ", ":x!u@h PRIVMSG #other :away")
    server.send("@bot :robot!u@h PRIVMSG #ROOM :beep", ":ann!u@h PRIVMSG #room :a\x10nb")
    assert [(said.text, said.bot) for said in heard(channel, 2)] == [("beep", True), ("a b", False)]


def test_it_answers_pings_while_nobody_listens_and_leaves_a_silent_server(puppet, monkeypatch):
    _, accept = puppet()
    (server := accept()).register()
    server.send("PING :token")
    assert server.expect("PONG") == "PONG token"
    monkeypatch.setattr(irc_session, "QUIET_SECONDS", 0.3)
    server.expect("PING")
    server.expect("QUIT")
    assert accept().expect("NICK") == "NICK heterbot"


def test_an_endless_line_ends_the_connection(puppet):
    channel, accept = puppet()
    accept().connection.sendall(b"x" * 20_000)
    assert "does not answer as an IRC server" in ending(channel)
