"""A new message meets event handlers and commands. What they leave goes to the chatter."""

from collections.abc import Sequence
from dataclasses import dataclass

from components import sdk
from components.calls.origin import Origin
from components.calls.scope import Caller
from components.conversation.groups import joining
from components.conversation.history.conversion import detail_of, envelope_of, for_plugins
from components.conversation.hub import Hub
from components.conversation.inbound.answers import Answer
from components.conversation.inbound.commands import match_command, run_command
from components.conversation.opening.opener import open_for
from components.conversation.streams.live_stream import LiveStream
from components.conversation.turns.lifecycle import close_turn, did_work, new_turn, open_turn
from components.conversation.voice.listening import listen_for
from components.models import Message
from components.models.statements import update
from components.runtime.events import Verdict
from components.sdk.aliases import as_in_events
from components.sdk.events import EventDecision, EventType, Params, Subscription


@dataclass(frozen=True)
class _Screened:
    """The batch of the turn in which handlers see a message."""

    row: Message

    def before_effect(self) -> list[Message]:
        return [self.row]


async def admit(hub: Hub, stream: LiveStream, row: Message) -> None:
    message = for_plugins(row, stream.row)
    stream.chat.update_active_time()
    if row.role == Message.Role.USER and row.state == Message.State.RECEIVED:
        handlers = hub.events.subscribers(EventType.ON_MESSAGE_RECEIVED)
        if handlers or match_command(hub, stream, message.text):
            adapter = as_in_events(detail.adapter) if (detail := detail_of(row)) else ""
            params = {"message": message, "envelope": envelope_of(row), "adapter_signature": adapter}
            if (left := await _screen(hub, stream, row, handlers, params)) is None:
                return
            message = left
    joining.hear(hub, stream, row, message)
    if not (await open_for(hub, stream, row, message) and await listen_for(hub, stream, row, message)):
        return
    stream.inbox.add(row, message)
    if stream.inbox.addresses_bot(row):
        stream.pacing.hear_direct_message()


async def _screen(
    hub: Hub, stream: LiveStream, row: Message, handlers: Sequence[Subscription], params: Params
) -> sdk.Message | None:
    """The host's own dispatch comes after the handlers above weight 0, and before the rest."""
    original = params["message"]
    caller = open_turn(hub, stream, new_turn(stream, "", original), Origin.of_message(row), original)
    scope, trace = caller.turn, caller.turn.trace
    # So that a crash cannot make a handler's sends happen twice.
    scope.batch = _Screened(row)
    # Pages hear nothing of this turn yet, since most often it is folded into the chatter's.
    trace.is_quiet = True

    verdict = await _handle(hub, caller, [one for one in handlers if one.weight > 0], params)
    message = _in_place_of(original, verdict.params["message"], row)
    command = None if verdict.stopped_by else match_command(hub, stream, message.text)
    if taker := command[0].signature if command else verdict.stopped_by:
        trace.is_quiet = False
        await _consume(hub, caller, row, taker)
    if command:
        with caller.acting():
            await run_command(caller, message, *command)
    if not verdict.stopped_by:
        await _handle(hub, caller, [one for one in handlers if one.weight <= 0], verdict.params)

    if taker:
        await close_turn(hub, caller)
        hub.answers.give(row.stream_id, row.message_id, Answer(trace.turn, scope.sent))
        return None
    if did_work(scope):
        trace.turn.director = _first_to_act(caller)
        row.state = Message.State.UNREAD
        await close_turn(hub, caller, lambda: _store_state(row))
    else:
        scope.ended = True
        stream.inbox.early_spans[row.message_id] = trace.turn.spans
    return message


def _in_place_of(original: sdk.Message, replacement: object, row: Message) -> sdk.Message:
    """A replacement stands for the same stored message, and keeps what it does not say otherwise."""
    message = replacement if isinstance(replacement, sdk.Message) else original
    message.message_id, message.stream_id = row.message_id, row.stream_id
    for name in ("platform", "chat_type", "sender_id", "sender_name", "sender_role"):
        setattr(message, name, getattr(message, name) or getattr(original, name))
    message.extra.setdefault("mentioned", row.mentioned)
    return message


async def _handle(hub: Hub, caller: Caller, handlers: Sequence[Subscription], params: Params) -> Verdict:
    if not handlers:
        return Verdict(EventDecision.PASS, params)
    with caller.acting():
        return await hub.events.run(handlers, EventType.ON_MESSAGE_RECEIVED, params)


async def _consume(hub: Hub, caller: Caller, row: Message, taker: str) -> None:
    """Stored before a command runs, so that a crash cannot make it run twice."""
    trace = caller.turn.trace
    caller.turn.batch = None
    caller.turn.directed_by(taker)
    row.state, row.turn_id = Message.State.CONSUMED, trace.turn.id
    await trace.commit(lambda: _store_state(row))
    hub.live.publish_row(row)


def _store_state(row: Message) -> None:
    update(row, "state", "turn_id")


def _first_to_act(caller: Caller) -> str:
    spans = caller.turn.trace.turn.spans
    parents = (span["parent"] for span in spans if span["kind"] != "event" and span["parent"] is not None)
    return str(spans[next(parents, 0)]["name"]) if spans else ""
