"""A turn's offer as it is stored, and as it is read back."""

import hashlib
from collections.abc import Container
from dataclasses import dataclass
from typing import Any, cast

import orjson
from django.utils.translation import gettext_noop

from components.calls.offer.selection import MEMORY_TOOL, PAGE_TOOL, SEARCH_TOOL
from components.calls.policy.gate import NOT_LOADED
from components.calls.scope import Caller
from components.models import Component, Mode, Offer, Turn
from components.models.phrase import Phrase, in_english, phrase

_NOT_ASKED_FOR = phrase(gettext_noop("The chatter did not offer it in this turn."))
_NOT_RELEVANT = phrase(gettext_noop("Allowed, but not among the most relevant to this message."))
_NOT_NEEDED = {
    SEARCH_TOOL: phrase(gettext_noop("Offered only when there are too many usables to send them all.")),
    PAGE_TOOL: phrase(gettext_noop("Offered only after a result was cut.")),
    MEMORY_TOOL: phrase(gettext_noop("Offered only when memory has more than the request holds.")),
}
_OFFERS_KEPT = 4
_DIGEST_CHARACTERS = 16  # Each turn stores it twice.
_LISTED_SINGLY = 100


@dataclass(frozen=True)
class TurnOffer:
    offered: list[dict[str, Any]]
    """Each {signature, mode, schema}."""
    hidden: list[dict[str, Any]]
    """Each {signature, reason}; the reason is a phrase."""

    @property
    def first_offered(self) -> list[dict[str, Any]]:
        return self.offered[:_LISTED_SINGLY]

    @property
    def other_offered(self) -> list[str]:
        """Their signatures."""
        return [item["signature"] for item in self.offered[_LISTED_SINGLY:]]

    @property
    def first_hidden(self) -> list[dict[str, Any]]:
        return self.hidden[:_LISTED_SINGLY]

    @property
    def other_hidden(self) -> list[dict[str, Any]]:
        """Each {reason, signatures}. They may be a thousand, and most have the same reason."""
        groups: dict[str, dict[str, Any]] = {}
        for item in self.hidden[_LISTED_SINGLY:]:
            group = groups.setdefault(
                in_english(item["reason"]), {"reason": item["reason"], "signatures": []}
            )
            group["signatures"].append(item["signature"])
        return list(groups.values())


def build_offer(caller: Caller) -> Offer:
    """The row that records a turn's offer. A recent one is reused, since many schemas are slow to digest."""
    record, latest = caller.offer, caller.turn.gate.standing(caller.turn.place).offers
    for eligible, hidden, offer in latest:
        if eligible == record.eligible and hidden == record.hidden:
            return offer
    offer = _new_offer(caller)
    latest[:] = [(dict(record.eligible), dict(record.hidden), offer), *latest][:_OFFERS_KEPT]
    return offer


def _new_offer(caller: Caller) -> Offer:
    """Account for every public usable that the host knows."""
    gate, record = caller.turn.gate, caller.offer
    hidden: dict[str, Phrase] = {
        signature: NOT_LOADED
        for signature, row in gate.policy.components.items()
        if row.missing and row.kind in Component.USABLE_KINDS and not row.agent
        if signature not in record.eligible
    }
    for usable in gate.registry.catalog.public_by_class.values():
        if usable.signature not in record.eligible and usable.signature not in record.hidden:
            decision = gate.decide(usable, caller.turn.place)
            hidden[usable.signature] = decision.reason if decision.mode == Mode.OFF else _NOT_ASKED_FOR
    content = {
        "eligible": [
            {"signature": signature, "mode": mode, "schema": usable.schema}
            for signature, (usable, mode) in sorted(record.eligible.items())
        ],
        "hidden": [
            {"signature": s, "reason": reason} for s, reason in sorted((hidden | record.hidden).items())
        ],
    }
    return Offer(digest=hashlib.sha256(orjson.dumps(content)).hexdigest()[:_DIGEST_CHARACTERS], **content)


def mark_shown(offer: Offer, shown: Container[str]) -> str:
    """A number in hexadecimal, with a bit for each eligible usable: set if requests carried it."""
    return f"{sum(1 << place for place, item in enumerate(offer.eligible) if item['signature'] in shown):x}"


def shown_signatures(turn: Turn) -> list[str] | None:
    """None if requests carried all that was eligible."""
    if turn.offer is None or not isinstance(turn.shown, str):  # Earlier versions stored the list.
        return cast("list[str] | None", turn.shown)
    bits = int(turn.shown, 16)
    return [item["signature"] for place, item in enumerate(turn.offer.eligible) if bits >> place & 1]


def read_offer(turn: Turn) -> TurnOffer:
    """What a stored turn offered and hid. It runs a query, unless the offer was selected with the turn."""
    if turn.offer is None:
        return TurnOffer([], [])
    offered, hidden, shown = [], list(turn.offer.hidden), shown_signatures(turn)
    for item in turn.offer.eligible:
        if shown is None or item["signature"] in shown:
            offered.append(item)
        else:
            reason = _NOT_NEEDED.get(item["signature"], _NOT_RELEVANT)
            hidden.append({"signature": item["signature"], "reason": reason})
    return TurnOffer(offered, hidden)
