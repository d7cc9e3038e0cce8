"""Spans: the timed steps of a turn. They nest by context, and cost nothing outside a turn."""

import asyncio
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from components.tracing.secrets import redact, scrub

Kind = Literal[
    "model",
    "offer",
    "retrieve",
    "knowledge",
    "recall",
    "fetch",
    "call",
    "parse",
    "check",
    "execute",
    "observe",
    "approval",
    "send",
    "error",
    "event",
    "command",
]
StoredSpan = dict[str, Any]
"""{id, parent, kind, name, start, end, error, input, output, details}. Times are epoch seconds."""

# A task or schedule that a turn has started keeps that turn's sink for as long as it lives.
_MOST_SPANS = 10_000


@dataclass
class Span:
    """Fill it in while it is open. It is copied, without secrets, when it ends."""

    input: Any = None
    output: Any = None
    error: str = ""
    details: dict[str, Any] = field(default_factory=dict)


class SpanSink(NamedTuple):
    spans: list[StoredSpan]
    changed: Callable[[], None]
    parent: int | None = None


current_sink: ContextVar[SpanSink | None] = ContextVar("current_sink", default=None)


def _now() -> float:
    """To a tenth of a millisecond. Further digits would be a twentieth of a stored trace."""
    return time.time_ns() // 100_000 / 10_000


def span(kind: Kind, name: str, input: Any = None) -> AbstractContextManager[Span]:
    opened, sink = Span(input), current_sink.get()
    if sink is None or len(sink.spans) >= _MOST_SPANS:
        return nullcontext(opened)
    return _Recording(sink, kind, name, opened)


class _Recording:
    """A class, since a turn opens about ten spans and `contextmanager` would add a generator to each."""

    def __init__(self, sink: SpanSink, kind: Kind, name: str, opened: Span) -> None:
        self._sink, self._kind, self._name, self._span = sink, kind, name, opened

    def __enter__(self) -> Span:
        spans, changed, parent = self._sink
        self._stored: StoredSpan = {
            "id": len(spans),
            "parent": parent,
            "kind": self._kind,
            "name": redact(self._name),
            "start": _now(),
            "end": None,
            "error": "",
            "input": None,
            "output": None,
            "details": {},
        }
        spans.append(self._stored)
        changed()
        self._token = current_sink.set(SpanSink(spans, changed, self._stored["id"]))
        return self._span

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        if error is not None and not self._span.error:
            stopped = isinstance(error, asyncio.CancelledError)
            self._span.error = "Stopped." if stopped else str(error) or type(error).__name__
        current_sink.reset(self._token)
        self._stored.update(scrub(vars(self._span)), end=_now())
        self._sink.changed()
