"""Who talks to whom, laid out on a ring with each community together. The figure and the page both draw this."""

import cmath
import math
from collections import Counter
from typing import NamedTuple

import networkx as nx

from hetergraph.viz.excerpt import Excerpt
from hetergraph.viz.sheet import Point, head_length, spread
from hetergraph.wording import counted

MOST_PEOPLE, MOST_TIES = 20, 70
BAND, LABEL_GAP = 19.0, 12.0  # half the width of a community's band; the least distance between names


class Seat(NamedTuple):
    person: str
    messages: int
    centre: Point
    radius: float
    label: Point  # where the name's inner end goes


class Tie(NamedTuple):
    source: str
    target: str
    messages: int
    weight: float
    curve: tuple[Point, Point, Point]  # stops short of the target, by the length of its arrowhead


class Network(NamedTuple):
    """Lengths are in points from the ring's centre, with y downwards."""

    radius: float
    seats: list[Seat]
    ties: list[Tie]
    communities: list[list[Point]]  # for each, points along the ring from its first seat to its last
    summary: str


def talk(excerpt: Excerpt) -> Counter[tuple[str, str]]:
    """How many messages each person sent to each other: by their addressees, or else by whom they answer."""
    sent: Counter[tuple[str, str]] = Counter()
    for utterance in excerpt.shown:
        parent = excerpt.by_id.get(utterance.reply_to or "")
        hearers = excerpt.addressees[utterance.id] or ([parent.speaker_id] if parent else [])
        sent.update((utterance.speaker_id, hearer) for hearer in hearers if hearer != utterance.speaker_id)
    return sent


def network(excerpt: Excerpt) -> Network:
    sent = talk(excerpt)
    written = Counter(utterance.speaker_id for utterance in excerpt.shown)
    activity = written.copy()
    for (_, hearer), count in sent.items():
        activity[hearer] += count
    people = most_involved(activity, sent)
    among = Counter({pair: count for pair, count in sent.items() if set(pair) <= set(people)})
    groups = communities(people, among)
    radius = min(185.0, 62 + 10.0 * len(people))
    angles = seating(groups)
    centres = {person: cmath.rect(radius, angle) for person, angle in angles.items()}
    most = max([1, *(written[person] for person in people)])
    sizes = {person: 4.5 + 8.5 * math.sqrt(written[person] / most) for person in people}
    labels = label_places(angles, radius + BAND + 6)
    seats = [Seat(p, written[p], point(centres[p]), sizes[p], labels[p]) for p in people]
    strongest = among.most_common(MOST_TIES)
    order, ties = list(angles), []
    for (source, target), count in reversed(strongest):
        weight = 0.5 + 3.5 * count / max(8, strongest[0][1])
        adjacent = abs(order.index(source) - order.index(target)) in (1, len(order) - 1)
        stops = sizes[source], sizes[target] + 1.5 + head_length(weight)
        path = chord(centres[source], centres[target], *stops, clearance=0 if adjacent else 70)
        ties.append(Tie(source, target, count, weight, path))
    bands = [arc(radius, angles[group[0]], angles[group[-1]]) for group in groups if 1 < len(group) < len(people)]
    who = counted(len(activity), "person", "people")
    who = who if len(people) == len(activity) else f"{len(people)} of {who}: the most active and their main partners"
    which = f", and the {len(ties)} strongest of their {len(among):,} ties" if len(ties) < len(among) else ""
    return Network(radius, seats, ties, bands, f"{who}{which}.")


def most_involved(activity: Counter[str], sent: Counter[tuple[str, str]]) -> list[str]:
    """The most active people, each followed by whoever they talk with most, so that few sit there with no tie."""
    partner: dict[str, str] = {}
    for (one, other), _ in (sent + Counter({(to, by): count for (by, to), count in sent.items()})).most_common():
        partner.setdefault(one, other)
    pairs = ((person, partner.get(person, person)) for person, _ in activity.most_common(MOST_PEOPLE))
    return [*dict.fromkeys(person for pair in pairs for person in pair)][:MOST_PEOPLE]


def communities(people: list[str], sent: Counter[tuple[str, str]]) -> list[list[str]]:
    """Louvain communities, the largest first, each ordered so that those who talk most sit side by side."""
    graph: nx.Graph[int] = nx.empty_graph(len(people))  # numbers, since the order of a set of names varies by run
    for source, target in sent:
        graph.add_edge(people.index(source), people.index(target), weight=sent[source, target] + sent[target, source])
    groups = []
    for members in sorted(nx.community.louvain_communities(graph, seed=0), key=lambda g: (-len(g), min(g))):
        tree = nx.maximum_spanning_tree(graph.subgraph(members))
        leaves_first = sorted(members, key=lambda member: (tree.degree(member), member))
        walk = dict.fromkeys(node for leaf in leaves_first for node in nx.dfs_preorder_nodes(tree, leaf))
        groups.append([people[member] for member in walk])
    return groups


def seating(groups: list[list[str]]) -> dict[str, float]:
    """Each person's angle, clockwise from the left, with a space between communities."""
    space = 0.35 if len(groups) > 1 else 0
    slots = [(person, space * number) for number, group in enumerate(groups) for person in group]
    step = math.tau / (len(slots) + space * len(groups))
    return {person: math.pi + step * (place + extra) for place, (person, extra) in enumerate(slots)}


def label_places(angles: dict[str, float], radius: float) -> dict[str, Point]:
    """Names go outside the ring, on the nearer side, moved apart where they would touch."""
    places = {}
    for side in (-1, 1):
        people = [person for person, angle in angles.items() if (math.cos(angle) < 0) == (side < 0)]
        people.sort(key=lambda person: math.sin(angles[person]))
        wanted = [(radius + 3) * math.sin(angles[person]) for person in people]
        for person, y in zip(people, spread(wanted, LABEL_GAP, -radius - 12, radius + 12), strict=True):
            places[person] = side * math.sqrt(max(9, radius**2 - (abs(y) - 4) ** 2)), y
    return places


def chord(start: complex, end: complex, leave: float, arrive: float, clearance: float) -> tuple[Point, Point, Point]:
    """A curve bowed to one side, so that the opposite tie runs beside it, and inwards, to clear the seats between."""
    middle, length = (start + end) / 2, abs(end - start)
    inwards = cmath.rect(max(0, clearance - (abs(start) - abs(middle))), cmath.phase(middle)) if clearance else 0
    control = middle - inwards + 1j * (end - start) / length * (13 + 0.03 * length)
    start += (control - start) / abs(control - start) * leave
    end += (control - end) / abs(control - end) * arrive
    return point(start), point(control), point(end)


def arc(radius: float, start: float, end: float) -> list[Point]:
    return [point(cmath.rect(radius, start + (end - start) * step / 90)) for step in range(91)]


def point(place: complex) -> Point:
    return round(place.real, 2), round(place.imag, 2)
