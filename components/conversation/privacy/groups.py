"""A person's part in the conversations that they share with others, whose own messages stay as they are."""

import filecmp
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_noop

from components.calls.settle import end_without_running
from components.conversation.archive import export_file, fields_of
from components.conversation.history.attachments import delete_attachments
from components.conversation.history.store import drop_opened
from components.conversation.privacy.conversations import CALLS, FILES, MESSAGES
from components.conversation.privacy.erasure import Erasure
from components.conversation.privacy.releasing import release
from components.conversation.privacy.steps import read_aside
from components.conversation.privacy.subjects import Group, Subject
from components.conversation.privacy.words import Words
from components.conversation.streams.bookmarks import disown
from components.models import (
    Attachment,
    Call,
    Delivery,
    Message,
    MessageDetail,
    RecordEntry,
    SearchEntry,
    database,
)
from components.models.phrase import phrase

Kind, Role, State = RecordEntry.Kind, Message.Role, Message.State

_YET_TO_RUN = (Call.Status.PENDING, Call.Status.APPROVED)
_BEING_ERASED = phrase(gettext_noop("Its data is being erased."))
_UNANSWERED = (State.RECEIVED, State.UNREAD, State.PARKED)


def export_groups(subject: Subject) -> list[dict[str, Any]]:
    """Traces and summaries are left out, since they hold other people's words."""
    return [_export(group) for group in subject.groups]


def _export(group: Group) -> dict[str, Any]:
    stream = group.stream
    rows = (group.own_messages() | group.answers()).order_by(*Message.ORDER)
    turns = stream.turns.filter(pk__in=group.own_turns()).order_by("started_at")
    return {name: getattr(stream, name) for name in ("id", "platform", "chat_id", "name")} | {
        "messages": [fields_of(row) | {"reasoning": ""} for row in rows],
        "calls": [fields_of(call) for call in group.own_calls().order_by("created_at")],
        "turns": list(turns.values("id", "status", "started_at", "input_tokens", "output_tokens", "cost")),
        "attachments": [export_file(file) for file in _files_of(rows) if file.path.exists()],
    }


async def take_out_of_histories(erasure: Erasure) -> None:
    """From here on no model reads of them. Their rows go last, so that a second try finds all again."""
    for group in erasure.subject.groups:
        stream = group.stream
        await release(erasure, [stream.pk], stop=False)
        began = timezone.now()
        await _clear_history(erasure, group)
        if await read_aside(stream.turns.filter(ended_at__gte=began).exists):
            await _clear_history(erasure, group)  # That turn may have repeated what was still there.
        erasure.hub.wake(stream.pk)


async def delete_own_rows(erasure: Erasure) -> None:
    for group in erasure.subject.groups:
        answers = await read_aside(group.answers)
        await erasure.delete(group.own_calls(), CALLS)
        for rows in (answers, group.own_messages()):
            await erasure.change(await read_aside(_files_of, rows), delete_attachments, FILES)
            await erasure.delete(rows, MESSAGES)


def _files_of(messages: QuerySet[Message]) -> QuerySet[Attachment]:
    listed = messages.values_list("files", flat=True)
    return Attachment.objects.filter(pk__in=[file["id"] for files in listed for file in files])


async def _clear_history(erasure: Erasure, group: Group) -> None:
    stream, words = group.stream, erasure.subject.words
    own, turn_ids = group.own_messages(), await read_aside(group.own_turns)
    answers = await read_aside(group.answers)
    waiting = await read_aside(lambda: [row.message_id for row in own.filter(state__in=_UNANSWERED)])
    await erasure.change(own | answers, _hide)
    erasure.hub.answers.abandon(stream.pk, waiting)
    await cancel_those_yet_to_run(erasure, group.own_calls())

    later = stream.record.filter(placed_at__gte=group.since)
    await erasure.delete(later.filter(kind=Kind.SUMMARY), gettext_noop("Summaries"))
    await erasure.delete(later.filter(kind=Kind.CALL, turn_id__in=turn_ids))
    await erasure.change(later.filter(kind=Kind.CALL), partial(_clean_entries, words))

    quoted = await read_aside(_Quoted.of, own, answers)
    replies = MessageDetail.objects.filter(message__stream=stream).exclude(message__reply_to="")
    await erasure.change(replies, quoted.remove_from)

    not_peoples = stream.messages.filter(created_at__gte=group.since, withdrawn=False).exclude(role=Role.USER)
    await erasure.change(not_peoples, partial(_clean_messages, words))
    others_calls = stream.calls.filter(created_at__gte=group.since).exclude(sender_id=group.sender.id)
    await erasure.change(others_calls, partial(_clean_calls, erasure))

    await database.write(disown, stream.pk)
    await release(erasure, [stream.pk], stop=False)


def _hide(messages: QuerySet[Message]) -> None:
    SearchEntry.objects.filter(message__in=messages).delete()
    Delivery.objects.filter(message__in=messages, state=Delivery.State.WAITING).delete()
    messages.filter(state__in=_UNANSWERED).update(state=State.READ)
    messages.update(withdrawn=True)


