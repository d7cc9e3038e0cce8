"""Spans: the timed steps of a turn. They nest by context, and cost nothing outside a turn."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal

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


@dataclass(frozen=True)
class SpanSink:
    spans: list[StoredSpan]
    changed: Callable[[], None]
    parent: int | None = None


current_sink: ContextVar[SpanSink | None] = ContextVar("current_sink", default=None)


def _now() -> float:
    """To a tenth of a millisecond. Further digits would be a twentieth of a stored trace."""
    return round(time.time(), 4)


@contextmanager
def span(kind: Kind, name: str, input: Any = None) -> Iterator[Span]:
    opened = Span(input)
    if (sink := current_sink.get()) is None or len(sink.spans) >= _MOST_SPANS:
        yield opened
        return
    stored: StoredSpan = {"id": len(sink.spans), "parent": sink.parent, "kind": kind, "name": redact(name)}
    stored.update(start=_now(), end=None, error="", input=None, output=None, details={})
    sink.spans.append(stored)
    sink.changed()
    token = current_sink.set(SpanSink(sink.spans, sink.changed, stored["id"]))
    try:
        yield opened
    except BaseException as error:
        stopped = isinstance(error, asyncio.CancelledError)
        opened.error = opened.error or ("Stopped." if stopped else str(error) or type(error).__name__)
        raise
    finally:
        current_sink.reset(token)
        stored.update(scrub(vars(opened)), end=_now())
        sink.changed()
