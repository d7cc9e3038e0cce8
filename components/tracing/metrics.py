"""Prometheus metrics, counted from the traces of this process."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest
from prometheus_client.metrics_core import Metric
from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.registry import Collector

from components.models import Problem
from components.tracing.health import Source
from components.tracing.trace import TracePart

_WAITING = "mofox_calls_needing_a_person"
_PROBLEMS = "mofox_problems"
_SECONDS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._turns = Counter("mofox_turns", "Turns that ended.", ["platform", "status"], registry=registry)
        self._turn_seconds = Histogram(
            "mofox_turn_seconds", "Length of turns.", buckets=_SECONDS, registry=registry
        )
        self._calls = Counter(
            "mofox_calls",
            "Calls; one that waits counts again once run.",
            ["signature", "status"],
            registry=registry,
        )
        self._requests = Counter(
            "mofox_model_requests", "Tries of a model.", ["model", "status"], registry=registry
        )
        self._tokens = Counter("mofox_tokens", "Tokens.", ["model", "direction"], registry=registry)
        self._cost = Counter(
            "mofox_cost", "Cost, in the currency of the prices.", ["model"], registry=registry
        )
        self._waiting = Gauge(_WAITING, "Pending, or of unknown outcome.", registry=registry)
        self._problems = Gauge(_PROBLEMS, "Parts that are failing now.", ["source"], registry=registry)
        self._series = cache(Counter.labels)  # Looking one up costs more than adding to it.

    def count(self, part: TracePart) -> None:
        turn = part.turn
        if part.is_first and turn.ended_at:
            self._series(self._turns, part.stream.platform, turn.status).inc()
            self._turn_seconds.observe((turn.ended_at - turn.started_at).total_seconds())
        for span in part.spans:
            details = span["details"]
            if span["kind"] == "call" and "status" in details and "repeats" not in details:
                self._series(self._calls, details["signature"], details["status"]).inc()
            elif span["kind"] == "model":
                model = details.get("model", "")
                self._series(self._requests, model, "failed" if span["error"] else "succeeded").inc()
                self._series(self._cost, model).inc(details.get("cost", 0))
                for direction in ("input", "output"):
                    self._series(self._tokens, model, direction).inc(details.get(f"{direction}_tokens", 0))

    def counted(self) -> str:
        return generate_latest(self._registry).decode()

    def render(
        self, calls_needing_a_person: int, problems: Sequence[Problem], of_workers: Mapping[str, str]
    ) -> bytes:
        """`of_workers` is what each has counted, by a name that becomes its `worker` label."""
        self._waiting.set(calls_needing_a_person)
        for source in Source:
            self._problems.labels(source).set(sum(problem.source == source for problem in problems))
        if not of_workers:
            return generate_latest(self._registry)
        families = {family.name: family for family in text_string_to_metric_families(self.counted())}
        for worker, text in of_workers.items():
            for family in text_string_to_metric_families(text):
                if family.name not in (_WAITING, _PROBLEMS):  # Those are for the whole cluster already.
                    merged = families.setdefault(
                        family.name, Metric(family.name, family.documentation, family.type)
                    )
                    merged.samples += [
                        one._replace(labels=one.labels | {"worker": worker}) for one in family.samples
                    ]
        return generate_latest(_Collected(families.values()))


@dataclass(frozen=True)
class _Collected(Collector):
    families: Iterable[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.families
