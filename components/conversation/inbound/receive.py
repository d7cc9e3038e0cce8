"""Taking a message in: it is stored, once, before anyone is told that it arrived."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext_noop

from components.conversation.history.attachments import Upload, store_upload
from components.conversation.history.conversion import quote_of
from components.conversation.history.entries import Marks
from components.conversation.hub import Hub
from components.conversation.inbound.answers import Answer, stored_answer
from components.conversation.inbound.people import note_sender
from components.models import Message, MessageDetail, Stream, database
from components.models.fields import ChatType, Level, new_id
from components.models.phrase import in_english, phrase
from components.models.statements import execute, fetch, insert, moment, table
from components.sdk import ChatStream
from components.sdk.ids import PLATFORM_PATTERN, platform_name
from components.tracing.background import uninterruptible
from components.tracing.secrets import redact, storable

ID_CHARACTERS = 200
_WORTH_CALLING_LATE = timedelta(minutes=2)


class Refused(Exception):
    """The message was not stored."""

    def __init__(self, template: str, **values: object) -> None:
        self.reason = phrase(template, **values)
        super().__init__(in_english(self.reason))


class TooLarge(Refused):
    pass


class TooFast(Refused):
    def __init__(self, template: str, retry_seconds: int = 5, **values: object) -> None:
        super().__init__(template, **values)
        self.retry_seconds = retry_seconds


@dataclass(frozen=True)
class Chat:
    """A conversation, as its transport knows it."""

    transport: str
    platform: str
    chat_type: str
    chat_id: str
    name: str = ""
    spelling: str = ""
    """Its platform as it was given, which tells apart two streams that were once stored as `QQ` and `qq`."""

    def __post_init__(self) -> None:
        vars(self).update(spelling=self.spelling or self.platform, platform=platform_name(self.platform))

    def qualify(self, given_id: str) -> str:
        """Prefix an id from the playground or the API, so that it cannot pass for a real account's."""
        prefix = f"{self.transport}:" if self.transport in Stream.PRETEND_TRANSPORTS else ""
        return prefix + storable(given_id)

    @property
    def stream_id(self) -> str:
        kind = "group_id" if self.chat_type == ChatType.GROUP else "user_id"
        return ChatStream.generate_stream_id(self.spelling, **{kind: self.qualify(self.chat_id)})

    def store(self) -> Stream:
        """For the database thread."""
        fields = {
            "transport": self.transport,
            "platform": self.platform,
            "chat_type": self.chat_type,
            "chat_id": self.qualify(self.chat_id),
        }
        stream = Stream(id=self.stream_id, name=redact(self.name)[:255], **fields)
        if not insert(stream, on_conflict="DO NOTHING"):
            stream = Stream.objects.get(pk=stream.id)
        if any(getattr(stream, name) != value for name, value in fields.items()):
            raise Refused(gettext_noop("This chat id clashes with that of another conversation."))
        return stream


@dataclass(frozen=True)
class Incoming:
    chat: Chat
    sender_id: str
    sender_name: str
    text: str
    message_id: str = field(default_factory=new_id)
    mentioned: bool = False
    level: int | None = None
    """None takes the level that an admin gave the sender."""
    uploads: Sequence[Upload] = ()
    account: str = ""
    """The person or token here that sent it, if any."""
    reply_to: str = ""
    detail: MessageDetail | None = None
    said_at: datetime | None = None
    """When it was sent, by its platform's clock."""
    is_history: bool = False
    """It joins the history as read: no turn, event handler or command takes it."""
    is_rate_limited: bool = True
    is_awaited: bool = False
    is_forwarded: bool = False
    """Its words are someone else's, and so outside content."""


async def receive(hub: Hub, incoming: Incoming) -> Message:
    """Store a message and wake its stream. A repeat returns the first one. Raises Refused."""
    _check(incoming)
    chat = incoming.chat
    sender = (chat.platform, chat.qualify(incoming.sender_id))
    if incoming.is_rate_limited:
        count_towards_rate(hub, sender)
    message = Message(
        stream_id=chat.stream_id,
        message_id=storable(incoming.message_id),
        role=Message.Role.USER,
        state=Message.State.READ if incoming.is_history else Message.State.RECEIVED,
        text=redact(incoming.text),
        sender_id=sender[1],
        sender_name=redact(incoming.sender_name)[:255],
        level=incoming.level or hub.gate.policy.sender_levels.get(sender, Level.USER),
        mentioned=incoming.mentioned,
        reply_to=redact(incoming.reply_to)[:255],
        accounts=[incoming.account] if incoming.account else [],
        marks=Marks(imported=True) if incoming.is_history else None,
    )
    if incoming.is_awaited and chat.chat_type == ChatType.GROUP and not incoming.mentioned:
        message.marks = {**(message.marks or {}), "awaited": True}
    if incoming.is_forwarded:
        message.marks = {**(message.marks or {}), "outside": "forward", "forwarded": True}
    if incoming.said_at and message.created_at - incoming.said_at > _WORTH_CALLING_LATE:
        message.said_at = incoming.said_at
    return await _store_and_wake(hub, incoming, message)


