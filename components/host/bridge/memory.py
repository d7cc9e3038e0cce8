"""A conversation's record, as the SDK reads it and adds to it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from django.conf import settings

from components import sdk
from components.calls.offer.selection import ON_DEMAND
from components.calls.scope import TurnScope, chat_zone, current_caller
from components.conversation.briefing.gather import gather_briefing
from components.conversation.history import store
from components.conversation.history.entries import Entry, Opaque, Said, Summary
from components.conversation.history.pictures import Picture, load_pictures
from components.conversation.history.reading import Reader, Reading, Room, read, reader_of
from components.conversation.history.summaries import Covered, latest_talk, levels_of_a_summary, older_part
from components.conversation.history.wording import tokens_of
from components.conversation.hub import Hub
from components.conversation.outbound.replies import send_reply
from components.conversation.outbound.send import running_turn
from components.conversation.streams.bookmarks import disown
from components.conversation.streams.live_stream import LiveStream
from components.conversation.turns.lifecycle import is_replaying
from components.host.bridge.recall import offer_for_facts
from components.llm.client import ModelClient
from components.models import Message, MessageDetail, database
from components.models.fields import Level
from components.sdk.history import DEFAULT_TOKENS
from components.sdk.llm import ROLE, LLMRequest, OpaqueFields
from components.sdk.llm.tokens import estimate_tokens, payload_tokens
from components.sdk.streams import HistorySummary
from components.tracing.background import uninterruptible
from components.tracing.secrets import redact, scrub

# Shares of what a model's window has free. The rest is for the reply and for this turn's calls.
_WINDOW_FOR_EARLIER, _WINDOW_FOR_NEW = 0.6, 0.25
_ROUNDED_TO_TOKENS = 500


@dataclass(frozen=True)
class SdkMemory:
    hub: Hub
    client: ModelClient

    @property
    def time_zone(self) -> str:
        return str(chat_zone())

    async def read(
        self, stream_id: str, new: Sequence[sdk.Message], request: LLMRequest | None, tokens: int
    ) -> sdk.History:
        stream, turn = self._stream(stream_id), running_turn(stream_id)
        point = turn.trace.turn.started_at if turn else stream.record.next_moment()
        replayed_at = (stream.row.replay or {}).get("now")
        now = datetime.fromisoformat(replayed_at) if replayed_at else point
        room = self._room(request, tokens, turn)
        excerpt = stream.record.as_of(point)
        reading = read(excerpt, [stream.record.entry_for(one) for one in new], self._reader(), room, now)
        if turn:
            turn.cut_a_result |= reading.has_partial_results
            turn.has_more_in_memory |= reading.held.older_before is not None
            left = room.new - estimate_tokens(reading.new)
            reading.new += await gather_briefing(self.hub, turn, new, reading.held, left)
        return await _with_pictures(reading, room)

    def talk(self, stream_id: str, new: Sequence[sdk.Message], tokens: int) -> str:
        record, turn = self._stream(stream_id).record, running_turn(stream_id)
        excerpt = record.as_of(turn.trace.turn.started_at if turn else None)
        return latest_talk(excerpt, [record.entry_for(one) for one in new], self._reader(), tokens)

    def older(self, stream_id: str, tokens: int) -> sdk.OlderHistory | None:
        stream = self._stream(stream_id)
        if stream.row.replay:
            return None
        # Every user in the chat will be answered from the summary.
        reader = Reader(Level.USER, partial(self.hub.gate.level_of, platform=stream.row.platform))
        return older_part(stream.record, reader, tokens)

    async def summarise(
        self, stream_id: str, text: str, covered: Sequence[sdk.Message] | sdk.OlderHistory
    ) -> None:
        stream = self._stream(stream_id)
        record, earlier = stream.record, stream.record.as_of().summary
        if not isinstance(covered, sdk.OlderHistory):
            await self._add_summary(stream, text, [record.entry_for(message) for message in covered])
        elif isinstance(covers := covered.covers, Covered):
            is_current = (covers.record, covers.revision, covers.earlier) == (
                record,
                record.revision,
                earlier,
            )
            if is_current:
                await self._add_summary(stream, text, covers.entries, covers.needed_levels)

    async def send_reply(self, message: sdk.Message, opaque: OpaqueFields | None) -> bool:
        return await send_reply(self.hub, message, _stored(opaque) if opaque else None)

    async def store_summary(self, stream_id: str, summary: HistorySummary) -> None:
        stream = self._stream(stream_id)
        said = [entry for entry in stream.record.as_of().entries if isinstance(entry, Said)]
        covered = [entry for entry in said if entry.created_at.timestamp() <= summary.through]
        await self._add_summary(stream, summary.text, covered)

    async def store_opaque(self, message: sdk.Message, opaque: OpaqueFields) -> None:
        def add_to_detail() -> None:
            rows = Message.objects.filter(stream_id=message.stream_id, message_id=message.message_id)
            if row := rows.first():
                detail, _ = MessageDetail.objects.get_or_create(message=row)
                detail.extra["opaque"] = message.extra["opaque"]
                detail.save(update_fields=["extra"])

        message.extra["opaque"] = scrub(_stored(opaque))
        await database.write(add_to_detail)

    @uninterruptible
    async def _add_summary(
        self,
        stream: LiveStream,
        text: str,
        covered: Sequence[Entry],
        needed_levels: dict[str, int] | None = None,
    ) -> None:
        """Without `needed_levels`, its writer has read all that it covers, and the summary before."""
        said = [entry for entry in covered if isinstance(entry, Said)]
        if not said:
            return
        earlier = stream.record.as_of().summary
        if needed_levels is None:
            needed_levels = levels_of_a_summary(earlier, covered)
        summary = Summary(
            text=redact(text),
            placed_at=stream.record.next_moment(),
            through=covered[-1].placed_at,
            first_id=earlier.first_id if earlier else said[0].message_id,
            first_time=earlier.first_time if earlier else said[0].created_at.timestamp(),
            last_time=said[-1].created_at.timestamp(),
            needed_levels=needed_levels,
        )

        def add() -> bool:
            disown(stream.row.id)  # The stream may have moved to another worker meanwhile.
            return store.add_summary(stream.row.id, summary, [entry.message_id for entry in said])

        # In memory first, so that exactly the turns that begin after its place have read it.
        stream.record.add_summary(summary)
        if not await database.write(add):
            stream.record.drop_summary(summary)
        elif summary.text != (earlier.text if earlier else ""):  # Otherwise no model has summarised.
            offer_for_facts(self.hub, stream.row, [entry.message_id for entry in said])

    def _stream(self, stream_id: str) -> LiveStream:
        stream = self.hub.streams.get(stream_id)
        caller = current_caller.get()
        if stream is None or (caller and is_replaying() and caller.turn.stream.id != stream_id):
            raise ValueError(f"Stream {stream_id} is not live.")
        return stream

    def _room(self, request: LLMRequest | None, tokens: int, turn: TurnScope | None) -> Room:
        room = Room(earlier=tokens, new=max(tokens, DEFAULT_TOKENS))
        window = self.client.window_of(request.model_set[0]) if request and request.model_set else None
        if not request or not window:
            return room
        taken = sum(map(payload_tokens, request.payloads)) + (_tokens_of_usables(turn) if turn else 0)
        # Rounded, so that a small change to the prompt does not move the history's steps.
        free = max(window - math.ceil(taken / _ROUNDED_TO_TOKENS) * _ROUNDED_TO_TOKENS, window // 8)
        return Room(min(room.earlier, int(free * _WINDOW_FOR_EARLIER)), int(free * _WINDOW_FOR_NEW))

    def _reader(self) -> Reader:
        caller = current_caller.get()
        return reader_of(caller.turn) if caller else Reader(Level.USER, self.hub.gate.level_of)


def _stored(opaque: OpaqueFields) -> Opaque:
    return Opaque(base_url=opaque.base_url, of_message=opaque.of_message)


def _tokens_of_usables(turn: TurnScope) -> int:
    """Of many usables, requests carry only a few."""
    limits, schemas = settings.LIMITS, [usable.schema for usable in turn.gate.standing(turn.place).allowed]
    if len(schemas) <= limits.retrieval_threshold + len(ON_DEMAND):
        return tokens_of(schemas)
    sample = schemas[:: len(schemas) // limits.retrieval_threshold]
    return tokens_of(sample) * 2 * limits.retrieved_usables // len(sample)


async def _with_pictures(reading: Reading, room: Room) -> sdk.History:
    with_pictures = [one for one in reading.earlier if one.role == ROLE.USER and one.parts(Picture)]
    earlier = [picture for payload in with_pictures for picture in payload.parts(Picture)]
    loaded = await load_pictures(reading.new_pictures, earlier)
    for payload in with_pictures:
        payload.content = [loaded[part] if isinstance(part, Picture) else part for part in payload.content]
    return sdk.History(
        reading.earlier, reading.new, [loaded[one] for one in reading.new_pictures], room.earlier
    )
