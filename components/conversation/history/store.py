"""A record in the database: reading it up to a point, adding to it, and copying it to another stream.

Messages have their own table. The rest are RecordEntry rows, whose data is:

- call: `reply`, `model_id`, and what its Call row lacks or has otherwise (`arguments`, `observation`, ...).
- summary: the fields of Summary. Earlier ones stay, for replays of the turns that read them.
- reset: nothing. What its own turn says afterwards is forgotten too.
- refusal: `of`, the key of what a provider's filter refused.
- recall: the keys of the `facts` and `messages` that came with a question. It is no part of the history.
- clearing: nothing. Outside content before it is a stub.

All of it is for the database thread.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, TypeVar

from django.conf import settings
from django.db.models import Q, QuerySet

from components.calls.observe import with_time
from components.conversation.history.attachments import copy_attachments, delete_attachments
from components.conversation.history.entries import (
    Called,
    Entry,
    Excerpt,
    Said,
    Summary,
    key_of_message,
    place_of,
)
from components.conversation.history.outside import as_faded
from components.models import Attachment, Call, Delivery, Message, MessageDetail, RecordEntry
from components.models.fields import Level, new_id

Kind, State = RecordEntry.Kind, Message.State
Refusable = TypeVar("Refusable", bound=Entry | Summary)

DEALT_WITH = (State.READ, State.SENT, State.PARKED)
_IN_THE_RECORD = Q(state__in=DEALT_WITH) | (Q(state=State.UNREAD) & ~Q(turn_id=""))
_NEVER_SAID = Q(withdrawn=True) | Q(delivery__state__in=Delivery.GIVEN_UP, delivery__parts_done=0)
_OF_A_CALL = (
    "name",
    "arguments",
    "original_arguments",
    "observation",
    "signature",
    "needed_level",
    "outside",
    "composed",
)


@dataclass(frozen=True)
class Stored:
    excerpt: Excerpt = field(default_factory=Excerpt)
    messages: list[Message] = field(default_factory=list)
    """The rows for `history_messages`."""
    reset: RecordEntry | None = None


def load(stream_id: str, point: datetime | None = None, further: int = 0) -> Stored:
    """The record as it stood at a point, or as it stands, with `further` messages beyond the usual number."""
    others = RecordEntry.objects.filter(stream_id=stream_id).order_by("placed_at")
    messages = Message.objects.filter(_IN_THE_RECORD, stream_id=stream_id).exclude(_NEVER_SAID)
    if point:
        others, messages = others.filter(placed_at__lt=point), messages.filter(placed_at__lt=point)
    if reset := others.filter(kind=Kind.RESET).last():
        others = others.filter(placed_at__gt=reset.placed_at)
        messages = messages.filter(placed_at__gt=reset.placed_at)
    stored_summary = others.filter(kind=Kind.SUMMARY).last()
    summary = _summary_of(stored_summary) if stored_summary else None
    rows = _latest_messages(messages, summary, further)

    resetting_turn = (reset and reset.turn_id) or None
    entries: list[Entry] = [
        Said.of(row) for row in rows if row.turn_id != resetting_turn or row.role != Message.Role.BOT
    ]
    calls = others.filter(kind=Kind.CALL).exclude(turn_id=resetting_turn)
    if len(rows) >= (settings.LIMITS.history_messages if summary else settings.LIMITS.record_messages):
        calls = calls.filter(placed_at__gt=rows[0].placed_at)
    entries += _calls_of(list(calls))
    entries.sort(key=place_of)

    refused = {data["of"] for data in others.filter(kind=Kind.REFUSAL).values_list("data", flat=True)}
    entries = [as_refused(entry) if entry.key in refused else entry for entry in entries]
    if any(entry.outside for entry in entries) and (clearing := others.filter(kind=Kind.CLEARING).last()):
        entries = [as_faded(one) if one.placed_at < clearing.placed_at else one for one in entries]
    if summary and summary.key in refused:
        summary = as_refused(summary)
    unrefused = [row for row in rows if key_of_message(row.message_id) not in refused]
    return Stored(Excerpt(entries, summary), unrefused, reset)


def _latest_messages(messages: QuerySet[Message], summary: Summary | None, further: int) -> list[Message]:
    """Those that plugins are shown, and all that the summary leaves for a model."""
    for_plugins = settings.LIMITS.history_messages + further
    latest_first = messages.select_related("detail").order_by(*Message.LATEST_FIRST)
    rows = list(latest_first[:for_plugins])
    if len(rows) == for_plugins:
        unsummarised = latest_first.filter(placed_at__gte=summary.through) if summary else latest_first
        rows += unsummarised[for_plugins : settings.LIMITS.record_messages + further]
    return rows[::-1]


def _calls_of(rows: Sequence[RecordEntry]) -> list[Called]:
    calls = Call.objects.only(*_OF_A_CALL, "is_personal", "sender_id", "ended_at").in_bulk(
        [row.call_id for row in rows]
    )
    return [called for row in rows if (called := called_of(row, calls.get(row.call_id)))]


def called_of(row: RecordEntry, call: Call | None) -> Called | None:
    """None for a call that never began, or whose trace has been pruned."""
    known: dict[str, Any] = {}
    if call and call.observation:
        known = {
            "name": call.name,
            "arguments": call.arguments if call.original_arguments is None else call.original_arguments,
            # The first release stored no time with a result.
            "observation": with_time(call.observation, call.ended_at or row.placed_at),
            "signature": call.signature,
            "needed_level": call.needed_level,
            "only_for": call.sender_id if call.is_personal else None,
            # The result of a call that had to wait comes in its outcome.
            "outside": call.outside and not row.data.get("observation", "").startswith("[pending]"),
            "composed": call.composed,
        }
    known |= row.data
    if not known.keys() >= {"name", "observation"}:
        return None
    return Called(id=row.id, placed_at=row.placed_at, call_id=row.call_id, **known)


def _summary_of(row: RecordEntry) -> Summary:
    data = row.data | {"through": datetime.fromisoformat(row.data["through"])}
    if "needed_levels" not in data:
        # Summaries did not always say what went into them. That could be any result open to a user.
        calls = Call.objects.filter(stream_id=row.stream_id, turn__started_at__lt=row.placed_at)
        data["needed_levels"] = {"": Level.USER} if calls.filter(needed_level=Level.USER).exists() else {}
    return Summary(id=row.id, placed_at=row.placed_at, **data)


def as_refused(entry: Refusable) -> Refusable:
    if isinstance(entry, Said):
        return replace(entry, marks=entry.marks | {"refused": True})
    return replace(entry, refused=True)


def add_summary(stream_id: str, summary: Summary, covered_ids: Collection[str] = ()) -> bool:
    """False if some of what it covers was reset, recalled or erased while it was being written."""
    messages = Message.objects.filter(stream_id=stream_id)
    first = messages.filter(message_id=summary.first_id).first()
    resets = RecordEntry.objects.filter(stream_id=stream_id, kind=Kind.RESET)
    if first is None or resets.filter(placed_at__gt=first.placed_at).exists():
        return False
    if messages.filter(message_id__in=covered_ids, withdrawn=True).exists():
        return False
    data = _data_of(summary, "id", "placed_at") | {"through": summary.through.isoformat()}
    RecordEntry.objects.create(
        id=summary.id,
        stream_id=stream_id,
        kind=Kind.SUMMARY,
        placed_at=summary.placed_at,
        first=first,
        data=data,
    )
    return True


def is_for_a_model(row: Message) -> bool:
    """False if a reset or a provider's filter has put it out of a model's reach."""
    later = RecordEntry.objects.filter(stream_id=row.stream_id, placed_at__gt=row.placed_at)
    refusals = later.filter(kind=Kind.REFUSAL).values_list("data", flat=True)
    return (
        not later.filter(kind=Kind.RESET).exists() and {"of": key_of_message(row.message_id)} not in refusals
    )


def add_reset(stream_id: str, placed_at: datetime, turn_id: str) -> RecordEntry:
    return RecordEntry.objects.create(
        stream_id=stream_id, kind=Kind.RESET, placed_at=placed_at, turn_id=turn_id
    )


def add_clearing(stream_id: str, placed_at: datetime) -> None:
    RecordEntry.objects.create(stream_id=stream_id, kind=Kind.CLEARING, placed_at=placed_at)


def refusal_of(stream_id: str, key: str, placed_at: datetime) -> RecordEntry:
    """It is not yet saved."""
    return RecordEntry(stream_id=stream_id, kind=Kind.REFUSAL, placed_at=placed_at, data={"of": key})


def withdraw(stream_id: str, platform_id: str) -> Message | None:
    """Empty a message that its sender has recalled, with every quote and summary of it."""
    messages = Message.objects.filter(stream_id=stream_id)
    row = (
        messages.filter(message_id=platform_id).first()
        or messages.filter(delivery__platform_id=platform_id).first()
    )
    if row is None or row.withdrawn:
        return None
    delete_attachments(Attachment.objects.filter(pk__in=[file["id"] for file in row.files]))
    row.text, row.reasoning, row.files, row.marks, row.withdrawn = "", "", [], None, True
    if row.state in (State.RECEIVED, State.UNREAD, State.PARKED):
        row.state = State.READ
    row.save()
    MessageDetail.objects.filter(message=row).update(envelope=None)
    _drop_copies(platform_id, since=row)
    return row


def withdraw_quotes(stream_id: str, platform_id: str) -> bool:
    """For a message that is only quoted here, such as the first of a thread. Whether it was."""
    replies = Message.objects.filter(stream_id=stream_id, reply_to=platform_id)
    if first := replies.filter(detail__extra__has_key="quote").order_by("pk").first():
        _drop_copies(platform_id, since=first)
    return first is not None


def _drop_copies(platform_id: str, since: Message) -> None:
    messages = Message.objects.filter(stream_id=since.stream_id)
    replies = MessageDetail.objects.filter(message__stream_id=since.stream_id, message__reply_to=platform_id)
    for detail in replies.filter(extra__has_key="quote"):
        del detail.extra["quote"]
        detail.envelope = None
        detail.save()
    for asking in messages.filter(created_at__gte=since.created_at, marks__has_key="opened"):
        drop_opened(asking, platform_id)
    for summary in RecordEntry.objects.filter(stream_id=since.stream_id, kind=Kind.SUMMARY):
        if _summary_of(summary).through >= since.placed_at:
            summary.delete()


def drop_opened(asking: Message, of: str) -> None:
    """Take from a message what was fetched for it from another."""
    opened = (asking.marks or {}).get("opened", [])
    if any(one["of"] == of for one in opened):
        copies = [file["id"] for file in asking.files if file.get("of") == of]
        delete_attachments(Attachment.objects.filter(pk__in=copies))
        asking.files = [file for file in asking.files if file["id"] not in copies]
        asking.marks = (asking.marks or {}) | {"opened": [one for one in opened if one["of"] != of]}
        asking.save(update_fields=["files", "marks"])


def copy_to(stream_id: str, excerpt: Excerpt, unanswered: Sequence[Said], state: str) -> list[Message]:
    """Fill a new stream with an excerpt, and with messages in `state` for its next turn. Returns those."""
    past = [entry for entry in excerpt.entries if isinstance(entry, Said)]
    rows = [_row_of(stream_id, said, _state_of(said)) for said in past]
    rows += [_row_of(stream_id, said, state) for said in unanswered]
    Message.objects.bulk_create(rows)
    MessageDetail.objects.bulk_create(
        MessageDetail(message=row, sender_cardname=said.cardname, extra=said.extra)
        for row, said in zip(rows, [*past, *unanswered], strict=True)
        if said.cardname or said.extra
    )
    RecordEntry.objects.bulk_create(
        RecordEntry(
            stream_id=stream_id,
            kind=Kind.CALL,
            placed_at=entry.placed_at,
            call_id=entry.call_id,
            data=_data_of(entry, "id", "placed_at", "call_id"),
        )
        for entry in excerpt.entries
        if isinstance(entry, Called)
    )
    if excerpt.summary and rows:
        add_summary(stream_id, replace(excerpt.summary, id=new_id(), first_id=rows[0].message_id))
    return rows[len(past) :]


def _state_of(said: Said) -> str:
    return State.SENT if said.role == Message.Role.BOT else State.READ


def _row_of(stream_id: str, said: Said, state: str) -> Message:
    fields = _data_of(said, "cardname", "extra")
    fields |= {"files": copy_attachments(said.files, stream_id), "marks": said.marks or None}
    return Message(stream_id=stream_id, state=state, **fields)


def _data_of(entry: Entry | Summary, *left_out: str) -> dict[str, Any]:
    return {name: getattr(entry, name) for name in entry.__dataclass_fields__ if name not in left_out}
