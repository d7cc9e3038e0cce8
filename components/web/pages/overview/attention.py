"""What needs a person's attention, and what the console is connected to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Q

from components.calls.policy.gate import Gate
from components.llm.outages import subject_of
from components.models import Call, Component, Plugin, Problem, Stream
from components.sdk import ComponentType
from components.sdk.llm import ModelEntry
from components.tracing.health import Source
from components.tracing.stored_problems import MCP_SERVERS, is_mcp_server

_MOST_USABLES = 8


@dataclass(frozen=True)
class Trouble:
    signature: str
    failures: int
    resting_until: datetime | None


def troubled_usables(gate: Gate, since: datetime) -> list[Trouble]:
    """The resting ones first, then those that failed most often."""
    failed = Call.objects.filter(status=Call.Status.FAILED).values_list("signature")
    is_recent = Q(created_at__gte=since)
    # Each of these has an index. One query that left out the replays would read every failed call.
    everywhere = failed.filter(is_recent).annotate(count=Count("*"))
    replays = Stream.objects.filter(transport=Stream.REPLAY)
    in_replays = failed.filter(stream__in=replays).annotate(count=Count("pk", filter=is_recent))
    failures = Counter(dict(everywhere)) - Counter(dict(in_replays))
    troubles = [
        Trouble(signature, failures.get(signature, 0), gate.health.resting_until(signature))
        for signature in gate.registry.catalog.usables
        if signature in failures or gate.health.resting_until(signature)
    ]
    return sorted(troubles, key=lambda one: (not one.resting_until, -one.failures))[:_MOST_USABLES]


def connecting_plugins() -> list[tuple[Plugin, bool]]:
    """The plugins of adapters and of MCP servers, each with whether it is an MCP server's."""
    has_adapter = Q(pk__in=Component.objects.filter(kind=ComponentType.ADAPTER).values("plugin"))
    found = Plugin.objects.filter(MCP_SERVERS | has_adapter).exclude(status=Plugin.Status.MISSING)
    return [(plugin, is_mcp_server(plugin)) for plugin in found]


def failing_connections(problems: Sequence[Problem], actor: ModelEntry) -> dict[str, object]:
    """What the list of connections marks."""
    models = [one for one in problems if one.source == Source.PROVIDER]
    links = [one for one in problems if one.source in (Source.PLATFORM, Source.MCP)]
    return {
        "actor_fails": any(one.subject == subject_of(actor) for one in models),
        "failing_providers": {one.summary["values"]["provider"] for one in models},
        "disconnected": {one.subject.partition(":")[0] for one in links},
    }
