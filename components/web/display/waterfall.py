"""Laying a turn's spans out as the rows of a waterfall."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from html import escape

from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

from components.tracing.spans import StoredSpan

STEPS = {
    "model": _("Model request"),
    "offer": _("Offer"),
    "retrieve": _("Retrieve"),
    "knowledge": _("Knowledge"),
    "recall": _("Recall"),
    "fetch": _("Open attachment"),
    "call": _("Call"),
    "parse": _("Parse"),
    "check": _("Check"),
    "execute": _("Execute"),
    "observe": _("Observe"),
    "approval": _("Approval"),
    "send": _("Send"),
    "event": _("Event handler"),
    "command": _("Command"),
    "error": _("Error"),
}
_WAIT_SHARE = 0.2
_THINNEST = 0.8
_DEEPEST_INDENT = 6


@dataclass(frozen=True)
class Row:
    span: StoredSpan
    depth: int
    left: str
    width: str
    seconds: float | None

    @property
    def failed(self) -> bool:
        return bool(self.span["error"]) or self.span["details"].get("status") in (
            "failed",
            "invalid",
            "denied",
        )

    @property
    def html(self) -> SafeString:
        return mark_safe(self.html_in(get_language()))

    def html_in(self, language: str | None) -> str:
        """A live trace is drawn again and again, and only its bars and times change."""
        span, failed, details = self.span, self.failed, self.span["details"]
        name = _name_html(
            language,
            depth=self.depth,
            kind=span["kind"],
            failed=failed,
            name=span["name"],
            event=str(span["input"] or "") if span["kind"] == "event" else "",
            **{key: details.get(key) for key in ("model", "cost", "status")},
        )
        tone = escape(f"of-{span['kind']} failed" if failed else f"of-{span['kind']}")
        return (
            f'{name}<svg class="bar {tone}" aria-hidden="true">'
            f'<rect x="{self.left}%" width="{self.width}%" height="8" rx="2"/></svg>'
            f'<span class="span-time">{escape(duration(self.seconds))}</span>'
        )


@lru_cache(256)
def trace_url(turn_id: str) -> str:
    """A watched turn links to its page again and again."""
    return reverse("trace", args=[turn_id])


def linked_rows(rows: list[Row], address: str) -> SafeString:
    """Each leads to its span on the turn's page. A template's loop would cost several times as much."""
    start, language = f'<a class="span-row" href="{escape(address)}#span-', get_language()
    return mark_safe("".join(f'{start}{row.span["id"]:d}">{row.html_in(language)}</a>' for row in rows))


@lru_cache(1024)
def _name_html(language: str | None, kind: str, name: str, **context: object) -> SafeString:
    label = name if kind == "call" else STEPS.get(kind, kind)
    return render_to_string("traces/span_name.html", {"kind": kind, "name": name, "label": label, **context})


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "…"
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms" if seconds >= 0.001 else "<1 ms"
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def waterfall(spans: list[StoredSpan]) -> list[Row]:
    if not spans:
        return []
    now = time.time()
    position = _scale(spans, now)
    children = defaultdict(list)
    for span in spans:
        children[span["parent"]].append(span)

    def rows(parent: int | None, depth: int) -> Iterator[Row]:
        for span in children[parent]:
            left = min(position(span["start"]), 100 - _THINNEST)
            width = max(position(span["end"] or now) - left, _THINNEST)
            seconds = span["end"] - span["start"] if span["end"] else None
            yield Row(span, min(depth, _DEEPEST_INDENT), f"{left:.2f}", f"{width:.2f}", seconds)
            yield from rows(span["id"], depth + 1)

    return list(rows(None, 0))


def _scale(spans: list[StoredSpan], now: float) -> Callable[[float], float]:
    """From a time to a percentage. Stretches in which nothing runs, as in an approval, are cut short."""
    first, last = min(s["start"] for s in spans), max(s["end"] or now for s in spans)
    idle, busy_until = [], first
    for start, end in sorted((s["start"], s["end"] or now) for s in spans if s["kind"] != "approval"):
        if start > busy_until:
            idle.append((busy_until, start))
        busy_until = max(busy_until, end)
    idle.append((busy_until, last))
    longest = (last - first - sum(end - start for start, end in idle)) * _WAIT_SHARE
    long = [(start, end) for start, end in idle if end - start > longest]

    def elapsed(moment: float) -> float:
        cut = sum((min(moment, b) - a) * (1 - longest / (b - a)) for a, b in long if moment > a)
        return float(moment - first - cut)

    whole = elapsed(last) or 1
    return lambda moment: 100 * elapsed(moment) / whole
