"""The seam between plugins and whatever runs them. Plugin authors do not need it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from components.sdk.host_slot import hosts, untyped_host

if TYPE_CHECKING:
    import asyncio
    from datetime import datetime
    from pathlib import Path

    from components.sdk.adapter import BaseAdapter
    from components.sdk.command import BaseCommand
    from components.sdk.component import Component
    from components.sdk.config import BaseConfig
    from components.sdk.events import EventDecision, Params, Subscription
    from components.sdk.history import History, OlderHistory
    from components.sdk.kinds import ComponentState, ComponentType, PermissionLevel
    from components.sdk.llm import (
        LLMRequest,
        ModelSet,
        OpaqueFields,
        Reply,
        StreamEvent,
        ToolCall,
        ToolRegistry,
    )
    from components.sdk.memory_api import Recall
    from components.sdk.messages import Message
    from components.sdk.persona import Manner, Persona
    from components.sdk.plugin import BasePlugin
    from components.sdk.query import Query
    from components.sdk.streams import ChatStream, HistorySummary

Chatter: TypeAlias = Any
"""A `BaseChatter`. That class uses the host, so the host's protocols cannot import it."""

TaskObserver = Callable[["asyncio.Task[Any]"], object]


@dataclass(frozen=True)
class CallResult:
    succeeded: bool
    observation: str
    """What the model is told."""
    value: Any = None
    """What the usable returned, or the observation if it did not run."""
    exception: BaseException | None = None


class Events(Protocol):
    default_seconds: float

    def subscribe(self, subscription: Subscription) -> None: ...

    def unsubscribe(self, name: str) -> bool: ...

    def subscriptions(self) -> list[Subscription]: ...

    def subscribers(self, event: str) -> Sequence[Subscription]:
        """In the order in which they run."""

    async def publish(self, event: str, params: Params) -> tuple[EventDecision, Params]: ...


class Streams(Protocol):
    """Those that change a stream answer False for one that is out of the running turn's reach."""

    def current(self) -> str | None:
        """The stream of the turn that this code runs for."""

    def live(self) -> dict[str, ChatStream]: ...

    def is_hidden(self, stream_id: str) -> bool:
        """Whether this code runs for a replay, and the stream is another."""

    def pause_of(self, stream_id: str) -> object | None:
        """The Wait or Stop that the stream's chatter is in."""

    async def activate(self, stream_id: str) -> ChatStream | None: ...

    async def create(
        self, stream_id: str, platform: str, chat_type: str, chat_id: str, name: str
    ) -> ChatStream:
        """Raises ValueError."""

    async def messages(self, stream_id: str, limit: int, offset: int) -> list[Message]: ...

    async def add(self, message: Message, from_bot: bool) -> bool: ...

    def clear(self, stream_id: str) -> bool: ...

    async def reset(self, stream_id: str) -> bool: ...

    async def usable_commands(self, stream_id: str) -> list[type[BaseCommand]]: ...

    async def delete(self, stream_id: str, with_messages: bool) -> bool: ...

    def wake(self, stream_id: str, end_pause: bool, restart: bool) -> bool: ...

    async def call_a_person(self, summary: str, message: str, terms: Any) -> None:
        """`terms` are `stream_api.HandoverTerms`. Raises ValueError."""

    def note_decision(self, stream_id: str, speaks: bool, reason: str) -> None: ...

    def pin_chatter(self, stream_id: str, chatter: Chatter | None) -> bool: ...

    async def offer_for(
        self, stream_id: str, usables: Sequence[type], trigger: Message | None
    ) -> list[type]: ...

    async def run_command(self, message: Message, text: str) -> tuple[bool, str]: ...


class Memory(Protocol):
    """A conversation's record. BaseChatter's methods say what each of these does."""

    @property
    def time_zone(self) -> str:
        """The name of the one that the times in a history are in."""

    async def read(
        self, stream_id: str, new: Sequence[Message], request: LLMRequest | None, tokens: int
    ) -> History: ...

    def talk(self, stream_id: str, new: Sequence[Message], tokens: int) -> str: ...

    def older(self, stream_id: str, tokens: int) -> OlderHistory | None: ...

    async def summarise(
        self, stream_id: str, text: str, covered: Sequence[Message] | OlderHistory
    ) -> None: ...

    async def send_reply(self, message: Message, opaque: OpaqueFields | None) -> bool: ...

    async def store_summary(self, stream_id: str, summary: HistorySummary) -> None: ...

    async def store_opaque(self, message: Message, opaque: OpaqueFields) -> None:
        """Keep a provider's fields with a message that was sent, in `extra["opaque"]`."""


class Plugins(Protocol):
    def loaded(self) -> dict[str, BasePlugin]: ...

    def manifest(self, name: str) -> Any: ...

    def folder(self, name: str) -> Path | None: ...

    def hide_secrets(self, config: BaseConfig) -> None: ...

    async def load(self, folder: Path) -> bool: ...

    async def unload(self, name: str) -> bool: ...

    async def reload(self, name: str) -> bool: ...

    def components(self) -> dict[str, type[Component]]: ...

    def register(self, cls: type[Component], signature: str, dependencies: Sequence[str]) -> None: ...

    def unregister(self, signature: str) -> bool: ...

    def state(self, signature: str) -> ComponentState: ...

    def set_state(self, signature: str, state: ComponentState) -> None: ...


