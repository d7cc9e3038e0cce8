"""One call's way through parse, check, execute and observe."""

import asyncio
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import orjson
from django.conf import settings
from django.utils.translation import gettext_noop

from components.calls.check import STOPPED, check_asker, check_caller, check_offered, check_policy, validate
from components.calls.claims import HELD, OutdatedPolicy, claim
from components.calls.execute import Execution, execute
from components.calls.observe import observe
from components.calls.offer.selection import ON_DEMAND
from components.calls.outside.evidence import Evidence
from components.calls.outside.tracking import gather_evidence, pass_on
from components.calls.parse import Refusal, parse_arguments, unknown_name
from components.calls.scope import Caller
from components.calls.settle import end_unstored, ending, run_and_end
from components.calls.stand_in import stand_in
from components.models import Call, Mode
from components.models.fields import new_id
from components.models.phrase import in_english, phrase
from components.registry.catalog import Usable
from components.sdk.host import CallResult
from components.sdk.kinds import ComponentType
from components.sdk.messages import Message
from components.sdk.schema.parameters import Arguments
from components.tracing.secrets import redact, scrub
from components.tracing.spans import Span, span

Status = Call.Status

_DONE_OFTEN = phrase(gettext_noop("This same call has already run several times in this turn."))


@dataclass(frozen=True)
class Request:
    """A call as it was made, with the usable that its name stands for, if any."""

    name: str
    arguments: Any
    usable: Usable | None
    trigger: Message | None
    withheld: bool = False
    """The caller's map lacks the name, so the usable is known only to give the reason."""
    call_id: str = field(default_factory=new_id)
    from_code: bool = False
    """A plugin has chosen the usable and written the arguments."""
    unread: frozenset[str] = frozenset()
    """The ids of the calls of its reply that it does not wait for."""


async def run_call(caller: Caller, request: Request) -> CallResult:
    call = _new_call(caller, request)
    with span("call", call.name) as step:
        try:
            result = await _run(caller, request, call, step)
        except Refusal as refusal:
            end_unstored(caller.turn, call, status=refusal.status, reason=refusal.reason)
            result = CallResult(False, call.observation, call.observation)
        finally:
            step.details = {
                "call_id": call.id,
                "signature": call.signature,
                "status": call.status,
            } | step.details
    _note_progress(caller, call, is_repeat="repeats" in step.details, succeeded=result.succeeded)
    return result


def _note_progress(caller: Caller, call: Call, is_repeat: bool, succeeded: bool) -> None:
    """What `budget` goes by to tell a long task from a model that is stuck."""
    turn, sameness = caller.turn, _sameness(call)
    if is_repeat or not succeeded:
        turn.failed_calls[sameness] += 1
    elif call.kind == ComponentType.ACTION.value:
        turn.rounds_of_actions.setdefault(sameness, set()).add(caller.rounds)
    # A look-up that finds nothing may fail, and is still a step forward.
    is_refused = call.status in (Status.INVALID, Status.DENIED, Status.SKIPPED)
    seen = hash((sameness, call.observation.partition("\n")[2]))
    if not is_repeat and not is_refused and seen not in caller.results_seen:
        caller.results_seen.add(seen)
        caller.last_fruitful_round = caller.rounds


def _sameness(call: Call) -> tuple[str, str]:
    return call.name, orjson.dumps(call.arguments, option=orjson.OPT_SORT_KEYS).decode()


def _check_not_stuck(caller: Caller, call: Call) -> None:
    """A weak model may ask for what it has just done in every round."""
    done = caller.turn.rounds_of_actions
    if done and len(done.get(_sameness(call), ())) >= settings.LIMITS.same_failing_call:
        raise Refusal(Status.DENIED, _DONE_OFTEN)


def _new_call(caller: Caller, request: Request) -> Call:
    turn, usable, origin = caller.turn, request.usable, caller.turn.origin
    call = turn.calls[request.call_id] = Call(
        id=request.call_id,
        stream_id=turn.stream.id,
        turn_id=turn.trace.turn.id,
        parent_id=caller.call_id,
        name=redact(request.name)[:255],
        # The host's own record of who asked, which a chatter's choice of trigger cannot change.
        level=origin.level,
        requested_by=list(origin.accounts),
        sender_id=origin.sender_id,
        sender_name=origin.sender_name,
        trigger_id=origin.message_id,
        # Its arguments may hold what the sender's id has fetched, and its result more of the kind.
        is_personal=any(one.is_personal and one.ended_at for one in turn.calls.values()),
    )
    if usable:
        call.signature, call.kind = usable.signature, usable.kind.value
        call.risk = turn.gate.policy.risk(usable)
    return call


def _restrict(caller: Caller, call: Call, usable: Usable) -> None:
    """An Agent's answer is made from its calls' results, and their outcomes come without the Agent."""
    agents_call = caller.turn.calls.get(caller.call_id)
    needed = caller.turn.gate.policy.level(usable, caller.turn.place.platform)
    call.needed_level = max(needed, agents_call.needed_level) if agents_call else needed
    call.is_personal |= usable.cls._personal_ or bool(agents_call and agents_call.is_personal)
    caller.restrict_results(needed, call.is_personal)


