"""The overview's days, hours and charts."""

import re
from datetime import UTC, datetime, timedelta
from unittest.mock import Mock, patch

import pytest
from django.utils import timezone

from components.models import Stream, Usage
from components.web.display import figures
from components.web.pages.overview.attention import Trouble, troubled_usables
from components.web.pages.overview.charts import bar_chart
from components.web.pages.overview.periods import add_up, last_days, last_hours


def at(moment):
    return patch("django.utils.timezone.now", return_value=datetime.fromisoformat(moment))


@pytest.mark.django_db
def test_a_day_ends_at_the_sites_midnight():
    for minute, turns in ((0, 1), (15, 10)):
        Usage.objects.create(start=datetime(2026, 3, 1, 18, minute, tzinfo=UTC), turns=turns)
    with timezone.override("Asia/Kathmandu"), at("2026-03-02T06:00Z"):
        days = add_up(last_days(3))
    assert [(day.label, day.turns) for day in days] == [("02-28", 0), ("03-01", 1), ("03-02", 10)]


@pytest.mark.django_db
def test_a_usables_failures_are_counted_without_old_ones_and_those_of_replays():
    now = timezone.now()
    for transport, signature, ages in (
        ("api", "a", (0, 1, 9)),
        ("replay", "a", (0, 9)),
        ("replay", "b", (0,)),
    ):
        stream, _ = Stream.objects.get_or_create(id=transport, transport=transport)
        failed = {
            "turn": stream.turns.create(level=2),
            "level": 2,
            "status": "failed",
            "signature": signature,
        }
        for days in ages:
            stream.calls.create(created_at=now - timedelta(days=days), **failed)
    gate = Mock(**{"registry.catalog.usables": ["a", "b"], "health.resting_until.return_value": None})
    assert troubled_usables(gate, now - timedelta(days=7)) == [Trouble("a", 2, None)]


def test_an_hour_that_the_clocks_repeat_is_shown_twice():
    with timezone.override("Europe/Berlin"), at("2026-10-25T02:30Z"):
        assert list(last_hours(4).values()) == ["01:00", "02:00", "02:00", "03:00"]


def test_a_chart_has_a_round_scale_and_shows_the_smallest_value():
    chart = bar_chart(["a", "b", "c"], [[0], [1], [730]], figures.exact)
    assert chart.scale == ["800", "400", "0"]
    assert re.findall(r'height="(\d+\.\d+%)"', chart.columns) == ["0.00%", "1.50%", "91.25%"]


def test_figures_are_short_and_a_small_cost_is_not_zero():
    assert [figures.compact(count) for count in (None, 999, 1234, 999_600)] == ["0", "999", "1.23k", "1M"]
    assert [figures.money(cost) for cost in (0, 0.00001, 0.0123, 1234.5)] == [
        "0",
        "<0.0001",
        "0.0123",
        "1,234.50",
    ]
