"""Opening what a message asks about, before its turn. What comes of it is stored with that message."""

import asyncio
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import PurePath

from django.db import transaction

from components import sdk
from components.conversation.history.attachments import Upload, store_upload
from components.conversation.history.conversion import detail_of, for_plugins, text_for_plugins
from components.conversation.history.entries import Opened
from components.conversation.hub import Hub
from components.conversation.opening.documents import is_readable, read_document
from components.conversation.opening.fetching import fetch_segment, fetch_upload
from components.conversation.opening.items import Item, items_asked_about, lock_messages
from components.conversation.streams.live_stream import LiveStream
from components.knowledge.reading import Unreadable
from components.models import Attachment, Message, Stream, database
from components.sdk.history import as_plain_name
from components.sdk.llm.fitting import shortened
from components.sdk.platforms.adapter import NotFetched
from components.tracing.secrets import redact
from components.tracing.spans import SpanSink, current_sink, span

_MOST = {"image": 4, "file": 2, "forward": 2}
_TOKENS_OF_A_FORWARD = 2000
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif")


@dataclass(frozen=True)
class _Result:
    opened: Opened
    upload: Upload | None = None


async def open_for(hub: Hub, stream: LiveStream, row: Message, message: sdk.Message) -> bool:
    """Changes both the row and the message. False if the message was recalled or erased meanwhile."""
    if not asks_the_bot(stream, row) or "opened" in (row.marks or ()):
        return True
    earlier = [*stream.chat.context.history_messages, *stream.inbox.pending_messages]
    items = [item for item in await items_asked_about(row, earlier) if _is_wanted(item, row)]
    if not items:
        return True
    sink = current_sink.set(SpanSink(stream.inbox.early_spans.setdefault(row.message_id, []), lambda: None))
    try:
        results = await _open_all(hub, stream.row, row, items)
    finally:
        current_sink.reset(sink)
    is_unchanged = message.text == text_for_plugins(row)
    if not await database.write(_store, row, results):
        del stream.inbox.early_spans[row.message_id]
        return False
    message.extra["opened"] = True
    if is_unchanged:  # Otherwise an event handler's version stands.
        fresh = for_plugins(row, stream.row)
        message.content, message.processed_plain_text = fresh.content, fresh.processed_plain_text
        message.extra |= {name: value for name, value in fresh.extra.items() if name == "media"}
    hub.live.publish_row(row)
    return True


def asks_the_bot(stream: LiveStream, row: Message) -> bool:
    """It addresses the bot, or follows such a message of its sender's that is still unanswered."""
    if row.role != Message.Role.USER or stream.row.replay or stream.row.paused:
        return False
    waiting = (one for one in stream.inbox.pending_rows if one.sender_id == row.sender_id)
    return any(map(stream.inbox.addresses_bot, (row, *waiting)))


def _is_wanted(item: Item, asking: Message) -> bool:
    if item.kind == "file":
        return is_readable(item.name) or (_is_a_picture(item.name) and not item.file)
    if item.kind == "image" and item.of == asking.message_id:
        detail = detail_of(asking)
        return not (detail and detail.extra.get("can_fetch") == "tried")
    return item.kind in _MOST


def _is_a_picture(name: str) -> bool:
    return PurePath(name).suffix.lower() in _PICTURE_SUFFIXES


async def _open_all(hub: Hub, stream: Stream, asking: Message, items: list[Item]) -> list[_Result]:
    counts = Counter(file.get("kind") for file in asking.files if file["content_type"].startswith("image/"))
    taken, over = [], Counter[str]()
    for item in items:
        counts[item.kind] += 1
        if counts[item.kind] <= _MOST[item.kind]:
            taken.append(item)
        else:
            over[item.kind] += 1
    results = await asyncio.gather(*(_open(hub, stream, asking, item) for item in taken))
    for kind, count in over.items():
        note = f"[not opened] {count} more of the kind {kind}, since a message gets {_MOST[kind]} at most."
        results.append(_Result(Opened(of=asking.message_id, note=note)))
    return results


async def _open(hub: Hub, stream: Stream, asking: Message, item: Item) -> _Result:
    names = {"image": "A picture", "forward": "A forwarded chat", "file": f"The file {item.name[:200]}"}
    place = "this message" if item.of == asking.message_id else f"the message {item.of}"
    what = as_plain_name(redact(f"{names[item.kind]}, from {place},"))
    with span("fetch", item.kind) as step:
        try:
            text, remark, upload = await _content_of(hub, stream, asking, item)
        except NotFetched as error:
            opened, upload = (
                Opened(of=item.of, note=f"[not opened] {what} is left out, because {error}."),
                None,
            )
        except Unreadable as error:
            reason = as_plain_name(str(error))
            opened, upload = Opened(of=item.of, note=f"[not opened] {what} cannot be read. {reason}"), None
        else:
            note = f"[opened] {what} {'follows' if text else 'is attached'}. {as_plain_name(remark)}".strip()
            opened = Opened(of=item.of, note=note, text=redact(text), kind=item.kind)
        step.output = opened["note"]
    return _Result(opened, upload)


async def _content_of(
    hub: Hub, stream: Stream, asking: Message, item: Item
) -> tuple[str, str, Upload | None]:
    """Its text, a remark on that, and the file to keep. Raises NotFetched or Unreadable."""
    if item.kind == "forward":
        lines = str((await fetch_segment(hub, stream, asking, item.segment))["data"])
        return shortened(lines, _TOKENS_OF_A_FORWARD), "These are other people's words.", None
    if item.file:
        try:
            content = await asyncio.to_thread(Attachment(id=item.file["id"]).path.read_bytes)
        except FileNotFoundError:
            raise NotFetched("it is no longer stored") from None
        return *await read_document(item.name, content, asking.text), None
    upload = await fetch_upload(hub, stream, asking, item.segment)
    if item.kind == "image" or _is_a_picture(item.name):
        if not upload.content_type.startswith("image/"):
            raise NotFetched("what came is no picture")
        return "", "", replace(upload, kind="image")
    # With no kind, plugins do not take it for a second file of the message.
    return *await read_document(item.name, upload.content, asking.text), Upload(item.name, upload.content)


@transaction.atomic
def _store(row: Message, results: list[_Result]) -> bool:
    recalled = lock_messages(row, (result.opened["of"] for result in results))
    if recalled is None:
        return False
    kept = [result for result in results if result.opened["of"] not in recalled]
    files = [store_upload(row.stream_id, one.upload) | {"of": one.opened["of"]} for one in kept if one.upload]
    row.files = [*row.files, *files]
    row.marks = (row.marks or {}) | {"opened": [result.opened for result in kept]}
    row.save(update_fields=["files", "marks"])
    return True
