import datetime as dt
from itertools import combinations, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.colors import to_hex
from matplotlib.patches import Circle, PathPatch, Polygon
from msgspec.structs import replace

from hetergraph.conversation import Source, Triple
from hetergraph.viz import draw
from hetergraph.viz.excerpt import window
from hetergraph.viz.network import communities, network, talk
from hetergraph.viz.palette import HIGHLIGHT, INK, PALETTE, person_colours
from hetergraph.viz.sheet import spread
from tests.viz.rooms import KITCHEN, REPLY, START, busy_room, room_of, said

VIEWS = ["graph", "threads", "people"]
WORDS = st.sampled_from(
    ["ok", "W" * 70, "Tromsø", "$x^$", "你好世界", "🍕", "שלום", "\n", "gÅ", "a few more words " * 6]
)
TEXT = st.lists(WORDS, max_size=6).map(" ".join) | st.text(max_size=12)


@st.composite
def rooms(draw):
    names = draw(st.lists(TEXT, min_size=1, max_size=24, unique=True))
    utterances, time = [], draw(st.sampled_from([None, START]))
    for number in range(draw(st.sampled_from([1, 2, 5, 22]))):
        time = time and time + dt.timedelta(minutes=draw(st.sampled_from([0, 1, 3000])))
        parent = draw(st.integers(-1, number - 1))
        speaker, *addressees = draw(st.lists(st.sampled_from(names), min_size=1, max_size=4))
        fields = {"time": time, "reply_to": None if parent < 0 else str(parent), "addressees": tuple(addressees)}
        utterances.append(said(str(number), speaker, draw(TEXT), **fields))
    return room_of(*utterances, name=draw(TEXT))


def words(figure):
    return " ".join(text.get_text() for text in figure.axes[0].texts)


def patches(figure, kind):
    return [patch for patch in figure.axes[0].patches if isinstance(patch, kind)]


def assert_legible(figure):
    """Every label is on the figure, and clear of every other. Neighbours on a line may touch."""
    labels = [text for text in figure.axes[0].texts if text.get_text().strip()]
    boxes = [(text.get_text(), text.get_window_extent().padded(-2)) for text in labels]
    for label, box in boxes:
        assert figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max), label
    assert [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)] == []


@pytest.mark.parametrize("view", VIEWS)
@settings(max_examples=15, deadline=None, derandomize=True)
@given(room=rooms())
def test_no_labels_overlap_whatever_the_room(view, room):
    assert_legible(draw(room, view=view))


@pytest.mark.parametrize(
    ("view", "extent"),
    [("graph", "The last 16 of 5,000"), ("threads", "The last 120 of 5,000"), ("people", "20 of ")],
)
def test_a_large_room_stays_legible_and_says_what_is_shown(view, extent):
    figure = draw(busy_room(5000), view=view)
    assert_legible(figure)
    assert extent in words(figure)
    assert figure.get_figheight() < 14


def test_the_graph_runs_downwards_in_time():
    height = {text.get_text(): text.get_window_extent().y0 for text in draw(KITCHEN).axes[0].texts}
    heights = [height[utterance.text] for utterance in KITCHEN]
    assert heights == sorted(heights, reverse=True)


@pytest.mark.parametrize("view", ["graph", "threads"])
def test_only_inferred_links_are_dashed(view):
    def dashed(room):
        lines = patches(draw(room, view=view), PathPatch)
        return sum(line.get_linestyle() != "solid" and to_hex(line.get_edgecolor()) == INK for line in lines)

    stated = KITCHEN.holding(replace(utterance, link="stated") for utterance in KITCHEN)
    assert (dashed(stated), dashed(KITCHEN)) == (1, 2)  # the legend has one


def test_a_reply_shows_what_it_read_with_itself_and_its_sources_highlighted():
    figure = draw(KITCHEN, reply=REPLY)
    for shown in ("I did", REPLY.text, "soup · contains", "three leeks", "recipes.csv:4", "triple"):
        assert shown in words(figure)
    assert "keys" not in words(figure)
    hexagons = [shape for shape in patches(figure, Polygon) if len(shape.get_xy()) == 7]
    assert [to_hex(shape.get_facecolor()) for shape in hexagons] == [HIGHLIGHT] * 2  # the legend has one


