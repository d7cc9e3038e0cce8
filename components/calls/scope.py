"""Whose behalf code runs on. It follows a turn into every task that the turn starts."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any, Protocol

from django.utils import timezone

from components.calls.origin import Origin
from components.calls.outside.evidence import Exposure
from components.calls.outside.matching import Value
from components.calls.outside.sources import Kind, Source
from components.calls.policy.gate import Gate
from components.calls.policy.rules import Place
from components.calls.policy.standing import Eligible, Standing
from components.models import Call, Handover, Stream
from components.models import Message as StoredMessage
from components.models.phrase import Phrase
from components.registry.catalog import Catalog, Usable
from components.runtime.stopwatch import Stopwatch
from components.sdk.llm import LLMError, ModelSet, OpaqueFields, ToolCall
from components.sdk.messages import Message
from components.sdk.streams import ChatStream
from components.tracing.spans import current_sink
from components.tracing.trace import Trace


class TurnHistory(Protocol):
    """The conversation's record, as far as a turn's calls write to it and read from it."""

    def note_reply(self, calls: Mapping[str, ToolCall], opaque: OpaqueFields | None) -> None:
        """The calls of one model reply are about to run. The keys are the ids that they will be stored by."""

    def note_told(self, call_id: str, observation: str, answered_by: str) -> None:
        """The model was told something other than the call's final observation."""

    def close(self, calls: Mapping[str, Call]) -> None:
        """The turn's calls have ended, and later turns are to see them."""

    def used_lately(self) -> list[str]:
        """The signatures that the latest exchange with calls used, latest first."""

    def sources(self, turn: "TurnScope") -> list[Source]:
        """What the turn may read of the past and of its own messages, oldest first."""


class Batch(Protocol):
    """The stored messages that a turn answers."""

    def before_effect(self) -> list[StoredMessage]:
        """The turn is about to act on them. Returns those that must not start another."""


class Alerter(Protocol):
    def call_for_a_person(self, call: Call) -> None: ...

    def tell_of_handover(self, handover: Handover) -> None: ...


@dataclass(frozen=True)
class FailedRequest:
    error: LLMError
    model_set: ModelSet
    sends_before: int


@dataclass
class TurnScope:
    gate: Gate
    stream: Stream
    chat: ChatStream
    place: Place
    trace: Trace
    origin: Origin
    history: TurnHistory
    alerts: Alerter
    trigger: Message | None = None
    batch_ids: frozenset[str] = frozenset()
    batch: Batch | None = None
    stopwatch: Stopwatch = field(default_factory=Stopwatch)
    failed_calls: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By name and arguments."""
    rounds_of_actions: dict[tuple[str, str], set[int]] = field(default_factory=dict)
    """The model's rounds in which each Action has succeeded, by name and arguments."""
    started: set[asyncio.Task[Any]] = field(default_factory=set)
    """Work that must finish before the turn ends, even if the turn is stopped."""
    requests: set[asyncio.Task[Any]] = field(default_factory=set)
    """Model requests in flight, which stopping the turn cancels."""
    sent: list[StoredMessage] = field(default_factory=list)
    calls: dict[str, Call] = field(default_factory=dict)
    failed_request: FailedRequest | None = None
    """The director's latest model request, if it failed."""
    is_explained: bool = False
    """The turn has failed for good, and the chat need not be told again."""
    has_spoken_by_a_call: bool = False
    has_handed_over: bool = False
    """It has called a person, and so is stopped with its work done."""
    cut_a_result: bool = False
    """The model has seen only part of some result, so it is offered `read_result`."""
    sources: dict[int, tuple[str, str]] = field(default_factory=dict)
    """The passages that the model was given, by id: each one's document, and how it is cited."""
    exposure: Exposure | None = None
    """To outside content, as the turn began. `exposure_of` adds what its own calls have brought."""
    briefing: list[Source] = field(default_factory=list)
    """The trusted texts that came with its messages."""
    results: dict[str, Source] = field(default_factory=dict)
    """Of its calls that have ended, by id."""
    unvouched: dict[str, dict[Value, Kind]] = field(default_factory=dict)
    """By the id of a running call: its values that outside content may have chosen."""
    asked_a_model: bool = False
    stopped: bool = False
    has_more_in_memory: bool = False
    """Its request does not hold all that the conversation knows, so it is offered `search_memory`."""
    recalled: dict[str, str] = field(default_factory=dict)
    """The lines that came from memory unasked, each by the id under which a refusal of it is stored."""
    ended: bool = False
    catalog: Catalog = field(init=False)
    """As it was at the start, so that a turn can finish on the code that it began with."""

    def __post_init__(self) -> None:
        self.catalog = self.gate.registry.catalog
        self.act_for(self.origin)

    @property
    def has_a_model(self) -> bool:
        """A chatter may act in one turn on what a model said in another."""
        return self.asked_a_model or ":chatter:" in self.place.chatter

    def act_for(self, origin: Origin) -> None:
        self.origin, self.trace.turn.level = origin, origin.level
        self.place = self.place._replace(level=origin.level, accounts=origin.accounts)

    def before_effect(self) -> None:
        """Call it before an Action or a send is stored, after which the turn must never be run again."""
        if self.batch:
            self.store_as_read(self.batch.before_effect())

    def store_as_read(self, rows: list[StoredMessage]) -> None:
        """With the turn's next transaction."""
        for row in rows:
            if row.state != StoredMessage.State.READ:
                row.state = StoredMessage.State.READ
                self.trace.read_messages.append(row.pk)

    def directed_by(self, signature: str) -> None:
        self.trace.turn.director, self.place = signature, self.place._replace(chatter=signature)


