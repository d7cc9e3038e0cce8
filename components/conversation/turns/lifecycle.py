"""Opening and closing a turn, whether a chatter, a command or a plugin's own task runs it."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext

from django.utils import timezone

from components import sdk
from components.calls.check import STOPPED
from components.calls.offer.store import build_offer, mark_shown
from components.calls.origin import Origin
from components.calls.outside.tracking import exposure_of
from components.calls.scope import Caller, TurnScope, current_caller
from components.calls.settle import end_unstored
from components.conversation.history.turn_history import RecordOfTurn
from components.conversation.hub import Hub
from components.conversation.money.ledger import add_to_totals
from components.conversation.streams.live_stream import LiveStream
from components.conversation.streams.preferences import place_of
from components.conversation.turns.usage import usage_of
from components.models import Call, Turn
from components.models.phrase import verbatim
from components.runtime.guard import Fault
from components.tracing.secrets import redact
from components.tracing.spans import span
from components.tracing.trace import Trace, TracePart

_PROMPT_CHARACTERS = 200


def new_turn(stream: LiveStream, director: str, trigger: sdk.Message | None) -> Turn:
    """Its start is also the point up to which it reads the record."""
    prompt = redact(trigger.text)[:_PROMPT_CHARACTERS] if trigger else ""
    started_at = stream.record.next_moment()
    return Turn(stream_id=stream.row.id, director=director, prompt=prompt, started_at=started_at)


def open_turn(
    hub: Hub,
    stream: LiveStream,
    turn: Turn,
    origin: Origin,
    trigger: sdk.Message | None,
    keeps_calls: bool = False,
) -> Caller:
    separate = hub.preferences.options.separate_approver
    place = place_of(stream.row)._replace(chatter=turn.director, separate_approver=separate)
    trace = Trace(turn, hub.live)
    history = RecordOfTurn(stream.record, trace, keeps_calls)
    scope = TurnScope(hub.gate, stream.row, stream.chat, place, trace, origin, history, hub.alerts, trigger)
    scope.exposure = stream.record.exposure()
    return Caller(scope)


def record_fault(caller: Caller, fault: Fault) -> None:
    turn = caller.turn.trace.turn
    turn.status, turn.error = Turn.Status.FAILED, verbatim(fault.summary)
    with caller.acting(), span("error", turn.director) as step:
        step.error, step.details = fault.summary, {"traceback": fault.traceback}


async def finish_started_work(scope: TurnScope) -> None:
    if scope.stopped:
        for request in scope.requests:
            request.cancel()
        scope.started |= scope.requests
    while scope.started:
        await asyncio.gather(scope.started.pop(), return_exceptions=True)


def did_work(scope: TurnScope) -> bool:
    """Whether more has happened in a turn than event handlers looking on."""
    spans = scope.trace.turn.spans
    return bool(scope.requests or scope.started) or any(stored["kind"] != "event" for stored in spans)


async def close_turn(hub: Hub, caller: Caller, also: Callable[[], object] = lambda: None) -> None:
    """Store the turn whole, and run `also` in the same transaction."""
    scope, trace = caller.turn, caller.turn.trace
    await finish_started_work(scope)
    scope.ended = True
    for call in [call for call in trace.unsaved_calls.values() if not call.ended_at]:
        end_unstored(scope, call, status=Call.Status.FAILED, reason=STOPPED)
    scope.history.close(scope.calls)
    turn = trace.turn
    for unfinished in (stored for stored in turn.spans if stored["end"] is None):
        unfinished.update(end=time.time(), error="It was still running when the turn ended.")
    part = TracePart(scope.stream, turn, turn.spans[trace.first_span :], is_first=turn.ended_at is None)
    if part.is_first:
        turn.ended_at = timezone.now()
        turn.status = Turn.Status.SUCCEEDED if turn.status == Turn.Status.RUNNING else turn.status
        turn.model_said = redact(trace.draft or ("" if turn.sends else turn.model_said))
        trace.offer = build_offer(caller)
        turn.shown = None if caller.offer.shown is None else mark_shown(trace.offer, caller.offer.shown)
        turn.offer_id = trace.offer.digest
    turn.searchable = None
    if (
        part.is_first
        and not turn.director
        and turn.started_at < hub.erased_at.get(turn.stream_id, turn.started_at)
    ):
        turn.erase_words()  # An erasure does not wait for background work, such as a summary.

    with hub.meter.for_the_end_of_a_turn() as charges:

        def store() -> None:
            add_to_totals(usage_of(part), charges)
            also()

        await trace.commit(store)
    trace.announce_end()
    for export in hub.exports:
        export(part)


def is_pretending() -> bool:
    """Whether this code runs for the playground, the API or a replay."""
    return (origin := current_caller.get()) is not None and not origin.turn.stream.on_real_platform


def is_replaying() -> bool:
    return (origin := current_caller.get()) is not None and bool(origin.turn.stream.replay)


def may_reach(stream: LiveStream) -> bool:
    """What starts in the playground or the API never reaches a real platform, nor a replay anything."""
    if (origin := current_caller.get()) is None:
        return True
    if origin.turn.stream.replay:
        return origin.turn.stream.id == stream.row.id
    return origin.turn.stream.on_real_platform or not stream.row.on_real_platform


def in_turn(
    hub: Hub, stream_id: str, trigger: sdk.Message | None = None
) -> AbstractAsyncContextManager[Caller]:
    """The running turn of this stream, or for a plugin's task or schedule a new one of the same origin."""
    starter = current_caller.get()
    if starter and not starter.turn.ended and starter.turn.stream.id == stream_id:
        return nullcontext(starter)
    return _in_a_new_turn(hub, stream_id, trigger, starter)


@asynccontextmanager
async def _in_a_new_turn(
    hub: Hub, stream_id: str, trigger: sdk.Message | None, starter: Caller | None
) -> AsyncIterator[Caller]:
    if (stream := await hub.activate(stream_id)) is None or not may_reach(stream):
        raise ValueError(f"There is no stream {stream_id!r} within reach.")
    if starter:
        turn = new_turn(stream, starter.turn.place.chatter, trigger)
        caller = open_turn(hub, stream, turn, starter.turn.origin, trigger)
        caller.agent, caller.turn.stopped = starter.agent, starter.turn.stopped
        caller.turn.asked_a_model = starter.turn.asked_a_model
        caller.turn.exposure = exposure_of(starter.turn) or caller.turn.exposure
    else:
        origin = Origin.of_plugins_message(trigger) if trigger else Origin()
        caller = open_turn(hub, stream, new_turn(stream, "", trigger), origin, trigger)
    try:
        with caller.acting():
            yield caller
    finally:
        await close_turn(hub, caller)
