"""Speaking as the bot. A send is a stored message, not a call."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto

from django.conf import settings
from django.db import DatabaseError

from components import sdk
from components.calls.scope import TurnScope, current_caller
from components.conversation.history.attachments import Upload, store_upload
from components.conversation.history.entries import Marks, Opaque, Source
from components.conversation.history.media import KINDS, Segment, outgoing_upload, segment_of
from components.conversation.hub import Hub
from components.conversation.outbound import outbox_store
from components.conversation.outbound.envelope import Parts, envelope_of, parts_of, sign, stamped
from components.conversation.outbound.links import Link
from components.conversation.outbound.pieces import cuts_in
from components.conversation.streams.live_stream import LiveStream
from components.conversation.turns.lifecycle import may_reach
from components.conversation.voice.speaking import voice_for
from components.models import Delivery, Message, MessageDetail, Stream, database
from components.models.statements import insert
from components.sdk.aliases import as_in_events
from components.tracing.background import uninterruptible
from components.tracing.secrets import redact, scrub
from components.tracing.spans import Span, span

logger = logging.getLogger(__name__)

IN_PIECES = "in_pieces"
"""In a message's `extra`: its text may go as a few short messages."""
IN_SPEECH = "in_speech"
"""Likewise: it may go as a voice message."""
Alongside = Callable[[Message, Delivery | None], None]


class Sending(Enum):
    DONE = auto()
    WAITING = auto()
    """It is in the outbox."""
    CANCELLED = auto()
    """By an event handler."""
    FAILED = auto()


class _Refused(ValueError):
    """Its platform would not take it."""


async def send(
    hub: Hub, message: sdk.Message, marks: Marks | None = None, opaque: Opaque | None = None
) -> bool:
    """False if it failed. One that waits in the outbox, or that a handler cancelled, has not."""
    return await try_to_send(hub, message, marks, opaque) is not Sending.FAILED


async def try_to_send(
    hub: Hub,
    message: sdk.Message,
    marks: Marks | None = None,
    opaque: Opaque | None = None,
    alongside: Alongside | None = None,
) -> Sending:
    """`marks` and `opaque` are kept with the message, for the model's later turns.

    `alongside` runs in the transaction that stores it, and may raise to prevent that.
    """
    with span("send", "") as step:
        try:
            return await _send(hub, message, step, marks, opaque, alongside)
        except (ValueError, DatabaseError, OSError) as error:
            step.error = f"Not sent: {error}"
            logger.warning("A message to stream %s was not sent: %s", message.stream_id, error)
    return Sending.FAILED


async def send_with(hub: Hub, message: sdk.Message, marks: Marks | None, alongside: Alongside) -> bool:
    """Store a message and run `alongside` in that transaction, without waiting for its delivery.

    False if an event handler cancelled it. Raises ValueError if it cannot be sent.
    """
    with span("send", "") as step:
        return await _send(hub, message, step, marks, None, alongside, waits=False) is not Sending.CANCELLED


def running_turn(stream_id: str) -> TurnScope | None:
    caller = current_caller.get()
    return caller.turn if caller and not caller.turn.ended and caller.turn.stream.id == stream_id else None


def is_in_a_call() -> bool:
    caller = current_caller.get()
    return bool(caller and caller.parent)


async def make_origin_final() -> None:
    """A turn that acts on another stream, or on a platform, must not be run again either."""
    if (origin := current_caller.get()) and not origin.turn.ended:
        origin.turn.before_effect()
        await origin.turn.trace.commit(lambda: None)


