"""Doing a stream's waiting work: approved calls, then handlers and commands, then one turn of its chatter."""

from dataclasses import dataclass

from django.db import OperationalError

from components.conversation.approvals.running import run_approved
from components.conversation.groups.joining import seconds_until_step
from components.conversation.handover.catching_up import catch_up, ends_a_handover
from components.conversation.hub import Hub
from components.conversation.inbound import bursts
from components.conversation.inbound.screen import admit
from components.conversation.memory import facts
from components.conversation.streams.live_stream import LiveStream
from components.conversation.streams.progress import store_progress
from components.conversation.turns.put_aside import count_failure
from components.conversation.turns.step import step_chatter
from components.conversation.turns.unanswered import next_approved_call, unanswered_messages
from components.models import Call, Message, database


@dataclass(frozen=True)
class _Work:
    approved: Call | None
    messages: list[Message]
    has_facts: bool


def _load_work(stream_id: str, known: list[int], with_calls: bool) -> _Work:
    approved = next_approved_call(stream_id) if with_calls else None
    return _Work(approved, unanswered_messages(stream_id, known), facts.has_any(stream_id))


async def drain(hub: Hub, stream_id: str) -> float | None:
    """Returns the seconds until there is more to do, if there will be."""
    if (stream := await hub.activate(stream_id)) is None:
        return None
    async with stream.busy:
        if stream.is_stale:
            hub.forget(stream_id)
        return await _drain(hub, stream) if hub.streams.get(stream_id) is stream else 0


async def _drain(hub: Hub, stream: LiveStream) -> float | None:
    inbox = stream.inbox
    with_calls, stream.may_have_approved_calls = stream.may_have_approved_calls, False
    stream.has_facts = False
    work = await database.read(_load_work, stream.row.id, inbox.known, with_calls)
    stream.has_facts |= work.has_facts
    if work.approved:
        stream.may_have_approved_calls = True
        await run_approved(hub, stream, work.approved)
        return 0
    if note := next(filter(ends_a_handover, work.messages), None):
        stream.is_stale = True
        for row in await database.write(catch_up, note):
            hub.live.publish_row(row)
        return 0
    at_hand: list[int] = []
    try:
        for row in work.messages:
            at_hand = [row.pk]
            await _take_in(hub, stream, row)
        at_hand = inbox.known
        if seconds_until_step(hub, stream) == 0:
            await step_chatter(hub, stream)
    except OperationalError:
        raise  # No fault of any message's.
    except Exception as error:
        untouched = {row.pk for row in inbox.waiting}
        delay = await count_failure(hub, stream, set(at_hand) - untouched, error)
        if delay is None:
            raise
        return delay
    await store_progress(stream)
    return seconds_until_step(hub, stream)


async def _take_in(hub: Hub, stream: LiveStream, row: Message) -> None:
    if row.state == Message.State.UNREAD and row.turn_id:
        stream.record.unlist(row.message_id)
    await admit(hub, stream, row)
    if row.state == Message.State.CONSUMED:
        del stream.inbox.attempts[row.message_id]
    else:
        bursts.hear(stream, row)
