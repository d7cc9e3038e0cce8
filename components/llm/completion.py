"""One chat request: each attempt at it, and the span that records it."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from components.llm import demo
from components.llm.attempts import Attempts
from components.llm.decoding import ReplyDecoder
from components.llm.endpoint import Endpoint, provider_name
from components.llm.failures import Failure, fell_silent
from components.llm.history import NO_MESSAGE, without_media
from components.llm.metering import Tokens
from components.llm.prompt import Prompt
from components.llm.quirks import KnownNeeds
from components.sdk.llm import (
    LLMConfigurationError,
    LLMEmptyReplyError,
    LLMPayload,
    ModelEntry,
    Reply,
    StreamEvent,
    estimate_tokens,
)
from components.tracing.spans import Span, span

if TYPE_CHECKING:
    from components.llm.transport import Transport

_PATH = "/chat/completions"
_LINGER_SECONDS = 0.05
_NO_DEMO = "It answers only in the playground and the API. Add a provider in Settings."


@dataclass
class Completion:
    """Asks a model set for one reply, passing its pieces to `on_event` as they come."""

    payloads: list[LLMPayload]
    tools: list[dict[str, Any]]
    name: str
    stream: bool
    on_event: Callable[[StreamEvent], None]
    demo_allowed: bool
    attempts: Attempts
    transport: Callable[[], Awaitable[Transport]]
    needs: KnownNeeds
    may_restart: bool
    needs_answer: bool
    traced_schemas: list[dict[str, Any]]
    _input_tokens: int = 0
    _output_tokens: int = 0
    _prompt: Prompt | None = None
    _announced: bool = False
    _is_stale: bool = False
    """What was announced is of an earlier try."""

    async def run(self) -> Reply:
        """The first good reply. Its token counts include the empty replies before it, which were paid for."""
        try:
            reply = await self.attempts.run(self._attempt)
        except LLMEmptyReplyError as error:
            error.input_tokens, error.output_tokens = self._input_tokens, self._output_tokens
            raise
        return replace(reply, input_tokens=self._input_tokens, output_tokens=self._output_tokens)

    async def _attempt(self, entry: ModelEntry) -> Reply:
        # Kept between tries of one model, since a refusal may have changed it.
        if self._prompt is None or self._prompt.entry is not entry:
            self._prompt = Prompt(entry, self.payloads, self.tools, self.needs)
        while True:
            try:
                return await self._traced(entry, self._prompt)
            except Failure as failure:
                # A changed request is no retry, so it neither waits nor counts as one.
                if self.attempts.final or not self._prompt.adapt_to(failure):
                    raise

    async def _traced(self, entry: ModelEntry, prompt: Prompt) -> Reply:
        is_demo = demo.is_demo(entry)
        self._is_stale = self._announced and self.may_restart
        with span("model", self.name) as traced:
            traced.input = {"messages": [], "tools": prompt.tool_names}
            if self.traced_schemas:
                traced.input["schemas"] = self.traced_schemas
            traced.details = {
                "provider": provider_name(entry),
                "model": entry.get("model_identifier", ""),
                "demo": is_demo,
                "input_tokens": 0,
                "output_tokens": 0,
                "first_token_ms": None,
            }
            try:
                ask = self._ask_demo if is_demo else self._ask
                reply = await ask(prompt, traced)
                reply = self._counted(reply, prompt, traced)
                if reply.text.strip() == NO_MESSAGE:  # The model copied the history's line for silence.
                    reply = replace(reply, text="")
                if self.needs_answer and not (reply.text.strip() or reply.calls):
                    raise _said_nothing(reply)
            except Failure as failure:
                prompt.name_refused_parameter(failure)
                traced.error = str(failure.as_error(provider_name(entry)))
                traced.details.update(status=failure.status, url=failure.url, excerpt=failure.excerpt)
                raise
            self._take_back()
            return reply

    def _counted(self, reply: Reply, prompt: Prompt, traced: Span) -> Reply:
        reply = _with_token_counts(reply, prompt)
        self._input_tokens += reply.input_tokens
        self._output_tokens += reply.output_tokens
        traced.details.update(input_tokens=reply.input_tokens, output_tokens=reply.output_tokens)
        self._charge(prompt, reply, traced)
        traced.output = _output(reply)
        return reply

    def _charge(self, prompt: Prompt, reply: Reply, traced: Span) -> None:
        tokens = Tokens(reply.input_tokens, reply.output_tokens, traced.details.get("cached_tokens", 0))
        if (cost := self.attempts.meter.count(prompt.entry, tokens)) is not None:
            traced.details["cost"] = cost

    async def _ask_demo(self, prompt: Prompt, traced: Span) -> Reply:
        traced.input["messages"] = without_media(await prompt.messages(""))
        if not self.demo_allowed:
            raise Failure(_NO_DEMO, LLMConfigurationError)
        reply = demo.answer(prompt.payloads, prompt.tools)
        traced.details["first_token_ms"] = 0
        if self.stream:
            async for piece in demo.paced(reply.text):
                self._announce(StreamEvent(piece))
        return reply

    async def _ask(self, prompt: Prompt, traced: Span) -> Reply:
        endpoint = Endpoint.of(prompt.entry)
        body = await prompt.body(endpoint.base_url, self.stream)
        if prompt.changes:
            traced.details["adapted"] = "; ".join(prompt.changes)
        traced.input["messages"] = without_media(body["messages"])
        decoder = ReplyDecoder(endpoint.base_url)
        transport = await self.transport()
        started = time.perf_counter()

        def announce_news(ended: bool = False) -> None:
            event = decoder.news()
            if (event or ended) and traced.details["first_token_ms"] is None:
                traced.details["first_token_ms"] = round((time.perf_counter() - started) * 1000, 1)
            if event and self.stream:
                self._announce(event)

        try:
            async with self.attempts.one(endpoint, _PATH):
                reads = transport.request(endpoint, _PATH, body, minds_silence=False)
                await _read(reads, decoder, announce_news, endpoint.silence_seconds)
                reply = decoder.finish()
        except (Failure, asyncio.CancelledError) as error:
            traced.output = _output(Reply(decoder.text))
            # A provider may bill for a reply that it has begun, and for a request that we have left.
            if traced.details["first_token_ms"] is not None or isinstance(error, asyncio.CancelledError):
                self._charge(prompt, _with_token_counts(Reply(decoder.text), prompt), traced)
            raise
        if decoder.tokens.cached:
            traced.details["cached_tokens"] = decoder.tokens.cached
        prompt.remember_changes()
        announce_news(ended=True)
        if decoder.markup.written_calls:
            traced.details["calls_written_as_text"] = decoder.markup.written_calls
        return reply

    def _announce(self, event: StreamEvent) -> None:
        self._take_back()
        self._announced = True
        if event.text_delta and not self.may_restart:
            self.attempts.final = True
        self.on_event(event)

    def _take_back(self) -> None:
        if self._is_stale:
            self._is_stale = self._announced = False
            self.on_event(StreamEvent(restart=True))


async def _read(
    reads: AsyncGenerator[bytes, None],
    decoder: ReplyDecoder,
    after_each: Callable[[], None],
    silence_seconds: float | None,
) -> None:
    """Feed the decoder until the reply ends. Keep-alives and empty chunks count as silence."""
    clock = asyncio.get_running_loop().time
    try:
        async with aclosing(reads), asyncio.timeout(silence_seconds) as silence:
            while not decoder.done:
                try:
                    received = await anext(reads, None)
                except Failure:
                    if decoder.finish_reason:  # Only the usage and [DONE] were lost.
                        return
                    raise
                if received is None:
                    return
                if decoder.feed(received) and silence_seconds and not decoder.done:
                    silence.reschedule(clock() + silence_seconds)
                after_each()
            # Reading to the end keeps the connection reusable, but some servers never end.
            silence.reschedule(clock() + _LINGER_SECONDS)
            with suppress(Failure):
                await anext(reads, None)
    except TimeoutError:
        if not silence.expired():
            raise
        if not (decoder.done or decoder.finish_reason):
            raise fell_silent(silence_seconds) from None


def _said_nothing(reply: Reply) -> Failure:
    if reply.stop_reason == "length":
        cause = "The model reached its output limit before it began to answer."
    elif reply.reasoning:
        cause = "The model reasoned, but gave no answer."
    else:
        cause = "The model's reply was empty."
    return Failure(cause, LLMEmptyReplyError, transient=True)


def _with_token_counts(reply: Reply, prompt: Prompt) -> Reply:
    if reply.input_tokens and reply.output_tokens:
        return reply
    written = reply.text + reply.reasoning + "".join(call.name + call.args_text for call in reply.calls)
    return replace(
        reply,
        input_tokens=reply.input_tokens or prompt.estimated_tokens(),
        output_tokens=reply.output_tokens or estimate_tokens(written),
    )


def _output(reply: Reply) -> dict[str, Any]:
    return {
        "text": reply.text,
        "reasoning": reply.reasoning,
        "calls": [{"name": call.name, "arguments": call.args} for call in reply.calls],
        "stop_reason": reply.stop_reason,
    }
