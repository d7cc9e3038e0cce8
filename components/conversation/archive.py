"""Exporting and pruning what is stored of conversations. Erasing is in `privacy`."""

import base64
from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from components.calls.offer.store import read_offer, shown_signatures
from components.conversation.history import store
from components.conversation.history.attachments import delete_attachments
from components.conversation.memory.forgetting import replaced_before, without_facts
from components.conversation.streams.bookmarks import disown
from components.models import (
    Attachment,
    AuditEntry,
    Call,
    Fact,
    Handover,
    Hook,
    Message,
    Offer,
    Person,
    PersonUsage,
    RecordEntry,
    Schedule,
    Site,
    SiteUsage,
    Stream,
    Turn,
    database,
)
from components.tracing.approvals import spans_with_approvals
from components.tracing.requests import load_requests

_OPEN = (Call.Status.PENDING, Call.Status.APPROVED, Call.Status.RUNNING, Call.Status.UNKNOWN)
_ROWS_AT_A_TIME = 200


def fields_of(row: Any) -> dict[str, Any]:
    return {field.attname: getattr(row, field.attname) for field in row._meta.concrete_fields}


def export_file(file: Attachment) -> dict[str, Any]:
    return fields_of(file) | {"base64": base64.b64encode(file.path.read_bytes()).decode()}


def export_turn(turn: Turn) -> dict[str, Any]:
    load_requests(turn)
    calls = sorted(turn.calls.all(), key=lambda call: call.created_at)
    parts = {"spans": spans_with_approvals(turn, calls), "calls": [fields_of(call) for call in calls]}
    return fields_of(turn) | vars(read_offer(turn)) | {"shown": shown_signatures(turn)} | parts


def export_facts(facts: QuerySet[Fact]) -> list[dict[str, Any]]:
    return [fields_of(fact) for fact in facts.order_by("pk")]


def export_handovers(handovers: QuerySet[Handover]) -> list[dict[str, Any]]:
    fields = ("stream_id", "state", "summary", "sender_name", "holder", "created_at", "taken_at", "ended_at")
    return [dict(row) for row in handovers.order_by("created_at").values(*fields)]


def export_stream(stream: Stream) -> dict[str, Any]:
    turns = stream.turns.select_related("offer").prefetch_related("calls").order_by("started_at")
    summary = store.load(stream.id).excerpt.summary
    return fields_of(stream) | {
        "messages": list(stream.messages.order_by(*Message.ORDER).values()),
        "summary": summary.text if summary else None,
        "facts": export_facts(stream.facts.all()),
        "handovers": export_handovers(stream.handovers.all()),
        "record": list(stream.record.order_by("placed_at").values()),
        "turns": [export_turn(turn) for turn in turns],
        "attachments": [export_file(file) for file in stream.attachments.all() if file.path.exists()],
    }


def delete_messages(stream_id: str) -> None:
    """For a plugin, as one transaction. Traces, calls and rules stay, since they are the operator's."""
    delete_attachments(Attachment.objects.filter(stream_id=stream_id))
    database.delete(Message.objects.filter(stream_id=stream_id))
    RecordEntry.objects.filter(stream_id=stream_id).delete()
    database.delete(Fact.objects.filter(stream_id=stream_id))
    disown(stream_id)
    AuditEntry.objects.create(actor="a plugin", action="erased", subject=stream_id)


def prune_some(before: datetime) -> int:
    """Delete a few old rows and count them. What a person or a turn still has to deal with stays."""
    open_calls = Call.objects.filter(status__in=_OPEN, resolved_by="")
    settled = ~Q(stream_id__in=open_calls.values("stream_id"))
    turns = Turn.objects.filter(started_at__lt=before, ended_at__isnull=False).exclude(
        pk__in=open_calls.values("turn_id")
    )
    messages = Message.objects.filter(settled, created_at__lt=before).exclude(Message.UNANSWERED)
    files = Attachment.objects.filter(settled, created_at__lt=before)
    # A reset stays, since it may stand before messages that are still kept.
    entries = RecordEntry.objects.filter(settled, placed_at__lt=before).exclude(kind=RecordEntry.Kind.RESET)
    replays = Stream.objects.filter(transport=Stream.REPLAY, active_at__lt=before, turns__isnull=True)
    people = without_facts(Person.objects.filter(last_interaction__lt=before))
    deleted = delete_attachments(_some(files))
    ended = Schedule.objects.filter(next_at=None, ran_at__lt=before)
    costs = PersonUsage.objects.filter(hour__lt=before)
    handovers = Handover.objects.filter(ended_at__lt=before)
    for rows in (turns, messages, entries, replays, ended, handovers, people, costs, replaced_before(before)):
        deleted += database.delete(_some(rows))
    deleted += database.delete(_some(SiteUsage.objects.filter(day__lt=before.date())))
    deleted += database.delete(_some(_left_by_visitors(before)))
    if not deleted:
        Offer.objects.filter(~Exists(Turn.objects.filter(offer=OuterRef("pk")))).only("pk").delete()
    return deleted


def _left_by_visitors(before: datetime) -> QuerySet[Stream]:
    """The emptied conversations of those who never signed in. A busy site would gather them without end."""
    old = Stream.objects.filter(
        transport=Stream.SITE, chat_id__startswith=Site.VISITOR, active_at__lt=before, paused=False
    )
    for kept in (Message, Turn, Attachment, Schedule, Hook, Fact):
        old = old.exclude(Exists(kept.objects.filter(stream=OuterRef("pk"))))
    return old


def _some(rows: QuerySet[Any]) -> QuerySet[Any]:
    some: QuerySet[Any] = rows.model.objects.filter(
        pk__in=list(rows.values_list("pk", flat=True)[:_ROWS_AT_A_TIME])
    )
    return some
