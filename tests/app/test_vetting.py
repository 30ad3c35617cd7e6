import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hetergraph.app.vetting import made_up

KNOWN = [
    "To free space, run `sudo apt clean` and then rm -r /tmp/build.",
    "The guide is at https://docs.bakery.test/ovens/gas, or write to ann@bakery.test",
    "rsync -a old new --dry-run shows what would change",
    "the log is /var/log/oven.log",
]


@pytest.mark.parametrize(
    "reply",
    [
        "try sudo apt clean and see if it helps",
        "you can use `sudo  apt clean`.",
        "rm -r /tmp/build, that should do it",
        "see https://docs.bakery.test/ovens/gas.",
        "it is explained (docs.bakery.test/ovens/gas) in the guide",
        "ask ann@bakery.test",
        "look in /var/log/oven.log",
        "run it again, e.g. at 10.30, and/or make a new one - it costs $5 or 1/2 that...ok?",
        "we run out of flour, so find the top shelf and kill the lights :/",
        "what type of oven is it?",
    ],
)
def test_known_links_and_commands_and_plain_words_pass(reply):
    assert made_up(reply, KNOWN) is None


@pytest.mark.parametrize(
    "reply",
    [
        *("see https://docs.bakery.test/ovens", "https://docs.bakery.test/ovens/gas/old", "try bakery.test"),
        *("http://docs.bakery.test/ovens/gas", "it is on ovens.dev", "mail bob@bakery.test", "add ppa:ann/ovens"),
        *("open 127.0.0.1:8080", "(www.ovens.test)", "go to пекарня.тест"),
    ],
)
def test_a_link_that_is_new_or_altered_is_invented(reply):
    assert made_up(reply, KNOWN) == "invented link"


@pytest.mark.parametrize(
    "reply",
    [
        *("sudo apt autoremove", "try sudo apt clean all", "just rm -r /", "rm -r /tmp", "rm -r /tmp/build ~"),
        *("rsync -a old new", "use `ovenctl off`", "ovenctl --wipe does it", "run ovenctl", 'type "ovenctl off"'),
        *("$ ovenctl off", "cat /etc/shadow", "yes | ovenctl", "echo 1 > /proc/oven", "./install", "kill 1"),
        *("sudo apt clean && reboot", "sudo apt clean; rm x", ":(){ :|:& };:", "make install", "Sudo Reboot"),
        "the command is 'ovenctl off'",
    ],
)
def test_a_command_that_is_new_altered_or_cut_short_is_invented(reply):
    assert made_up(reply, KNOWN) == "invented command"


WORDS = st.sampled_from(
    ["sudo", "rm", "-rf", "/", "/tmp/x", "a.test/b", "`ls`", "|", "and", "run", "it,", '"x y"', "."]
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(WORDS, max_size=6).map(" ".join))
def test_a_reply_that_somebody_has_said_word_for_word_invents_nothing(reply):
    assert made_up(reply, ["other words", reply]) is None
