import pytest
from hypothesis import given, strategies

from hetergraph.knowledge.base import Base
from hetergraph.knowledge.reading import facts_of
from hetergraph.knowledge.rows import POOL
from tests.knowledge.asking import dialogue, unused
from tests.store.rooms import quick


def table(header, *rows):
    return [dict(zip(header.split(","), row.split(","), strict=True)) for row in rows]


PLACES = table(
    "name,city,cuisine,price,rating,has_garden",
    "Luigi,Leeds,Italian,30,4.5,yes",
    "Roma,New York,Italian,18,3.9,no",
    "Siam,Leeds,Thai,20,4.0,no",
    "Little,New York,Greek,12,4.8,yes",
)
BUSES = table(
    "bus,origin,destination,date,seats",
    "A1,Leeds,Bath,2024-03-08,2",
    "B2,Bath,Leeds,2024-03-08,4",
    "C3,Leeds,Bath,2024-04-09,4",
    "D4,Hull,Bath,2024-03-08,2",
)


def offered(rows, *turns):
    return [fact.sources[0].triple.subject for fact in Base(facts_of(rows)).find(dialogue(*turns, embed=unused))]


@pytest.mark.parametrize(
    ("turns", "names"),
    [
        (["somewhere to eat"], "Luigi Roma Siam Little"),
        (["italian in leeds"], "Luigi"),
        (["Italian please", "Where?", "Leeds"], "Luigi"),
        (["Italian in Leeds", "Luigi?", "No, Thai"], "Siam"),
        (["Thai or Greek"], "Siam Little"),
        (["anything but Italian"], "Siam Little"),
        (["Italian in Leeds", "Luigi?", "hm, not Italian after all"], "Siam"),
        (["I don't want Thai", "Luigi?", "fine, Thai"], "Siam"),
        (["Greek in Leeds"], ""),
        (["Greek", "Where?", "Leeds"], ""),
        (["Greek in Leeds", "There is none.", "any cuisine will do"], "Luigi Siam"),
        (["Thai", "Siam is good.", "tell me about Roma"], "Roma"),
        (["Italian in NY"], "Roma"),
        (["under $20"], "Roma Little"),
        (["at most 20 dollars, rated 4 or higher"], "Siam Little"),
        (["under $5"], ""),
        (["Leeds, with a garden"], "Luigi"),
        (["Leeds, without a garden"], "Siam"),
        (["a little place in Leeds"], "Luigi Siam"),
        (["hello", "Do you like Thai food?", "Italian"], "Luigi Roma"),
    ],
)
def test_a_row_that_breaks_a_standing_wish_is_not_offered(turns, names):
    assert sorted(offered(PLACES, *turns)) == sorted(names.split())


@pytest.mark.parametrize(
    ("turns", "names"),
    [
        (["from Leeds to Bath"], "A1 C3"),
        (["to Leeds from Bath"], "B2"),
        (["from Leeds to Bath", "A1?", "make it from Hull"], "D4"),
        (["from Leeds on March 8th"], "A1"),
        (["from Leeds on 9 April"], "C3"),
        (["from Leeds, four seats"], "C3"),
        (["from Leeds, I am 4 minutes away"], "A1 C3"),
    ],
)
def test_the_words_around_a_value_tell_its_column(turns, names):
    assert sorted(offered(BUSES, *turns)) == names.split()


def test_the_row_just_offered_comes_first_unless_another_is_asked_for():
    for name, other in (("Luigi", "Roma"), ("Roma", "Luigi")):
        assert offered(PLACES, "Italian", f"Try {name}.", "what does it cost?") == [name, other]
        assert offered(PLACES, "Italian", f"Try {name}.", "anything else?") == [other, name]


def test_a_wish_rules_out_no_row_of_a_table_that_lacks_its_column():
    assert offered([*BUSES[:1], *PLACES], "Thai") == ["Siam", "A1"]


CITIES, CUISINES = ["Leeds", "Bath", "Hull", "New York"], ["Thai", "Greek", "Italian"]
MANY = [{"name": f"Place {n}", "city": CITIES[n // 300], "cuisine": CUISINES[n // 100 % 3]} for n in range(1200)]
LARGE = Base(facts_of(MANY))


@quick
@given(*(strategies.lists(strategies.sampled_from(values), min_size=1, max_size=3) for values in (CITIES, CUISINES)))
def test_a_large_table_offers_only_rows_that_meet_the_last_wish_for_each_column(cities, cuisines):
    turns = [turn for wish in cuisines + cities for turn in ("Go on.", f"I would like {wish}")]
    facts = LARGE.find(dialogue(*turns, embed=unused))
    assert len(MANY) > POOL
    assert {fact.text.split("; ", 1)[1] for fact in facts} == {f"city: {cities[-1]}; cuisine: {cuisines[-1]}"}
