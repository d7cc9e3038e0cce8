"""Adding what requests have cost to the stored totals. For the database thread."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Model
from django.utils import timezone

from components.llm.metering import Tokens
from components.models import PersonUsage, SiteUsage, TaskUsage, Usage
from components.models.statements import insert, table

Payer = tuple[str, str]
"""A platform and a sender's id."""


def _adding_up(model: type[Model], key: str, *totals: str) -> str:
    sums = ", ".join(f"{name} = {table(model)}.{name} + excluded.{name}" for name in totals)
    return f"({key}) DO UPDATE SET {sums}"


_AMOUNTS = ("input_tokens", "output_tokens", "cost")
_TO_THE_QUARTER = _adding_up(Usage, "start", "turns", "failed_turns", "seconds", *_AMOUNTS)
_TO_THE_TASK = _adding_up(TaskUsage, "hour, task, model", "requests", "cached_tokens", *_AMOUNTS)
_TO_THE_PERSON = _adding_up(PersonUsage, "platform, sender_id, hour", "cost")
_TO_THE_SITE = _adding_up(SiteUsage, "platform, day", "tokens", "cost")


@dataclass(frozen=True)
class Charge:
    """One request."""

    task: str
    model: str
    tokens: Tokens
    cost: float
    payers: tuple[Payer, ...]
    """They share the cost evenly."""
    site: str = ""
    """The platform of the site in whose conversation it was made."""


def quarter_of(moment: datetime) -> datetime:
    return moment.replace(minute=moment.minute // 15 * 15, second=0, microsecond=0)


def add_to_totals(usage: Usage, charges: Sequence[Charge] = ()) -> None:
    """Add `usage` and the charges to its quarter of an hour, and the charges to their tasks and payers."""
    hour = timezone.localtime(usage.start).replace(minute=0)
    tasks: dict[tuple[str, str], TaskUsage] = {}
    people: dict[Payer, float] = defaultdict(float)
    for charge in charges:
        if (key := (charge.task, charge.model)) not in tasks:
            tasks[key] = TaskUsage(hour=hour, task=charge.task, model=charge.model)
        task = tasks[key]
        task.requests += 1
        task.cached_tokens += charge.tokens.cached
        for total in (usage, task):
            total.input_tokens += charge.tokens.input
            total.output_tokens += charge.tokens.output
            total.cost += charge.cost
        for payer in charge.payers:
            people[payer] += charge.cost / len(charge.payers)
    if not (usage.turns or charges):
        return
    # Always in one order, or two of PostgreSQL's transactions could wait for each other.
    insert(usage, on_conflict=_TO_THE_QUARTER)
    for key in sorted(tasks):
        insert(tasks[key], on_conflict=_TO_THE_TASK)
    for (platform, sender_id), cost in sorted(people.items()):
        share = PersonUsage(hour=hour, platform=platform, sender_id=sender_id, cost=cost)
        insert(share, on_conflict=_TO_THE_PERSON)
    for charge in sorted((one for one in charges if one.site), key=lambda one: one.site):
        tokens = charge.tokens.input + charge.tokens.output
        used = SiteUsage(platform=charge.site, day=hour.date(), tokens=tokens, cost=charge.cost)
        insert(used, on_conflict=_TO_THE_SITE)
