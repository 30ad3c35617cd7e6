import pytest

from hetergraph.connectors.pseudonyms import pseudonymise
from hetergraph.conversation import Room, Utterance, with_threads


def room(name: str, *said: Utterance) -> Room:
    return Room(name, tuple(with_threads(said)), key="matrix:!r:example.org")


@pytest.mark.parametrize(
    ("name", "text", "hidden"),
    [
        ("Hedda Finch", "@Hedda Finch, is hedda's gate Finch green?", "@Person1, is Person1's gate Person1 green?"),
        ("wren|away", "wren|away: ask wren, not wrench", "Person1: ask Person1, not wrench"),
        ("Ann", "<@U1> is U1x's friend", "<@Person1> is U1x's friend"),
        ("林小禾", "我找林小禾吃飯", "我找Person1吃飯"),
        ("+1 555 010-0199", "@15550100199 hi", "@Person1 hi"),
        ("a", "a: take a seat, @a", "Person1: take a seat, @Person1"),
        ("Ann", "@stranger, @here: ann@example.org", "@Person2, @here: [email]"),
        ("Bob the Builder", "the Bob", "the Person1"),
    ],
)
def test_a_name_is_hidden_wherever_the_text_uses_it(name: str, text: str, hidden: str) -> None:
    [[said]] = pseudonymise([room("garden", Utterance("x", name, "U1", text))])
    assert (said.speaker, said.speaker_id, said.text) == ("Person1", "person1", hidden)


def test_a_person_keeps_one_pseudonym_across_renames_and_rooms() -> None:
    first = room(
        "Kit Marlo",
        Utterance("$a", "Kit Marlo", "@kit:example.org", "hi"),
        Utterance(
            "$b", "Sol", "U2", "@kit:example.org hi", reply_to="$a", link="stated", addressees=("Kit Marlo", "Ida")
        ),
    )
    second = room("Kit Marlo ", Utterance("$c", "Marmot", "@kit:example.org", "Ida and Sol left"))
    one, two = pseudonymise([first, second])
    assert (one.name, one.key) == ("Person1", None)
    assert [(said.id, said.reply_to, said.thread) for said in one] == [("1", None, "1"), ("2", "1", "1")]
    assert (one.utterances[1].text, one.utterances[1].addressees) == ("@Person1 hi", ("Person1", "Person3"))
    assert [(said.speaker, said.text) for said in two] == [("Person1", "Person3 and Person2 left")]


def test_two_people_with_one_name_stay_two() -> None:
    [hidden] = pseudonymise([room("garden", Utterance("x", "Ann", "U1", "hi"), Utterance("y", "Ann", "U2", "hi"))])
    assert [said.speaker for said in hidden] == ["Person1", "Person2"]
