"""The list of turns, with its filters and its search."""

import re
from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from asgiref.sync import async_to_sync
from django import forms
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_safe

from components.conversation.hub import Hub
from components.conversation.turns import search
from components.conversation.turns.running import running_turns
from components.models import Call, Component, Message, Stream, Turn
from components.sdk import ComponentType
from components.sdk.ids import platform_name
from components.web.access import needs
from components.web.display.turn_titles import titles_of
from components.web.http.paging import page_of
from components.web.http.request import Request
from components.web.pages.choices import known_platforms

_PERIODS = {"1": _("Last hour"), "24": _("Last 24 hours"), "168": _("Last 7 days"), "720": _("Last 30 days")}
_DIRECTORS = (ComponentType.CHATTER, ComponentType.COMMAND)
_INDEXED_FOR_A_SEARCH = 200
_MOST_CALLS_LISTED = 2000
_EXCERPT_BEFORE, _EXCERPT_CHARACTERS = 30, 140
# Further out, the start of a day may not be a time that Python can hold.
_FIRST_DAY, _LAST_DAY = date(1970, 1, 1), date(9998, 12, 31)


class Filters(forms.Form):
    q = forms.CharField(label=_("Search"), max_length=1000, required=False)
    platform = forms.CharField(required=False)
    usable = forms.CharField(required=False)
    director = forms.CharField(required=False)
    status = forms.CharField(required=False)
    stream = forms.CharField(required=False)
    replays = forms.BooleanField(required=False)
    hours = forms.CharField(required=False)
    since = forms.DateTimeField(label=_("Time"), required=False)
    first_day = forms.DateField(label=_("From"), input_formats=["%Y-%m-%d"], required=False)
    last_day = forms.DateField(label=_("To"), input_formats=["%Y-%m-%d"], required=False)
    zone = forms.CharField(label=_("Time zone"), required=False)

    def clean_zone(self) -> ZoneInfo:
        """That of the browser in which the days were chosen."""
        try:
            return ZoneInfo(self.cleaned_data["zone"] or timezone.get_current_timezone_name())
        except (KeyError, ValueError, OSError):
            raise forms.ValidationError(_("The server does not know this time zone.")) from None

    def clean(self) -> None:
        first, last = self.cleaned_data.get("first_day"), self.cleaned_data.get("last_day")
        if first and last and last < first:
            self.add_error("last_day", _("The last day is before the first."))

    def period(self) -> tuple[datetime, datetime]:
        """Its start, and the first moment after it."""
        data = self.cleaned_data
        starts = [self._start_of(data["first_day"] or _FIRST_DAY), data["since"]]
        if data["hours"] in _PERIODS:
            starts.append(timezone.now() - timedelta(hours=int(data["hours"])))
        end = self._start_of(min(data["last_day"] or _LAST_DAY, _LAST_DAY) + timedelta(days=1))
        return min(max(filter(None, starts)), end), end

    def _start_of(self, day: date) -> datetime:
        return datetime.combine(max(day, _FIRST_DAY), time.min, self.cleaned_data["zone"]).astimezone(UTC)

    def of_streams(self, path: str = "") -> Q:
        """Replays are listed apart from the rest. `path` leads from what is filtered to its stream."""
        data = self.cleaned_data
        is_replay = Q(**{f"{path}transport": Stream.REPLAY})
        wanted = is_replay if data["replays"] else ~is_replay
        if data["stream"]:
            wanted = Q(**{f"{path}id": data["stream"]})
        return wanted & Q(**{f"{path}platform": platform_name(data["platform"])} if data["platform"] else {})


def _calling(signature: str) -> Q:
    calls = Call.objects.filter(signature=signature)
    if not calls[_MOST_CALLS_LISTED:].exists():
        return Q(pk__in=calls.values("turn"))
    # So many that going through the turns, latest first, fills a page sooner than sorting them all.
    return Q(Exists(calls.filter(turn=OuterRef("pk"))))