async def _send(
    hub: Hub,
    message: sdk.Message,
    step: Span,
    marks: Marks | None,
    opaque: Opaque | None,
    alongside: Alongside | None,
    waits: bool = True,
) -> Sending:
    parts = parts_of(message)
    step.input = parts.label
    if (stream := await hub.activate(_target(message))) is None or not may_reach(stream):
        raise ValueError("there is no such stream within reach.")
    message = stamped(message, stream)
    link = hub.links.for_stream(stream.row, str(message.extra.get("adapter_signature") or ""))
    if hub.events.subscribers(sdk.EventType.ON_MESSAGE_SENT):
        if not await _handlers_agree(hub, message, envelope_of(message, parts.segments, stream), link):
            step.output = "An event handler cancelled it."
            _clear_draft(stream)
            return Sending.CANCELLED
        parts = parts_of(message)
    if not parts.segments:
        raise ValueError("it is empty.")
    if len(parts.label) > (limit := settings.LIMITS.message_characters):
        raise ValueError(f"it is over {limit} characters.")
    # After the handlers, so that what they have changed or cancelled is not spoken.
    voice = await voice_for(hub, parts.label) if message.extra.get(IN_SPEECH) and parts.ends_in_text else None
    if voice:
        spoken = Parts(parts.label, [*parts.segments[:-1], voice])
        with suppress(_Refused):
            return await _post(hub, stream, link, message, spoken, step, marks, opaque, alongside, waits)
        message = stamped(message, stream)
    return await _post(hub, stream, link, message, parts, step, marks, opaque, alongside, waits)


async def _post(
    hub: Hub,
    stream: LiveStream,
    link: Link | None,
    message: sdk.Message,
    parts: Parts,
    step: Span,
    marks: Marks | None,
    opaque: Opaque | None,
    alongside: Alongside | None,
    waits: bool,
) -> Sending:
    """Store it, and hand it to the outbox."""
    has_media = any(segment["type"] in KINDS for segment in parts.segments)
    segments, uploads = (
        await asyncio.to_thread(_read_media, parts.segments) if has_media else (parts.segments, [])
    )
    row = _row(message, parts.label, stream)
    row.marks = marks or _with_sources(parts.label, running_turn(stream.row.id))
    if cuts := cuts_in(parts.label) if parts.ends_in_text and message.extra.get(IN_PIECES) else []:
        row.marks = {**(row.marks or {}), "cuts": cuts}
    detail = _detail(message, opaque)
    if not stream.row.on_real_platform or stream.row.transport == Stream.SITE:
        await _store(row, detail, uploads, None, alongside)
        _announce(hub, stream, row)
        return Sending.DONE

    if not hub.links.could_serve(stream.row):
        raise ValueError("no adapter serves its platform.")
    turn = running_turn(stream.row.id)
    delivery = Delivery(
        stream_id=stream.row.id,
        adapter=link.signature if link else "",
        # Not that of a message which arrives during the turn.
        account=str(turn.trigger.extra.get("self_id", ""))[:255] if turn and turn.trigger else "",
        envelope=scrub(envelope_of(message, segments, stream)),
        expires_at=outbox_store.expiry(),
    )
    if cuts:
        delivery.envelope["message_info"]["cuts"] = cuts
    if marks and "signed" in marks:
        sign(delivery.envelope, marks["signed"])

    @uninterruptible
    async def store_and_deliver() -> Delivery:
        await _store(row, detail, uploads, delivery, alongside)
        _announce(hub, stream, row)
        if not waits:
            hub.outbox.changed(delivery)
            return delivery
        return await hub.outbox.see_off(delivery)

    # Once it is stored, the outbox must hear of it even if its sender is cancelled.
    ended = await store_and_deliver()
    step.details = {"adapter": ended.adapter, "delivery": ended.state}
    if ended.state not in (*Delivery.OPEN, Delivery.State.DELIVERED):
        failure = _Refused if ended.state == Delivery.State.FAILED else ValueError
        raise failure(ended.error or f"it was {ended.state}.")
    return Sending.WAITING if ended.state in Delivery.OPEN else Sending.DONE


def show_delivery(hub: Hub, delivery: Delivery) -> None:
    """Pages see its state, and the model's history loses what was never said."""
    row = delivery.message
    hub.live.publish_row(row)
    if delivery.is_unsaid and (stream := hub.streams.get(row.stream_id)):
        stream.record.unsay(row.message_id)


