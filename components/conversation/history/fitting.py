"""Fitting a record into its room: how many tokens each entry may take.

Nothing gives way until the room is full, and then a good part is freed at once. Each such step follows only
from the entries before it, so later requests repeat it, and keep a common beginning for providers' caches.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from components.conversation.history.entries import Called, Entry, Said
from components.conversation.history.wording import TOKENS_OF_A_STUB, wording_of
from components.models import Message

# Shares of the room.
_LARGEST_ENTRY = 0.5
_AFTER_A_STEP = 0.6
_STILL_CROWDED = 0.8
_SHORTENED_MESSAGE = 0.125


def fit(entries: Sequence[Entry], room: int) -> list[int]:
    """The tokens for each entry. Those that are left out, which are the oldest, get 0."""
    fitting = _Fitting(entries, room, largest=max(int(room * _LARGEST_ENTRY), TOKENS_OF_A_STUB))
    for entry in entries:
        fitting.add(entry)
    return fitting.sizes


def smallest(entry: Entry, room: int) -> int:
    """What an entry takes once it has given way as far as it can without being left out."""
    least = TOKENS_OF_A_STUB
    if isinstance(entry, Said):
        least = max(least, int(room * _SHORTENED_MESSAGE))
    return min(wording_of(entry).tokens, least)


def share_out(sizes: Sequence[int], room: int) -> list[int]:
    """Cut the largest, all to one size, so that they fit together."""
    left, most = room, room
    for position, size in enumerate(sorted(sizes)):
        most = left // (len(sizes) - position)
        if size > most:
            break
        left -= size
    return [min(size, most) for size in sizes]


@dataclass
class _Fitting:
    entries: Sequence[Entry]
    room: int
    largest: int
    sizes: list[int] = field(default_factory=list)
    total: int = 0
    oldest: int = 0
    """The first entry that is not left out."""
    last_question: int = 0
    last_exchange: int = 0
    """Where the latest question that has been worked on stands. Its results are the likeliest to matter."""

    def add(self, entry: Entry) -> None:
        if isinstance(entry, Said) and entry.role == Message.Role.USER:
            self.last_question = len(self.sizes)
        else:
            self.last_exchange = self.last_question
        self.sizes.append(min(wording_of(entry).tokens, self.largest))
        self.total += self.sizes[-1]
        if self.total > self.room:
            self._make_room()

    def _make_room(self) -> None:
        newest = len(self.sizes) - 1
        self._shrink(Called, before=self.last_exchange)
        if self.total > self.room * _STILL_CROWDED:
            self._shrink(Said, before=newest)
        if self.total > self.room:
            self._shrink(Called, before=newest)
        if self.total > self.room:
            self._leave_out_the_oldest()

    def _shrink(self, kind: type[Entry], before: int) -> None:
        for index in range(self.oldest, before):
            if self.total <= self.room * _AFTER_A_STEP:
                return
            if isinstance(entry := self.entries[index], kind):
                self._resize(index, min(self.sizes[index], smallest(entry, self.room)))

    def _leave_out_the_oldest(self) -> None:
        while self.total > self.room * _AFTER_A_STEP:
            self._resize(self.oldest, 0)
            self.oldest += 1

    def _resize(self, index: int, size: int) -> None:
        self.total += size - self.sizes[index]
        self.sizes[index] = size