@dataclass
class OfferRecord:
    eligible: Eligible = field(default_factory=dict)
    hidden: dict[str, Phrase] = field(default_factory=dict)
    shown: dict[str, None] | None = None
    """The eligible signatures that requests have carried, in order; None before the first request."""
    narrowed: bool = False
    requested: tuple[Standing, list[type], list[Usable], list[type]] | None = None
    """The latest request's classes, with the eligible usables and the unregistered classes among them."""


@dataclass
class Caller:
    """A chatter or command, or a running call, as the maker of model requests and calls."""

    turn: TurnScope
    parent: "Caller | None" = None
    call_id: str = ""
    agent: Usable | None = None
    offer: OfferRecord = field(default_factory=OfferRecord)
    rounds: int = 0
    last_fruitful_round: int = 0
    """The latest in which a call brought something new."""
    results_seen: set[int] = field(default_factory=set)
    had_last_request: bool = False
    opaque: OpaqueFields | None = None
    """Of the model's latest reply."""
    said: str = ""
    """What the model wrote beside the calls of its latest reply."""
    awaits_approval: bool = False
    """A call of the model's latest reply is pending, so its later Actions are skipped."""

    @property
    def root(self) -> "Caller":
        return self.parent.root if self.parent else self

    @property
    def depth(self) -> int:
        return self.parent.depth + 1 if self.parent else 0

    @contextmanager
    def acting(self) -> Iterator[None]:
        caller = current_caller.set(self)
        sink = None if self.parent else current_sink.set(self.turn.trace.sink)
        try:
            yield
        finally:
            current_caller.reset(caller)
            if sink:
                current_sink.reset(sink)

    def restrict_results(self, level: int, is_personal: bool = False) -> None:
        """What running calls return may hold something that takes this level, or the asker's id, to get."""
        if call := self.turn.calls.get(self.call_id):
            call.needed_level = max(call.needed_level, level)
            call.is_personal |= is_personal
        if self.parent:
            self.parent.restrict_results(level, is_personal)

    def hold_later_actions(self) -> None:
        self.awaits_approval = True
        if self.parent:
            self.parent.hold_later_actions()


current_caller: ContextVar[Caller | None] = ContextVar("current_caller", default=None)


def chat_zone() -> tzinfo:
    """The time zone of the conversation that this code runs for, in which its model is told all times."""
    return caller.turn.stream.zone if (caller := current_caller.get()) else timezone.get_default_timezone()