def _stored(filters: Filters) -> QuerySet[Turn]:
    data, (start, end) = filters.cleaned_data, filters.period()
    turns = Turn.objects.select_related("stream").defer("spans", "shown", "model_said")
    turns = turns.filter(filters.of_streams("stream__"))
    turns = turns.filter(**{name: data[name] for name in ("status", "director") if data[name]})
    # Bounds that exclude nothing would still sway the database's choice of an index.
    if data["first_day"] or data["since"] or data["hours"]:
        turns = turns.filter(started_at__gte=start)
    if data["last_day"]:
        turns = turns.filter(started_at__lt=end)
    if data["usable"]:
        turns = turns.filter(_calling(data["usable"]))
    if data["q"]:
        is_an_id = Turn.objects.filter(pk=data["q"]).exists()
        turns = turns.filter(Q(pk=data["q"]) if is_an_id else search.having(data["q"]))
    return turns.order_by("-started_at")


def _running(hub: Hub, filters: Filters) -> list[Turn]:
    """The same filters, for the turns that the database may not have yet."""
    data, (start, end) = filters.cleaned_data, filters.period()
    if data["status"] not in ("", Turn.Status.RUNNING):
        return []
    turns = async_to_sync(running_turns)(hub)
    streams = Stream.objects.filter(filters.of_streams()).in_bulk([turn.stream_id for turn in turns])
    messages = search.messages_of(turns) if data["q"] else {}
    matching = [
        turn
        for turn in turns
        if turn.stream_id in streams and start <= turn.started_at < end
        if data["director"] in ("", turn.director)
        if data["usable"] in ("", *(span["name"] for span in turn.spans))
        if data["q"] in ("", turn.id) or search.matches(search.text_of(turn, messages[turn.id]), data["q"])
    ]
    for turn in matching:
        turn.stream = streams[turn.stream_id]
    return matching


def _excerpt(messages: list[Message], query: str) -> dict[str, str] | None:
    """Where the query's longest word stands in a turn's messages."""
    wanted = re.compile(re.escape(max(query.split(), key=len)), re.IGNORECASE)
    for message in messages:
        found = wanted.search(message.text)
        if found or wanted.search(message.sender_name):
            start = max(found.start() - _EXCERPT_BEFORE, 0) if found else 0
            text = ("…" if start else "") + message.text[start : start + _EXCERPT_CHARACTERS]
            return {"sender": message.sender_name, "text": text}
    return None


def _found(request: Request, filters: Filters) -> dict[str, Any]:
    query = filters.cleaned_data["q"]
    is_all_indexed = not query or async_to_sync(search.catch_up)(_INDEXED_FOR_A_SEARCH)
    # Asked first, so that a turn which ends meanwhile is in one list or both.
    running = _running(request.console.hub, filters)
    page = page_of(request, _stored(filters))
    turns = {turn.id: turn for turn in (*(running if page.number == 1 else ()), *page.rows)}
    listed = sorted(turns.values(), key=lambda turn: turn.started_at, reverse=True)
    calls = Call.objects.filter(turn__in=list(turns), parent_id="").order_by("created_at")
    names = list(calls.values_list("turn_id", "name"))
    messages = search.messages_of(listed) if query else {}
    titles = titles_of(listed)
    rows = [
        (
            turn,
            titles[turn.id],
            [name for turn_id, name in names if turn_id == turn.id],
            _excerpt(messages[turn.id], query) if query else None,
        )
        for turn in listed
    ]
    return {"page": page, "turns": rows, "is_still_indexing": not is_all_indexed}


@needs("read")
@require_safe
def traces(request: Request) -> HttpResponse:
    filters = Filters(request.GET)
    components = Component.objects.values_list("pk", flat=True)
    context = {
        "filters": filters,
        "platforms": known_platforms(request.console.gate),
        "statuses": Turn.Status.values,
        "usables": components.filter(kind__in=Component.USABLE_KINDS),
        "directors": components.filter(kind__in=_DIRECTORS),
        "periods": _PERIODS,
    }
    found = _found(request, filters) if filters.is_valid() else {}
    return render(request, "traces/list.html", context | found)