@uninterruptible
async def _store_and_wake(hub: Hub, incoming: Incoming, message: Message) -> Message:
    stored = await database.unless_busy(partial(_store, incoming, message))
    if stored is message:
        if incoming.is_history:
            await _add_to_the_record(hub, message)
        else:
            hub.wake(message.stream_id)
        hub.live.publish_row(message)
    return stored


async def _add_to_the_record(hub: Hub, message: Message) -> None:
    """In a cluster, each process reads what is new in a stream before it uses it."""
    if not settings.IN_CLUSTER and (stream := await hub.activate(message.stream_id)):
        stream.record.add_message(message)


def count_towards_rate(hub: Hub, sender: tuple[str, str]) -> None:
    """`sender` is a platform and an id. Raises TooFast."""
    if seconds := hub.recent_messages.admit(sender, limit := settings.LIMITS.messages_per_minute):
        template = gettext_noop("A sender may write %(limit)s messages a minute. Wait a little.")
        raise TooFast(template, seconds, limit=limit)


async def receive_and_wait(hub: Hub, incoming: Incoming) -> Answer:
    """Receive a message, and wait for the end of the turn that takes it."""
    with hub.answers.waiting_for(incoming.chat.stream_id, storable(incoming.message_id)) as answer:
        message = await receive(hub, replace(incoming, is_awaited=True))
        earlier = await database.read(stored_answer, message.turn_id) if message.turn_id else None
        return earlier or await answer


def _check(incoming: Incoming) -> None:
    chat, limits = incoming.chat, settings.LIMITS
    if not re.fullmatch(PLATFORM_PATTERN, chat.platform):
        raise Refused(gettext_noop("A platform is a short name of letters, digits, - and _, such as qq."))
    ids = {"chat_id": chat.chat_id, "sender.id": incoming.sender_id, "message_id": incoming.message_id}
    for name, value in ids.items():
        if not 0 < len(value) <= ID_CHARACTERS:
            raise Refused(
                gettext_noop("%(name)s must have 1 to %(limit)s characters."), name=name, limit=ID_CHARACTERS
            )
    check_text(incoming.text, has_files=bool(incoming.uploads))
    # What an adapter brings was cut to size when its envelope was read.
    is_from_an_adapter = incoming.detail and incoming.detail.adapter
    if not is_from_an_adapter and sum(len(one.content) for one in incoming.uploads) > limits.upload_bytes:
        raise TooLarge(
            gettext_noop("The files are over the limit of %(limit)s bytes."), limit=limits.upload_bytes
        )


def check_text(text: str, has_files: bool) -> None:
    """Raises Refused."""
    if not text.strip() and not has_files:
        raise Refused(gettext_noop("The message is empty."))
    if len(text) > (limit := settings.LIMITS.message_characters):
        template = gettext_noop("The message has %(count)s characters, and the limit is %(limit)s.")
        raise TooLarge(template, count=len(text), limit=limit)


@transaction.atomic
def _store(incoming: Incoming, message: Message) -> Message:
    chat = incoming.chat
    touch = f"UPDATE {table(Stream)} SET active_at = %s WHERE id = %s AND chat_type = %s"
    if not execute(touch, moment(timezone.now()), message.stream_id, chat.chat_type):
        chat.store()
    if message.reply_to:
        _follow_reply(message, incoming.detail)
    if not insert(message, on_conflict="(stream_id, message_id) DO NOTHING"):
        return Message.objects.get(stream_id=message.stream_id, message_id=message.message_id)
    _check_queue(message)
    if incoming.uploads:
        message.files = [store_upload(message.stream_id, upload) for upload in incoming.uploads]
        message.save(update_fields=["files"])
    if detail := incoming.detail:
        detail.message = message
        insert(detail)
    note_sender(chat.platform, message, detail.sender_cardname if detail else "")
    return message


def _follow_reply(message: Message, detail: MessageDetail | None) -> None:
    stored = Message.objects.filter(stream_id=message.stream_id)
    sent = stored.filter(delivery__platform_id=message.reply_to).first()
    # To answer the bot's message is to address it.
    message.mentioned |= sent is not None
    if detail and "quote" not in detail.extra:
        quoted = sent or stored.filter(message_id=message.reply_to).first()
        if quote := quoted and quote_of(quoted.sender_name, quoted.text):
            detail.extra["quote"] = quote


def _check_queue(message: Message) -> None:
    """A mention has twice the room, since it may be what wakes a chatter that is resting."""
    limit = settings.LIMITS.queued_messages
    count = f"SELECT count(*) FROM {table(Message)} WHERE state = 'received' AND stream_id = %s"
    if fetch(count, message.stream_id)[0][0] > (2 * limit if message.mentioned else limit):
        template = gettext_noop("%(limit)s messages already wait in this conversation. Wait a little.")
        raise TooFast(template, limit=limit)
