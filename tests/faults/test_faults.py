"""A short run of the fault test, and proof that its checks can fail."""

import copy

import pytest

from tests.faults.invariants import breaches
from tests.faults.run import Run


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    run = Run(tmp_path_factory.mktemp("faults"), seed=1)
    return run.evidence, run.play(kills=3)


def test_no_promise_is_broken(outcome):
    evidence, records = outcome
    assert breaches(evidence, records) == []
    assert evidence.acknowledged
    assert evidence.runs


def _add_a_sound_call(evidence, records):
    """Times before 0 are clear of all that really happened."""
    evidence.acknowledged.add("x")
    evidence.shown_to_model.add("x")
    evidence.called_at["x"], evidence.approval_sent_at["x"], evidence.decided["x"] = -5, -4, "approve"
    evidence.runs.append(["guarded", "x", -3])
    records.messages.append(("x", "read", True))
    records.calls.append(("x", "succeeded", True, 1))
    records.reminders_set.add("x")
    records.reminders_sent.append("x")
    records.deliveries.append(("⏰ x", "delivered"))
    evidence.arrived.append("⏰ x")
    evidence.events.add("x")
    records.events.append("x")
    evidence.shelved["x.txt"] = "x"
    records.words_found.add("x")
    evidence.erased.add("x")


_TAMPERINGS = {
    "x is stored 0 times": lambda seen, stored: stored.messages.pop(),
    "x is stored 2 times": lambda seen, stored: stored.messages.append(stored.messages[-1]),
    "x was taken by no turn": lambda seen, stored: seen.shown_to_model.remove("x"),
    "x ran 2 times": lambda seen, stored: seen.runs.append(seen.runs[-1]),
    "x ran unapproved": lambda seen, stored: seen.approval_sent_at.pop("x"),
    "x ran while off": lambda seen, stored: seen.off["guarded"].append((-4.5, -2)),
    "x ran with no record of it": lambda seen, stored: stored.calls.pop(),
    "x is recorded as done, and never ran": lambda seen, stored: seen.runs.pop(),
    "x lost its decision": lambda seen, stored: seen.decided.update(x="reject"),
    "x had its outcome reported 2 times": lambda seen, stored: stored.calls.append(("x", "failed", True, 2)),
    "The call x is left running": lambda seen, stored: stored.unfinished.append(("call", "x", "running")),
    "The reminder x came 0 times": lambda seen, stored: stored.reminders_sent.pop(),
    "The reminder x came 2 times": lambda seen, stored: stored.reminders_sent.append("x"),
    "“⏰ x” is delivered, and arrived 0 times": lambda seen, stored: seen.arrived.pop(),
    "“⏰ x” is delivered, and arrived 2 times": lambda seen, stored: seen.arrived.append("⏰ x"),
    "x was told 0 times": lambda seen, stored: stored.events.pop(),
    "x was told 2 times": lambda seen, stored: stored.events.append("x"),
    "x cannot be recalled": lambda seen, stored: stored.not_recalled.append("x"),
    "x is not found": lambda seen, stored: stored.words_found.remove("x"),
    "x is still found": lambda seen, stored: seen.unshelved.add("x"),
    "x was erased, and is there": lambda seen, stored: stored.leavers_left.add("x"),
    "PUT x answered 500": lambda seen, stored: seen.crashed.add("PUT x"),
}


@pytest.mark.parametrize("breach", _TAMPERINGS)
def test_each_check_can_fail(outcome, breach):
    evidence, records = copy.deepcopy(outcome)
    _add_a_sound_call(evidence, records)
    assert breach not in breaches(evidence, records)
    _TAMPERINGS[breach](evidence, records)
    assert breach in breaches(evidence, records)


def test_a_reminder_that_says_it_is_late_is_the_same_reminder(outcome):
    evidence, records = copy.deepcopy(outcome)
    _add_a_sound_call(evidence, records)
    evidence.arrived[-1] += "\n\n(This comes late. It was due at 2026-01-01 08:00.)"
    assert breaches(evidence, records) == []
    evidence.arrived.append("⏰ x")
    assert breaches(evidence, records) == ["“⏰ x” is delivered, and arrived 2 times"]
