"""Deciding which usables a caller may offer, and recording why the others are absent."""

import inspect
from collections.abc import Iterable, Sequence
from functools import partial

from django.conf import settings
from django.utils.translation import gettext_noop

from components.calls.instances import instantiate
from components.calls.policy.rules import Decision
from components.calls.scope import Caller, TurnScope
from components.models import Mode
from components.models.phrase import Phrase, in_english, phrase, verbatim
from components.registry.catalog import Usable
from components.runtime.guard import Fault, attempt_each_within
from components.sdk.agent import BaseAgent
from components.sdk.usables import BaseUsable
from components.tracing.secrets import redact
from components.tracing.spans import span

NO_CALLS = "no_calls"
"""In a message's `extra`: its sender wants an answer for which nothing is called."""
_NONE_WANTED = phrase(gettext_noop("The client asked for an answer without calls."))


async def find_usable(caller: Caller, cls: type) -> Usable | None:
    """The registered usable for a class, as this caller may see it."""
    registry, agent = caller.turn.gate.registry, caller.agent
    within = agent.signature if agent else ""
    usable = registry.catalog.find(cls, within) or caller.turn.catalog.find(cls, within)
    # A chatter that lives across turns may hold a class from before a reload.
    if usable is None:
        successor = registry.catalog.usables.get(vars(cls).get("_signature_", ""))
        if successor and successor.agent in ("", within):
            usable = successor
    if usable or not agent or not issubclass(cls, BaseUsable):
        return usable
    if agent.cls._get_extra_usables is BaseAgent._get_extra_usables:  # type: ignore[attr-defined]
        return None
    return await registry.adopt(agent, cls)


async def find_usables(caller: Caller, classes: Iterable[type]) -> dict[type, Usable | None]:
    public = caller.turn.gate.registry.catalog.public_by_class
    return {cls: public.get(cls) or await find_usable(caller, cls) for cls in classes}


async def offer(caller: Caller, usables: Sequence[Usable]) -> list[Usable]:
    """The usables that the caller may offer: policy is asked first, then each one's `go_activate`."""
    turn, record = caller.turn, caller.offer
    record.requested = None
    with span("offer", caller.agent.signature if caller.agent else "") as step, turn.stopwatch.paused():
        allowed = recheck(caller, usables)
        indifferent = turn.gate.standing(turn.place).indifferent
        choosy = [usable for usable in allowed if usable not in indifferent]
        refusals = await _refusals(choosy, turn)
        for usable, refusal in refusals.items():
            _hide(caller, usable, refusal)
        kept = [u for u in allowed if u.signature in record.eligible] if refusals else allowed
        step.details = {"eligible": len(kept), "hidden": len(usables) - len(kept)}
        if caller.parent:
            # The turn's own offer is stored apart, once for all turns that share it.
            hidden = {signature: in_english(reason) for signature, reason in record.hidden.items()}
            step.output = {"offered": [usable.signature for usable in kept], "hidden": hidden}
    return kept


async def offer_unseen(caller: Caller, usables: Iterable[Usable]) -> None:
    """Offer those that reached a request or a call without having been offered in this turn."""
    record = caller.offer
    unseen = [u for u in usables if u.signature not in record.eligible and u.signature not in record.hidden]
    if unseen:
        await offer(caller, unseen)


async def eligible_among(caller: Caller, classes: list[type]) -> tuple[list[Usable], list[type]]:
    """Of a request's classes, the usables that it may carry now, and the classes that are not registered."""
    turn, record = caller.turn, caller.offer
    if record.requested and record.requested[:2] == (turn.gate.standing(turn.place), classes):
        return record.requested[2:]
    found = await find_usables(caller, classes)
    usables = list({usable.signature: usable for usable in found.values() if usable}.values())
    await offer_unseen(caller, usables)
    eligible = recheck(caller, [usable for usable in usables if usable.signature in record.eligible])
    unregistered = [cls for cls, usable in found.items() if not usable]
    record.requested = (turn.gate.standing(turn.place), classes, eligible, unregistered)
    return eligible, unregistered


def recheck(caller: Caller, usables: Iterable[Usable]) -> list[Usable]:
    """Keep the usables that policy allows at this moment."""
    gate, place, record, allowed = caller.turn.gate, caller.turn.place, caller.offer, []
    if caller.turn.trigger and caller.turn.trigger.extra.get(NO_CALLS):
        for usable in usables:
            _hide(caller, usable, _NONE_WANTED)
        return []
    standing = gate.standing(place)
    for usable in usables:
        verdict = standing.allowed.get(usable)
        if verdict is None:
            # One from before a reload is in neither part of the standing.
            reason = standing.refused.get(usable)
            decision = Decision(Mode.OFF, reason) if reason else gate.decide(usable, place)
            if decision.mode == Mode.OFF:
                _hide(caller, usable, decision.reason)
                continue
            verdict = (usable, decision.mode)
        record.eligible[usable.signature] = verdict
        allowed.append(usable)
    for signature in record.hidden.keys() & record.eligible.keys():
        del record.hidden[signature]
    return allowed


def _hide(caller: Caller, usable: Usable, reason: Phrase) -> None:
    caller.offer.eligible.pop(usable.signature, None)
    caller.offer.hidden[usable.signature] = reason
    if usable.agent:
        caller.root.offer.hidden[usable.signature] = reason


async def _refusals(usables: Sequence[Usable], turn: TurnScope) -> dict[Usable, Phrase]:
    """Those that themselves do not want to be offered in this turn, each with its reason."""
    reasons = {usable: _unaccepted_types(usable, turn) for usable in usables}
    to_ask = [u for u in usables if not reasons[u] and u.cls.go_activate is not BaseUsable.go_activate]
    questions = [partial(_ask_to_activate, usable, turn) for usable in to_ask]
    answers = await attempt_each_within(settings.LIMITS.activation_seconds, questions)
    for usable, answer in zip(to_ask, answers, strict=True):
        if isinstance(answer, Fault):
            reasons[usable] = phrase(
                gettext_noop("Its go_activate() failed: %(error)s"), error=answer.summary
            )
        else:
            reasons[usable] = answer.value
    return {usable: reason for usable, reason in reasons.items() if reason}


def _unaccepted_types(usable: Usable, turn: TurnScope) -> Phrase | None:
    if turn.chat.context.check_types(usable.cls.associated_types):
        return None
    types = ", ".join(usable.cls.associated_types)
    return phrase(gettext_noop("This chat does not accept all of: %(types)s."), types=types)


async def _ask_to_activate(usable: Usable, turn: TurnScope) -> Phrase | None:
    """Why it says no, if it does. This runs plugin code."""
    instance = instantiate(usable, turn, turn.trigger)
    answer = instance.go_activate()
    is_active = await answer if inspect.isawaitable(answer) else answer
    if is_active:
        return None
    if instance.hidden_reason:
        return verbatim(redact(str(instance.hidden_reason)))
    return phrase(gettext_noop("Its go_activate() said no."))
