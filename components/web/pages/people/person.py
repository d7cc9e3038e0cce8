"""One person: where they have spoken, their level and their cost."""

from typing import Any

from django.db.models import Count, Exists, F, Func, OuterRef, QuerySet, Sum
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from components.conversation.privacy.senders import Sender
from components.models import Message, Stream
from components.models.fields import Level
from components.sdk.ids import platform_name, typed_id
from components.web.access import needs
from components.web.display.streams import page_url
from components.web.http.paging import page_of
from components.web.http.request import Request
from components.web.pages.memory.facts import facts_card


def named_in(parameters: QueryDict) -> Sender | None:
    """An id is taken as it is if someone has it, and otherwise as an admin's typing."""
    exact = Sender(platform_name(parameters.get("platform", "")), parameters.get("id", ""))
    sender = exact if exact.row().exists() else Sender(exact.platform, typed_id(exact.id))
    return sender if sender.platform and sender.id else None


def _where_they_wrote(sender: Sender) -> QuerySet[Stream]:
    """The latest first, each with the `count` of their messages and the key of the `latest`."""
    written = Message.objects.filter(sender_id=sender.id, stream=OuterRef("pk"), role=Message.Role.USER)
    # Plain functions, since an aggregate would have each message compared with the last, to group them.
    count, latest = (written.values(total=Func("pk", function=name)) for name in ("count", "max"))
    streams = sender.streams().filter(Exists(written))
    return streams.annotate(count=count, latest=latest).order_by("-latest")


def _spending(sender: Sender) -> dict[str, dict[str, Any]]:
    """By stream id. A turn that answered several people counts in full for each of them."""
    by_stream = sender.turns().values("stream")
    rows = by_stream.annotate(
        turns=Count("*"), tokens=Sum(F("input_tokens") + F("output_tokens")), spent=Sum("cost")
    )
    return {row["stream"]: dict(row) for row in rows}


@needs("read")
@require_safe
def person(request: Request) -> HttpResponse:
    if (sender := named_in(request.GET)) is None:
        return redirect("people")
    page, spent = page_of(request, _where_they_wrote(sender)), _spending(sender)
    latest = Message.objects.filter(pk__in=[stream.latest for stream in page.rows])
    times = dict(latest.values_list("stream", "created_at"))
    places = [
        {
            "stream": stream,
            "url": page_url(stream),
            "count": stream.count,
            "spent": spent.get(stream.pk),
            "last": times.get(stream.pk),
        }
        for stream in page.rows
    ]
    context = {
        "sender": sender,
        "person": sender.row().first(),
        "page": page,
        "places": places,
        "spent": {name: sum(row[name] for row in spent.values()) for name in ("turns", "tokens", "spent")},
        "level": Level(
            request.console.gate.policy.sender_levels.get((sender.platform, sender.id), Level.USER)
        ),
        "levels": list(Level),
    }
    return render(request, "people/person.html", context | facts_card(sender))