async def _run(caller: Caller, request: Request, call: Call, call_step: Span) -> CallResult:
    with span("parse", call.name, request.arguments):
        if (usable := request.usable) is None:
            raise unknown_name(caller, request.name)
        given = parse_arguments(request.arguments)
        call.arguments = scrub(given)
    with span("check", usable.signature) as step:
        check_caller(caller)
        check_offered(caller, usable, request.withheld)
        check_asker(caller, usable)
        arguments = validate(usable, given, request.from_code)
        step.input = call.arguments = scrub(arguments.stored)
        _check_not_stuck(caller, call)
        evidence = gather_evidence(
            caller, call, usable, arguments.stored, given.get("reason"), request.unread
        )
        decision = check_policy(caller, usable, arguments.stored, evidence=evidence)
        step.output = {"mode": decision.mode, "reason": in_english(decision.reason)}
    _restrict(caller, call, usable)
    replayed = caller.turn.stream.replay and usable.signature not in ON_DEMAND
    if replayed or (decision.mode == Mode.ON and usable.kind != ComponentType.ACTION):
        if usable.kind != ComponentType.TOOL and caller.awaits_approval:
            raise Refusal(Status.SKIPPED, HELD)
        if replayed:
            return stand_in(caller, call, usable, decision)
        return await _run_harmless(caller, request, call, usable, arguments.keywords)
    # From its claim on, a call is seen through even if the turn is stopped.
    task = asyncio.create_task(_run_claimed(caller, request, call, usable, arguments, evidence, call_step))
    caller.turn.started.add(task)
    return await asyncio.shield(task)


async def _run_harmless(
    caller: Caller, request: Request, call: Call, usable: Usable, keywords: dict[str, Any]
) -> CallResult:
    turn = caller.turn
    call.status = Status.RUNNING
    turn.gate.recent_calls.add(usable.signature)
    turn.trace.keep(call)
    try:
        execution = await execute(caller, call, usable, keywords, request.trigger)
    except asyncio.CancelledError:
        end_unstored(turn, call, status=Status.FAILED, reason=STOPPED)
        raise
    end_unstored(turn, call, **ending(turn, call, usable, execution))
    return _result(call, execution)


async def _run_claimed(
    caller: Caller,
    request: Request,
    call: Call,
    usable: Usable,
    arguments: Arguments,
    evidence: Evidence,
    call_step: Span,
) -> CallResult:
    turn = caller.turn
    stored = await _claim(caller, call, usable, arguments.stored, evidence)
    if stored.status == Status.PENDING:
        caller.hold_later_actions()
    if stored is not call:
        call_step.details = {"repeats": stored.id, "call_id": stored.id, "status": stored.status}
        repeated = _repeat(stored)
        if stored.ended_at:  # The model reads its result again.
            turn.calls[stored.id] = stored
            pass_on(turn, turn.calls.get(caller.call_id), stored.outside, stored.composed)
        turn.history.note_told(call.id, repeated.observation, stored.id)
        return repeated
    turn.trace.live.publish_row(call)
    if call.status == Status.PENDING:
        turn.history.note_told(call.id, call.observation, call.id)
        turn.alerts.call_for_a_person(call)
        with span("observe", usable.signature) as step:
            step.output = call.observation
        return CallResult(False, call.observation, call.observation)
    execution = await run_and_end(caller, call, usable, arguments.keywords, request.trigger)
    return _result(call, execution)


async def _claim(
    caller: Caller, call: Call, usable: Usable, arguments: dict[str, Any], evidence: Evidence
) -> Call:
    turn = caller.turn
    held = caller.awaits_approval and usable.kind != ComponentType.TOOL
    counted = False
    while True:
        # Once counted towards the rate limit, the call must not be refused for its own count.
        decision = check_policy(caller, usable, arguments, admitted=counted, evidence=evidence)
        if not counted and not held:
            turn.gate.recent_calls.add(usable.signature)
        counted = True
        turn.before_effect()
        call.definition = usable.definition if decision.mode == Mode.ASK else ""
        claiming = partial(claim, call, decision, turn.gate.policy.version, held)
        outcome = await turn.trace.commit(claiming, call, durably=True)
        if isinstance(outcome, Refusal):
            raise outcome
        if not isinstance(outcome, OutdatedPolicy):
            return outcome
        await turn.gate.reload()


def _repeat(earlier: Call) -> CallResult:
    with span("observe", earlier.signature) as step:
        told = earlier.observation if earlier.ended_at else observe(earlier).text
        status, _, rest = told.partition(" ")
        step.output = told = f"{status} This same call was made before, and nothing new was started. {rest}"
    return CallResult(earlier.status == Status.SUCCEEDED, told, told)


def _result(call: Call, execution: Execution) -> CallResult:
    if fault := execution.fault:
        error = fault.exception if isinstance(fault.exception, Exception) else None
        return CallResult(False, call.observation, fault.summary, error)
    return CallResult(call.status == Status.SUCCEEDED, call.observation, execution.value)
