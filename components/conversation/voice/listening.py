"""Listening for a message that addresses the bot, before its turn.

A transcript becomes the spoken message's text, so history, memory and erasure treat it as typed.
"""

import json
import re

from django.db import transaction
from django.db.models import Q

from components import sdk
from components.calls.origin import Origin
from components.calls.scope import Caller
from components.conversation.history.attachments import store_upload
from components.conversation.history.conversion import for_plugins, is_voice, text_for_plugins
from components.conversation.history.entries import Marks, Opened
from components.conversation.hub import Hub
from components.conversation.inbound.answers import Answer
from components.conversation.opening.items import Item, items_asked_about, lock_messages
from components.conversation.opening.opener import asks_the_bot
from components.conversation.outbound.send import send
from components.conversation.streams.chatter_choice import chatter_class, choose_chatter
from components.conversation.streams.live_stream import LiveStream
from components.conversation.turns.lifecycle import close_turn, new_turn, open_turn
from components.conversation.turns.no_answer import in_language_of
from components.conversation.voice.hearing import Hearing, hear
from components.models import Message, Turn, database
from components.models.phrase import Phrase, in_english
from components.models.statements import update
from components.sdk.history import as_plain_name

_MOST_VOICES = 3
_PLACEHOLDER = "[voice]"
_NOT_WORDS = re.compile(r"@<[^<>]*>|\[[^\[\]]*\]")


async def listen_for(hub: Hub, stream: LiveStream, row: Message, message: sdk.Message) -> bool:
    """Changes both the row and the message. False if nothing is left for the chatter."""
    if not asks_the_bot(stream, row) or _was_listened_for(row):
        return True
    if message.text != text_for_plugins(row):  # An event handler has put it into words of its own.
        return True
    earlier = [*stream.chat.context.history_messages, *stream.inbox.pending_messages]
    asked_about = await items_asked_about(row, earlier)
    if not (items := [one for one in asked_about if one.kind == "voice"]):
        return True

    caller = _open_quiet_turn(hub, stream, row, message)
    with caller.acting():
        hearings = [await _hear_once(hub, caller, row, item) for item in items[:_MOST_VOICES]]
    if not await database.write(_store, row, hearings):
        caller.turn.trace.turn.erase_words()
        row.state = Message.State.CONSUMED
        await close_turn(hub, caller)  # For what it has cost.
        return False
    # Of a spent budget the chatter's turn tells, and only once.
    own = (one for one in hearings if one.item.of == row.message_id and not one.is_over_budget)
    excuse = next((one.excuse for one in own), None)
    is_only_voice = not _words_in(row.text) and all(map(is_voice, row.files))
    if excuse and is_only_voice and (director := _chatter_needing_words(hub, stream)):
        await _excuse(hub, stream, caller, row, director, excuse)
        return False

    caller.turn.ended = True
    stream.inbox.early_spans[row.message_id] = caller.turn.trace.turn.spans
    fresh = for_plugins(row, stream.row)
    message.content, message.processed_plain_text = fresh.content, fresh.processed_plain_text
    message.extra |= {name: value for name, value in fresh.extra.items() if name in ("media", "spoken")}
    hub.live.publish_row(row)
    return True


def _was_listened_for(row: Message) -> bool:
    marks = row.marks or {}
    return "spoken" in marks or any(one.get("kind") == "voice" for one in marks.get("opened", ()))


def _open_quiet_turn(hub: Hub, stream: LiveStream, row: Message, message: sdk.Message) -> Caller:
    """Pages hear nothing of it, since most often its spans go to the chatter's turn."""
    turn = new_turn(stream, "", message)
    turn.spans = stream.inbox.early_spans.pop(row.message_id, [])
    caller = open_turn(hub, stream, turn, Origin.of_message(row), message)
    caller.turn.trace.is_quiet = True
    return caller


async def _hear_once(hub: Hub, caller: Caller, asking: Message, item: Item) -> Hearing:
    """The words of the bot's own voice messages are known, as are those that it has heard before."""
    if item.of != asking.message_id:
        known = await database.read(_source_of, asking, item)
        if known and (known.role == Message.Role.BOT or "spoken" in (known.marks or ())):
            return Hearing(item, known.text)
    return await hear(hub, caller, asking, item)


