"""The host's way to every model."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from contextlib import aclosing, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, ValidationError

from components.llm import demo, wire_json
from components.llm.attempts import Attempts
from components.llm.completion import Completion
from components.llm.endpoint import Endpoint
from components.llm.failures import Failure, not_understood, reported_failure
from components.llm.metering import Meter, Tokens
from components.llm.outages import Outages
from components.llm.pictures import pictures_in
from components.llm.quirks import KnownNeeds
from components.sdk.llm import (
    ROLE,
    LLMConfigurationError,
    LLMPayload,
    ModelEntry,
    ModelSet,
    Reply,
    StreamEvent,
    estimate_tokens,
)
from components.sdk.llm.context import with_results_matched
from components.sdk.llm.model_sets import chosen

if TYPE_CHECKING:
    from components.llm.transport import Transport

T = TypeVar("T")
Item = TypeVar("Item", bound=BaseModel)

# The smallest batch limit among the presets' providers.
_TEXTS_PER_REQUEST = 10


class _Embedding(BaseModel):
    embedding: list[float]
    index: int | None = None


class _Model(BaseModel):
    id: str


def _open_transport(only_proxy: str | None) -> Transport:
    from components.llm.transport import Transport

    return Transport(only_proxy)


class ModelClient:
    def __init__(self) -> None:
        self.outages = Outages()
        self.meter = Meter()
        self._opening: asyncio.Future[Transport] | None = None
        self._needs = KnownNeeds()
        self._only_proxy: str | None = None

    async def confine_to(self, proxy: str) -> None:
        """From now on send every request to this HTTP proxy, even one for this machine."""
        self._only_proxy = proxy
        await self.close()
        await self.warm_up()

    async def warm_up(self, after_seconds: float = 0) -> None:
        """Load the `openai` package in a thread, so that the first request need not wait for it."""
        await asyncio.sleep(after_seconds)
        with suppress(Failure):  # The first request reports it.
            await self._transport()

    async def close(self) -> None:
        opening, self._opening = self._opening, None
        if opening:
            with suppress(Failure):
                await (await opening).close()

    async def _transport(self) -> Transport:
        if self._opening is None:
            self._opening = asyncio.get_running_loop().run_in_executor(
                None, _open_transport, self._only_proxy
            )
        return await asyncio.shield(self._opening)

    async def complete(
        self,
        model_set: ModelSet,
        payloads: Sequence[LLMPayload],
        tools: list[dict[str, Any]],
        *,
        name: str,
        stream: bool,
        on_event: Callable[[StreamEvent], None],
        demo_allowed: bool,
        may_restart: bool = False,
        needs_answer: bool = False,
        traced_schemas: Sequence[dict[str, Any]] = (),
    ) -> Reply:
        """Ask the first model that answers. Only `tools` are offered. Raises LLMError.

        `may_restart` and `needs_answer` mean what they do in LLMRequest. The trace names every tool, and
        holds the `traced_schemas` in full.
        """
        payloads = with_results_matched(payloads)
        attempts = Attempts(self._seeing_first(model_set, payloads), self.outages, self.meter, bool(tools))
        completion = Completion(
            payloads,
            tools,
            name,
            stream,
            on_event,
            demo_allowed,
            attempts,
            self._transport,
            self._needs,
            may_restart,
            needs_answer,
            list(traced_schemas),
        )
        return await completion.run()

    def _seeing_first(self, model_set: ModelSet, payloads: Sequence[LLMPayload]) -> ModelSet:
        """The order in which to ask the models. For a new image, those that can see come first."""
        newest = [payload for payload in payloads if payload.role == ROLE.USER][-1:]
        if len(model_set) > 1 and pictures_in(newest):
            return sorted(model_set, key=self._needs.is_blind)
        return model_set

    def window_of(self, entry: ModelEntry) -> int | None:
        """The most tokens that a model may take, as someone has set it or as a refusal has shown."""
        bounds = (chosen(entry, "max_context"), self._needs.of(entry).refused_tokens)
        return min(filter(None, bounds), default=None)

    async def embed(self, model_set: ModelSet, texts: Sequence[str]) -> list[list[float]]:
        """One vector for each text, all from the same model. Raises LLMError."""
        attempts = Attempts(model_set, self.outages, self.meter)

        async def embed_with(entry: ModelEntry) -> list[list[float]]:
            vectors: list[list[float]] = []
            for start in range(0, len(texts), _TEXTS_PER_REQUEST):
                batch = list(texts[start : start + _TEXTS_PER_REQUEST])
                body = {"model": entry.get("model_identifier"), "input": batch, "encoding_format": "float"}
                items, used = await self._fetch_list(attempts, entry, "/embeddings", body, _Embedding)
                self.meter.count(entry, Tokens(used.input or sum(map(estimate_tokens, batch))))
                if len(items) != len(batch):
                    raise Failure(f"It gave {len(items)} vectors for {len(batch)} texts.")
                vectors += [item.embedding for item in sorted(items, key=lambda item: item.index or 0)]
            return vectors

        return await attempts.run(embed_with)

    async def model_names(self, entry: ModelEntry) -> list[str]:
        """What the entry's provider says that it serves. Raises LLMError."""
        attempts = Attempts([entry], self.outages, Meter())  # The list is free.
        fetch = partial(self._fetch_list, attempts, path="/models", body=None, item=_Model)
        models, _used = await attempts.run(fetch)
        return [model.id for model in models]

    async def _fetch_list(
        self, attempts: Attempts, entry: ModelEntry, path: str, body: Any, item: type[Item]
    ) -> tuple[list[Item], Tokens]:
        def read(received: bytes) -> tuple[list[Item], Tokens]:
            answer = wire_json.decode(received)
            if isinstance(answer, dict) and answer.get("error"):
                raise reported_failure(answer["error"])
            try:
                listed = answer["data"] if isinstance(answer, dict) else answer
                used = Tokens.reported(answer.get("usage") if isinstance(answer, dict) else None)
                return [item.model_validate(one) for one in listed or ()], used
            except (KeyError, TypeError, ValidationError):
                raise not_understood(received) from None

        return await self.fetch(attempts, entry, path, body, read)

    async def fetch(
        self, attempts: Attempts, entry: ModelEntry, path: str, body: Any, read: Callable[[bytes], T]
    ) -> T:
        """One try of a request that is not a chat. It and `read` raise Failure."""
        if demo.is_demo(entry):
            raise Failure("It can only chat. Add a provider in Settings.", LLMConfigurationError)
        endpoint = Endpoint.of(entry)
        transport = await self._transport()
        async with attempts.one(endpoint, path), aclosing(transport.request(endpoint, path, body)) as reads:
            return read(b"".join([piece async for piece in reads]))
