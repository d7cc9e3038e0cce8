"""The tags and filters of the dashboard's templates."""

import json
from collections.abc import Iterable
from datetime import datetime
from functools import cache, lru_cache
from html import escape
from typing import Any

from django import template
from django.forms import BaseForm, BaseFormSet
from django.template.defaultfilters import stringfilter
from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from django.utils.translation import get_language, gettext
from lucide.templatetags.lucide import lucide

from components.calls.outside.rule import is_this_rules
from components.conversation.history.attachments import SHOWN_INLINE
from components.host.plugins.wording import in_words_of, reason_in_words_of
from components.language.books import in_readers_language
from components.models import Call, User
from components.models.phrase import translated
from components.web.display import figures
from components.web.display.arguments import arguments_of
from components.web.display.exact import as_data, visible
from components.web.display.markdown import to_html
from components.web.display.options import options_html
from components.web.display.origins import spot_url
from components.web.display.problems import cause_of, place_to_mend
from components.web.display.streams import caption, page_url, pieces, shown_as, with_plain_mentions
from components.web.display.times import clock, with_zone
from components.web.display.waterfall import duration, trace_url
from components.web.http.edits import fields_of, shown_input
from components.web.pages.choices import KINDS

register = template.Library()
register.filter("translated", translated)
register.filter("in_readers_language", stringfilter(in_readers_language))
register.filter("in_words_of", stringfilter(in_words_of))
register.filter("reason_in_words_of", reason_in_words_of)
register.filter("markdown", to_html)
register.filter("visible", visible)
register.filter("data", as_data)
register.filter("arguments", arguments_of)
register.filter("spot_url", spot_url)
register.filter("is_by_outside_rule", is_this_rules)
register.filter("page_url", page_url)
register.filter("cause_of", cause_of)
register.filter("place_to_mend", place_to_mend)
register.filter("duration", duration)
register.filter("trace_url", trace_url)
register.filter("clock", clock)
register.filter("with_zone", with_zone)
register.filter("exact", figures.exact)
register.filter("compact", figures.compact)
register.filter("money", figures.money)
register.filter("seconds", figures.seconds)
register.filter("shown_as", shown_as)
register.filter("mentions", stringfilter(with_plain_mentions))
register.filter("caption", caption)
register.filter("pieces", pieces)

_KIND_ICONS = {
    "tool": "wrench",
    "action": "zap",
    "agent": "workflow",
    "chatter": "message-circle",
    "command": "terminal",
}
_STATES = {
    ("good", "check"): ("succeeded", "approved", "loaded", "on"),
    ("wait", "hand"): ("pending", "ask"),
    ("wait", "triangle-alert"): ("unknown", "interrupted"),
    ("busy", "loader-circle"): ("running",),
    ("bad", "x"): ("failed", "invalid", "rejected"),
    ("bad", "ban"): ("denied", "off"),
}
_LOOKS = {state: look for look, states in _STATES.items() for state in states}


@register.simple_tag
@cache
def icon(name: str) -> str:
    return str(lucide(name, size=16, aria_hidden="true", **{"class": "icon"}))


@register.simple_tag
def kind_icon(kind: str) -> str:
    return icon(_KIND_ICONS.get(kind, "box"))


@register.simple_tag
def state(value: str) -> str:
    """A status or a mode, told by its word and its icon as well as its colour."""
    return _badge(str(value), get_language())


@lru_cache(256)
def _badge(value: str, language: str | None) -> str:
    tone, symbol = _LOOKS.get(value, ("plain", "minus"))
    return render_to_string("parts/state.html", {"tone": tone, "symbol": symbol, "word": gettext(value)})


@register.filter
def word(value: str) -> str:
    """The label of a stored choice, such as a risk or a kind."""
    return str(KINDS.get(value) or gettext(str(value))) if value else ""


@register.simple_tag
def mode_buttons(row: Any, cell: Any) -> str:
    """Those of a cell of the policy grid. They are hundreds, which is slow in a template's loop."""
    start = escape(f"{row.entry.signature}-{cell.platform}")
    buttons = (
        f'<button id="{start}-{mode}" class="{mode}" name="mode" value="{mode}"'
        f' aria-pressed="{"true" if mode == cell.mode else "false"}">{escape(word(mode))}</button>'
        for mode in row.modes
    )
    return SafeString("".join(buttons))


@register.simple_tag
def options(values: Iterable[str], chosen: str, as_words: bool) -> str:
    return options_html(((value, word(value) if as_words else value) for value in values), chosen)


@register.simple_tag
def shown(form: "BaseForm | BaseFormSet[Any]") -> str:
    """What a form shows, so that its view can tell what was edited."""
    return shown_input(fields_of(*form) if isinstance(form, BaseFormSet) else fields_of(form))


@register.filter
def part(signature: str, index: int) -> str:
    """0 is the plugin, 1 the kind and 2 the name."""
    return [*signature.split(":", 2), "", ""][index]


@register.filter
def seconds_until(start: datetime, end: datetime | None) -> float | None:
    return (end - start).total_seconds() if end else None


@register.filter
def epoch(moment: datetime) -> str:
    return f"{moment.timestamp():.6f}"


@register.filter
def is_image(file: dict[str, str]) -> bool:
    return file["content_type"] in SHOWN_INLINE


@register.filter
def origin_label(kind: str) -> str:
    return str(Call.Origin(kind).label)


@register.filter
def was_asked_by(call: Call, user: User) -> bool:
    return str(user) in call.requested_by


@register.filter
def pairs(mapping: dict[str, Any]) -> list[tuple[str, Any]]:
    """In a template, `.items` would give the value of a key of that name."""
    return list(mapping.items())


@register.filter
def one_line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


@register.filter
def lines(text: str) -> list[str]:
    """Not `splitlines`, which would swallow separators that a reader must be shown."""
    return text.split("\n")
