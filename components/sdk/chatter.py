"""A Chatter directs one stream: whether to answer, with what, and when to stop."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Mapping, Sequence
from typing import Any, ClassVar

from components.sdk.component import ChatComponent
from components.sdk.history import (
    DEFAULT_TOKENS,
    History,
    OlderHistory,
    as_own_words,
    chat_time,
    line_beginning,
)
from components.sdk.host import TaskObserver, current_host
from components.sdk.kinds import ComponentType
from components.sdk.llm import (
    ROLE,
    LLMPayload,
    LLMRequest,
    LLMResponse,
    ModelSet,
    ToolCall,
    ToolRegistry,
)
from components.sdk.llm.context import with_reminders
from components.sdk.messages import Message
from components.sdk.plugin import BasePlugin
from components.sdk.results import ChatterResult
from components.sdk.streams import ChatStream
from components.sdk.usables import answer_calls, run_usable

_ROLE_LABELS = {"owner": "群主", "operator": "管理员", "member": "成员", "bot": "机器人", "other": "其他"}


class BaseChatter(ChatComponent, ABC):
    component_type = ComponentType.CHATTER
    chatter_name: ClassVar[str]
    chatter_description: ClassVar[str]
    auto_bind: ClassVar[bool] = True
    """False keeps the chatter out of the automatic choice, so it runs only where someone picks it."""
    joins_in: ClassVar[bool] = False
    """True has the host hold a group's small talk until a lull, and keep it back in quiet hours."""
    needs_words: ClassVar[bool] = False
    """True has the host answer a voice message that it cannot transcribe, by saying so."""
    stream_tick_interval: float | None = None
    allow_message_buffer: bool | None = None

    def __init__(self, stream_id: str, plugin: BasePlugin) -> None:
        self.stream_id = stream_id
        self.plugin = plugin

    @abstractmethod
    def execute(self) -> AsyncGenerator[ChatterResult, Any]:
        """An async generator. Each result that it yields ends a turn."""

    def get_chat_stream(self) -> ChatStream:
        if (chat_stream := current_host().chat_stream(self.stream_id)) is None:
            raise ValueError(f"Stream {self.stream_id} is not live.")
        return chat_stream

    def apply_stream_runtime_options(self, chat_stream: ChatStream) -> None:
        """Copy the two options above to the context. The host neither ticks nor buffers."""
        if self.stream_tick_interval is not None:
            chat_stream.context.tick_interval_override = self.stream_tick_interval
        if self.allow_message_buffer is not None:
            chat_stream.context.allow_message_buffer = self.allow_message_buffer

    async def fetch_unreads(self, time_format: str = "%H:%M") -> tuple[str, list[Message]]:
        """The unread messages, as lines of text and as a list. They stay unread."""
        messages = current_host().fetch_unreads(self.stream_id)
        return "\n".join(self.format_message_line(message, time_format) for message in messages), messages

    async def flush_unreads(self, unread_messages: Sequence[Message]) -> int:
        """Move exactly these messages to the history, and count them."""
        return current_host().flush_unreads(self.stream_id, unread_messages)

    @staticmethod
    def format_message_line(msg: Message, time_format: str = "%H:%M") -> str:
        sent_at = chat_time(msg.time).strftime(time_format)
        names = [str(name or "") for name in (msg.sender_name, msg.sender_cardname)]
        ids = str(msg.sender_id or ""), str(msg.message_id or "")
        text = msg.text if msg.from_host else as_own_words(msg.text)
        return line_beginning(sent_at, msg.sender_role or "", ids[0], names, ids[1]) + text

    async def read_history(
        self, new: Sequence[Message], request: LLMRequest | None = None, tokens: int = DEFAULT_TOKENS
    ) -> History:
        """The conversation as it stood when this turn began, calls included, and the new messages.

        Pass the request with its system prompt and usables, and all of it will fit the model's window.
        """
        return await current_host().memory.read(self.stream_id, new, request, tokens)

    def read_talk(self, new: Sequence[Message], tokens: int) -> str:
        """The latest of what was said, as plain lines, for a quick question to a small model."""
        return current_host().memory.talk(self.stream_id, new, tokens)

    def older_history(self, tokens: int = DEFAULT_TOKENS) -> OlderHistory | None:
        """What should be summarised now for the history to keep within so many tokens, if anything."""
        return current_host().memory.older(self.stream_id, tokens)

    @staticmethod
    def _format_role(role: str | None) -> str:
        """A sender's role as a Chinese label, for chatters that write their own lines."""
        return _ROLE_LABELS.get(str(role).lower(), str(role)) if role else ""

    def show_draft(self, text: str, reasoning: str = "") -> None:
        """Show the answer so far to browsers that watch the stream. It sends nothing."""
        current_host().show_draft(self.stream_id, text, reasoning)

    async def send_reply(self, text: str, response: LLMResponse, reply_to: str | None = None) -> bool:
        """Send a model's text, and keep with it the fields that its provider wants back in later turns.

        It goes in the persona's way of talking: perhaps in pieces, or quoting the question.
        """
        # Fields that came with calls are kept with those calls.
        opaque = response.reply.opaque if response.reply and not response.call_list else None
        message = Message(content=text, stream_id=self.stream_id, reply_to=reply_to)
        return await current_host().memory.send_reply(message, opaque)

    async def store_summary(self, text: str, covered: Sequence[Message] | OlderHistory) -> None:
        """Make this `context.summary`. It stands for the summary before it, and for what it covers."""
        self.get_chat_stream()  # Raises if the stream is no longer live.
        await current_host().memory.summarise(self.stream_id, text, covered)

    def create_request(
        self,
        task: str | ModelSet = "actor",
        request_name: str = "",
        with_reminder: str | None = None,
        *,
        model_set: ModelSet | None = None,
    ) -> LLMRequest:
        if model_set is None:
            model_set = current_host().model_set(str(task)) if isinstance(task, str) else task
        return LLMRequest(
            model_set,
            request_name or self.name,
            meta_data={"stream_id": self.stream_id},
            context_manager=with_reminders(None, with_reminder, self.stream_id),
        )

    async def get_llm_usables(self) -> list[type]:
        return current_host().usables()

    async def modify_llm_usables(self, llm_usables: Sequence[type]) -> list[type]:
        """Keep the usables that may be offered in this turn."""
        return await current_host().offer(self.stream_id, llm_usables)

    async def inject_usables(self, request: LLMRequest | LLMResponse) -> ToolRegistry:
        """Offer every allowed usable in the request, and return them by name."""
        usables = await self.modify_llm_usables(await self.get_llm_usables())
        if usables:
            request.add_payload(LLMPayload(ROLE.TOOL, usables))
        registry = ToolRegistry()
        for usable in usables:
            registry.register(usable)
        return registry

    async def exec_llm_usable(
        self, usable_cls: type, message: Message | None, **kwargs: Any
    ) -> tuple[bool, Any]:
        """Run one usable, under policy like any call. Its exceptions propagate."""
        return await run_usable(usable_cls, kwargs, self.stream_id, message)

    async def run_tool_call(
        self,
        calls: ToolCall | Sequence[ToolCall] | None = None,
        response: LLMResponse | None = None,
        usable_map: ToolRegistry | Mapping[str, type] | None = None,
        trigger_msg: Message | None = None,
        task_observer: TaskObserver | None = None,
        *,
        call: ToolCall | Sequence[ToolCall] | None = None,
    ) -> Any:
        """Run a reply's calls and add their results to `response`.

        Gives `(result_written, succeeded)` for a single call, and a list of those for a list.
        """
        given = call if calls is None else calls
        if given is None or response is None or usable_map is None:
            raise TypeError("run_tool_call() needs the calls, the response and the usable map.")
        return await answer_calls(given, response, usable_map, self.stream_id, trigger_msg, task_observer)