def _target(message: sdk.Message) -> str:
    user_id, group_id = (message.extra.get(key) or "" for key in ("target_user_id", "target_group_id"))
    if message.stream_id or not (user_id or group_id):
        return str(message.stream_id)
    return sdk.ChatStream.generate_stream_id(message.platform, user_id, group_id)


async def _handlers_agree(hub: Hub, message: sdk.Message, envelope: sdk.Envelope, link: Link | None) -> bool:
    signature = link.signature if link else ""
    params = {
        "message": message,
        "envelope": envelope,
        "adapter_signature": as_in_events(signature),
        "continue_send": True,
    }
    _, params = await hub.events.publish(sdk.EventType.ON_MESSAGE_SENT, params)
    return bool(params["continue_send"])


def _read_media(segments: list[Segment]) -> tuple[list[Segment], list[Upload]]:
    """The segments with all media as bare base64 or a URL, and that media to store."""
    uploads = {index: outgoing_upload(one) for index, one in enumerate(segments) if one["type"] in KINDS}
    plain = [segment_of(uploads[index]) if index in uploads else one for index, one in enumerate(segments)]
    for given, written in zip(segments, plain, strict=True):
        if given.get("sticker"):
            written["sticker"] = True
    return plain, list(uploads.values())


def _row(message: sdk.Message, text: str, stream: LiveStream) -> Message:
    return Message(
        stream_id=stream.row.id,
        message_id=redact(str(message.message_id))[:255],
        role=Message.Role.BOT,
        state=Message.State.SENT,
        text=text,
        sender_id=stream.chat.bot_id,
        sender_name=stream.chat.bot_nickname[:255],
        reply_to=redact(str(message.reply_to or ""))[:255],
        placed_at=stream.record.next_moment(),
    )


def _with_sources(text: str, turn: TurnScope | None) -> Marks | None:
    """The turn's passages from the documents that the text names. If it names none, all of them."""
    if not turn or not turn.sources:
        return None
    named = {key: source for key, source in turn.sources.items() if source[0] in text}
    return Marks(
        sources=[Source(passage=key, label=label) for key, (_, label) in (named or turn.sources).items()]
    )


def _detail(message: sdk.Message, opaque: Opaque | None) -> MessageDetail | None:
    """Plain text needs none."""
    kind = next(
        (known for known in sdk.MessageType if known == message.message_type), sdk.MessageType.UNKNOWN
    )
    if kind == sdk.MessageType.TEXT and not opaque:
        return None
    return MessageDetail(message_type=kind.value, extra={"opaque": scrub(opaque)} if opaque else {})


async def _store(
    row: Message,
    detail: MessageDetail | None,
    uploads: list[Upload],
    delivery: Delivery | None,
    alongside: Alongside | None,
) -> None:
    def store() -> None:
        row.pk = None  # A try that was rolled back has left one.
        row.files = [store_upload(row.stream_id, upload, from_bot=True) for upload in uploads]
        insert(row)
        if detail:
            detail.message = row
            insert(detail)
        if alongside:
            alongside(row, delivery)
        if delivery:
            delivery.message, delivery.account = (
                row,
                delivery.account or outbox_store.last_account(row.stream_id),
            )
            if delivery.account:
                delivery.envelope["message_info"]["self_id"] = delivery.account
            delivery.save(force_insert=True)

    if turn := running_turn(row.stream_id):
        trace = turn.trace
        row.turn_id, row.demo, row.reasoning = trace.turn.id, trace.turn.demo, redact(trace.reasoning)
        trace.turn.sends += 1
        trace.turn.model_said = ""  # Stored now and cleared at the turn's end, it would leave a hole.
        turn.before_effect()
        await trace.commit(store)
        turn.sent.append(row)
        turn.has_spoken_by_a_call |= is_in_a_call()
    else:
        await make_origin_final()
        await database.write(store)


def _announce(hub: Hub, stream: LiveStream, row: Message) -> None:
    stream.record.add_message(row)
    hub.live.publish_row(row)
    _clear_draft(stream)


def _clear_draft(stream: LiveStream) -> None:
    if turn := running_turn(stream.row.id):
        turn.trace.show_draft("")
