"""What the host holds in memory for a stream. All of it can be rebuilt from the database."""

import asyncio
from dataclasses import dataclass, field

from django.conf import settings

from components.calls.origin import Origin
from components.calls.scope import TurnScope
from components.conversation.history import store
from components.conversation.history.record import Record
from components.conversation.streams.inbox import Inbox
from components.conversation.streams.pace import Pacing
from components.conversation.turns.chatter_run import ChatterRun
from components.models import Message, RecordEntry, Stream
from components.models.statements import fetch, select, table
from components.sdk import BaseChatter, ChatStream

BOT_ID = "bot"


@dataclass
class LiveStream:
    row: Stream
    chat: ChatStream
    record: Record
    inbox: Inbox
    pacing: Pacing = field(default_factory=Pacing)
    run: ChatterRun | None = None
    run_by: BaseChatter | None = None
    turn: TurnScope | None = None
    """The chatter's turn in progress."""
    busy: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Held while it is drained, so that it cannot be erased in the middle of a turn."""
    origin: Origin = field(default_factory=Origin)
    """Of the chatter's last batch. A turn that a timer starts keeps it."""
    is_stale: bool = False
    """Its past has changed in the database, so the next drain loads it again."""
    may_have_approved_calls: bool = True
    """While false, a drain spares itself the query."""
    has_facts: bool = True
    """Looked up with each drain's work. While false, a turn spares itself a search of memory."""
    steps: int = 0
    restarts: bool = False
    """A plugin has asked for a new generator at the next step."""
    was_exposed: bool = False
    """Its chatter's latest turn read outside content."""

    def before_effect(self) -> list[Message]:
        """Its turn is about to act, which spends its timer and its batch."""
        self.pacing.unspent_wait = None
        return self.inbox.before_effect()

    async def drop_run(self) -> None:
        run, self.run, self.run_by = self.run, None, None
        if run:
            await run.close()


def load_stream(stream_id: str) -> LiveStream | None:
    """For the database thread."""
    if not (found := select(Stream, "id = %s", stream_id)):
        return None
    (row,) = found
    chat = ChatStream(row.id, row.platform, row.chat_type, BOT_ID, stream_name=row.name)
    chat.create_time = row.created_at.timestamp()
    chat.context.max_history_messages = settings.LIMITS.history_messages
    record = Record(row, chat.context, store.load(row.id) if _has_a_past(row.id) else store.Stored())
    return LiveStream(row, chat, record, Inbox(row, chat.context, record))


def _has_a_past(stream_id: str) -> bool:
    """One quick query spares a new stream the several that loading a record takes."""
    messages = f"SELECT 1 FROM {table(Message)} WHERE stream_id = %s AND state <> 'received'"
    others = f"SELECT 1 FROM {table(RecordEntry)} WHERE stream_id = %s"
    return bool(fetch(f"{messages} UNION ALL {others} LIMIT 1", stream_id, stream_id))
