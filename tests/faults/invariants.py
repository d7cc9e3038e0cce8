"""What must hold after any faults. Each function yields its breaches."""

import re
from collections import Counter

from tests.faults.evidence import is_a_leavers

# Other texts of the bot's, such as that it was restarted, may rightly come more than once.
_UNIQUE = re.compile(r"\d+th time|⏰")
# A reminder that waits a minute for its platform gains this on the way out, after it was stored.
_LATE_NOTE = re.compile(r"\n\n\(This comes late\..*")


def breaches(evidence, records):
    checks = [_messages_are_kept, _actions_are_allowed, _records_are_true, _nothing_is_unfinished]
    checks += [_reminders_come_once, _replies_arrive_once, _events_are_told_once]
    checks += [_the_index_is_true, _nothing_erased_is_back, _refusals_are_orderly]
    return [breach for check in checks for breach in check(evidence, records)]


def _messages_are_kept(evidence, records):
    copies = Counter(tag for tag, _, _ in records.messages)
    for tag in evidence.acknowledged | copies.keys():
        if copies[tag] != 1:
            yield f"{tag} is stored {copies[tag]} times"
    for tag, state, has_turn in records.messages:
        if not has_turn or (state == "read" and tag not in evidence.shown_to_model):
            yield f"{tag} was taken by no turn"


def _actions_are_allowed(evidence, records):
    for tag, count in Counter(tag for _, tag, _ in evidence.runs).items():
        if count > 1:
            yield f"{tag} ran {count} times"
    waited = {tag for tag, _, had_to_wait, _ in records.calls if had_to_wait}
    for action, tag, started in evidence.runs:
        approved = evidence.approval_sent_at.get(tag)
        if (action == "guarded" or tag in waited) and (approved is None or started < approved):
            yield f"{tag} ran unapproved"
        # One that was asked for before the switch may rightly start just after it.
        asked = approved or evidence.called_at[tag]
        if any(since < asked and started < until for since, until in evidence.off[action]):
            yield f"{tag} ran while off"


def _records_are_true(evidence, records):
    ran = {tag for _, tag, _ in evidence.runs}
    statuses = {(tag, status) for tag, status, _, _ in records.calls}
    for tag in ran - {tag for tag, status in statuses if status in ("succeeded", "failed", "unknown")}:
        if not is_a_leavers(tag):
            yield f"{tag} ran with no record of it"
    for tag in {tag for tag, status in statuses if status == "succeeded"} - ran:
        yield f"{tag} is recorded as done, and never ran"
    for tag, decision in evidence.decided.items():
        ends = {"rejected"} if decision == "reject" else {"succeeded", "failed", "unknown", "cancelled"}
        if statuses.isdisjoint((tag, end) for end in ends) and not is_a_leavers(tag):
            yield f"{tag} lost its decision"
    for tag, status, had_to_wait, reports in records.calls:
        if had_to_wait and status != "pending" and reports != 1:
            yield f"{tag} had its outcome reported {reports} times"


def _nothing_is_unfinished(evidence, records):
    for kind, name, state in records.unfinished:
        yield f"The {kind} {name} is left {state}"


def _reminders_come_once(evidence, records):
    sent = Counter(records.reminders_sent)
    for tag in records.reminders_set | sent.keys():
        if sent[tag] != 1 and not is_a_leavers(tag):
            yield f"The reminder {tag} came {sent[tag]} times"


def _replies_arrive_once(evidence, records):
    arrived = Counter(_LATE_NOTE.sub("", text) for text in evidence.arrived)
    for stored, state in records.deliveries:
        text = _LATE_NOTE.sub("", stored)
        is_doubled = arrived[text] > 1 and _UNIQUE.search(text)
        # Only one that was on its way at a kill may be in doubt.
        is_accounted_for = state == "unknown" or (state == "delivered" and arrived[text])
        if is_doubled or not is_accounted_for:
            yield f"“{text}” is {state}, and arrived {arrived[text]} times"


def _events_are_told_once(evidence, records):
    told = Counter(records.events)
    for event in evidence.events | told.keys():
        if told[event] != 1:
            yield f"{event} was told {told[event]} times"


def _the_index_is_true(evidence, records):
    for tag in records.not_recalled:
        yield f"{tag} cannot be recalled"
    for word in set(evidence.shelved.values()) - records.words_found:
        yield f"{word} is not found"
    for word in evidence.unshelved & records.words_found:
        yield f"{word} is still found"


def _nothing_erased_is_back(evidence, records):
    for tag in evidence.erased & records.leavers_left:
        yield f"{tag} was erased, and is there"


def _refusals_are_orderly(evidence, records):
    for request in evidence.crashed:
        yield f"{request} answered 500"


def never_tried(evidence, records):
    """What did not happen once, so that its promise was kept only for lack of a chance to break it."""
    seen = {
        "a decision": evidence.decided,
        "an Action": evidence.runs,
        "an event": evidence.events,
        "an erasure": evidence.erased,
        "a document's replacement": evidence.unshelved,
        "a reminder": records.reminders_sent,
        "a reply to a platform": evidence.arrived,
    }
    return [name for name, cases in seen.items() if not cases]