def _source_of(asking: Message, item: Item) -> Message | None:
    is_it = Q(message_id=item.of) | Q(delivery__platform_id=item.of)
    return Message.objects.filter(is_it, stream_id=asking.stream_id).first()


@transaction.atomic
def _store(row: Message, hearings: list[Hearing]) -> bool:
    """False if the message was recalled or erased meanwhile."""
    if lock_messages(row, (one.item.of for one in hearings)) is None:
        return False
    notes = []
    for hearing in hearings:
        source = row if hearing.item.of == row.message_id else _source_of(row, hearing.item)
        if source and source.withdrawn:
            continue
        if source is row:
            _write_down(row, hearing)
        elif source and source.role == Message.Role.USER and "spoken" not in (source.marks or ()):
            _write_down(source, hearing)
        if source is not row or hearing.excuse:
            notes.append(_note(hearing, row, source))
    if notes:
        row.marks = (row.marks or {}) | {"opened": [*(row.marks or {}).get("opened", ()), *notes]}
        row.save(update_fields=["marks"])
    return True


def _write_down(spoken: Message, hearing: Hearing) -> None:
    if hearing.upload:
        spoken.files = [*spoken.files, store_upload(spoken.stream_id, hearing.upload)]
    if hearing.words:
        spoken.text = f"{spoken.text.replace(_PLACEHOLDER, '', 1).strip()}\n{hearing.words}".lstrip()
        spoken.marks = (spoken.marks or {}) | {"spoken": True}
    spoken.save(update_fields=["text", "files", "marks"])


def _note(hearing: Hearing, asking: Message, source: Message | None) -> Opened:
    """What a model is told of another message's voice, or of one that could not be heard."""
    of = hearing.item.of
    what = "This voice message" if source is asking else f"The voice message {as_plain_name(of)}"
    if hearing.excuse:
        note = f"[not heard] {what} is left out. Say, in their language: {in_english(hearing.excuse)}"
        return Opened(of=of, kind="voice", note=note)
    is_between_the_two = source and (source.role == Message.Role.BOT or source.sender_id == asking.sender_id)
    if source and is_between_the_two and "outside" not in (source.marks or ()):
        words = json.dumps(hearing.words, ensure_ascii=False)
        return Opened(of=of, kind="voice", note=f"[heard] {what} says: {words}")
    return Opened(of=of, kind="voice", note=f"[heard] {what} follows, in writing.", text=hearing.words)


def _words_in(text: str) -> str:
    return _NOT_WORDS.sub("", text).strip()


def _chatter_needing_words(hub: Hub, stream: LiveStream) -> str:
    """Its signature. Any other chatter may have a use for the sound itself."""
    row = stream.row
    if not row.chatter and hub.pinned.get(row.id):
        return ""
    entry = choose_chatter(hub.gate, row.platform, row.chat_type, row.chatter)
    return entry.signature if entry and chatter_class(entry).needs_words else ""


async def _excuse(
    hub: Hub, stream: LiveStream, caller: Caller, row: Message, director: str, excuse: Phrase
) -> None:
    """Say why there is no answer, which takes no model."""
    scope, turn = caller.turn, caller.turn.trace.turn
    scope.directed_by(director)
    turn.result = in_english(excuse)
    if any(span["error"] for span in turn.spans):
        turn.status, turn.error = Turn.Status.FAILED, excuse
    row.state, row.turn_id = Message.State.CONSUMED, turn.id
    await scope.trace.commit(lambda: update(row, "state", "turn_id"))
    hub.live.publish_row(row)
    # A voice has no text to tell its language by, so the chat's latest words do.
    said = [_words_in(one.text) for one in stream.chat.context.history_messages if not one.from_bot]
    text = in_language_of("".join([words for words in said if words][-3:]), excuse)
    with caller.acting():
        await send(hub, sdk.Message(content=text, stream_id=row.stream_id), Marks(notice=True))
    await close_turn(hub, caller)
    hub.answers.give(row.stream_id, row.message_id, Answer(turn, scope.sent))
