"""What approving leaves of a call outside its conversation: the audit log, and notices to approvers."""

from functools import partial
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.translation import gettext_noop

from components.conversation.privacy.erasure import Erasure
from components.conversation.privacy.groups import cancel_those_yet_to_run, remove_quote
from components.conversation.privacy.steps import read_aside
from components.conversation.privacy.subjects import Subject
from components.conversation.privacy.words import Words
from components.models import AuditEntry, Call, Message, MessageDetail

AUDIT_ENTRIES = gettext_noop("Audit entries, cleaned")

_DECIDED = (Call.Status.APPROVED, Call.Status.REJECTED, Call.Status.CANCELLED)


def export_decisions(subject: Subject) -> list[Any]:
    return list(subject.decisions().order_by("pk").values())


async def cancel_waiting_calls(erasure: Erasure) -> None:
    """To decide or run one would store its arguments anew, in places that have been cleared."""
    await cancel_those_yet_to_run(erasure, erasure.subject.calls())


async def erase_decisions(erasure: Erasure) -> None:
    """Who decided, how and when stays."""
    subject = erasure.subject
    calls, decided = subject.calls().values("pk"), subject.decisions().values("subject")
    about_them = Q(call_id__in=calls) | Q(call_id__in=decided)
    notices = Message.objects.filter(about_them, role=Message.Role.BOT, state=Message.State.CONSUMED)
    await erasure.change(notices, delete_notices, gettext_noop("Notices to approvers"))
    await erasure.change(subject.decisions(), _empty, AUDIT_ENTRIES)

    with_arguments = AuditEntry.objects.filter(action__in=_DECIDED, after__isnull=False)
    # Calls that were pruned before entries said whose they were have no stream.
    nearby = with_arguments.filter(stream_id__in=["", *(group.stream.pk for group in subject.groups)])
    if subject.sender:
        await erasure.change(nearby, partial(_clean, subject.words))
    if count := await read_aside(with_arguments.filter(stream_id="").count):
        template = gettext_noop(
            "Arguments in the audit log whose calls an earlier version pruned, "
            "so that it is not known whose they are: %(count)s."
        )
        erasure.leave(template, count=count)


def delete_notices(notices: QuerySet[Message]) -> None:
    for stream_id, platform_id in notices.values_list("stream_id", "delivery__platform_id"):
        if platform_id:
            for reply in MessageDetail.objects.filter(
                message__stream=stream_id, message__reply_to=platform_id
            ):
                remove_quote(reply)
    notices.delete()


def _empty(entries: QuerySet[AuditEntry]) -> None:
    entries.update(before=None, after=None, sender="")


def _clean(words: Words, entries: QuerySet[AuditEntry]) -> None:
    for entry in entries:
        entry.before, entry.after = words.removed_from([entry.before, entry.after])
        entry.save(update_fields=["before", "after"])
