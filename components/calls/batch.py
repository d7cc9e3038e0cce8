"""Running the calls of one model reply: Tools side by side, Actions and Agents in the model's order."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from components.calls.offer.eligibility import find_usable, offer_unseen
from components.calls.origin import Origin
from components.calls.parse import resolve_name
from components.calls.pipeline import Request, run_call
from components.calls.scope import Caller, TurnScope
from components.models.fields import Level
from components.sdk.host import CallResult, TaskObserver
from components.sdk.kinds import ComponentType
from components.sdk.llm import ToolCall, ToolRegistry
from components.sdk.messages import Message

_LEVELS = Level.values


async def run_model_calls(
    caller: Caller,
    calls: Sequence[ToolCall],
    usable_map: ToolRegistry | Mapping[str, type],
    trigger: Message | None,
    observer: TaskObserver | None,
) -> list[CallResult]:
    _keep_to_rights_of(trigger, caller.turn)
    caller.turn.asked_a_model = True
    requests = []
    for call in calls:
        usable = await resolve_name(caller, call.name, usable_map)
        requests.append(
            Request(call.name, call.args, usable, trigger, withheld=not usable_map.get(call.name))
        )
    # A chatter may hand over a map that it built in an earlier turn, or by hand.
    await offer_unseen(caller, [r.usable for r in requests if r.usable and not r.withheld])
    if caller.parent is None:
        made = {request.call_id: call for request, call in zip(requests, calls, strict=True)}
        caller.turn.history.note_reply(made, caller.opaque)
        caller.opaque = None
    return await _run_batch(caller, requests, observer)


async def run_chosen_usable(
    caller: Caller,
    cls: type,
    arguments: dict[str, Any],
    trigger: Message | None,
    observer: TaskObserver | None,
    from_code: bool = True,
) -> CallResult:
    """Without `from_code` a person has written the arguments, and they are held to the schema."""
    if (usable := await find_usable(caller, cls)) is None:
        raise ValueError(f"{cls.__name__} is not a registered Tool, Action or Agent.")
    _keep_to_rights_of(trigger, caller.turn)
    await offer_unseen(caller, [usable])
    request = Request(usable.model_name, arguments, usable, trigger, from_code=from_code)
    if caller.parent is None:
        caller.turn.history.note_reply({request.call_id: ToolCall(None, request.name, arguments)}, None)
    (result,) = await _run_batch(caller, [request], observer)
    return result


def _keep_to_rights_of(trigger: Message | None, turn: TurnScope) -> None:
    """A chatter may act on a message from an earlier turn, whose sender must not get this turn's rights."""
    if isinstance(trigger, Message) and trigger.extra.get("level") in _LEVELS:
        earlier = Origin(trigger.extra["level"], tuple(map(str, trigger.extra.get("accounts", ()))))
        turn.act_for(turn.origin.joined_by([earlier]))


async def _run_batch(
    caller: Caller, requests: Sequence[Request], observer: TaskObserver | None
) -> list[CallResult]:
    async def run_after(earlier: list[asyncio.Task[CallResult]], request: Request) -> CallResult:
        waits = bool(earlier and request.usable and request.usable.kind != ComponentType.TOOL)
        if waits:
            await asyncio.wait(earlier)
        # So that a decision does not depend on which of the calls beside it ends first.
        if len(beside := requests[len(earlier) if waits else 0 :]) > 1:
            request = replace(request, unread=frozenset(one.call_id for one in beside))
        return await run_call(caller, request)

    tasks: list[asyncio.Task[CallResult]] = []
    with caller.turn.stopwatch.paused():
        async with asyncio.TaskGroup() as group:
            for request in requests:
                tasks.append(group.create_task(run_after(list(tasks), request)))
                if observer:
                    observer(tasks[-1])
    return [task.result() for task in tasks]