def test_a_newcomers_reply_that_read_nothing_is_legible():
    long = Source(Triple("eve " * 50, "says", "word " * 400), "folder/" * 40)
    reply = replace(REPLY, speaker="eve", to=None, reply_to=None, context=(), sources=(long, long))
    assert_legible(draw(KITCHEN, reply=reply))


def test_a_source_with_a_full_path_is_shown_by_its_files_name():
    deep = Source(Triple("soup", "contains", "leeks"), "/folder" * 20 + "/recipes.csv:4")
    assert "recipes.csv:4" in words(draw(KITCHEN, reply=replace(REPLY, sources=(deep,))))


def test_a_thread_is_chosen_by_any_of_its_messages():
    shown = words(draw(KITCHEN, thread="keys-2"))
    assert "One thread of 2 messages" in shown and "I lost my keys" in shown and "soup" not in shown


def test_a_window_ends_where_it_is_told_to():
    shown = words(draw(KITCHEN, at="soup-2", last=2))
    assert "Messages 2 to 3 of 5, 14 Mar 2026 18:01 to 18:02." in shown
    assert "messages not shown" in shown and "hook" not in shown


def test_threads_beyond_the_lanes_share_one_and_no_message_is_dropped():
    figure = draw(room_of(*(said(str(number), "ann", "hello") for number in range(30))), view="threads")
    assert "14 other threads" in words(figure)
    assert sum(len(marks.get_segments()) for marks in figure.axes[0].collections) == 30


def test_an_unlinked_room_says_so():
    assert "1 message not linked yet" in words(draw(room_of(said("1", "ann", "hello", link=None))))


@pytest.mark.parametrize("view", VIEWS)
def test_a_person_keeps_their_colour_in_every_view_and_window(view):
    discs = {to_hex(disc.get_facecolor()) for disc in patches(draw(KITCHEN, view=view, thread="keys-1"), Circle)}
    assert discs & set(PALETTE) == {person_colours(KITCHEN)[person] for person in ("cai", "dee")}


def test_people_who_speak_together_differ_in_colour_when_colours_must_repeat():
    speakers = [f"{party}-{guest}" for party in range(5) for _ in range(12) for guest in range(4)]
    colours = person_colours(room_of(*(said(str(number), name, "") for number, name in enumerate(speakers))))
    for party in range(5):
        assert len({colours[f"{party}-{guest}"] for guest in range(4)}) == 4


def test_talk_counts_addressees_or_else_whom_a_message_answers():
    aside = said("aside", "ann", "and bread", reply_to="soup-3")
    sent = talk(window(room_of(*KITCHEN, aside), 10, None, None))
    assert sent == {("bob", "ann"): 1, ("ann", "bob"): 1, ("dee", "cai"): 1}
    assert sorted(map(sorted, communities(["ann", "cai", "bob", "dee"], sent))) == [["ann", "bob"], ["cai", "dee"]]


@settings(derandomize=True)
@given(st.lists(st.floats(-50, 300), min_size=1, max_size=30).map(sorted))
def test_spread_keeps_places_apart_and_in_bounds_where_they_fit(wanted):
    places = spread(wanted, 10, 0, 200)
    assert all(after - before > 9.999 for before, after in pairwise(places))
    assert places[0] >= 0 and places[-1] <= max(200, 10 * (len(wanted) - 1)) + 0.001


def test_messages_that_are_not_linked_share_a_lane_and_count_as_no_thread():
    loose = (said(str(number), "ann", "hello", link=None) for number in range(30))
    figure = draw(room_of(*KITCHEN, *loose), view="threads")
    assert "2 threads." in words(figure) and "Not linked yet" in words(figure)
    assert [len(marks.get_segments()) for marks in figure.axes[0].collections] == [3, 2, 30]


def test_the_most_active_people_are_shown_with_whom_they_talk_to():
    asking = [said(f"q{n}-{again}", f"asker{n}", "help") for n in range(30) for again in range(3)]
    helping = [said(f"a{n}", f"helper{n}", "reboot", reply_to=f"q{n}-0") for n in range(30)]
    ring = network(window(room_of(*asking, *helping), 200, None, None))
    assert (len(ring.seats), len(ring.ties)) == (20, 10)
