"""A stream's record in memory. It is the only code that changes a history, `history_messages` included."""

from bisect import insort
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from django.conf import settings
from django.utils import timezone

from components import sdk
from components.calls.outside.evidence import Exposure
from components.conversation.history import store
from components.conversation.history.conversion import for_plugins, text_for_plugins
from components.conversation.history.entries import (
    LONG_AGO,
    TICK,
    Entry,
    Excerpt,
    Said,
    Summary,
    place_of,
)
from components.conversation.history.outside import as_faded, exposure_to, lasting_in
from components.conversation.history.wording import without_outside_content
from components.models import Message, RecordEntry, Stream
from components.models.fields import Level, new_id
from components.sdk.streams import HistorySummary
from components.tracing.secrets import redact


class Record:
    def __init__(self, stream: Stream, context: sdk.StreamContext, stored: store.Stored) -> None:
        self.revision = 0
        """Counts the times that something was taken out, after which a summary under way is void."""
        self._stream = stream
        self._context = context
        self._entries = list(stored.excerpt.entries)
        self._summaries: list[Summary] = []
        """The latest, and the one before it for a turn that began earlier."""
        self._reset = stored.reset
        self._owed: dict[str, Said] = {}
        """By id: messages from before the reset that still get their answer, and are then forgotten."""
        self._latest = self._entries[-1].placed_at if self._entries else LONG_AGO
        self._listed: dict[sdk.Message, str] = {}
        """The messages that plugins hold, each with its text as the record has it."""
        listed = [row for row in stored.messages if row.state in store.DEALT_WITH]
        for row in listed[-context.max_history_messages :]:
            self._list(for_plugins(row, stream))
        if stored.excerpt.summary:
            self.add_summary(stored.excerpt.summary)
        self._may_hold_outside = any(entry.outside for entry in self._entries)
        """While it is false, a turn spares itself every look for outside content."""
        self._fade()

    def next_moment(self) -> datetime:
        """A place after all that is in the record, even if a clock is coarse or another is ahead."""
        self._latest = max(timezone.now(), self._latest + TICK, self._reset_at + TICK)
        return self._latest

    def as_of(self, point: datetime | None = None) -> Excerpt:
        self._follow_plugins()
        point = point or self.next_moment()
        summaries = [summary for summary in self._summaries if summary.placed_at < point]
        entries = [entry for entry in self._entries if entry.placed_at < point]
        return Excerpt(entries, summaries[-1] if summaries else None)

    def add_message(self, row: Message) -> None:
        """One that needs no turn: the bot's, a notice, or one that another process has dealt with."""
        is_listed = any(message.message_id == row.message_id for message in self._listed)
        if row.placed_at <= self._reset_at or row.withdrawn or is_listed:
            return
        self._list(for_plugins(row, self._stream))
        if self._index_of(row.message_id) is None:
            self.add(Said.of(row), row.turn_id)

    def add(self, entry: Entry, turn_id: str) -> None:
        is_resets_own = bool(self._reset and turn_id and turn_id == self._reset.turn_id)
        if entry.placed_at > self._reset_at and not is_resets_own:
            insort(self._entries, entry, key=place_of)
            self._latest = max(self._latest, entry.placed_at)
            self._may_hold_outside |= entry.outside

    def exposure(self) -> Exposure | None:
        """To the outside content that a turn which began now would read."""
        if not self._may_hold_outside and not self._owed:
            return None
        return exposure_to(list(lasting_in([*self._entries, *self.owed])))

    @property
    def owed(self) -> list[Said]:
        return list(self._owed.values())

    def take(self, batch: Iterable[tuple[Message, sdk.Message]]) -> list[Message]:
        """Give the messages of a new turn their places. Returns the rows that have moved.

        One that came while an earlier one was being answered moves behind that answer, as the model met it.
        """
        self._follow_plugins()
        self._trim()
        self._owed = self._unread_of(self._owed.values())
        moved = []
        for row, message in batch:
            self._listed[message] = text_for_plugins(row)
            if row.placed_at <= self._reset_at:
                self._owed[row.message_id] = Said.of(row)
                continue
            self._remove(row.message_id)
            is_followed = bool(self._entries) and row.placed_at <= self._entries[-1].placed_at
            if is_followed and not row.turn_id and not self._stream.replay:
                row.placed_at = self.next_moment()
                moved.append(row)
            self.add(Said.of(row), "")
        self._fade()
        return moved

    def entry_for(self, message: sdk.Message) -> Said:
        index = self._index_of(message.message_id)
        found = self._owed.get(message.message_id) if index is None else self._entries[index]
        return found if isinstance(found, Said) else _said_by_a_plugin(message, timezone.now())

    def changed_texts(self, messages: Iterable[sdk.Message]) -> dict[str, str]:
        """What event handlers have made of these messages' texts, by id."""
        self._follow_plugins()
        entries = map(self.entry_for, messages)
        return {said.message_id: said.marks["shown"] for said in entries if "shown" in said.marks}

    def put_list_in_order(self) -> None:
        history = self._context.history_messages
        places = {
            entry.message_id: entry.placed_at.timestamp()
            for entry in Excerpt(self._entries).unsummarised(2 * len(history))
            if isinstance(entry, Said)
        }
        history.sort(key=lambda message: places.get(message.message_id, message.time))

    def add_summary(self, summary: Summary) -> None:
        self._summaries = [*self._summaries[-1:], summary]
        self._latest = max(self._latest, summary.placed_at)
        self._context.summary = HistorySummary(
            summary.text, summary.first_id, summary.first_time, summary.last_time
        )

    def drop_summary(self, summary: Summary) -> None:
        kept = [one for one in self._summaries if one is not summary]
        self._summaries, self._context.summary = [], None
        for one in kept:
            self.add_summary(one)

    def refuse(self, keys: Sequence[str]) -> list[RecordEntry]:
        """Keep these from the model from now on. Returns the rows to store."""
        for entry in self._entries:
            if isinstance(entry, Said) and entry.key in keys:
                self.unlist(entry.message_id)
        self._entries = [store.as_refused(one) if one.key in keys else one for one in self._entries]
        self._summaries = [store.as_refused(one) if one.key in keys else one for one in self._summaries]
        return [store.refusal_of(self._stream.id, key, self.next_moment()) for key in keys]

    def unlist(self, message_id: str) -> None:
        """Take it out of `history_messages` alone, as when a parked message is tried again."""
        history = self._context.history_messages
        history[:] = [message for message in history if message.message_id != message_id]
        self._listed = {one: text for one, text in self._listed.items() if one.message_id != message_id}

    def unsay(self, message_id: str) -> None:
        """It was never delivered."""
        self.unlist(message_id)
        self._remove(message_id)
        self.revision += 1

    def withdraw(self, message_id: str, platform_id: str) -> None:
        """Its quotes and summaries go too. Load the stream again to get back what those summaries covered."""
        self.unsay(message_id)
        self._summaries, self._context.summary = [], None
        for message in self._listed:
            if message.reply_to == platform_id:
                message.extra.pop("quote", None)
        for entry in self._entries:
            if isinstance(entry, Said) and entry.reply_to == platform_id:
                self._entries[self._entries.index(entry)] = replace(
                    entry, extra=entry.extra | {"quote": None}
                )

    def reset(self, stored: RecordEntry) -> None:
        self._reset = stored
        self._owed |= self._unread_of(self._entries)
        self.forget()

    def forget(self, before: datetime | None = None) -> None:
        """Drop from memory what is older, or everything, and a summary that covers any of it."""
        kept = [entry for entry in self._entries if before and _time_of(entry) >= before]
        self.revision += len(kept) < len(self._entries)
        self._entries = kept
        self._context.forget(*[before.timestamp()] if before else [])
        if self._context.summary is None:
            self._summaries = []
        held = {*self._context.history_messages, *self._context.unread_messages}
        self._listed = {message: text for message, text in self._listed.items() if message in held}

    @property
    def _reset_at(self) -> datetime:
        return self._reset.placed_at if self._reset else LONG_AGO - TICK

    def _unread_of(self, entries: Iterable[Entry]) -> dict[str, Said]:
        unread = {one.message_id for one in (*self._context.unread_messages, *self._context.set_aside)}
        return {one.message_id: one for one in entries if isinstance(one, Said) and one.message_id in unread}

    def _list(self, message: sdk.Message) -> None:
        self._context.add_history_message(message)
        self._listed[message] = message.text

    def _index_of(self, message_id: str) -> int | None:
        for index in range(len(self._entries) - 1, -1, -1):
            entry = self._entries[index]
            if isinstance(entry, Said) and entry.message_id == message_id:
                return index
        return None

    def _remove(self, message_id: str) -> None:
        if (index := self._index_of(message_id)) is not None:
            del self._entries[index]

    def _fade(self) -> None:
        """Put a stub in place of outside content that has had its turns, in what plugins hold too."""
        if not self._may_hold_outside:
            return
        lasting = list(lasting_in(self._entries))
        spent = {one.entry for one in lasting if one.turns_left < 0}
        self._entries = [as_faded(entry) if entry in spent else entry for entry in self._entries]
        self._may_hold_outside = len(spent) < len(lasting)
        stubs = (one for one in self._entries if isinstance(one, Said) and one.faded)
        faded = {one.message_id: one for one in stubs if "outside" in one.marks}
        for message in self._listed:
            if said := faded.get(message.message_id):
                message.content = message.processed_plain_text = without_outside_content(said)
                self._listed[message] = message.text

    def _trim(self) -> None:
        """Keep what `store.load` would find: what no summary covers, and what plugins are shown."""
        whole = Excerpt(self._entries, self._summaries[-1] if self._summaries else None)
        unsummarised = whole.unsummarised(settings.LIMITS.record_messages)
        listed = Excerpt(self._entries).unsummarised(settings.LIMITS.history_messages)
        self._entries = max(unsummarised, listed, key=len)

    def _follow_plugins(self) -> None:
        """Plugins may add to, change and remove from `history_messages`, and expect the model to see that."""
        context = self._context
        history = [message for message in context.history_messages if isinstance(message, sdk.Message)]
        held = {*history, *context.unread_messages, *context.set_aside}
        for message in context.aged_out:
            self._listed.pop(message, None)
        for position, (message, text) in enumerate(list(self._listed.items())):
            if message not in held:
                del self._listed[message]
                self._drop(message, with_all_before=not position)
            elif message.text != text:
                self._show_as(message)
        for message in history:
            if message not in self._listed:
                self._adopt(message)

    def _drop(self, message: sdk.Message, with_all_before: bool) -> None:
        """Whoever removes the oldest message that they can see means those before it too."""
        if (index := self._index_of(message.message_id)) is None:
            return
        end = index + 1
        while end < len(self._entries) and not isinstance(self._entries[end], Said):
            end += 1  # Its calls go with it.
        del self._entries[0 if with_all_before else index : end]
        self.revision += 1

    def _show_as(self, message: sdk.Message) -> None:
        self._listed[message] = message.text
        said = self.entry_for(message)
        if said.role == Message.Role.USER:
            said = replace(said, marks=said.marks | {"shown": redact(message.text)})
        else:
            said = replace(said, text=message.text)
        if (index := self._index_of(message.message_id)) is not None:
            self._entries[index] = said
        elif message.message_id in self._owed:
            self._owed[message.message_id] = said

    def _adopt(self, message: sdk.Message) -> None:
        message.message_id = message.message_id or new_id()
        self._listed[message] = message.text
        if self._index_of(message.message_id) is None:
            unread = [self.entry_for(one).placed_at for one in self._context.unread_messages[:1]]
            latest = min([*unread, self._latest + TICK]) - TICK
            self.add(_said_by_a_plugin(message, min(_time_given(message), latest)), "")


def _time_of(entry: Entry) -> datetime:
    return entry.created_at if isinstance(entry, Said) else entry.placed_at


def _time_given(message: sdk.Message) -> datetime:
    return datetime.fromtimestamp(min(max(message.time, LONG_AGO.timestamp()), 2**32), UTC)


def _said_by_a_plugin(message: sdk.Message, placed_at: datetime) -> Said:
    """One that is only in memory, since a plugin put it in a list."""
    return Said(
        role=Message.Role.BOT if message.from_bot else Message.Role.USER,
        text=message.text,
        sender_id=str(message.sender_id or ""),
        sender_name=str(message.sender_name or ""),
        level=Level.USER,
        message_id=str(message.message_id or ""),
        created_at=_time_given(message),
        placed_at=placed_at,
    )
