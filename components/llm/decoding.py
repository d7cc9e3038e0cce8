"""Turns the bytes of a chat completion, streamed or whole, into events and a Reply."""

from typing import Any

import orjson

from components.llm import wire_json
from components.llm.call_fragments import AssembledCall, CallAssembler
from components.llm.failures import Failure, content_filtered, not_understood, reported_failure
from components.llm.history import with_call_ids
from components.llm.markup import MarkupFilter
from components.llm.metering import Tokens
from components.llm.sse import EventSplitter
from components.sdk.llm import OpaqueFields, Reply, StreamEvent

_OPENING_BYTES = 2000
_LARGEST_REPLY = 64 * 2**20
_PADDING = b"\xef\xbb\xbf \t\r\n"
_PLAIN_KEYS = {"role", "content"}
_BROKEN_OFF = ("insufficient_system_resource", "aborted", "network_error")
# OpenAI's two reasons for a reply that is not whole, and what other providers call them.
_CUT_SHORT = {
    "length": ("max_tokens", "model_length", "model_context_window_exceeded"),
    "content_filter": ("content_filter", "sensitive", "safety", "prohibited_content", "refusal"),
}


class ReplyDecoder:
    """Reads one reply. Its bytes tell the format, since some servers ignore `stream` or mislabel it."""

    def __init__(self, base_url: str) -> None:
        self.done = False
        """Whether `[DONE]` has come."""
        self.finish_reason: str | None = None
        self.markup = MarkupFilter()
        self._base_url = base_url
        self._size = 0
        self._opening = b""
        self._whole: list[bytes] = []
        self._events = EventSplitter()
        self._understood = False
        self._progressed = False
        self._calls = CallAssembler()
        self._texts: list[str] = []
        self._thoughts: list[str] = []
        self._announced = 0
        self.tokens = Tokens()
        """As far as the provider has reported them."""
        self._opaque: dict[str, Any] = {}

    def feed(self, received: bytes) -> bool:
        """Take the next bytes. True if they brought text, reasoning or a piece of a call."""
        self._progressed = False
        self._size += len(received)
        if self._size > _LARGEST_REPLY:
            raise Failure("The reply is too large.")
        if len(self._opening) < _OPENING_BYTES:
            self._opening = (self._opening + received).lstrip(_PADDING)[:_OPENING_BYTES]
        if self._opening.startswith((b"{", b"[")):
            self._whole.append(received)
            return bool(received.strip())
        self._take_events(self._events.feed(received))
        return self._progressed

    def news(self) -> StreamEvent | None:
        """The text and reasoning since this was last asked, merged."""
        text = "".join(self._texts[self._announced :])
        reasoning = "".join(self._thoughts[self._announced :])
        self._announced = len(self._texts)
        return StreamEvent(text or None, reasoning or None) if text or reasoning else None

    @property
    def text(self) -> str:
        return "".join(self._texts)

    def finish(self) -> Reply:
        """Raises Failure unless the reply ended cleanly. Token counts are 0 if it gave none."""
        if self._whole:
            self._take_chunk(wire_json.decode(b"".join(self._whole).lstrip(_PADDING)), whole=True)
        else:
            self._take_last_event()
        if not self._understood and not self.done and self._opening.startswith((b"<", b"{", b"[")):
            raise not_understood(self._opening)
        if not (self._whole or self.done or self.finish_reason):
            body = self._opening.decode(errors="replace")
            raise Failure("The connection closed before the reply was complete.", transient=True, body=body)
        self._add(*self.markup.feed("", last=True))
        calls = self._calls.finish(cut_short=self.finish_reason == "length")
        if self.finish_reason == "content_filter" and (calls or not self.text):
            raise content_filtered()
        return Reply(
            text=self.text[self.markup.thought_aloud :],
            reasoning=self.text[: self.markup.thought_aloud] + "".join(self._thoughts),
            calls=[one.call for one in calls],
            stop_reason=self.finish_reason,
            input_tokens=self.tokens.input,
            output_tokens=self.tokens.output,
            opaque=self._opaque_fields(calls),
            came_whole=bool(self._whole),
        )

    def _opaque_fields(self, calls: list[AssembledCall]) -> OpaqueFields | None:
        of_calls = {one.call.id: one.opaque for one in calls if one.opaque}
        # In reverse, so that an id which the provider gave to several calls means the first of them.
        our_ids = {one.providers_id: one.call.id for one in reversed(calls) if one.providers_id}
        of_message = with_call_ids(self._opaque, our_ids)
        return OpaqueFields(self._base_url, of_message, of_calls) if of_message or of_calls else None

    def _take_last_event(self) -> None:
        for name, data in self._events.close():
            # Anything else is an event that the close cut in two.
            if name == b"error" or data == b"[DONE]" or _is_json(data):
                self._take_events([(name, data)])

    def _take_events(self, events: list[tuple[bytes, bytes]]) -> None:
        plain_texts: list[str] = []
        for name, data in events:
            if not name and not self.done and (text := _plain_text(data)) is not None:
                plain_texts.append(text)
            else:
                self._take_plain(plain_texts)
                self._take_event(name, data)
        self._take_plain(plain_texts)

    def _take_plain(self, texts: list[str]) -> None:
        """A run of chunks is taken as one. It empties the list."""
        if texts:
            self._understood = True
            self._take_text("".join(texts))
            texts.clear()

    def _take_event(self, name: bytes, data: bytes) -> None:
        if self.done or data == b"[DONE]":
            self.done = True
        elif name == b"error":
            raise reported_failure(
                wire_json.decode(data) if _is_json(data) else data.decode(errors="replace")
            )
        elif name in (b"", b"message") or _is_json(data):
            self._take_chunk(wire_json.decode(data), whole=False)

    def _take_chunk(self, chunk: Any, whole: bool) -> None:
        for part in _objects(chunk):
            if part.get("error") or part.get("object") == "error":
                raise reported_failure(part.get("error") or part)
            if usage := part.get("usage"):
                self.tokens = Tokens.reported(usage).filled_from(self.tokens)
            for choice in _objects(part.get("choices"))[:1]:
                self._take_choice(choice, whole)

    def _take_choice(self, choice: dict[str, Any], whole: bool) -> None:
        self._understood = True
        reason = choice.get("finish_reason")
        if choice.get("error") or reason == "error":
            raise reported_failure(choice.get("error") or choice)
        if reason in _BROKEN_OFF:
            raise Failure("The server broke off its reply.", transient=True, body=f"finish_reason: {reason}")
        # Some gateways close every reply with `stop`, also one that was cut short.
        if reason and self.finish_reason not in _CUT_SHORT:
            self.finish_reason = _standard_reason(str(reason))
        # A closing chunk may repeat the whole message after its deltas.
        message = choice.get("message") if whole or not self._texts else None
        for delta in _objects(choice.get("delta") or message):
            self._take_delta(delta, whole)

    def _take_delta(self, delta: dict[str, Any], whole: bool) -> None:
        text = _text_of(delta.get("content") or delta.get("refusal"))
        self._take_text(text, _text_of(delta.get("reasoning_content") or delta.get("reasoning")))
        for position, entry in enumerate(_objects(delta.get("tool_calls"))):
            self._progressed |= self._calls.add(entry, position if whole else None)
        self._keep_opaque(delta)

    def _take_text(self, written: str, reasoning: str = "") -> None:
        self._progressed |= bool(written.strip() or reasoning.strip())
        text, thinking = self.markup.feed(written)
        self._add(text, reasoning + thinking)

    def _keep_opaque(self, delta: dict[str, Any]) -> None:
        """Keep what the provider will want back with this reply."""
        reasoning = delta.get("reasoning_content")
        if isinstance(reasoning, str):
            self._opaque["reasoning_content"] = self._opaque.get("reasoning_content", "") + reasoning
        details = _objects(delta.get("reasoning_details"))
        if details:
            self._opaque.setdefault("reasoning_details", []).extend(details)
            self._progressed |= any(
                one.get("text") or one.get("summary") or one.get("data") for one in details
            )
        if delta.get("extra_content"):
            self._opaque["extra_content"] = delta["extra_content"]

    def _add(self, text: str, thinking: str) -> None:
        self._texts.append(text)
        self._thoughts.append(thinking)


def _standard_reason(reason: str) -> str:
    for standard, others in _CUT_SHORT.items():
        if reason.lower().startswith(others):
            return standard
    return reason


def _plain_text(data: bytes) -> str | None:
    """The text of a chunk that brings nothing else, as nearly all do. It is several times cheaper to read."""
    try:
        chunk = orjson.loads(data)
        choice = chunk["choices"][0]
        delta = choice["delta"]
        text = delta["content"]
    except (orjson.JSONDecodeError, LookupError, TypeError):
        return None
    ends = choice.get("finish_reason") or "error" in choice or "error" in chunk or chunk.get("usage")
    return text if type(text) is str and delta.keys() <= _PLAIN_KEYS and not ends else None


def _is_json(data: bytes) -> bool:
    try:
        wire_json.decode(data)
    except Failure:
        return False
    return True


def _objects(value: Any) -> list[dict[str, Any]]:
    """The JSON objects that a field holds, be it one, a list or something unexpected."""
    if isinstance(value, dict):
        return [value]
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _text_of(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in _objects(content) if isinstance(part.get("text"), str))
