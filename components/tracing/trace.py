"""The record of a running turn. It gathers in memory and is written in a few transactions."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from django.db import DatabaseError, OperationalError
from tenacity import AsyncRetrying, retry_if_exception_type, wait_exponential

from components.models import Call, Message, Offer, RecordEntry, Stream, Turn, database
from components.models.statements import execute, fetch, insert, marks, table, update
from components.tracing.background import uninterruptible
from components.tracing.live import Live, snapshot, stream_topic
from components.tracing.requests import forget_requests, is_request, store_requests
from components.tracing.secrets import redact
from components.tracing.spans import SpanSink, StoredSpan
from components.tracing.throttle import Throttle

logger = logging.getLogger(__name__)

T = TypeVar("T")
_Write = Callable[[Callable[[], T]], Awaitable[T]]

_DRAFT_INTERVAL = 0.04
_SPANS_INTERVAL = 0.25
_REPLACES_THE_EARLIER = "(id) DO UPDATE SET call_id = excluded.call_id, data = excluded.data"
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 0.25, 5
# Setting a column rewrites its indexes, even if its value is the same.
_MAY_CHANGE = [
    field.attname for field in Turn._meta.concrete_fields if field.name not in ("id", "stream", "started_at")
]


@dataclass(frozen=True)
class TracePart:
    """A turn that has ended, or what an approved call later added to it."""

    stream: Stream
    turn: Turn
    spans: list[StoredSpan]
    is_first: bool


class Trace:
    def __init__(self, turn: Turn, live: Live) -> None:
        self.turn = turn
        self.live = live
        self.unsaved_calls: dict[str, Call] = {}
        self.read_messages: list[int] = []
        self.placed_messages: list[Message] = []
        """Those that the turn has moved in the record, or that a handler has changed."""
        self.record_entries: list[RecordEntry] = []
        """A later one with the same id replaces the earlier."""
        self.offer: Offer | None = None
        self.draft = ""
        self.reasoning = ""
        self.is_quiet = False
        """Pages hear nothing of its spans."""
        self._stored = not turn._state.adding
        self._stored_requests: set[int] = set()
        """The ids of their spans."""
        self.first_span = len(turn.spans)
        self._writing = asyncio.Lock()
        self._topic = stream_topic(turn.stream_id)
        self._span_events = Throttle(_SPANS_INTERVAL)
        self._draft_events = Throttle(_DRAFT_INTERVAL)
        self._spans = turn.spans

    @property
    def sink(self) -> SpanSink:
        """Made anew, since a trace that referred to itself would wait for the garbage collector."""
        return SpanSink(self._spans, self._spans_changed)

    def show_draft(self, text: str, reasoning: str = "") -> None:
        if (text, reasoning) == (self.draft, self.reasoning):
            return
        if bool(text) != bool(self.draft) or not (text or reasoning):
            self._draft_events.reset()  # The first words, and their removal, never wait.
        self.draft, self.reasoning = text, reasoning
        if self.live.is_watched(self._topic):
            self._draft_events.request(self._publish_draft)

    def keep(self, call: Call) -> None:
        """Show a call now and store it with the next commit. Only for calls with no side effect."""
        self.unsaved_calls[call.id] = call
        self.live.publish_row(call)

    @uninterruptible
    async def commit(self, work: Callable[[], T], moved: Call | None = None, durably: bool = False) -> T:
        """Store the turn so far and run `work`, in one transaction. It finishes even if cancelled.

        While the database is full, locked or away, `work` is tried again, with the call `moved` as it was.
        To give up would leave the turn or its call `running`, or its message read and unanswered.
        """
        before = dict(vars(moved)) if moved else {}
        write: _Write[T] = database.write if moved else database.write_with_others
        if durably:
            write = database.write_durably
        try:
            return await self._commit(work, write)  # Setting up retries would cost more than this does.
        except OperationalError as error:
            logger.error("Turn %s waits for the database: %s", self.turn.id, error)
        patiently = AsyncRetrying(
            retry=retry_if_exception_type(OperationalError),
            wait=wait_exponential(multiplier=_FIRST_RETRY_SECONDS, max=_LONGEST_RETRY_SECONDS),
            before=lambda _: vars(moved).update(before) if moved else None,
        )
        result: T = await patiently(self._commit, work, write)
        return result

    def announce_end(self) -> None:
        if self.draft or self.reasoning:
            self.show_draft("")
        self._span_events.reset()
        self.live.publish_row(self.turn)

    async def _commit(self, work: Callable[[], T], write: _Write[T]) -> T:
        async with self._writing:
            # The database thread gets copies, since the turn goes on meanwhile.
            turn, spans = snapshot(self.turn), self.turn.spans
            turn.spans = [span | {"input": None} if is_request(span) else dict(span) for span in spans]
            requests = [s for s in spans if is_request(s) and s["id"] not in self._stored_requests]
            calls = [call for call in self.unsaved_calls.values() if call.ended_at]
            read, offer = list(self.read_messages), self.offer
            placed, entries = list(self.placed_messages), list(self.record_entries)

            def store() -> T:
                if offer and not fetch(f"SELECT 1 FROM {table(Offer)} WHERE digest = %s", offer.digest):
                    insert(offer, on_conflict="DO NOTHING")
                if not self._stored:
                    insert(turn)
                elif not update(turn, *_MAY_CHANGE):
                    raise DatabaseError("The turn's conversation has been erased.")
                store_requests(turn, requests)
                if self._stored_requests and not turn.spans:  # Its words have been erased.
                    forget_requests(turn)
                for call in calls:
                    insert(call)
                for entry in entries:
                    insert(entry, on_conflict=_REPLACES_THE_EARLIER)
                for row in placed:
                    update(row, "placed_at", "marks", "mentioned")
                if read:
                    taken = f"UPDATE {table(Message)} SET state = 'read', turn_id = %s"
                    execute(f"{taken} WHERE id IN ({marks(read)})", turn.id, *read)
                return work()

            result = await write(store)
            self._stored = True
            self._stored_requests |= {request["id"] for request in requests}
            del self.read_messages[: len(read)]
            del self.placed_messages[: len(placed)]
            del self.record_entries[: len(entries)]
            for call in calls:
                del self.unsaved_calls[call.id]
            return result

    def _spans_changed(self) -> None:
        if not self.is_quiet and self.live.is_watched(self._topic):
            self._span_events.request(partial(self.live.publish_row, self.turn))

    def _publish_draft(self) -> None:
        text, reasoning = redact(self.draft), redact(self.reasoning)
        self.live.publish(self._topic, "draft", text=text, reasoning=reasoning)
