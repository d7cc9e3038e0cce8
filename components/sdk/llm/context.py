"""Prepares a conversation for sending: checks its order, and brings its reminders and size into line."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from components.sdk.arguments import plain
from components.sdk.llm.content import ToolCall, ToolResult
from components.sdk.llm.errors import LLMContextError
from components.sdk.llm.fitting import trimmed
from components.sdk.llm.model_sets import ModelSet, chosen
from components.sdk.llm.payloads import ROLE, LLMPayload
from components.sdk.llm.reminding import Reminding
from components.sdk.prompts.reminders import ReminderSourceSpec, stream_bucket

__all__ = ["LLMContextManager", "in_valid_order", "trimmed", "with_reminders"]

_ANYWHERE = (ROLE.SYSTEM, ROLE.TOOL)


def in_valid_order(payloads: Sequence[LLMPayload]) -> list[LLMPayload]:
    """A copy in which each result names its call. Raises LLMContextError if the order is invalid."""
    return with_results_matched([LLMPayload(payload.role, payload.content) for payload in payloads])


def with_results_matched(payloads: Sequence[LLMPayload]) -> list[LLMPayload]:
    """Like `in_valid_order`, but a payload that needs no change is not copied."""
    checked = []
    previous: ROLE | None = None
    unanswered: list[ToolCall] = []
    for payload in payloads:
        role = payload.role
        if role not in _ANYWHERE:
            if previous is None and role != ROLE.USER:
                raise LLMContextError("The conversation must start with a USER payload.")
            if role == previous == ROLE.ASSISTANT:
                raise LLMContextError("An ASSISTANT payload must follow a USER or TOOL_RESULT payload.")
            if role != ROLE.TOOL_RESULT:
                _require_answered(unanswered)
                unanswered = payload.parts(ToolCall)
            elif (results := [_answer(part, unanswered) for part in payload.content]) != payload.content:
                payload = LLMPayload(role, results)
            previous = role
        checked.append(payload)
    _require_answered(unanswered)
    return checked


def _answer(result: object, unanswered: list[ToolCall]) -> ToolResult:
    if not isinstance(result, ToolResult):
        raise LLMContextError("A TOOL_RESULT payload may hold only ToolResult parts.")
    for index, call in enumerate(unanswered):
        if result.call_id == call.id or (not result.call_id and result.name in (None, call.name)):
            del unanswered[index]
            if result.call_id and result.name:
                return result
            return replace(result, call_id=call.id, name=result.name or call.name)
    raise LLMContextError(f"The result for {result.name or result.call_id!r} answers no open call.")


def _require_answered(unanswered: list[ToolCall]) -> None:
    if unanswered:
        raise LLMContextError(f"The call to {unanswered[0].name!r} has no result.")


@dataclass
class LLMContextManager:
    """Prepares a request's payloads just before they are sent."""

    context_compression_handler: Any = None
    """Accepted and not called: old exchanges are dropped, not summarised."""
    reminder_sources: Sequence[ReminderSourceSpec] | None = None
    _reminding: Reminding = field(default_factory=Reminding, init=False, repr=False)

    def remind(self, payloads: list[LLMPayload]) -> None:
        """Bring the reminders in the payloads up to date."""
        if self.reminder_sources:
            self._reminding.refresh(payloads, self.reminder_sources)

    def prepare(self, payloads: Sequence[LLMPayload], model_set: ModelSet) -> list[LLMPayload]:
        """Check the order, and forget what not even the roomiest model could read."""
        checked = in_valid_order(payloads)
        self.remind(checked)
        self._reminding.mark_sent()
        windows = [chosen(entry, "max_context") or 0 for entry in model_set]
        return trimmed(checked, max(windows)) if windows and all(windows) else checked


def with_reminders(
    manager: LLMContextManager | None, bucket: str | None, stream_id: str = ""
) -> LLMContextManager | None:
    """A manager that also injects a bucket, and the stream's private bucket of that name."""
    if bucket is None:
        return manager
    manager = manager or LLMContextManager()
    buckets = [plain(bucket), stream_bucket(stream_id, bucket)] if stream_id else [plain(bucket)]
    sources = [ReminderSourceSpec(one, wrap_with_system_tag=True) for one in buckets]
    return replace(manager, reminder_sources=[*(manager.reminder_sources or ()), *sources])
