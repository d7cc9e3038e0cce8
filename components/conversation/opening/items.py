"""Which pictures, voice messages, files and forwarded chats a message asks about."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from components import sdk
from components.conversation.history.attachments import LINK, SHOWN_INLINE
from components.conversation.history.conversion import detail_of, is_voice
from components.conversation.history.media import Segment, StoredSegment, is_described_file
from components.models import Message, database

_RECENT_SECONDS = 180


@dataclass(frozen=True)
class Item:
    of: str
    """The id of the message that it came in."""
    segment: Segment
    file: dict[str, Any] = field(default_factory=dict)
    """Its entry among that message's files, if the content is stored already."""

    @property
    def kind(self) -> str:
        return str(self.segment["type"])

    @property
    def name(self) -> str:
        facts = self.segment["data"] if is_described_file(self.segment) else self.file or self.segment
        return str(facts.get("name") or "")


async def items_asked_about(row: Message, earlier: Sequence[sdk.Message]) -> list[Item]:
    """Its own, those of the message that it quotes, and those that its sender has just sent."""
    items, recent = list(items_in(row)), _recent_ids(row, earlier)
    if (quoted := _quoted_segments(row)) is not None:
        items += [Item(row.reply_to, segment) for segment in quoted]
    elif row.reply_to:
        recent.insert(0, row.reply_to)
    if recent:
        stored = Message.objects.filter(stream_id=row.stream_id, message_id__in=recent, withdrawn=False)
        rows = await database.read(list, stored.filter(role=Message.Role.USER).select_related("detail"))
        for other in sorted(rows, key=lambda one: recent.index(one.message_id)):
            items += items_in(other)
    return items


def items_in(row: Message) -> Iterator[Item]:
    """All that is not text, without the pictures that are stored, since a model sees those anyway."""
    detail = detail_of(row)
    voices = [file for file in row.files if is_voice(file) and file["content_type"] != LINK]
    yield from (Item(row.message_id, {"type": "voice"}, file) for file in voices)
    for file in row.files:
        is_document = file.get("kind", "file") == "file" and file["content_type"] not in (LINK, *SHOWN_INLINE)
        if is_document and "of" not in file and file not in voices:
            yield Item(row.message_id, {"type": "file"}, file)
    if not (detail and detail.envelope and detail.extra.get("can_fetch")):
        return
    for segment in detail.envelope["message_segment"]:
        if voices and segment.get("type") == "voice":  # It has been fetched.
            continue
        if "upload" in segment:
            file = row.files[segment["upload"]] if segment["upload"] < len(row.files) else None
            if file and file["content_type"] == LINK:
                address = StoredSegment(segment["type"], file)["data"]
                yield Item(row.message_id, segment | {"data": address})
        elif segment.get("type") == "forward" or segment.get("id") or is_described_file(segment):
            yield Item(row.message_id, segment)


def lock_messages(asking: Message, sources: Iterable[str]) -> set[str] | None:
    """Keep a message and its items' sources from being recalled, until the transaction ends.

    Returns the ids of the sources that are recalled already. None if the message is recalled or erased.
    """
    ids = {asking.message_id, *sources}
    stored = Message.objects.select_for_update().filter(stream_id=asking.stream_id, message_id__in=ids)
    rows = list(stored.values_list("pk", "message_id", "withdrawn"))
    if (asking.pk, asking.message_id, False) not in rows:
        return None
    return {message_id for _, message_id, is_withdrawn in rows if is_withdrawn}


def _quoted_segments(row: Message) -> list[Segment] | None:
    """None unless the adapter has seen the quoted message."""
    detail = detail_of(row)
    segments = detail.envelope["message_segment"] if detail and detail.envelope else ()
    return next((one.get("media") for one in segments if one.get("type") == "reply"), None)


def _recent_ids(row: Message, earlier: Sequence[sdk.Message]) -> list[str]:
    """The sender's messages since they last addressed the bot, the latest first."""
    ids, since = [], row.created_at.timestamp() - _RECENT_SECONDS
    for message in reversed(earlier):
        if message.sender_id != row.sender_id or message.from_bot or message.message_id == row.message_id:
            continue
        if message.addresses_bot or message.time < since or message.extra.get("opened"):
            break
        has_more = message.extra.get("can_fetch") or "[attached file: " in message.text
        if has_more and message.message_id != row.reply_to:
            ids.append(message.message_id)
    return ids
