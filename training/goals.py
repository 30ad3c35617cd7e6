"""What the goal skills learn from: Schema-Guided Dialogue, rewritten so that a reply says only what one row holds."""

import datetime as dt
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from hetergraph import data
from hetergraph.casting import GOALS
from hetergraph.knowledge.reading import facts_of
from hetergraph.model.grounding import numbers
from hetergraph.training import sgd
from hetergraph.training.lessons import Lesson
from hetergraph.training.sgd import Dialogue, Frame, Row, Turn

IDLE_ROW = 1 / 3  # of the turns that speak of no row, the share that is shown one all the same
CLOSINGS = 1 / 3  # the share of goodbyes that is kept
LACKING = 0.08  # the share of lookups that are also taught with no row, and so with nothing to offer
CLOSING = {"GOODBYE", "REQ_MORE"}
BOOKING = re.compile(r"\b(?:book|reserv|purchas|buy|bought|confirm|play\b|order\b|schedule\b)", re.IGNORECASE)
COUNT = re.compile(
    r"\b(?:\d+|two|three|four|five|six|seven|eight|nine|ten|several|few|many|(?:is|found|have|only|just) one)\b",
    re.IGNORECASE,
)
SEVERAL = re.compile(
    r"\b(?:either|th[eo]se|them|among|which one|including|the first|^one|one of|found 1)\b", re.IGNORECASE
)
PLURAL = re.compile(r"\b(?:are|movies|films|options|choices|results|ones|which|any|some|all|both)\b", re.IGNORECASE)


def spoken_row(frame: Frame, rows: list[Row]) -> Row | None:
    """The first of the rows that holds all that the turn states."""
    stated = [action for action in frame.actions if action.act in ("OFFER", "INFORM")]
    return next((row for row in rows if all(row.get(a.slot) == a.canonical_values[0] for a in stated)), None)


def respelled(text: str, form: str, value: str) -> str:
    """With 19:30 for "7:30 pm", and "on March 2" for "tomorrow"."""
    if not re.fullmatch(r"\d{4}-\d\d-\d\d", value):
        return text.replace(form, value)
    day = dt.date.fromisoformat(value)
    said = rf"(?:\b([Oo]n|[Ff]or|of) )?(?:the )?{re.escape(form)}"
    return re.sub(said, lambda found: f"{found[1] or 'on'} {day:%B} {day.day}", text)


def about_one_row(turn: Turn, heard: str) -> str | None:
    """The turn without its count of results or its further offers, each value in a form that the row accounts for."""
    text, [frame] = turn.utterance, turn.frames
    stated = [action for action in frame.actions if action.act in ("OFFER", "INFORM")]
    if "INFORM_COUNT" in frame.acts:
        count, *rest = re.split(r"(?<=[.!?])\s+", text, maxsplit=1)
        named = (value for action in stated for value in action.values if len(value) > 2)
        if not rest or not COUNT.search(count) or any(value in count for value in named):
            return None
        text = rest[0][:1].upper() + rest[0][1:]
    for action in stated:
        form, value = action.values[0], action.canonical_values[0]
        if len(action.values) > 1:
            offer = "(?:" + "|".join(map(re.escape, action.values)) + ")"
            text = re.sub(rf"{offer}(?:,? *(?:and |or )?{offer})+", form, text)
            if any(other in text for other in action.values[1:]) or PLURAL.search(text.replace(form, "")):
                return None
        accounted = numbers(form) <= numbers(value) if numbers(form) else form.casefold() == value.casefold()
        if not accounted and form.casefold() not in heard.casefold():
            text = respelled(text, form, value)
    return None if SEVERAL.search(text) else text


@cache
def blocks(name: str) -> dict[str, list[str]]:
    """The lines of a model-written file, under the heading of each skill."""
    found = (data.FOLDER / "styles" / f"{name}.txt").read_text("utf-8").split("# ")[1:]
    return {skill: lines for skill, *lines in (block.strip().split("\n") for block in found)}


