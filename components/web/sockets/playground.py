"""One conversation, live. Events are rendered from what they carry.

A frame costs more than most of what is in it. So a change waits a moment for others, and goes with them.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.template.loader import render_to_string

from components.conversation.history.entries import Called
from components.conversation.history.store import called_of
from components.models import Call, Message, RecordEntry, Stream, Turn, database
from components.models.statements import fetch, table
from components.tracing.approvals import spans_with_approvals
from components.tracing.live import APPROVALS, stream_topic, unpack
from components.tracing.secrets import redact
from components.web.display.waterfall import linked_rows, trace_url, waterfall
from components.web.http.request import may
from components.web.sockets.draft import Draft
from components.web.sockets.offers import forget_offers, offer_html
from components.web.sockets.page import Event, PageSocket

_MOST_MESSAGES = 200
HEAD_START_SECONDS = 0.03
"""How long other work waits after a message arrives, so that the model request goes out first."""
_SECONDS_BESIDE_A_DRAFT = 0.1
"""The wait while words are being read, which move on no more often themselves."""

_Item = Message | Call | Called | Turn


@dataclass(frozen=True)
class _History:
    messages: list[Message]
    calls: list[Call]
    copied_calls: list[Called]
    """In a fork: those that were made in its original."""
    turns: list[Turn]
    last_turn: Turn | None
    cut: bool


def _read_history(stream_id: str) -> _History:
    if not fetch(f"SELECT 1 FROM {table(Stream)} WHERE id = %s", stream_id):
        return _History([], [], [], [], None, cut=False)
    latest_first = Message.objects.filter(stream_id=stream_id).order_by(*Message.LATEST_FIRST)
    messages = list(latest_first[: _MOST_MESSAGES + 1])
    copied = RecordEntry.objects.filter(stream_id=stream_id, kind=RecordEntry.Kind.CALL, turn_id="")
    calls = Call.objects.filter(stream_id=stream_id).defer("result").order_by("created_at")
    turns = Turn.objects.filter(stream_id=stream_id).order_by("started_at")
    last_turn = turns.last()
    if cut := len(messages) > _MOST_MESSAGES:
        since: datetime = messages.pop().placed_at
        copied = copied.filter(placed_at__gt=since)
        calls, turns = calls.filter(created_at__gt=since), turns.filter(started_at__gt=since)
    copied_calls = [called for row in copied if (called := called_of(row, None))]
    return _History(messages[::-1], list(calls), copied_calls, list(turns.defer("spans")), last_turn, cut)


def _needs_notice(turn: Turn) -> bool:
    # A turn with no director is background work, such as a summary, from which no answer is due.
    unanswered = turn.silent and bool(turn.director)
    return turn.ended_at is not None and (unanswered or turn.status != Turn.Status.SUCCEEDED)


def _progress(turn: Turn) -> object:
    return turn.id, turn.decision, [span["end"] for span in turn.spans]


class PlaygroundSocket(PageSocket):
    rights = frozenset({"read", "talk"})

    def __init__(self) -> None:
        super().__init__()
        self._draft = Draft()
        self._unshown: dict[tuple[str, object], _Item] = {}
        """By kind and id, so that what changes twice is drawn once."""
        self._is_draft_over = self._is_trace_behind = False
        self._drawn_progress: object = None
        self._shown_last: tuple[int, datetime] | None = None
        self._turn: Turn | None = None
        self._calls: dict[str, Call] = {}
        """Of the turn whose trace is shown."""

    @property
    def stream_id(self) -> str:
        return str(self.scope["url_route"]["kwargs"]["stream_id"])

    def topics(self) -> list[str]:
        return [*super().topics(), stream_topic(self.stream_id)]

    async def current_state(self) -> Event:
        stream = self.console.hub.streams.get(self.stream_id)
        trace = stream.turn.trace if stream and stream.turn else None
        # Taken first: a call that is stored during the read leaves this list.
        unsaved = dict(trace.unsaved_calls) if trace else {}
        history = await database.read(_read_history, self.stream_id)
        calls = unsaved | {call.id: call for call in history.calls}
        # A step with no message and no span is never announced, so its end would not be either.
        running = trace if trace and (trace.turn.prompt or trace.turn.spans) else None
        self._turn = running.turn if running else history.last_turn
        self._calls = {c.id: c for c in calls.values() if self._turn and c.turn_id == self._turn.id}
        items = [
            *(self._item("message", message) for message in history.messages),
            *(self._item("call", call) for call in sorted(calls.values(), key=lambda c: c.created_at)),
            *(self._item("copied_call", called) for called in history.copied_calls),
            *(self._item("turn", turn) for turn in history.turns if _needs_notice(turn)),
        ]
        draft = self._draft.advance(redact(running.draft), redact(running.reasoning)) if running else None
        return {"items": items, "whole": True, "cut": history.cut, "draft": draft, **self._trace()}

    async def live_draft(self, event: Event) -> None:
        text, reasoning = event["text"], event["reasoning"]
        if not text and not reasoning:
            self._end_draft()
        elif self._is_draft_over:
            await self._show(draft=self._draft.advance(text, reasoning))
        else:  # Words wait for nothing else to be drawn.
            await self.push(draft=self._draft.advance(text, reasoning))

    async def live_message(self, event: Event) -> None:
        message = unpack(Message, event)
        if self._shown_last == (message.pk, message.placed_at) and message.state == Message.State.READ:
            return  # It looks as it did when it was received.
        if message.role == Message.Role.USER:
            is_new = message.state == Message.State.RECEIVED
            self._shown_last = (message.pk, message.placed_at) if is_new else None
        elif message.role == Message.Role.BOT:
            self._end_draft()
        self._unshown["message", message.pk] = message
        self._show_soon()

    async def live_call(self, event: Event) -> None:
        if event["topic"] == APPROVALS:
            await super().live_call(event)
            return
        call = unpack(Call, event)
        if self._turn and call.turn_id == self._turn.id and call.expires_at:
            self._calls[call.id] = call
            self._is_trace_behind = True
        self._unshown["call", call.id] = call
        self._show_soon()

    async def live_turn(self, event: Event) -> None:
        turn = unpack(Turn, event)
        if _needs_notice(turn):
            self._unshown["turn", turn.id] = turn
        if self._turn is None or turn.started_at >= self._turn.started_at:
            self._calls = {c.id: c for c in self._calls.values() if c.turn_id == turn.id}
            self._turn = turn
            self._is_trace_behind |= bool(turn.ended_at) or _progress(turn) != self._drawn_progress
        if turn.ended_at:
            await self._show(changed="turns", offer=await offer_html(self._turn))
        elif self._is_trace_behind:
            self._show_soon()

    async def live_setup(self, event: Event) -> None:
        forget_offers()  # A plugin's words may have changed.
        await super().live_setup(event)
        if name := event.get("reloaded"):
            context = {"name": name, "error": redact(event["error"])}
            await self.push(reloaded=render_to_string("playground/reloaded.html", context))

    def _end_draft(self) -> None:
        """It stays until the frame that brings its message."""
        if self._draft.is_shown:
            self._is_draft_over = True
            self._show_soon()

    def _show_soon(self) -> None:
        self.plan("show", _SECONDS_BESIDE_A_DRAFT if self._draft.is_shown else HEAD_START_SECONDS, self._show)

    async def _show(self, **frame: Any) -> None:
        """Send the frame, and with it all that waits."""
        self.unplan("show")
        unshown, self._unshown = self._unshown, {}
        if unshown:
            frame["items"] = [self._item(kind, row) for (kind, _), row in unshown.items()]
        if self._is_draft_over and "draft" not in frame:
            frame["draft"] = self._draft.advance("", "")
        if self._is_trace_behind:
            frame |= self._trace()
        self._is_draft_over = self._is_trace_behind = False
        if frame:
            await self.push(**frame)

    def _item(self, kind: str, row: _Item) -> str:
        user: Any = self.scope["user"]
        context = {kind: row, "console": self.console, "user": user, "may": may(user.rights)}
        if isinstance(row, Message):
            # For each key that a template misses, Django raises and catches four errors.
            context["marks"] = defaultdict(str, row.marks or {})
        return render_to_string(f"playground/{kind}.html", context)

    def _trace(self) -> Event:
        if (turn := self._turn) is None:
            return {"running": False}
        self._drawn_progress = _progress(turn)
        frame: Event = {"running": turn.ended_at is None}
        if rows := waterfall(spans_with_approvals(turn, self._calls.values())):
            address = trace_url(turn.id)
            context = {"turn": turn, "address": address, "rows": linked_rows(rows, address)}
            frame["trace"] = render_to_string("playground/trace.html", context)
        return frame
