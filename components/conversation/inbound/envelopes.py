"""Reading the envelope that an adapter hands in."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from django.conf import settings

from components.conversation.history.attachments import Upload
from components.conversation.history.conversion import quote_of
from components.conversation.history.media import KINDS, Segment, is_described_file, upload_of
from components.conversation.inbound.receive import Chat, Incoming
from components.models import MessageDetail
from components.models.fields import ChatType, new_id
from components.sdk import Envelope, MessageType, PermissionLevel
from components.sdk.schema.lenient import Lenient
from components.tracing.secrets import redact, scrub

_CHAT_INPUT = ("message", "group", "private")
_EARLIEST_TIME = 1_500_000_000
_FILES_OF_THE_LARGEST_SIZE = 4


class _User(Lenient):
    user_id: str = ""
    user_nickname: str = ""
    user_cardname: str = ""
    level: PermissionLevel | None = None


class _Group(Lenient):
    group_id: str = ""
    group_name: str = ""


class MessageInfo(Lenient):
    message_id: str = ""
    message_type: str = "message"
    self_id: str = ""
    mentioned: bool = False
    time: Any = None
    withdraws: str = ""
    """In a notice: the id of a message that its sender has recalled."""
    happening: str = ""
    """In a notice: `poke` if the user has poked the bot, or `joined` if they have joined the group."""
    forwarded: bool = False
    fetches: Literal["", "later", "tried"] = ""
    """Whether the adapter fetches on demand, and whether it has tried this message's pictures already."""
    user_info: _User = _User()
    group_info: _Group = _Group()
    format_info: dict[str, Any] = {}

    @property
    def is_chat(self) -> bool:
        return self.message_type in _CHAT_INPUT

    @property
    def said_at(self) -> datetime | None:
        is_epoch_seconds = isinstance(self.time, int | float) and _EARLIEST_TIME < self.time < 2**32
        return datetime.fromtimestamp(self.time, UTC) if is_epoch_seconds else None

    def chat(self, signature: str, platform: str) -> Chat:
        user, group = self.user_info, self.group_info
        if group.group_id:
            return Chat(signature, platform, ChatType.GROUP.value, group.group_id, group.group_name)
        return Chat(signature, platform, ChatType.PRIVATE.value, user.user_id, user.user_nickname)


@dataclass
class _Body:
    bot: dict[str, str]
    """Its `user_id` and `nickname`, for a mention that gives only the id."""
    names: Mapping[str, str]
    """Others' nicknames, likewise."""
    text: str = ""
    reply_to: str = ""
    quote: dict[str, str] | None = None
    at_users: list[dict[str, str]] = field(default_factory=list)
    uploads: list[Upload] = field(default_factory=list)
    stored: list[Segment] = field(default_factory=list)
    """The segments, where media names its place among the uploads in place of its data."""

    def add(self, segment: Segment) -> None:
        kind, data = segment.get("type"), segment.get("data")
        if kind == "text":
            self.text += str(data or "")
        elif kind == "reply":
            self.reply_to = str(data or "")
            self.quote = quote_of(str(segment.get("name") or ""), str(segment.get("text") or ""))
        elif kind == "at":
            user = _mentioned_user(data)
            if not user["nickname"] and user["user_id"] == self.bot["user_id"]:
                user = self.bot
            user = user | {"nickname": user["nickname"] or self.names.get(user["user_id"], "")}
            self.at_users.append(user)
            self.text += f"@<{user['nickname']}:{user['user_id']}>"
        elif kind == "file" and isinstance(data, dict):
            segment = self._add_described_file(data)
        elif kind in KINDS and (data or not (segment.get("id") or segment.get("text"))):
            self.text += str(segment.get("text") or "")
            segment = self._add_media(segment)
        else:
            self.text += str(segment.get("text") or f"[{kind}]")
        self.stored.append(segment)

    def _add_described_file(self, facts: dict[str, Any]) -> Segment:
        """A file that stays on its platform: its `name`, `size` and `id`, and perhaps a `url`."""
        name = str(facts.get("name") or "")[:200]
        if facts.get("url"):
            self._add_media({"type": "file", "data": facts["url"], "name": name})
        self.text += f"[file: {name}{_size_in_words(facts.get('size'))}]"
        return {"type": "file", "data": facts}

    def _add_media(self, segment: Segment) -> Segment:
        """Media that cannot be kept costs only itself, not the message."""
        room = _FILES_OF_THE_LARGEST_SIZE * settings.LIMITS.upload_bytes
        try:
            upload = upload_of(segment)
            if sum(len(one.content) for one in (*self.uploads, upload)) > room:
                raise ValueError("the message's files are too large together.")
        except ValueError as error:
            self.text += f"[{segment['type']} left out: {error}]"
            return segment | {"data": ""}
        self.uploads.append(upload)
        return segment | {"data": "", "upload": len(self.uploads) - 1}


