"""Model requests for components that are no Chatter or Agent."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from components.sdk.arguments import require
from components.sdk.host import TaskObserver, current_host
from components.sdk.llm import LLMContextManager, LLMRequest, LLMResponse, ModelSet, ToolCall, ToolRegistry
from components.sdk.llm.context import with_reminders
from components.sdk.messages import Message
from components.sdk.plugin import BasePlugin
from components.sdk.usables import answer_calls, run_usable

__all__ = [
    "LLMContextManager",
    "LLMRequest",
    "ToolRegistry",
    "create_embedding_request",
    "create_llm_request",
    "create_tool_registry",
    "exec_llm_usable",
    "get_model_set_by_name",
    "get_model_set_by_task",
    "run_tool_call",
]


def get_model_set_by_task(name: str) -> ModelSet:
    """A copy of a task's models, free to edit. Raises ValueError for an unknown task."""
    return current_host().model_set(str(name))


def get_model_set_by_name(
    model_name: str, *, temperature: float | None = None, max_tokens: int | None = None
) -> ModelSet:
    """A copy of one model that a task uses, by its identifier. Raises ValueError for any other name."""
    require(model_name=model_name)
    model_set = current_host().named_model(model_name)
    for entry in model_set:
        if temperature is not None:
            entry["temperature"] = temperature
        if max_tokens is not None:
            entry["max_tokens"] = max_tokens
    return model_set


def create_llm_request(
    model_set: ModelSet,
    request_name: str = "",
    context_manager: LLMContextManager | None = None,
    with_reminder: str | None = None,
) -> LLMRequest:
    if context_manager is not None and with_reminder is not None:
        raise ValueError("Give either context_manager or with_reminder, not both.")
    return LLMRequest(model_set, request_name, context_manager=with_reminders(context_manager, with_reminder))


def create_tool_registry(tools: Iterable[type] | None = None) -> ToolRegistry:
    registry = ToolRegistry()
    for tool in tools or ():
        registry.register(tool)
    return registry


@dataclass(frozen=True)
class EmbeddingResponse:
    embeddings: list[list[float]]


@dataclass
class EmbeddingRequest:
    model_set: ModelSet
    request_name: str = ""
    inputs: list[str] = field(default_factory=list)

    async def send(self) -> EmbeddingResponse:
        return EmbeddingResponse(await current_host().embed(self.model_set, self.inputs))


def create_embedding_request(
    model_set: ModelSet, request_name: str = "", inputs: Iterable[str] | None = None
) -> EmbeddingRequest:
    return EmbeddingRequest(
        model_set, request_name, [inputs] if isinstance(inputs, str) else list(inputs or ())
    )


async def exec_llm_usable(
    usable_cls: type,
    *,
    plugin: BasePlugin | None = None,
    stream_id: str | None = None,
    message: Message | None = None,
    kwargs: dict[str, Any] | None = None,
    task_observer: TaskObserver | None = None,
) -> tuple[bool, Any]:
    """Run one usable under policy. It always gets the plugin that owns it, and its exceptions propagate."""
    return await run_usable(usable_cls, kwargs or {}, stream_id, message, task_observer)


async def run_tool_call(
    *,
    calls: ToolCall | Sequence[ToolCall],
    response: LLMResponse,
    usable_map: ToolRegistry | Mapping[str, type],
    trigger_msg: Message | None,
    plugin: BasePlugin | None = None,
    stream_id: str | None = None,
    resolve_component_plugin: Callable[..., Any] | None = None,
    logger_name: str = "chatter",
    display_name: str = "",
    task_observer: TaskObserver | None = None,
) -> Any:
    """Run a reply's calls under policy, and add their results to `response`, as a chatter does."""
    return await answer_calls(calls, response, usable_map, stream_id, trigger_msg, task_observer)
