"""A visitor's conversation, live. The browser's first frame says who it is, and the rest is pushed."""

import asyncio
import time
from contextlib import ExitStack
from typing import Any
from urllib.parse import parse_qs

import orjson
from django.utils import translation

from components.models import Handover, Message, Turn, database
from components.sdk import EventType
from components.tracing.live import handover_topic, stream_topic, unpack, visitors_topic
from components.tracing.secrets import redact
from components.web.site import rates, transcript
from components.web.site.endpoints import language_of
from components.web.site.refusals import TurnedAway
from components.web.site.visitors import Visitor, identify, open_site
from components.web.sockets.consumer import PushingConsumer, is_own_origin
from components.web.sockets.draft import Draft

Event = dict[str, Any]

_RECONNECT = 4000
_SECONDS_TO_SAY_WHO = 10
# Reconnecting renews the addresses of files, and memberships that the layer would let lapse.
_LIFE_SECONDS = 3600


class VisitorSocket(PushingConsumer):
    def __init__(self) -> None:
        super().__init__()
        self._visitor: Visitor | None = None
        self._is_closed = self._is_busy = self._is_with_a_person = False
        self._draft = Draft()
        self._places = ExitStack()
        self._one_at_a_time = asyncio.Lock()

    @property
    def key(self) -> str:
        return self.scope["path"].removeprefix("/ws/chat/").removesuffix("/")

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        with self._places:
            await super().__call__(scope, receive, send)

    async def dispatch(self, message: Event) -> None:
        """An event waits while the history is read, or that older reading would replace it."""
        async with self._one_at_a_time:
            if self._is_closed and message["type"] != "websocket.disconnect":
                return
            try:
                with translation.override(self._language()):
                    await super().dispatch(message)
            except TurnedAway as refusal:
                with translation.override(self._language()):
                    await self._push(refused=refusal.as_json())
                await self._end(_RECONNECT + refusal.status)

    async def connect(self) -> None:
        if not is_own_origin(self.scope):
            await self.close()
            return
        await self.accept()  # A browser cannot read why a handshake was refused.
        rates.count_request(address := rates.address_of(self.scope))
        self._places.enter_context(rates.socket_from(address))
        self._end_after(_SECONDS_TO_SAY_WHO)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        """The pass or the token comes in a frame, since an address would end up in a proxy's log."""
        if self._visitor:
            await super().receive()
            return
        visitor = identify(open_site(self.console, self.key), text_data or "")
        self._places.enter_context(rates.socket_of(visitor))
        self._visitor, stream_id = visitor, visitor.chat.stream_id
        self._end_after(min(_LIFE_SECONDS, (visitor.expires_at or float("inf")) - time.time()))
        # Watching comes before reading, so that nothing falls between the two.
        for topic in (
            stream_topic(stream_id),
            handover_topic(stream_id),
            visitors_topic(stream_id),
            visitors_topic(visitor.site.platform),
        ):
            await self.watch(topic)
        await self._push(**await self._current_state(visitor))

    async def _current_state(self, visitor: Visitor) -> Event:
        stream_id = visitor.chat.stream_id
        rows = await database.read(transcript.latest_messages, stream_id)
        self._is_busy = await database.read(transcript.is_being_answered, stream_id)
        handover = await database.read(Handover.state_of, stream_id)
        self._is_with_a_person = handover["state"] != "bot"
        stream = self.console.hub.streams.get(stream_id)
        turn = stream.turn.trace if stream and stream.turn else None
        # A turn is not stored until it has done something.
        self._is_busy |= bool(turn and turn.turn.prompt and not turn.turn.ended_at)
        return {
            "history": [shown for row in rows if (shown := transcript.for_visitor(visitor.site, row))],
            "customer": visitor.name if visitor.expires_at else "",
            "busy": self._is_busy,
            "handover": handover,
            "draft": self._advance(redact(turn.draft) if turn else ""),
        }

    async def live_message(self, event: Event) -> None:
        assert self._visitor is not None
        row = unpack(Message, event)
        if shown := transcript.for_visitor(self._visitor.site, row):
            ends_draft = {"draft": self._advance("")} if row.role == Message.Role.BOT else {}
            await self._push(message=shown, **ends_draft)
        if row.state == Message.State.RECEIVED:
            await self._show_busy(True)

    async def live_draft(self, event: Event) -> None:
        if event["text"] != self._draft.text and (self._draft.text or self._may_stream()):
            await self._push(draft=self._advance(event["text"]))

    async def live_turn(self, event: Event) -> None:
        turn = unpack(Turn, event)
        if turn.director or turn.ended_at:  # One with no director is background work, such as a summary.
            await self._show_busy(turn.ended_at is None)

    async def live_handover(self, event: Event) -> None:
        self._is_with_a_person = event["state"] != "bot"
        await self._push(handover={"state": event["state"], "name": event["name"]})

    async def live_call(self, event: Event) -> None:
        """A visitor is told nothing of calls."""

    async def live_reconnect(self, event: Event) -> None:
        await self._end(_RECONNECT)

    def _may_stream(self) -> bool:
        """Not while a handler may change or cancel what is sent, as a word filter does."""
        return not self.console.hub.events.subscribers(EventType.ON_MESSAGE_SENT)

    def _advance(self, text: str) -> Event | None:
        change = self._draft.advance(text if self._may_stream() else "", reasoning="")
        return change and {name: value for name, value in change.items() if name != "reasoning"}

    async def _show_busy(self, is_busy: bool) -> None:
        is_busy = is_busy and not self._is_with_a_person
        if is_busy != self._is_busy:
            self._is_busy = is_busy
            await self._push(busy=is_busy)

    def _language(self) -> str:
        wanted = parse_qs(self.scope["query_string"].decode("latin-1")).get("language", [""])[0]
        return language_of(self._visitor.site if self._visitor else None, wanted)

    async def _push(self, **frame: Any) -> None:
        await self.send(orjson.dumps(frame, default=str).decode())

    async def _end(self, code: int) -> None:
        """Nothing more is sent, even to a client that ignores the close."""
        if not self._is_closed:
            self._is_closed = True
            await self.close(code)

    def _end_after(self, seconds: float) -> None:
        self.unplan("end")
        self.plan("end", seconds, lambda: self._end(_RECONNECT))
