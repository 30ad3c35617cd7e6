"""The graph view: interlocutors on the left, utterances in order down the middle, reply edges on the right."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from matplotlib.figure import Figure
from matplotlib.patches import Patch, Polygon
from matplotlib.path import Path

from hetergraph.conversation import Reply
from hetergraph.viz.excerpt import Excerpt, day_of, time_of, words_of
from hetergraph.viz.palette import GREY, HIGHLIGHT, INK, LINE, MUTED, PANEL, PAPER, tint
from hetergraph.viz.sheet import (
    BODY,
    LEADING,
    MARGIN,
    NAME,
    SMALL,
    WIDTH,
    Key,
    Sheet,
    box,
    curve,
    head_length,
    spread,
)
from hetergraph.wording import counted

FOLDERS = re.compile(r"^(?:[A-Za-z]:)?[/\\].*[/\\]")  # of a full path, which would crowd out the file's name
LABEL, LEFT, RIGHT = 78.0, 206.0, 566.0  # the widest name of an interlocutor; the two sides of the cards
RADIUS, PAD, GAP = 8.5, 10.0, 5.0
SPEAK, ADDRESS, REPLY = 1.8, 0.7, 0.9  # line weights
MOST_LINES, MOST_ADDRESSEES = 4, 6
EARLIER, WRITTEN = ("earlier", ""), ("written", "")

Name = tuple[str, str]  # a card's kind, and its id among those of the kind


@dataclass
class Card:
    """An utterance or a triple, with the edges that leave it."""

    name: Name
    heading: str
    note: str = ""
    text: str | None = None
    speaker: str | None = None
    addressees: Sequence[str] = ()
    addressees_inferred: bool = False
    parents: Sequence[Name] = ()
    parents_inferred: bool = False
    top: float = 0
    bottom: float = 0

    @property
    def highlighted(self) -> bool:
        return self.name[0] in ("written", "triple")

    def at(self, share: float) -> float:
        return self.top + share * (self.bottom - self.top)


def graph_view(excerpt: Excerpt) -> Figure:
    cards = list(utterance_cards(excerpt))
    if any(EARLIER in card.parents for card in cards):
        cards.insert(0, Card(EARLIER, "messages not shown"))
    reply, drew = excerpt.reply, ""
    if reply:
        cards += reply_cards(excerpt, reply)
        drew = f"It drew on {counted(len(reply.sources), 'triple')}." if reply.sources else ""
    sheet = Sheet(excerpt.room.name, excerpt.caption(drew, "Time runs downwards."))
    bottom = sheet.top - GAP
    for card in cards:
        bottom = draw_card(
            sheet, card, bottom + GAP + 6 * (card.name == WRITTEN), excerpt.colours.get(card.speaker or "")
        )
    draw_replies(sheet, cards)
    return sheet.finish(draw_people(sheet, cards, excerpt), legend(sheet, cards))


def utterance_cards(excerpt: Excerpt) -> Iterator[Card]:
    shown = {utterance.id: ("utterance", utterance.id) for utterance in excerpt.shown}
    day = day_of(excerpt.shown.utterances[0]) if shown else ""
    for utterance in excerpt.shown:
        day, previous = day_of(utterance), day
        yield Card(
            shown[utterance.id],
            heading=utterance.speaker,
            note=time_of(utterance) if day == previous else f"{day} {time_of(utterance)}",
            text=words_of(utterance),
            speaker=utterance.speaker_id,
            addressees=excerpt.addressees[utterance.id][:MOST_ADDRESSEES],
            addressees_inferred=utterance.addressee_confidence is not None,
            parents=[] if utterance.reply_to is None else [shown.get(utterance.reply_to, EARLIER)],
            parents_inferred=utterance.link == "inferred",
        )


def reply_cards(excerpt: Excerpt, reply: Reply) -> list[Card]:
    speaker = excerpt.person(reply.speaker)
    triples = []
    for rank, source in enumerate(reply.sources):
        subject, relation, value = source.triple
        about = speaker if subject == reply.speaker else excerpt.room.person(subject)
        heading = f"{subject} · {relation}"
        origin = FOLDERS.sub("", source.origin)
        triples.append(Card(("triple", str(rank)), heading, origin, value, speaker, [about] if about else []))
    answered = [] if reply.reply_to is None else [("utterance", reply.reply_to)]
    written = Card(
        WRITTEN,
        heading=reply.speaker,
        note=f"generated · {reply.skill}",
        text=reply.text,
        speaker=speaker,
        addressees=[excerpt.person(reply.to)] if reply.to else [],
        parents=answered + [triple.name for triple in triples],
    )
    return [written, *triples]


def draw_card(sheet: Sheet, card: Card, top: float, colour: str | None) -> float:
    """Draw a card from `top` down, and return its bottom."""
    if card.text is None:
        card.top, card.bottom = top, top + 15
        sheet.shape(box(LEFT, top, RIGHT - LEFT, 15, 4), PANEL)
        sheet.write((LEFT + RIGHT) / 2, card.at(0.5), card.heading, SMALL, MUTED, align=0.5)
        return card.bottom
    triple = card.name[0] == "triple"
    pad = PAD + 7 * triple
    width = RIGHT - LEFT - 2 * pad
    lines = BODY.wrap(card.text, width, MOST_LINES * (3 if card.highlighted else 1))
    height = 18 + LEADING * len(lines)
    card.top, card.bottom = top, top + height
    outline = hexagon(LEFT, top, RIGHT - LEFT, height) if triple else box(LEFT, top, RIGHT - LEFT, height, 4)
    if card.highlighted:
        fill, edge, ink, faint = HIGHLIGHT, HIGHLIGHT, PAPER, LINE
    else:
        fill, edge, ink, faint = tint(colour or LINE, 0.1), colour or LINE, INK, MUTED
    sheet.shape(outline, fill, edge, 0.8)
    note = SMALL.fit(card.note, width / 2)
    sheet.write(RIGHT - pad, top + 9, note, SMALL, faint, align=1)
    sheet.write(LEFT + pad, top + 9, NAME.fit(card.heading, width - SMALL.width(note) - PAD), NAME, ink)
    sheet.paragraph(LEFT + pad, top + 9 + LEADING, lines, BODY, ink)
    return card.bottom


def hexagon(left: float, top: float, width: float, height: float) -> Patch:
    right, middle, bottom, tip = left + width, top + height / 2, top + height, min(11, height / 2)
    upper = [(left, middle), (left + tip, top), (right - tip, top)]
    return Polygon([*upper, (right, middle), (right - tip, bottom), (left + tip, bottom)])


def draw_people(sheet: Sheet, cards: list[Card], excerpt: Excerpt) -> float:
    """Draw each interlocutor beside what they said, with their speak and address edges. Returns the lowest point."""
    heights: dict[str, list[float]] = {}
    for card in cards:
        for person in (card.speaker, *card.addressees):
            if person is not None:
                heights.setdefault(person, []).append(card.at(0.5))
    order = sorted(heights, key=lambda person: fmean(heights[person]))
    low, high = sheet.top + RADIUS, cards[-1].bottom - RADIUS
    gap = max(2 * RADIUS + 5, min(64, (high - low) / len(order)))
    place = dict(zip(order, spread([fmean(heights[person]) for person in order], gap, low, high), strict=True))
    labels = {person: NAME.fit(excerpt.name(person), LABEL) for person in order}
    x = MARGIN + max(map(NAME.width, labels.values())) + 4 + RADIUS
    for person, y in place.items():
        sheet.disc(x, y, RADIUS, excerpt.colours.get(person))
        sheet.write(x - RADIUS - 4, y, labels[person], NAME, align=1)
    middle = (x + LEFT) / 2 + 4
    for card in cards:
        y = card.at(0.5 if card.name[0] == "triple" else 0.7)
        for person in card.addressees:
            end = place[person] + 4
            path = curve((LEFT, y), (middle, y), (middle + 10, end), (x + RADIUS + head_length(ADDRESS), end))
            colour = tint(excerpt.colours.get(person, GREY), 0.8, INK)  # darker, since the line is thin
            sheet.line(path, colour, ADDRESS, card.addressees_inferred, "open")
    for card in cards:
        if card.speaker is not None:
            start, y = place[card.speaker] - 3, card.at(0.5 if card.name[0] == "triple" else 0.33)
            path = curve((x, start), (middle - 10, start), (middle - 14, y), (LEFT - head_length(SPEAK), y))
            sheet.line(path, excerpt.colours.get(card.speaker, MUTED), SPEAK, head="solid")
    return max(cards[-1].bottom, *(y + RADIUS for y in place.values()))


def draw_replies(sheet: Sheet, cards: list[Card]) -> None:
    """Route the reply edges on upright tracks, the short ones inside. The answers to one card share a track."""
    by_name = {card.name: card for card in cards}
    bundles: dict[tuple[Name, bool, bool], list[tuple[float, float]]] = {}
    for card in cards:
        for parent in card.parents:
            downwards = parent[0] == "triple"
            ends = card.at(0.7 if downwards else 0.3), by_name[parent].at(0.7 if parent[0] == "utterance" else 0.5)
            owner = card.name if downwards else parent
            bundles.setdefault((owner, card.parents_inferred, card.highlighted), []).append(ends)
    spans = {key: (min(map(min, edges)), max(map(max, edges))) for key, edges in bundles.items()}
    track: dict[tuple[Name, bool, bool], int] = {}
    for key in sorted(spans, key=lambda key: spans[key][1] - spans[key][0]):
        low, high = spans[key]
        taken = {number for other, number in track.items() if spans[other][0] <= high and low <= spans[other][1]}
        track[key] = min(set(range(len(taken) + 1)) - taken)
    step = min(13, (WIDTH - MARGIN - RIGHT - 16) / max([1, *track.values()]))
    for key, edges in bundles.items():
        _, inferred, highlighted = key
        colour, weight = (HIGHLIGHT, 1.8) if highlighted else (INK, REPLY)
        x, tip = RIGHT + 16 + step * track[key], RIGHT + 1 + head_length(weight)
        for start, end in edges:
            path = bracket(x, start, end, tip)
            # drawn from the shared end, so that the dashes of a bundle fall on each other
            sheet.line(Path(path.vertices[::-1], path.codes), colour, weight, inferred)  # type: ignore[index]
            sheet.line(Path([(tip + 0.1, end), (tip, end)]), colour, weight, head="solid")


def bracket(x: float, start: float, end: float, tip: float) -> Path:
    """Out from a card at `start`, along the track `x`, and back in at `end`. Its codes read the same both ways."""
    bend = min(8, abs(end - start) / 2)
    lean = bend if end > start else -bend
    out = [(RIGHT, start), (x - bend, start), (x, start), (x, start + lean)]
    back = [(x, end - lean), (x, end), (x - bend, end), (tip, end)]
    corner = [Path.LINETO, Path.CURVE3, Path.CURVE3]
    return Path(out + back, [Path.MOVETO, *corner, *corner, Path.LINETO])


def legend(sheet: Sheet, cards: list[Card]) -> list[Key]:
    keys: list[Key] = [
        ("interlocutor", lambda x, y: sheet.disc(x + 3, y, 5.5, GREY)),
        ("utterance", lambda x, y: sheet.shape(box(x - 8, y - 4.5, 16, 9, 2), PANEL, MUTED)),
    ]
    if any(card.name[0] == "triple" for card in cards):
        keys.append(("triple", lambda x, y: sheet.shape(hexagon(x - 9, y - 4.5, 18, 9), HIGHLIGHT)))
    if cards[-1].highlighted:
        keys.append(("generated", lambda x, y: sheet.shape(box(x - 8, y - 4.5, 16, 9, 2), HIGHLIGHT)))
    return [
        *keys,
        sheet.line_key("speak", GREY, SPEAK, head="solid"),
        sheet.line_key("address", MUTED, ADDRESS, head="open"),
        sheet.line_key("reply", INK, REPLY, head="solid"),
        sheet.line_key("inferred", INK, REPLY, dashed=True),
    ]
