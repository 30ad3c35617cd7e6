"""What a store keeps of each message: the log's account, the user's correction and the engine's inference."""

import msgspec
from msgspec import UNSET, UnsetType
from msgspec.structs import asdict, replace

from hetergraph.conversation import Link, Utterance


class Links(msgspec.Struct, frozen=True, omit_defaults=True):
    """The fields of an utterance that the engine or a user may overwrite."""

    reply_to: str | None = None
    link: Link | None = None
    confidence: float | None = None
    addressees: tuple[str, ...] = ()
    addressee_confidence: float | None = None

    @classmethod
    def of(cls, said: Utterance) -> "Links":
        return cls(said.reply_to, said.link, said.confidence, said.addressees, said.addressee_confidence)

    def onto(self, said: Utterance) -> Utterance:
        return replace(said, **asdict(self))


class Correction(msgspec.Struct, frozen=True):
    """What a user says of a message. `reply_to=None`: it opens a thread. `addressees=()`: it is for nobody."""

    reply_to: str | UnsetType | None = UNSET
    addressees: tuple[str, ...] | UnsetType = UNSET

    def then(self, later: "Correction") -> "Correction":
        return replace(self, **{field: value for field, value in asdict(later).items() if value is not UNSET})

    def onto(self, said: Utterance) -> Utterance:
        if self.reply_to is not UNSET:
            said = replace(said, reply_to=self.reply_to, link="stated", confidence=None)
        if self.addressees is not UNSET:  # an empty list with no confidence would read as "not yet inferred"
            said = replace(said, addressees=self.addressees, addressee_confidence=None if self.addressees else 1.0)
        return said


class Entry(msgspec.Struct, frozen=True, gc=False):
    """A stored message. Its `utterance` shows the correction if any, else the log's links, else inferred ones."""

    position: int
    utterance: Utterance
    logged: Links | None = None  # the log's own links, where those of `utterance` may differ
    correction: Correction | None = None
    linked: bool = False  # whether the engine has been over it
    awaits: str | None = None  # the parent that the log states, for as long as the room lacks it

    def as_logged(self) -> Utterance:
        return self.utterance if self.logged is None else self.logged.onto(self.utterance)

    def as_stated(self) -> Utterance:
        """As logged, and answering the awaited parent too."""
        said = self.as_logged()
        return said if self.awaits is None else Correction(self.awaits).onto(said)

    def orphaned(self) -> "Entry":
        """The entry without the parent that the log gives it. If that is a stated one, it is awaited."""
        said = self.as_logged()
        awaits = said.reply_to if said.link == "stated" else self.awaits
        return replace(self.restated(orphaned(said), self.correction), awaits=awaits)

    def restated(self, logged: Utterance, correction: Correction | None) -> "Entry":
        """The entry with these statements and nothing inferred."""
        awaits = None if logged.link == "stated" else self.awaits
        if correction is None:
            return Entry(self.position, logged, awaits=awaits)
        return Entry(self.position, correction.onto(logged), Links.of(logged), correction, awaits=awaits)

    def unlinked(self) -> "Entry":
        return self.restated(self.as_logged(), self.correction)

    def inferred(self, said: Utterance) -> "Entry":
        """The entry with the links that the engine gave `said`."""
        said = Links.of(said).onto(self.utterance)
        said = said if self.correction is None else self.correction.onto(said)
        return replace(self, utterance=said, logged=Links.of(self.as_logged()), linked=True)


def orphaned(said: Utterance) -> Utterance:
    """The utterance as read from a log that lacks its parent."""
    return replace(said, reply_to=None, link=None, confidence=None)
