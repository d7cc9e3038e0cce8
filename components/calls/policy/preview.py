"""What a change of policy would have done to recent calls, before it is saved."""

from dataclasses import dataclass, replace
from datetime import timedelta

from django.utils import timezone

from components.calls.policy.gate import Gate
from components.calls.policy.rules import Place
from components.calls.policy.store import Changes, with_changes
from components.models import Call, Mode

_LOOKING_BACK = timedelta(days=7)
MOST_CALLS = 2000


@dataclass(frozen=True)
class Difference:
    call: Call
    before: str
    after: str


@dataclass(frozen=True)
class Preview:
    examined: int
    """The latest calls of the last week, up to MOST_CALLS."""
    differences: list[Difference]


def preview_rules(gate: Gate, changes: Changes) -> Preview:
    """Decide recent calls again with each rule's new mode, or without the rule for None. It runs queries."""
    # Rests and grants come and go, so they would only blur what the rules themselves do.
    present = replace(gate.policy, unresolved=frozenset(), grants={})
    before, after = (Gate(gate.registry, policy) for policy in (present, with_changes(present, changes)))
    usables = gate.registry.catalog.usables
    calls = (
        Call.objects.filter(signature__in={key.signature for key in changes} & usables.keys())
        .filter(created_at__gte=timezone.now() - _LOOKING_BACK, stream__replay__isnull=True)
        .exclude(status=Call.Status.INVALID)
        .select_related("stream", "turn")
        .only(
            "signature",
            "arguments",
            "level",
            "status",
            "created_at",
            "sender_name",
            "turn__director",
            "stream",
        )
        .order_by("-created_at")[:MOST_CALLS]
    )
    differences = []
    for call in calls:
        stream = call.stream
        place = Place(stream.platform, stream.chat_type, stream.pk, call.level, call.turn.director)
        place = place._replace(on_real_platform=stream.on_real_platform, parent_id=stream.parent_id)
        old, new = (
            one.decide(usables[call.signature], place, call.arguments).mode for one in (before, after)
        )
        if old != new:
            differences.append(Difference(call, Mode(old), Mode(new)))
    return Preview(len(calls), differences)
