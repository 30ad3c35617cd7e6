"""Replacing people's names and ids with `Person1`, `Person2` and so on, wherever they appear."""

import re
from collections import ChainMap
from collections.abc import Iterable, Iterator, MutableMapping

from msgspec.structs import replace

from hetergraph.conversation import Room, Utterance

Words = tuple[str, ...]

UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # scripts in which a name runs into the next word
WORD = re.compile(rf"[^\W_{UNSPACED}]+|\S")
HANDLE = re.compile(r"(?<![\w@])@(?!(?:here|channel|everyone|room|Person\d+)\b)(\w[\w.-]*\w|\w)(?::[\w.-]+\w)?")
PLAIN_WORDS = {"the", "and", "for", "not", "you", "von", "van", "der", "del", "away", "afk", "work", "home", "bot"}
EMAIL = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+")


def pseudonymise(rooms: Iterable[Room]) -> list[Room]:
    """The same rooms with one pseudonym for each person throughout, and with messages numbered afresh."""
    rooms = list(rooms)
    cast = Cast()
    local = [cast.meet(room) for room in rooms]
    hidden: dict[str, Room] = {}
    for room, names in zip(rooms, local, strict=True):
        spellings = ChainMap(names, cast.spellings)
        name = cast.hide(room.name, spellings)
        name = f"{name} ({len(hidden) + 1})" if name in hidden else name
        hidden[name] = replace(room, name=name, key=None, utterances=tuple(_hidden(room, cast, spellings)))
    return list(hidden.values())


def _hidden(room: Room, cast: "Cast", spellings: MutableMapping[Words, str]) -> Iterator[Utterance]:
    numbers: dict[str, str] = {}  # an id made from a message's content would let a guess at the name be checked

    def number(old: str | None) -> str | None:
        return old and numbers.setdefault(old, str(len(numbers) + 1))

    for utterance in room:
        alias = spellings[_words(utterance.speaker)] = cast.alias(utterance.speaker_id)  # whoever holds it now
        yield replace(
            utterance,
            id=number(utterance.id),
            reply_to=number(utterance.reply_to),
            thread=number(utterance.thread),
            root=number(utterance.root),
            speaker=alias,
            speaker_id=alias.lower(),
            text=cast.hide(utterance.text, spellings),
            addressees=tuple(spellings[_words(name)] for name in utterance.addressees),
        )


def _words(text: str) -> Words:
    return tuple(WORD.findall(text.casefold()))


class Cast:
    """Everyone met so far, and the ways that their names are written."""

    def __init__(self) -> None:
        self.aliases: dict[str, str] = {}
        self.spellings: dict[Words, str] = {}
        self.longest: dict[str, int] = {}  # the most words in a spelling, by its first word

    def alias(self, person: str) -> str:
        return self.aliases.setdefault(person, f"Person{len(self.aliases) + 1}")

    def meet(self, room: Room) -> dict[Words, str]:
        """Learn a room's people, and return the spellings that mean them there."""
        people = {(said.speaker, said.speaker_id): self.alias(said.speaker_id) for said in room}
        found: dict[Words, str] = {}
        for (name, person), alias in people.items():
            found.setdefault(_words(name), alias)
            found.setdefault(_words(person), alias)
        named = [(name, alias) for (name, _), alias in people.items()]
        for name in dict.fromkeys(name for said in room for name in said.addressees):
            if _words(name) not in found:
                found[_words(name)] = self.spellings.get(_words(name)) or self.alias(name)
                named.append((name, found[_words(name)]))
        for name, alias in named:
            for part in _parts(name):
                found.setdefault(_words(part), alias)
        for words, alias in found.items():
            self.spellings.setdefault(words, alias)
            for first in words[:1]:
                self.longest[first] = max(self.longest.get(first, 0), len(words))
        return found

    def hide(self, text: str, spellings: MutableMapping[Words, str]) -> str:
        if "@" in text:
            text = EMAIL.sub(lambda found: spellings.get(_words(found[0]), "[email]"), text)
        words = list(WORD.finditer(text))
        folded = [word[0].casefold() for word in words]
        pieces, copied, place = [], 0, 0
        while place < len(words):
            for stop in range(min(len(words), place + self.longest.get(folded[place], 0)), place, -1):
                start, end = words[place].start(), words[stop - 1].end()
                if (alias := spellings.get(tuple(folded[place:stop]))) and _is_a_name(text, start, end):
                    pieces += [text[copied:start], "@" * text.startswith("@", start), alias]
                    copied, place = end, stop - 1
                    break
            place += 1
        return HANDLE.sub(lambda found: f"@{self.alias(found[1].casefold())}", "".join([*pieces, text[copied:]]))


def _parts(name: str) -> list[str]:
    """What else a person gets called: a first name or surname, a nick without its suffix, a bare phone number."""
    digits = re.sub(r"\D", "", name)
    if len(digits) >= 7:
        return [digits, f"+{digits}"]
    return [part for part in re.findall(r"[^\W\d_]{3,}", name) if part.lower() not in PLAIN_WORDS]


def _is_a_name(text: str, start: int, end: int) -> bool:
    """A name such as `a` or `2` counts only where it is plainly used as one."""
    written = text[start:end]
    if len(written) > 2 or not written.isascii() or written == text or (len(written) == 2 and written.istitle()):
        return True
    return text[start - 1 : start] == "@" or (start == 0 and text[end : end + 1] in (":", ","))
