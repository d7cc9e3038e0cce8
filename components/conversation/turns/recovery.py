"""Picking up after a process, however it ended."""

from dataclasses import dataclass

from django.utils import timezone
from django.utils.translation import gettext_noop

from components.calls.settle import end_without_running
from components.conversation.approvals.outcomes import post_outcome
from components.conversation.outbound.outbox_store import end_claims
from components.models import Call, Message, PolicyVersion, Process, Progress, Turn
from components.models.phrase import phrase

_DIED = phrase(gettext_noop("The server stopped while it was running."))


@dataclass(frozen=True)
class Recovered:
    rows: list[Message | Call | Turn]
    """What open pages should hear of."""
    streams: set[str]
    """Those that have work, now or at a set time."""
    unanswered: list[Turn]
    """Chatters' turns that were cut off before they had said anything."""


def recover() -> Recovered:
    """Close what was cut off, in every process that has no row. Run it as one transaction."""
    living = Process.objects.values("pk")
    rows: list[Message | Call | Turn] = []
    for call in Call.objects.filter(status=Call.Status.RUNNING).exclude(turn__process__in=living):
        if end_without_running(call, Call.Status.UNKNOWN, _DIED):
            # Someone who was promised an outcome gets a turn; otherwise a notice is enough.
            rows += call, post_outcome(call, starts_turn=call.decided_at is not None)
            PolicyVersion.advance()
    cut_off = Turn.objects.filter(status=Turn.Status.RUNNING).exclude(process__in=living)
    ids = list(cut_off.values_list("pk", flat=True))
    cut_off.update(status=Turn.Status.INTERRUPTED, error=_DIED, ended_at=timezone.now())
    turns = list(Turn.objects.filter(pk__in=ids))
    rows += turns
    end_claims()
    with_work = (
        Message.objects.filter(Message.UNANSWERED),
        Call.objects.filter(status=Call.Status.APPROVED),
        Progress.objects.filter(pause__has_key="wait"),
    )
    streams = {key for found in with_work for key in found.values_list("stream_id", flat=True)}
    return Recovered(rows, streams, [turn for turn in turns if turn.batch and not turn.sends])
