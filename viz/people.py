"""The people view: who talks to whom, how much, and in which communities."""

from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from hetergraph.viz.excerpt import Excerpt
from hetergraph.viz.network import BAND, network
from hetergraph.viz.palette import GREY, MUTED, PANEL
from hetergraph.viz.sheet import MARGIN, NAME, SMALL, WIDTH, Key, Point, Sheet, box, curve
from hetergraph.wording import counted


def people_view(excerpt: Excerpt) -> Figure:
    ring = network(excerpt)
    inferred = any(said.link == "inferred" or said.addressee_confidence is not None for said in excerpt.shown)
    basis = "Arrows count the messages that address or answer a person" + (", stated or inferred" if inferred else "")
    sheet = Sheet(excerpt.room.name, excerpt.caption(ring.summary, f"{basis}."))
    heights = [y for line in [*ring.communities, *(tie.curve for tie in ring.ties)] for _, y in line]
    heights = [y + side * BAND for y in heights + [seat.centre[1] for seat in ring.seats] for side in (-1, 1)]
    heights += [seat.label[1] + side * 6 for seat in ring.seats for side in (-1, 1)]

    def placed(point: Point) -> Point:
        return WIDTH / 2 + point[0], sheet.top - min(heights) + point[1]

    for band in ring.communities:
        patch = PathPatch(Path([*map(placed, band)]), capstyle="round", joinstyle="round")
        sheet.shape(patch, "none", PANEL, 2 * BAND, layer=0)
    for tie in ring.ties:
        sheet.line(curve(*map(placed, tie.curve)), excerpt.colours[tie.source], tie.weight, head="solid")
    for seat in ring.seats:
        sheet.disc(*placed(seat.centre), seat.radius, excerpt.colours.get(seat.person))
        (x, y), count = placed(seat.label), f"{seat.messages:,}"
        tail = 4 + SMALL.width(count)
        name = NAME.fit(excerpt.name(seat.person), WIDTH / 2 - MARGIN / 2 - abs(seat.label[0]) - tail)
        start = x - tail - NAME.width(name) if seat.label[0] < 0 else x
        sheet.write(sheet.write(start, y, name, NAME) + 4, y, count, SMALL, MUTED)
    keys: list[Key] = [("person, and messages written", lambda x, y: sheet.disc(x + 3, y, 5.5, GREY))]
    weights = {tie.messages: tie.weight for tie in ring.ties[:1] + ring.ties[-1:]}
    keys += [sheet.line_key(counted(count, "message"), GREY, weight, head="solid") for count, weight in weights.items()]
    if ring.communities:
        keys.append(("community", lambda x, y: sheet.shape(box(x - 9, y - 5, 18, 10, 5), PANEL)))
    return sheet.finish(sheet.top + max(heights) - min(heights), keys)