def refusal(skill: str, row: Row | None, rng: random.Random) -> str | None:
    """One of the model-written ways to say that booking is not possible, with the row's values filled in."""
    columns = {line: set(re.findall(r"{(\w+)}", line)) for line in blocks("declining")[skill]}
    fitting = [line for line, named in columns.items() if named <= set(row or ()) and bool(named) == bool(row)]
    return rng.choice(fitting).format_map(row or {}) if fitting else None


def rewritten(
    dialogue: Dialogue, transactions: set[str], rng: random.Random
) -> Iterator[tuple[Frame, list[str], str, Row | None]]:
    """Each turn that is fit to learn from, with its history and its row. A refusal stands for a whole booking."""
    history: list[str] = []
    results: dict[str, list[Row]] = defaultdict(list)
    offered: dict[str, Row | None] = {}
    for user, system in zip(dialogue.turns[::2], dialogue.turns[1::2], strict=True):
        frame = system.frames[0]
        asked = next((f for f in user.frames if f.service == frame.service), user.frames[0])
        reply: str | None = system.utterance
        row, heard = None, " ".join([*history, user.utterance])
        if "OFFER_INTENT" in frame.acts:
            continue
        transacting = asked.state and asked.state.active_intent in transactions and not frame.acts <= CLOSING
        opens, outright = "INFORM_INTENT" in asked.acts, BOOKING.search(user.utterance)
        # "I need a bus" may mean a ticket, but is answered like a search.
        if transacting and not (opens and not outright and frame.acts == {"REQUEST"}):
            if not (opens and outright and frame.domain in GOALS):
                continue
            row = offered.get(frame.service)
            reply = refusal(frame.domain, row, rng)
            if reply is None:
                continue
        else:
            if frame.service_results is not None:
                results[frame.service] = frame.service_results
            if frame.acts & {"OFFER", "INFORM"}:
                last = offered.get(frame.service)
                row = spoken_row(frame, [last] if last and "OFFER" not in frame.acts else results[frame.service])
                offered[frame.service] = row or last
                reply = about_one_row(system, heard) if row else None
            known = numbers(" ".join([heard, *(row or {}).values()]))
            if reply and (BOOKING.search(reply) or not numbers(reply) <= known):
                reply = None
        history.append(user.utterance)
        if reply:
            yield frame, [*history], reply, row
        history.append(reply or system.utterance)


@cache
def every_goal(folder: Path, held_out: bool) -> dict[str, list[Lesson]]:
    rng, dialogues, transactions = random.Random(0), sgd.dialogues(folder, held_out), sgd.transactions(folder, held_out)
    tables: dict[str, list[Row]] = defaultdict(list)
    for frame in (frame for dialogue in dialogues for turn in dialogue.turns for frame in turn.frames):
        if "OFFER" in frame.acts:
            tables[frame.service] += frame.service_results or []
    found: dict[str, list[Lesson]] = {skill: [] for skill in GOALS}
    for dialogue in dialogues:
        for frame, history, reply, row in rewritten(dialogue, transactions, rng):
            if frame.domain not in found or (frame.acts <= CLOSING and rng.random() > CLOSINGS):
                continue
            if frame.service_results and "OFFER" in frame.acts and rng.random() < LACKING:
                found[frame.domain].append(Lesson(history, rng.choice(blocks("declining")["lacking"]), []))
            if not row and "NOTIFY_FAILURE" not in frame.acts and tables[frame.service] and rng.random() < IDLE_ROW:
                row = rng.choice(tables[frame.service])
            facts = facts_of([{column.replace("_", " "): value for column, value in row.items()}]) if row else []
            found[frame.domain].append(Lesson(history, " ".join(reply.split()), facts))
    return found


def goals(folder: Path, skill: str, held_out: bool = False) -> list[Lesson]:
    """One goal skill's replies, in dialogue order: from `sgd/train`, or from `sgd/dev` if held out."""
    return every_goal(folder, held_out)[skill]
