"""The stored totals, added up by the hours or days of the site's time zone."""

from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from itertools import pairwise

from django.utils import timezone

from components.models import Usage
from components.models.statements import fetch, moment, table

_SUMMED = ("turns", "failed_turns", "seconds", "input_tokens", "output_tokens", "cost")
_NEVER = datetime(9999, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Period:
    label: str
    turns: float = 0
    failed_turns: float = 0
    seconds: float = 0
    input_tokens: float = 0
    output_tokens: float = 0
    cost: float = 0

    @property
    def tokens(self) -> float:
        return self.input_tokens + self.output_tokens

    @property
    def latency(self) -> float:
        return self.seconds / self.turns if self.turns else 0

    @property
    def failed_percent(self) -> float:
        return 100 * self.failed_turns / self.turns if self.turns else 0


def last_hours(count: int) -> dict[datetime, str]:
    """The start of each, with its label. They are counted in UTC, where no hour is skipped or repeated."""
    latest = timezone.localtime().replace(minute=0, second=0, microsecond=0).astimezone(UTC)
    starts = (latest - timedelta(hours=back) for back in reversed(range(count)))
    return {start: f"{timezone.localtime(start):%H:%M}" for start in starts}


def last_days(count: int) -> dict[datetime, str]:
    today, zone = timezone.localdate(), timezone.get_current_timezone()
    days = (today - timedelta(days=back) for back in reversed(range(count)))
    return {datetime.combine(day, time.min, zone).astimezone(UTC): f"{day:%m-%d}" for day in days}


def add_up(labels: dict[datetime, str]) -> list[Period]:
    """The last period has no end. The database adds, since 90 days have thousands of quarters of an hour."""
    bounds = [moment(bound) for pair in pairwise([*labels, _NEVER]) for bound in pair]
    periods = ", ".join(f"({number}, %s, %s)" for number in range(len(labels)))
    rows = fetch(
        f"SELECT column1, {', '.join(f'sum({name})' for name in _SUMMED)}"
        f" FROM (VALUES {periods}) AS period JOIN {table(Usage)} ON start >= column2 AND start < column3"
        " GROUP BY column1",
        *bounds,
    )
    # PostgreSQL gives a sum of large integers as a decimal.
    totals = {
        number: [int(one) if isinstance(one, Decimal) else one for one in sums] for number, *sums in rows
    }
    return [Period(label, *totals.get(number, ())) for number, label in enumerate(labels.values())]


def total_of(periods: list[Period]) -> Period:
    return Period("", *(sum(getattr(period, name) for period in periods) for name in _SUMMED))
