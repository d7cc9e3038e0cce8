"""Sending the bot a message, and reading a stream's messages."""

import asyncio
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from django.utils import timezone
from ninja import Field, Query, Router, Schema, Status
from ninja.errors import HttpError
from pydantic import BaseModel, ConfigDict, field_validator

from components.calls.policy.rules import Policy
from components.conversation.inbound.receive import Chat, Incoming, receive, receive_and_wait
from components.conversation.memory.indexing import text_of
from components.conversation.memory.search import search
from components.models import Fact, Message, Role, Stream, Token, database
from components.models.fields import new_id
from components.models.phrase import in_english
from components.sdk import PermissionLevel
from components.sdk.ids import platform_name
from components.web.api.access import Bearer, token_of
from components.web.api.paging import Page, Paging, page_of
from components.web.http.request import Request

router = Router(tags=["messages"])

_LONGEST_WAIT_SECONDS = 600
_EARLIEST = datetime(1970, 1, 2, tzinfo=UTC)
_CLOCKS_MAY_DIFFER = timedelta(days=1)


class Sender(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str
    name: str = ""


class NewMessage(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    platform: str
    chat_type: Literal["private", "group"]
    chat_id: str
    sender: Sender
    text: str
    message_id: str | None = Field(None, description="A repeat is stored once.")
    mentioned: bool = False
    wait: bool = Field(False, description="Answer when the turn that took the message has ended.")
    level: Literal["guest", "user", "operator", "owner"] | None = Field(
        None, description="By default the level that an admin gave the sender, or else user."
    )
    time: datetime | None = Field(
        None, description="When it was said. Without an offset, in this console's zone."
    )
    reply: bool = Field(True, description="With false it only joins the history: no turn, and no command.")

    @field_validator("time")
    @classmethod
    def _is_a_past_moment(cls, time: datetime | None) -> datetime | None:
        if time and timezone.is_naive(time):
            time = time.replace(tzinfo=timezone.get_default_timezone())
        if time and not _EARLIEST <= time <= timezone.now() + _CLOCKS_MAY_DIFFER:
            raise ValueError("it must lie between 1970 and now")
        return time


class Stored(BaseModel):
    stream_id: str


class Reply(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    text: str
    demo: bool = Field(description="The demo model drove the turn.")


class Answered(Stored):
    turn_id: str
    status: str
    error: str
    replies: list[Reply]


class RecallQuery(Schema):
    query: str = Field(min_length=1, max_length=10_000)
    limit: int = Field(10, ge=1, le=1000)


class Recalled(Schema):
    kind: Literal["message", "fact"]
    text: str
    message_id: str | None = Field(
        description="For a fact, the message that it came from, while that is kept."
    )
    sender_id: str = Field(description="Who said it.")
    sender_name: str
    said_at: datetime
    about: str | None = Field(None, description="For a fact, the name of the person whom it is about.")
    hearsay: bool = False


class Recollection(Schema):
    items: list[Recalled]


class StreamMessage(Reply):
    message_id: str
    role: str
    state: str
    sender_id: str
    sender_name: str
    turn_id: str
    created_at: datetime


@router.post("messages", auth=Bearer("talk"), response={200: Answered, 202: Stored})
async def post_message(request: Request, body: NewMessage) -> Status[Stored]:
    token, hub = token_of(request), request.console.hub
    chat = Chat(Stream.API, body.platform, body.chat_type, body.chat_id)
    level = _level(hub.gate.policy, token, body)
    incoming = Incoming(
        chat,
        body.sender.id,
        body.sender.name,
        body.text,
        body.message_id or new_id(),
        body.mentioned,
        level,
        account=str(token),
        said_at=body.time,
        is_history=not body.reply,
        # An import starts no turn, so it costs no model requests.
        is_rate_limited=body.reply or token.role == Role.CHAT,
    )
    if not body.wait or not body.reply:
        await receive(hub, incoming)
        return Status(202, Stored(stream_id=chat.stream_id))
    try:
        async with asyncio.timeout(_LONGEST_WAIT_SECONDS):
            answer = await receive_and_wait(hub, incoming)
    except TimeoutError:
        return Status(202, Stored(stream_id=chat.stream_id))
    turn = answer.turn
    error = in_english(turn.error) if "read" in token.rights else ""
    replies = list(map(Reply.model_validate, answer.replies))
    return Status(
        200,
        Answered(stream_id=chat.stream_id, turn_id=turn.id, status=turn.status, error=error, replies=replies),
    )


def _level(policy: Policy, token: Token, body: NewMessage) -> int | None:
    level = PermissionLevel.from_string(body.level) if body.level else None
    if token.role != Role.CHAT:
        return level
    platform = platform_name(body.platform)
    if platform != platform_name(token.platform):
        raise HttpError(403, f"This token may talk only on the platform {token.platform}.")
    if level and level > PermissionLevel.USER:
        raise HttpError(403, "A chat token cannot raise the level.")
    # It can name any sender, so it must not gain a level that an admin gave to one.
    sender = (platform, f"{Stream.API}:{body.sender.id}")
    given = policy.sender_levels.get(sender, PermissionLevel.USER)
    return min(level or PermissionLevel.USER, given)


@router.get("streams/{stream_id}/messages", auth=Bearer("read"), response=Page[StreamMessage])
async def list_messages(request: Request, stream_id: str, paging: Query[Paging]) -> dict[str, Any]:
    """Oldest first, as the model reads them: one that came during an answer stands after that answer."""
    stream = await database.read(Stream.objects.get, pk=stream_id)
    return await page_of(stream.messages.order_by(*Message.ORDER), paging)


@router.get("streams/{stream_id}/recall", auth=Bearer("read"), response=Recollection)
async def recall(request: Request, stream_id: str, asked: Query[RecallQuery]) -> dict[str, Any]:
    """What the bot may recall in a stream, from all messages since its last reset. The best first."""
    stream = await database.read(Stream.objects.get, pk=stream_id)
    found = await search(request.console.hub, stream, asked.query, asked.limit)
    return {"items": list(map(_as_recalled, found))}


def _as_recalled(thing: Fact | Message) -> Recalled:
    if isinstance(thing, Fact):
        return Recalled(
            kind="fact",
            text=thing.text,
            message_id=thing.source.message_id if thing.source else None,
            sender_id=thing.teller_id,
            sender_name=thing.teller_name,
            said_at=thing.said_at,
            about=thing.subject_name,
            hearsay=thing.is_hearsay,
        )
    return Recalled(
        kind="message",
        text=text_of(thing),
        message_id=thing.message_id,
        sender_id=thing.sender_id,
        sender_name=thing.sender_name,
        said_at=thing.said_at or thing.created_at,
        about=None,
    )
