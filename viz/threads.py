"""The threads view: the room as a timeline, with one lane a conversation."""

from collections import Counter
from collections.abc import Sequence

from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.path import Path

from hetergraph.conversation import Utterance
from hetergraph.viz.excerpt import Excerpt, day_of, time_of, words_of
from hetergraph.viz.palette import GREY, INK, LINE, MUTED, PANEL, PAPER, tint
from hetergraph.viz.sheet import BODY, MARGIN, SMALL, WIDTH, Key, Sheet, box, curve
from hetergraph.wording import counted

LEFT, RIGHT, LANE = 250.0, WIDTH - MARGIN - 32, 30.0
LABEL = LEFT - MARGIN - 18
MOST_LANES = 16
ROOMY = 5.0  # the least distance between messages that leaves room for reply edges


def threads_view(excerpt: Excerpt) -> Figure:
    threads = excerpt.shown.threads()
    loose = [
        thread[0] for thread in threads.values() if len(thread) == 1 and not (thread[0].link or thread[0].reply_to)
    ]
    for utterance in loose:  # nothing yet says that it is a conversation of its own
        del threads[utterance.thread or utterance.id]
    longest = set(sorted(threads, key=lambda root: len(threads[root]))[-MOST_LANES:])
    lanes = {root: thread for root, thread in threads.items() if root in longest}
    others = [utterance for root, thread in threads.items() if root not in longest for utterance in thread]
    choice = f"; the {len(lanes)} longest have a lane each" if others else ""
    details = f"{counted(len(threads), 'thread')}{choice}." if threads else "", "Messages are evenly spaced."
    sheet = Sheet(excerpt.room.name, excerpt.caption(*details))
    step = (RIGHT - LEFT) / len(excerpt.shown)
    place = {utterance.id: LEFT + step * (number + 0.5) for number, utterance in enumerate(excerpt.shown)}
    top = sheet.top + 16
    for row, (root, thread) in enumerate(lanes.items()):
        y = top + LANE * (row + 0.5)
        opener = excerpt.by_id.get(root, thread[0])
        draw_lane(sheet, y, row, topic(opener, thread), thread, excerpt, place, step)
        start = place.get(opener.id, LEFT - 10)
        sheet.line(Path([(start, y + 4), (place[thread[-1].id], y + 4)]), GREY, 0.8)
        if step >= ROOMY:
            draw_replies(sheet, y, thread, place)
    rest = {counted(len(threads) - len(lanes), "other thread"): others, "Not linked yet": loose}
    shared = [(label, utterances) for label, utterances in rest.items() if utterances]
    for row, (label, utterances) in enumerate(shared, len(lanes)):
        draw_lane(sheet, top + LANE * (row + 0.5), row, label, utterances, excerpt, place, step)
    bottom = top + LANE * (len(lanes) + len(shared))
    draw_axis(sheet, top, bottom, excerpt.shown.utterances, place)
    keys: list[Key] = [
        ("message, in its speaker's colour", lambda x, y: sheet.shape(box(x + 2, y - 5, 5, 10, 0), GREY)),
        sheet.line_key("thread", GREY, 0.8),
    ]
    if step >= ROOMY:
        keys += [sheet.line_key("reply", INK, 0.6), sheet.line_key("inferred reply", INK, 0.6, dashed=True)]
    return sheet.finish(bottom - 4, keys)


def topic(opener: Utterance, thread: list[Utterance]) -> str:
    """The opener's first few messages, since the very first is often only a greeting."""
    more = [said for said in thread[:3] if said.speaker_id == opener.speaker_id and said is not opener]
    return " · ".join(map(words_of, [opener, *more]))


def draw_lane(
    sheet: Sheet,
    y: float,
    row: int,
    label: str,
    utterances: list[Utterance],
    excerpt: Excerpt,
    place: dict[str, float],
    step: float,
) -> None:
    """One row: how the thread opens, who takes part, a mark for each message, and their number."""
    sheet.shape(box(MARGIN, y - LANE / 2, WIDTH - 2 * MARGIN, LANE, 3), PAPER if row % 2 else tint(PANEL, 0.8), layer=0)
    sheet.write(MARGIN + 6, y - 5.5, BODY.fit(label, LABEL), BODY)
    x = MARGIN + 6
    people = [person for person, _ in Counter(utterance.speaker_id for utterance in utterances).most_common()]
    for number, person in enumerate(people):
        name = SMALL.fit(excerpt.name(person), LABEL / 2)
        if x + 8 + SMALL.width(name) > MARGIN + LABEL - 18:
            sheet.write(x, y + 6.5, f"+{len(people) - number}", SMALL, MUTED)
            break
        sheet.disc(x + 3, y + 6.5, 3.3, excerpt.colours[person])
        x = sheet.write(x + 8, y + 6.5, name, SMALL, MUTED) + 7
    marks = [[(place[utterance.id], y - 1), (place[utterance.id], y + 9)] for utterance in utterances]
    colours = [excerpt.colours[utterance.speaker_id] for utterance in utterances]
    weight = min(10, max(0.7, 0.8 * step))
    sheet.axes.add_collection(LineCollection(marks, colors=colours, linewidths=weight, capstyle="butt", zorder=3))
    sheet.write(WIDTH - MARGIN - 4, y + 4, f"{len(utterances):,}", SMALL, MUTED, align=1)


def draw_replies(sheet: Sheet, y: float, thread: list[Utterance], place: dict[str, float]) -> None:
    for utterance in thread:
        if utterance.reply_to is not None and utterance.reply_to in place:
            start, end = place[utterance.id], place[utterance.reply_to]
            peak = y - 1 - min(16, 5 + (start - end) / 5)
            arc = curve((start, y - 1), (start, peak), (end, peak), (end, y - 1))
            sheet.line(arc, INK, 0.6, utterance.link == "inferred")


def draw_axis(sheet: Sheet, top: float, bottom: float, shown: Sequence[Utterance], place: dict[str, float]) -> None:
    """Label messages with their times, as closely as fits, and with the day where it changes."""
    free, labelled = 0.0, ("", "")
    for number, utterance in enumerate(shown, 1):
        x, day, time = place[utterance.id], day_of(utterance), time_of(utterance) or f"#{number}"
        if x >= free and (day, time) != labelled:
            sheet.line(Path([(x, top - 3), (x, bottom)]), LINE, 0.4)
            sheet.write(x, top - 9, time, SMALL, MUTED, align=0.5)
            if day != labelled[0]:
                sheet.write(x, top - 19, day, SMALL, MUTED, align=0.5)
            free, labelled = x + 56, (day, time)
