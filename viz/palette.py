"""One colour a person, the same in every view."""

from collections import Counter, deque

from matplotlib import color_sequences
from matplotlib.colors import to_hex, to_rgb

from hetergraph.conversation import Room

# Petroff's ten colours (arXiv:2107.02270) stay distinct under colour blindness. The dull ones are used last.
PALETTE = tuple(to_hex(color_sequences["petroff10"][place]) for place in (0, 1, 2, 4, 9, 7, 6, 5, 3, 8))
INK, MUTED, LINE, PANEL, PAPER = "#1f2430", "#667085", "#d0d5dd", "#f2f4f7", "#ffffff"
HIGHLIGHT, GREY = "#2b3245", "#98a2b3"  # like no person's colour; the colour of a legend's marks
NEARBY = 20  # people who speak within this many messages of each other should differ in colour


def person_colours(room: Room) -> dict[str, str]:
    """Each speaker's colour. Where colours must repeat, they go to people who seldom speak at the same time.

    Only the order of speakers counts, so linking a room changes no colour.
    """
    speakers = [utterance.speaker_id for utterance in room]
    people = dict.fromkeys(speakers)
    if len(people) <= len(PALETTE):
        return dict(zip(people, PALETTE, strict=False))
    company: dict[str, Counter[str]] = {person: Counter() for person in people}
    for order in (speakers, speakers[::-1]):
        recent: deque[str] = deque(maxlen=NEARBY)
        for person in order:
            company[person].update(recent)
            recent.append(person)
    colours: dict[str, str] = {}
    load = dict.fromkeys(PALETTE, 0)
    for person, count in Counter(speakers).most_common():
        clashes = dict.fromkeys(PALETTE, 0)
        for other in company[person].keys() & colours.keys():
            clashes[colours[other]] += company[person][other]
        colours[person] = min(PALETTE, key=lambda colour: (clashes[colour], load[colour]))
        load[colours[person]] += count
    return colours


def tint(colour: str, strength: float, base: str = PAPER) -> str:
    """The colour, thinned with `base`."""
    red, green, blue = (low + strength * (high - low) for high, low in zip(to_rgb(colour), to_rgb(base), strict=True))
    return to_hex((red, green, blue))