class Adapters(Protocol):
    def running(self) -> dict[str, BaseAdapter]: ...

    async def bot_info(self, platform: str) -> dict[str, Any] | None: ...

    async def count_replies(self, stream_id: str, windows: Sequence[float]) -> list[int]:
        """How many replies went out to a chat in each of these last so many seconds."""

    async def command(
        self, signature: str, name: str, data: dict[str, Any], seconds: float
    ) -> dict[str, Any]: ...


class People(Protocol):
    def level(self, platform: str, user_id: str) -> PermissionLevel: ...

    async def set_level(
        self, platform: str, user_id: str, level: PermissionLevel | None, actor: str
    ) -> bool: ...

    async def set_grant(
        self, platform: str, user_id: str, signature: str, granted: bool | None, actor: str
    ) -> bool: ...

    async def command_refusal(
        self, platform: str, user_id: str, command: type[BaseCommand], signature: str
    ) -> str:
        """Why they may not use the command, or an empty string."""


class Timetable(Protocol):
    """Each dict has the fields of a `timetable_api.Scheduled`."""

    async def add(
        self,
        kind: str,
        text: str,
        stream_id: str,
        when: datetime | str | None,
        repeat: str,
        name: str,
        data: Any,
    ) -> dict[str, Any]: ...

    async def find(self, askers_only: bool) -> list[dict[str, Any]]: ...

    async def cancel(self, id_or_name: int | str, askers_only: bool) -> bool: ...


class Host(Protocol):
    """The plain methods answer from memory, since plugins call them on the event loop."""

    @property
    def events(self) -> Events: ...

    @property
    def streams(self) -> Streams: ...

    @property
    def plugins(self) -> Plugins: ...

    @property
    def adapters(self) -> Adapters: ...

    @property
    def people(self) -> People: ...

    @property
    def memory(self) -> Memory: ...

    @property
    def recall(self) -> Recall: ...

    @property
    def timetable(self) -> Timetable: ...

    async def find_rows(self, query: Query) -> list[dict[str, Any]]:
        """Raises ValueError for an unknown field."""

    async def count_rows(self, query: Query) -> int: ...

    def components(self, kind: ComponentType) -> dict[str, type[Component]]:
        """The enabled components of one kind, by signature. Agents' private usables are left out."""

    def plugin(self, name: str) -> BasePlugin | None: ...

    def persona(self, stream_id: str | None) -> Persona: ...

    def manner(self, stream_id: str | None) -> Manner: ...

    def stickers(self, stream_id: str | None) -> list[str]: ...

    def model_set(self, task: str) -> ModelSet:
        """A copy of a task's models. Raises ValueError for an unknown task."""

    def named_model(self, name: str) -> ModelSet:
        """A copy of one model that a task uses. Raises ValueError for an unknown name."""

    async def embed(self, model_set: ModelSet, texts: Sequence[str]) -> list[list[float]]: ...

    async def complete(
        self, request: LLMRequest, *, stream: bool, on_event: Callable[[StreamEvent], None]
    ) -> Reply:
        """Ask a model, offering only the usables that policy allows. Raises LLMError."""

    def chat_stream(self, stream_id: str) -> ChatStream | None: ...

    def fetch_unreads(self, stream_id: str) -> list[Message]: ...

    def flush_unreads(self, stream_id: str, messages: Sequence[Message]) -> int: ...

    def show_draft(self, stream_id: str, text: str, reasoning: str) -> None: ...

    async def send(self, message: Message) -> bool: ...

    async def send_sticker(self, stream_id: str, words: str) -> bool:
        """Raises LookupError."""

    async def attachments(self, stream_id: str) -> dict[str, bytes]:
        """The files that people attached to a conversation, by name."""

    def active_chatters(self) -> dict[str, Chatter]: ...

    def bind_chatter(self, stream_id: str, chat_type: str, platform: str) -> Chatter | None: ...

    def usables(self) -> list[type]:
        """Every usable that a chatter may ask to offer."""

    async def offer(self, stream_id: str, usables: Sequence[type]) -> list[type]:
        """Keep the usables that may be offered now, and record why the others may not."""

    async def search_usables(self, query: str) -> list[dict[str, str]]:
        """Find allowed usables that this turn has not offered yet, and offer them from its next request."""

    def has_knowledge(self) -> bool:
        """Whether this turn's conversation uses a knowledge base."""

    async def search_knowledge(self, query: str, limit: int) -> list[dict[str, Any]]:
        """The fields of each `knowledge_api.Passage`."""

    async def read_as_text(self, name: str, data: bytes, address: str) -> str:
        """Raises ValueError."""

    async def result_page(self, call: str, page: int, search: str = "") -> str:
        """A page of a result in this stream, or the passages that have some words. Raises LookupError."""

    async def run_calls(
        self,
        stream_id: str,
        calls: Sequence[ToolCall],
        usable_map: ToolRegistry | Mapping[str, type],
        trigger: Message | None,
        task_observer: TaskObserver | None = None,
    ) -> list[CallResult]:
        """Run the calls of one model reply. Gives one result for each, in order."""

    async def run_usable(
        self,
        stream_id: str,
        usable: type,
        arguments: dict[str, Any],
        trigger: Message | None,
        task_observer: TaskObserver | None = None,
    ) -> CallResult:
        """Run a usable that code has chosen. Raises ValueError if it is not registered."""


def install_host(host: Host) -> Callable[[], None]:
    """Make the SDK use this host, and return the function that undoes it."""
    hosts.append(host)
    return lambda: hosts.remove(host)


def has_host() -> bool:
    return bool(hosts)


def current_host() -> Host:
    host: Host = untyped_host()
    return host
