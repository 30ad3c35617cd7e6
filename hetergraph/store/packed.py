"""A list that keeps each item encoded, for exports of millions of messages. It takes about half the memory."""

from collections.abc import Callable, Iterable, Iterator, MutableSequence
from typing import Any, TypeVar, overload

from msgspec import msgpack
from msgspec.structs import astuple, fields, replace

from hetergraph.conversation import Room, Utterance
from hetergraph.store.entries import Entry

T = TypeVar("T")
U = TypeVar("U")
AnyRoom = TypeVar("AnyRoom", bound=Room)

ROW: msgpack.Decoder[Any] = msgpack.Decoder(tuple[*(field.type for field in fields(Utterance))])  # type: ignore[misc]


class Packed(MutableSequence[T]):
    """Each look at an item decodes a new copy of it."""

    def __init__(self, pack: Callable[[T], bytes], unpack: Callable[[bytes], T], items: Iterable[T] = ()) -> None:
        self._pack, self._unpack = pack, unpack
        self._items = list(map(pack, items))

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[T]:
        return map(self._unpack, self._items)

    @overload
    def __getitem__(self, place: int) -> T: ...
    @overload
    def __getitem__(self, place: slice) -> list[T]: ...
    def __getitem__(self, place: int | slice) -> T | list[T]:
        if isinstance(place, slice):
            return list(map(self._unpack, self._items[place]))
        return self._unpack(self._items[place])

    def __setitem__(self, place: Any, item: Any) -> None:
        self._items[place] = self._pack(item)

    def __delitem__(self, place: int | slice) -> None:
        del self._items[place]

    def insert(self, place: int, item: T) -> None:
        self._items.insert(place, self._pack(item))

    def append(self, item: T) -> None:
        self._items.append(self._pack(item))

    def pop(self, place: int = -1) -> T:
        return self._unpack(self._items.pop(place))

    def reverse(self) -> None:
        self._items.reverse()

    def view(self, part: Callable[[T], U]) -> "Packed[U]":
        """A part of each item, for reading only. It takes no more memory."""
        view = Packed[Any](self._pack, lambda item: part(self._unpack(item)))
        view._items = self._items
        return view

    def sort(self, *, key: Callable[[T], Any]) -> None:
        self._items.sort(key=lambda item: key(self._unpack(item)))


def packed(utterances: Iterable[Utterance] = ()) -> Packed[Utterance]:
    return Packed(_pack, _unpack, utterances)


def packed_entries(entries: Iterable[Entry]) -> Packed[Entry]:
    return Packed(msgpack.encode, msgpack.Decoder(Entry).decode, entries)


def packed_room(room: AnyRoom, utterances: Iterable[Utterance]) -> AnyRoom:
    """As `Room.holding`, for a room that is only on its way into a store."""
    return replace(room, utterances=utterances if isinstance(utterances, Packed) else packed(utterances))


def drained(items: MutableSequence[T]) -> Iterator[T]:
    """Each item in order, taken out of the list so that its memory is free for what is made of it."""
    items.reverse()
    for _ in range(len(items)):
        yield items.pop()


def _pack(said: Utterance) -> bytes:
    return msgpack.encode(astuple(said))


def _unpack(row: bytes) -> Utterance:
    return Utterance(*ROW.decode(row))
