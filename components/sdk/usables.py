"""What a model can call: Tools, which bring information back, and Actions, which do something.

A plugin's code runs them with `run_usable` and `answer_calls`, which pass policy like a model's call.
"""

import asyncio
import random
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from components.sdk.component import ChatComponent
from components.sdk.host import TaskObserver, current_host
from components.sdk.kinds import ComponentType, PermissionLevel
from components.sdk.llm import (
    ROLE,
    LLMError,
    LLMPayload,
    LLMRequest,
    LLMResponse,
    TaskType,
    ToolCall,
    ToolRegistry,
    ToolResult,
)
from components.sdk.messages import Message
from components.sdk.plugin import BasePlugin
from components.sdk.schema.parameters import Parameters
from components.sdk.send_api import send_message
from components.sdk.streams import ChatStream

Risk = Literal["low", "medium", "high"]

_NO_TRIGGER = "Skipped: there is no message for this call to answer."
_SECONDS_TO_JUDGE = 7
_JUDGE = """\
Decide whether a chat bot should have the action "{name}" at hand now. {description}
{criteria}
The latest messages:
{chat}
Answer with one word: yes or no."""


class TransientError(Exception):
    """Raise it for a failure that may pass. An idempotent usable is then tried again."""


class OutcomeUnknown(Exception):
    """Raise it when a request was sent and its answer was lost. An Action then ends as `unknown`."""


class BaseUsable(ChatComponent, ABC):
    chatter_allow: ClassVar[list[str]] = []
    associated_types: ClassVar[list[str]] = []
    risk: ClassVar[Risk] = "low"
    permission_level: ClassVar[PermissionLevel] = PermissionLevel.USER
    category: ClassVar[str] = ""
    returns: ClassVar[Any] = None
    timeout: ClassVar[float] = 60
    idempotent: ClassVar[bool] = False
    untrusted: ClassVar[bool] = False
    """It returns text that outsiders wrote, such as a web page or a mail."""
    address_arguments: ClassVar[Sequence[str]] = ()
    """The names of the arguments that are addresses which it opens."""
    off_by_default: ClassVar[bool] = False
    """It is offered only where a rule of policy gives it a mode."""

    hidden_reason: str = ""
    """Set it in `go_activate` before returning False, to tell the operator why."""

    # Set by the host where a provider would refuse the usual name, or two plugins share it.
    _model_name_: ClassVar[str | None] = None
    # For the usables that the host makes itself: a schema that never changes,
    _parameters_: ClassVar[Parameters | None] = None
    # what its source says about using its usables together,
    _guidance_: ClassVar[str] = ""
    # and whether it acts under its asker's id, for which it gets their platform and id.
    _personal_: ClassVar[bool] = False
    _asker_: tuple[str, str] = ("", "")

    if TYPE_CHECKING:
        # Each usable declares its own parameters.
        execute: Any
    else:

        @abstractmethod
        async def execute(self):
            """Do the work, and return `(succeeded, value)`. The signature is the schema."""

    async def go_activate(self) -> bool:
        """Whether to offer this usable now. Runs each time usables are offered."""
        return True

    @classmethod
    def _usual_name_(cls) -> str:
        """What a model calls it, unless the host has to choose another name."""
        return f"{cls.component_type}-{cls.name}"

    @classmethod
    def to_schema(cls) -> dict[str, Any]:
        cls._follow_("description")
        parameters = cls._parameters_ or Parameters(cls.execute)
        return {
            "type": "function",
            "function": {
                "name": vars(cls).get("_model_name_") or cls._usual_name_(),
                "description": cls.description or parameters.summary,
                "parameters": parameters.schema,
            },
        }

    @classmethod
    def validate_associated_types(cls) -> list[str]:
        return list(cls.associated_types)


class BaseTool(BaseUsable):
    component_type = ComponentType.TOOL
    tool_name: ClassVar[str]
    tool_description: ClassVar[str]
    idempotent = True

    # Filled in by the host after construction.
    stream_id: str = ""
    trigger_message: Message | None = None

    def __init__(self, plugin: BasePlugin) -> None:
        self.plugin = plugin

    def get_current_stream_id(self) -> str:
        return self.stream_id