async def cancel_those_yet_to_run(erasure: Erasure, calls: QuerySet[Call]) -> None:
    await erasure.change(calls.filter(status__in=_YET_TO_RUN), _cancel)


def _cancel(calls: QuerySet[Call]) -> None:
    for call in calls.filter(status__in=_YET_TO_RUN).select_for_update():
        end_without_running(call, Call.Status.CANCELLED, _BEING_ERASED)


@dataclass(frozen=True)
class _Quoted:
    """What tells that a reply quotes them, or the bot's answer to them."""

    ids: Collection[str]
    names: Collection[str]
    """For a message that the bot never got, of which a quote has only the author's name."""
    files: Collection[Attachment]

    @classmethod
    def of(cls, own: QuerySet[Message], answers: QuerySet[Message]) -> "_Quoted":
        ids = (own | answers).values_list("message_id", "delivery__platform_id")
        names = set(own.values_list("sender_name", flat=True)) - {""}
        return cls({one for both in ids for one in both if one}, names, list(_files_of(own | answers)))

    def remove_from(self, details: QuerySet[MessageDetail]) -> None:
        for detail in details.select_related("message"):
            reply = detail.message
            if reply.reply_to in self.ids or (detail.extra.get("quote") or {}).get("name") in self.names:
                remove_quote(detail)
                drop_opened(reply, reply.reply_to)
                self._remove_files(reply)

    def _remove_files(self, reply: Message) -> None:
        """Adapters add the quoted pictures to the reply's own."""
        attached = Attachment.objects.filter(pk__in=[file["id"] for file in reply.files])
        if copies := [file.pk for file in attached if not reply.withdrawn and self._is_a_copy(file)]:
            delete_attachments(Attachment.objects.filter(pk__in=copies))
            reply.files = [file for file in reply.files if file["id"] not in copies]
            reply.save(update_fields=["files"])

    def _is_a_copy(self, file: Attachment) -> bool:
        alike = [one.path for one in self.files if one.size == file.size and one.path.exists()]
        return file.path.exists() and any(filecmp.cmp(file.path, path, shallow=False) for path in alike)


def remove_quote(detail: MessageDetail) -> None:
    """The envelope has the quote too, in whatever form its platform sent it."""
    detail.extra.pop("quote", None)
    detail.envelope = None
    detail.save(update_fields=["extra", "envelope"])


def _clean_entries(words: Words, entries: QuerySet[RecordEntry]) -> None:
    for entry in entries:
        # `of_reply` is the model's reasoning, which retells the history in its own words.
        data = words.removed_from({name: value for name, value in entry.data.items() if name != "of_reply"})
        if data != entry.data:
            entry.data = data
            entry.save(update_fields=["data"])


def _clean_messages(words: Words, messages: QuerySet[Message]) -> None:
    messages.exclude(reasoning="").update(reasoning="")
    for detail in MessageDetail.objects.filter(message__in=messages, extra__has_key="opaque"):
        del detail.extra["opaque"]
        detail.save(update_fields=["extra"])
    for delivery in Delivery.objects.filter(
        Q(envelope__isnull=False) | Q(parts__isnull=False), pk__in=messages
    ):
        _clean(words, delivery, "envelope", "parts")
    for row in messages.only("text", "files"):
        if _clean(words, row, "text"):
            SearchEntry.objects.filter(message=row).delete()
            _delete_speech(row)


def _delete_speech(row: Message) -> None:
    """It says what the text said."""
    if spoken := [file["id"] for file in row.files if file.get("kind") == "voice"]:
        delete_attachments(Attachment.objects.filter(pk__in=spoken))
        row.files = [file for file in row.files if file["id"] not in spoken]
        row.save(update_fields=["files"])


def _clean_calls(erasure: Erasure, calls: QuerySet[Call]) -> None:
    words = erasure.subject.words
    for call in calls:
        if (stated := (call.grounds or {}).get("stated_reason")) and words.removed_from(stated) != stated:
            call.grounds["stated_reason"] = words.removed_from(stated)
            call.save(update_fields=["grounds"])
        if call.ended_at:
            _clean(words, call, "arguments", "original_arguments", "result", "observation", "reason")
        elif words.removed_from(call.arguments) != call.arguments:
            # To change them would run something that no one asked for.
            template = gettext_noop(
                "Someone else's call %(call)s, which repeats their words and is still open."
            )
            erasure.leave(template, call=call.pk)


def _clean(words: Words, row: Any, *fields: str) -> bool:
    """Whether any of these fields repeated their words."""
    cleaned = {name: words.removed_from(getattr(row, name)) for name in fields}
    changes = {name: value for name, value in cleaned.items() if value != getattr(row, name)}
    if changes:
        vars(row).update(changes)
        row.save(update_fields=changes)
    return bool(changes)
