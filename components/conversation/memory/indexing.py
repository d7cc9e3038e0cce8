"""Putting stored messages into the search index, a batch at a time.

Storing a message only leaves its `recallable` null. A background job settles those, so a turn does not wait
for the index, and messages from before an upgrade need nothing else. A search settles its own stream first.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from django.db import connection
from django.db.models import Q

from components.conversation.history.entries import holds_outside
from components.conversation.hub import Hub
from components.conversation.memory import dates
from components.conversation.memory.places import is_installed
from components.conversation.streams.preferences import Preferences
from components.knowledge import index
from components.models import Call, Message, RecordEntry, Stream, database
from components.models.fields import Level
from components.models.statements import execute, fetch, marks, moment, select, table
from components.retrieval.terms import terms_of
from components.sdk.schedules import duty

Role, State = Message.Role, Message.State

_AT_ONCE = 100
_CHARACTERS_AT_ONCE = 50_000
_BATCHES_FOR_A_TURN = 10
_MOST_REPEATED_TERMS = 2000
_SECONDS_BETWEEN_BATCHES = 0.05
_MESSAGES = table(Message)


def text_of(row: Message) -> str:
    """As a model may read it: an event handler may have changed it."""
    return str((row.marks or {}).get("shown", row.text))


def last_reset(stream_id: str) -> RecordEntry | None:
    latest = "stream_id = %s AND kind = 'reset' ORDER BY placed_at DESC LIMIT 1"
    return next(iter(select(RecordEntry, latest, stream_id)), None)


def scope_of(stream_id: str, reset: RecordEntry | None) -> str:
    """A reset begins a new scope, so it ends the recall of earlier messages at once, however many."""
    return f"stream:{stream_id}:{reset.id if reset else ''}"


async def keep_up(hub: Hub) -> float | None:
    """One round of the background job. In a cluster only the lead does it."""
    if not duty.is_ours or not is_installed(hub):
        return None
    # A command or an event handler may yet take an unanswered one, or change it.
    has_more = await _settle_some(hub, "state NOT IN ('received', 'unread') ORDER BY stream_id, id")
    return _SECONDS_BETWEEN_BATCHES if has_more else None


async def catch_up(hub: Hub, stream_id: str) -> None:
    """Index all that a stream has stored."""
    while await _settle_some(hub, "stream_id = %s ORDER BY id", stream_id):
        pass


async def catch_up_a_little(hub: Hub, stream_id: str, before: datetime) -> None:
    """For a turn, which must not wait for a long backlog, and has no need of what its history holds."""
    # Written plainly, the time would have SQLite go through all of the stream's earlier messages.
    older = "stream_id = %s AND (placed_at < %s) IS true ORDER BY id"
    for _ in range(_BATCHES_FOR_A_TURN):
        if not await _settle_some(hub, older, stream_id, moment(before)):
            break


async def _settle_some(hub: Hub, condition: str, *values: object) -> bool:
    """One batch. Whether more may be waiting."""
    sizes = f"SELECT id, length(text) FROM {_MESSAGES} WHERE recallable IS NULL AND {condition}"
    waiting = await database.read(fetch, f"{sizes} LIMIT {_AT_ONCE}", *values)
    keys, room = [], _CHARACTERS_AT_ONCE
    for key, length in waiting:
        if room > 0:
            keys.append(key)
            room -= length
    if keys:
        await database.write(settle, keys, hub.preferences)
        hub.index.changed.set()
    return len(keys) == _AT_ONCE or len(keys) < len(waiting)


def settle(keys: Sequence[int], preferences: Preferences) -> None:
    """Index these messages, or mark them as never to be recalled. Run it as one transaction."""
    # Locked first, since another process may be at the same rows. Each is then updated only once: a second
    # update would have PostgreSQL lock its stream too, and deadlock with an erasure that holds the stream.
    lock = "FOR NO KEY UPDATE" if connection.features.has_select_for_update else ""
    if not (
        rows := select(Message, f"id IN ({marks(keys)}) AND recallable IS NULL ORDER BY id {lock}", *keys)
    ):
        return
    closed_turns = _turns_not_to_recall({row.turn_id for row in rows if row.role == Role.BOT} - {""})
    by_stream = defaultdict(list)
    for row in rows:
        by_stream[row.stream_id].append(row)
    items, passed_over = [], []
    among = f"IN ({marks(list(by_stream))})"
    resets = select(RecordEntry, f"stream_id {among} AND kind = 'reset' ORDER BY placed_at", *by_stream)
    last_resets = {reset.stream_id: reset for reset in resets}
    for stream in select(Stream, f"id {among}", *by_stream):
        reset, wants_vector = last_resets.get(stream.id), preferences.remembers(stream)
        for row in by_stream[stream.id]:
            is_closed = row.role == Role.BOT and row.turn_id in closed_turns
            if stream.replay or is_closed or not _is_talk(row) or _was_reset(row, reset):
                passed_over.append(row.pk)
            else:
                item = index.Item.of_terms(scope_of(stream.id, reset), _terms_of(row), wants_vector)
                items.append((row, item))
    index.add(items)
    _mark([row.pk for row, _ in items], recallable=True)
    _mark(passed_over, recallable=False)


def _mark(keys: Sequence[int], recallable: bool) -> None:
    if keys:
        execute(f"UPDATE {_MESSAGES} SET recallable = %s WHERE id IN ({marks(keys)})", recallable, *keys)


def _terms_of(row: Message) -> list[str]:
    when = dates.as_words(row.said_at or row.created_at)
    terms = terms_of(f"{row.sender_name} {when} {text_of(row)}")
    # A pasted document has each word once, which keeps its entry small and quick to score.
    return terms if len(terms) <= _MOST_REPEATED_TERMS else list(dict.fromkeys(terms))


def _is_talk(row: Message) -> bool:
    if row.role == Role.SYSTEM or row.state == State.CONSUMED or row.withdrawn:
        return False
    return bool(row.text.strip()) and {"notice", "of_handover", "outside"}.isdisjoint(row.marks or ())


def _was_reset(row: Message, reset: RecordEntry | None) -> bool:
    if reset is None:
        return False
    is_resets_own = row.role == Role.BOT and bool(row.turn_id) and row.turn_id == reset.turn_id
    return row.placed_at <= reset.placed_at or is_resets_own


def _turns_not_to_recall(turn_ids: set[str]) -> set[str]:
    """Those of a command, and those whose answer may repeat what is restricted, from outside or withdrawn."""
    calls = Call.objects.filter(Q(needed_level__gt=Level.USER) | Q(outside=True), turn_id__in=turn_ids)
    closed = set(calls.values_list("turn_id", flat=True))
    taken = Message.objects.filter(turn_id__in=turn_ids).exclude(role=Role.BOT)
    for turn_id, state, withdrawn, its_marks in taken.values_list("turn_id", "state", "withdrawn", "marks"):
        is_guarded = its_marks and (its_marks.get("needed_level", 0) > Level.USER or holds_outside(its_marks))
        if state == State.CONSUMED or withdrawn or is_guarded:
            closed.add(turn_id)
    return closed