def _size_in_words(size: object) -> str:
    if not re.fullmatch(r"[0-9]{1,15}", str(size)):
        return ""
    count = int(str(size))
    return f", {count / 1e6:.1f} MB" if count >= 1e6 else f", {math.ceil(count / 1e3)} kB"


def unnamed_in(envelope: Envelope) -> list[str]:
    """The ids of those who are mentioned without a name."""
    segments = _segments(envelope.get("message_segment") or [])
    users = (_mentioned_user(one.get("data")) for one in segments if one.get("type") == "at")
    return [user["user_id"] for user in users if not user["nickname"]]


def _mentioned_user(data: Any) -> dict[str, str]:
    if isinstance(data, dict):
        return {key: str(data.get(key) or "") for key in ("nickname", "user_id")}
    nickname, _, user_id = str(data).rpartition(":")
    return {"nickname": nickname, "user_id": user_id}


def _segments(given: Any) -> Iterator[Segment]:
    for segment in given if isinstance(given, list) else [given]:
        if not isinstance(segment, dict):
            raise ValueError('A segment is {"type", "data"}.')
        if segment.get("type") == "seglist":
            yield from _segments(segment.get("data") or [])
        else:
            yield segment


def incoming_of(
    envelope: Envelope,
    info: MessageInfo,
    signature: str,
    platform: str,
    bot_id: str,
    bot_name: str,
    names: Mapping[str, str],
) -> Incoming:
    """Raises ValueError for segments of no known form."""
    body, user = _Body({"nickname": bot_name, "user_id": bot_id}, names), info.user_info
    for segment in _segments(envelope.get("message_segment") or []):
        body.add(segment)
    kept = (one["type"] for one in body.stored if "upload" in one or is_described_file(one))
    kind = next(kept, MessageType.TEXT.value)
    given = {"format_info": info.format_info, "self_id": info.self_id[:255], "quote": body.quote}
    if any(one.get("type") in (*KINDS, "forward") for one in body.stored):
        given["can_fetch"] = info.fetches
    detail = MessageDetail(
        message_type=kind if info.is_chat else MessageType.UNKNOWN.value,
        sender_cardname=redact(user.user_cardname)[:255],
        adapter=signature,
        extra=scrub({"at_users": body.at_users} | {key: value for key, value in given.items() if value}),
        envelope=scrub(envelope | {"message_segment": body.stored}),
    )
    return Incoming(
        info.chat(signature, platform),
        user.user_id or ("" if info.is_chat else "notice"),
        user.user_nickname or names.get(user.user_id, ""),
        body.text,
        info.message_id or new_id(),
        mentioned=info.mentioned or any(bot_id and one["user_id"] == bot_id for one in body.at_users),
        uploads=body.uploads,
        reply_to=body.reply_to,
        detail=detail,
        said_at=info.said_at,
        is_forwarded=info.forwarded,
    )