class BaseAction(BaseUsable):
    component_type = ComponentType.ACTION
    action_name: ClassVar[str]
    action_description: ClassVar[str]
    risk: ClassVar[Risk] = "medium"
    primary_action: ClassVar[bool] = False
    replaces_reply: ClassVar[bool] = False
    """It tells the chat itself, so the default chatter does not send what a model writes beside the call."""

    # The triggering message and its text, filled in by the host after construction.
    trigger_message: Message | None = None
    _last_message: str | None = None

    def __init__(self, chat_stream: ChatStream, plugin: BasePlugin) -> None:
        self.chat_stream = chat_stream
        self.plugin = plugin

    async def _random_activation(self, probability: float) -> bool:
        return random.random() < probability

    async def _keyword_match(self, keywords: Iterable[str], case_sensitive: bool = False) -> bool:
        if not self._last_message:
            return False
        fold = str if case_sensitive else str.casefold
        return any(fold(keyword) in fold(self._last_message) for keyword in keywords)

    async def _llm_judge_activation(
        self, judge_prompt: str = "", action_require: Iterable[str] | None = None
    ) -> bool:
        """Ask the `utils_small` model. True if it is slow, and False if it fails."""
        question = _JUDGE.format(
            name=self.name,
            description=self.description,
            criteria="\n".join([judge_prompt, *(action_require or ())]),
            chat=f"{self._get_recent_chat_content()}\n{self._last_message or ''}".strip(),
        )
        request = LLMRequest(current_host().model_set(TaskType.UTILS_SMALL), "judge_activation")
        try:
            async with asyncio.timeout(_SECONDS_TO_JUDGE):
                answer = await (await request.add_payload(LLMPayload(ROLE.USER, question)).send(stream=False))
        except LLMError:
            return False
        except TimeoutError:
            return True
        return answer.strip().strip("*\"'`").casefold().startswith(("yes", "是"))

    async def _send_to_stream(self, content: str | Message, stream_id: str | None = None) -> bool:
        message = content if isinstance(content, Message) else Message(content=content)
        message.stream_id = stream_id or message.stream_id or self.chat_stream.stream_id
        return await send_message(message)

    def _get_recent_chat_content(self, max_messages: int = 6) -> str:
        latest = self.chat_stream.context.history_messages[-max_messages:] if max_messages > 0 else []
        return "\n".join(f"{message.sender_name or message.sender_id}: {message.text}" for message in latest)

    def _get_context_message_for_target(self, reply_to: str | None = None) -> Message | None:
        """The message with that id, or else the newest."""
        context = self.chat_stream.context
        known = [*context.history_messages, *context.unread_messages]
        newest = known[-1] if known else context.current_message
        return next((message for message in known if reply_to and message.message_id == reply_to), newest)


def _stream_for(stream_id: str | None, message: Message | None) -> str:
    if found := stream_id or (message and message.stream_id) or current_host().streams.current():
        return found
    raise ValueError("Policy is set for each stream, so outside a turn a call needs a stream_id.")


async def run_usable(
    usable: type,
    arguments: dict[str, Any],
    stream_id: str | None,
    message: Message | None,
    task_observer: TaskObserver | None = None,
) -> tuple[bool, Any]:
    """Run one usable, and give `(succeeded, value)`. Its exceptions propagate."""
    result = await current_host().run_usable(
        _stream_for(stream_id, message), usable, arguments, message, task_observer
    )
    if result.exception:
        raise result.exception
    return result.succeeded, result.value


async def answer_calls(
    calls: ToolCall | Sequence[ToolCall],
    response: LLMResponse,
    usable_map: ToolRegistry | Mapping[str, type],
    stream_id: str | None,
    trigger: Message | None,
    task_observer: TaskObserver | None,
) -> Any:
    """Add each call's result to `response`. Gives `(result_written, succeeded)`, or for a list a list."""
    batch = [calls] if isinstance(calls, ToolCall) else list(calls)
    if trigger is None:
        outcomes = [(False, _NO_TRIGGER)] * len(batch)
    else:
        stream_id = _stream_for(stream_id, trigger)
        results = await current_host().run_calls(stream_id, batch, usable_map, trigger, task_observer)
        outcomes = [(result.succeeded, result.observation) for result in results]
    for call, (_, observation) in zip(batch, outcomes, strict=True):
        response.add_payload(LLMPayload(ROLE.TOOL_RESULT, ToolResult(observation, call.id, call.name)))
    pairs = [(True, succeeded) for succeeded, _ in outcomes]
    return pairs[0] if isinstance(calls, ToolCall) else pairs
