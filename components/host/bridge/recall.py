"""Long-term memory, as `sdk.memory_api` reaches it."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.translation import gettext_noop

from components.calls.outside.tracking import note_stored_words
from components.conversation.hub import Hub
from components.conversation.memory import facts, forgetting, places, telling
from components.conversation.memory.search import search
from components.conversation.memory.wording import line_of
from components.conversation.outbound.send import make_origin_final, running_turn
from components.conversation.streams.live_stream import LiveStream
from components.conversation.turns.lifecycle import may_reach
from components.models import Fact, Message, Options, Stream, database
from components.sdk import memory_api
from components.tracing.background import Background, uninterruptible
from components.tracing.secrets import storable

_collecting = Background(gettext_noop("collecting facts"))


@dataclass(frozen=True)
class SdkRecall:
    hub: Hub

    def is_on(self, stream_id: str) -> bool:
        stream = self.hub.streams.get(stream_id)
        return stream is not None and places.is_on(self.hub, stream.row)

    async def search(self, stream_id: str, query: str, limit: int) -> list[memory_api.Fact | memory_api.Said]:
        stream, turn = await self._within_reach(stream_id), running_turn(stream_id)
        before = None
        if turn:
            batch = [row.placed_at for key, row in stream.inbox.rows.items() if key in turn.batch_ids]
            before = min(batch, default=turn.trace.turn.started_at)
        note_stored_words()
        found = await search(self.hub, stream.row, query, limit, before)
        return [_fact_of(one) if isinstance(one, Fact) else _said_of(one, query) for one in found]

    async def facts(self, stream_id: str, sender_id: str) -> list[memory_api.Fact]:
        row = (await self._within_reach(stream_id)).row
        known = facts.concerning(facts.known_in(row, places.is_followed_here(self.hub, row)), [sender_id])
        return await database.read(lambda: list(map(_fact_of, known.order_by("pk"))))

    async def remember(
        self, stream_id: str, text: str, about: str, replaces: str, message_id: str
    ) -> memory_api.Fact:
        stream, turn = await self._within_reach(stream_id), running_turn(stream_id)
        if not places.is_on(self.hub, stream.row):
            raise ValueError("Memory is switched off in this conversation.")
        entries = stream.record.as_of().entries
        in_view = telling.guarded_content_in(turn, entries) if turn else ""
        is_followed = places.is_followed_here(self.hub, stream.row)
        candidates = [storable(message_id)]
        if turn and not message_id:
            candidates = [telling.source_in(turn, entries, text), turn.origin.message_id]
            about = about or turn.origin.sender_id

        def keep() -> Fact:
            said = stream.row.messages.filter(message_id__in=candidates, role=Message.Role.USER)
            usable = said.filter(withdrawn=False).exclude(recallable=False).exclude(sender_id="")
            source = min(
                usable.select_for_update(), key=lambda row: candidates.index(row.message_id), default=None
            )
            if source is None or "outside" in (source.marks or ()):
                raise ValueError("A fact must come from a person's message that has not been forgotten.")
            if in_view:
                telling.check_own_words(source, text, in_view)
            fact = facts.keep(source, text, about, replaces, is_followed)
            if in_view and not fact.subject_id:
                telling.check_own_words(source, about, in_view)
            return fact

        await make_origin_final()
        kept = await database.write(keep)
        stream.has_facts = True
        self.hub.index.changed.set()
        return _fact_of(kept)

    @uninterruptible
    async def forget(self, stream_id: str, sender_id: str, containing: str) -> memory_api.Forgotten:
        row = (await self._within_reach(stream_id)).row
        is_followed = places.is_followed_here(self.hub, row)
        await make_origin_final()
        gone = await database.write(
            forgetting.forget_sender, row, sender_id, storable(containing).strip(), is_followed
        )
        forgetting.reload(self.hub, gone.streams)
        return memory_api.Forgotten(gone.facts, gone.messages)

    async def _within_reach(self, stream_id: str) -> LiveStream:
        stream = await self.hub.activate(stream_id)
        if stream is None or not may_reach(stream):
            raise ValueError(f"There is no stream {stream_id!r} within reach.")
        return stream


def offer_for_facts(hub: Hub, stream: Stream, message_ids: Sequence[str]) -> None:
    """These messages have just been summarised. Tell the plugins that collect facts, in the background."""

    async def publish() -> None:
        if rows := await database.read(telling.to_learn_from, stream.id, message_ids):
            params = {"stream_id": stream.id, "messages": list(map(_said_of, rows))}
            await hub.events.publish(memory_api.ON_FACTS_DUE, params)

    if hub.preferences.options.collecting_facts == Options.Collecting.ON and places.is_on(hub, stream):
        _collecting.spawn(publish())


def _said_of(row: Message, query: str = "") -> memory_api.Said:
    return memory_api.Said(row.message_id, row.sender_id, line_of(row, query))


def _fact_of(row: Fact) -> memory_api.Fact:
    people = (row.subject_id, row.subject_name, row.teller_id, row.teller_name)
    return memory_api.Fact(row.text, *people, row.said_at, line_of(row))
