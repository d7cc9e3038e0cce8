"""What a trace leads to: the approvals that it asked for, and the turns before and after them."""

from collections.abc import Sequence
from dataclasses import dataclass

from components.models import Call, Message, Turn


@dataclass(frozen=True)
class Approval:
    call: Call
    follow_up_id: str
    """The turn in which the bot was told the outcome, if there has been one."""


def approvals_of(turn: Turn, calls: Sequence[Call]) -> list[Approval]:
    asked = [call for call in calls if call.expires_at or call.status == Call.Status.UNKNOWN]
    return [
        Approval(call, _follow_up_id(turn, call) if call.status != Call.Status.PENDING else "")
        for call in asked
    ]


def _follow_up_id(turn: Turn, call: Call) -> str:
    """One query for each call can stop at its outcome, however long the conversation has gone on since."""
    later = Message.objects.filter(stream_id=turn.stream_id, placed_at__gte=turn.started_at)
    outcomes = later.filter(role=Message.Role.SYSTEM, call_id=call.id).order_by("placed_at")
    return outcomes.values_list("turn_id", flat=True).first() or ""


def calls_followed_up(turn: Turn) -> list[Call]:
    """Those of earlier turns whose outcome started this one."""
    outcomes = Message.objects.filter(pk__in=turn.batch).exclude(call_id="")
    return list(Call.objects.filter(pk__in=outcomes.values("call_id")).only("turn_id", "name", "signature"))
