from hetergraph.questions import unanswered
from tests.tiny import room


def test_a_question_is_open_until_somebody_else_answers_it_or_its_follow_up():
    log = room(
        "ann: is the oven on?",
        "bob: anyone seen my keys",
        "cat: where do we park?",
        "ann>0: hello??",
        "cat>2: near the station, I mean",
        "dan>4: behind the church",
        "dan: photos at https://example.org/?album=2",
    )
    assert [question.id for question in unanswered(log)] == ["0", "1", "3"]
