"""What one model is sent, and how that changes when the model refuses it."""

import asyncio
import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from django.conf import settings

from components.llm import pictures, wire_json
from components.llm.failures import Failure
from components.llm.history import Message, as_sent, to_messages
from components.llm.parameters import ESSENTIAL, Body, amended, amendments_for, blamed
from components.llm.presets import OPENAI
from components.llm.quirks import KnownNeeds, Needs, Quirk, is_about_size, quirks_in
from components.sdk.llm import ROLE, Image, LLMPayload, LLMTokenLimitError, ModelEntry, estimate_tokens
from components.sdk.llm.fitting import trimmed, with_results_capped
from components.sdk.llm.model_sets import chosen
from components.sdk.llm.tokens import total_tokens
from components.sdk.schema.portable import with_inclusive_bounds

# The host has cut its own observations already. This is for the results that plugins write.
_RESULT_IN_OBSERVATIONS = 4
_FITTING_PASSES = 4
_MOST_AMENDMENTS = 8
_EXCLUSIVE_BOUND = b'"exclusiveM'
# Google's stand-in for the signature of a call that another model made.
_NO_SIGNATURE = "skip_thought_signature_validator"


class Prompt:
    """One request as one model is to get it. It lasts through all the tries with that model."""

    def __init__(
        self, entry: ModelEntry, payloads: Sequence[LLMPayload], tools: list[Body], known: KnownNeeds
    ) -> None:
        self.entry = entry
        self.tools = tools
        self.tool_names = [str(tool["function"]["name"]) for tool in tools]
        self._known = known
        needs = known.of(entry)
        self._quirks = set(needs.quirks)
        self._amendments = list(needs.amendments.get(bool(tools), ()))
        self._picture_bytes = needs.picture_bytes
        self._amendments_left = _MOST_AMENDMENTS
        self._was_refused = False
        self._refused_tokens: int | None = None
        self._sent: Body = {}
        self._sent_pictures: list[Image] = []
        longest_result = _RESULT_IN_OBSERVATIONS * settings.LIMITS.observation_characters
        self.payloads = with_results_capped(payloads, longest_result)
        window = chosen(entry, "max_context")
        if window:
            for_reply = min(chosen(entry, "max_tokens") or 0, window // 2)
            self._fit(window - for_reply - self._tool_tokens())

    def _fit(self, room: int) -> None:
        """Trim the payloads to the room. They grow as they are written out, so it can take several passes."""
        whole, target = self.payloads, room
        for _ in range(_FITTING_PASSES):
            self.payloads = trimmed(whole, target)
            sent = total_tokens(as_sent(self.payloads, self.tool_names))
            if sent <= room:
                return
            target = min(target, total_tokens(self.payloads)) * room // sent - 1

    def _tool_tokens(self) -> int:
        return estimate_tokens(wire_json.encode(self.tools).decode()) if self.tools else 0

    def estimated_tokens(self) -> int:
        return total_tokens(self.payloads) + self._tool_tokens()

    async def body(self, base_url: str, stream: bool) -> Body:
        """The request, with every change that this model is known to need."""
        messages = await self.messages(base_url)
        # OpenAI's reasoning models refuse the old name, which is the only one that many others know.
        output_limit = "max_completion_tokens" if base_url == OPENAI.base_url else "max_tokens"
        stream = amended({"stream": stream}, self._amendments)["stream"]
        body = {
            "model": self.entry.get("model_identifier", ""),
            "tools": _with_portable_bounds(self.tools) or None,
            "temperature": chosen(self.entry, "temperature"),
            output_limit: chosen(self.entry, "max_tokens"),
            "stream_options": {"include_usage": True} if stream else None,
            **(self.entry.get("extra_params") or {}),
            "messages": messages,
            "stream": stream,
        }
        self._sent = amended(
            {key: value for key, value in body.items() if value is not None}, self._amendments
        )
        return self._sent

    async def messages(self, base_url: str) -> list[Message]:
        payloads, self._sent_pictures = self.payloads, []
        if found := pictures.pictures_in(payloads):
            payloads = await self._with_acceptable_pictures(found)
            self._sent_pictures = pictures.pictures_in(payloads)
        takes_opaque = self._quirks.isdisjoint({Quirk.NO_OPAQUE, Quirk.BAD_OPAQUE})
        model = self.entry.get("model_identifier", "")
        messages = to_messages(as_sent(payloads, self.tool_names), base_url if takes_opaque else "", model)
        self._add_stand_ins([message for message in messages if message["role"] == "assistant"])
        return messages

    async def _with_acceptable_pictures(self, found: list[Image]) -> list[LLMPayload]:
        payloads = self.payloads
        if self.entry.get("text_only") or self._quirks & {Quirk.NO_IMAGES, Quirk.BAD_IMAGE}:
            return pictures.with_newest(payloads, 0)
        if Quirk.BAD_OLD_IMAGE in self._quirks:
            payloads = pictures.with_newest(payloads, 1)
        if not all(pictures.type_of(picture) for picture in found):
            payloads = await asyncio.to_thread(pictures.with_portable_types, payloads)
        if self._picture_bytes is not None:
            payloads = await asyncio.to_thread(pictures.within, payloads, self._picture_bytes)
        return payloads

    def _add_stand_ins(self, replies: list[Message]) -> None:
        """Complete the replies that an Action, a person or another model wrote, for a model that thinks."""
        thinks = Quirk.NEEDS_REASONING in self._quirks or any("reasoning_content" in one for one in replies)
        for reply in replies:
            if thinks:
                reply.setdefault("reasoning_content", " ")
            if "tool_calls" not in reply:
                continue
            first_call = reply["tool_calls"][0]
            if Quirk.NEEDS_SIGNATURES in self._quirks:
                first_call.setdefault("extra_content", {"google": {"thought_signature": _NO_SIGNATURE}})
            if Quirk.NEEDS_DETAILS in self._quirks:
                detail = {"type": "reasoning.encrypted", "format": "google-gemini-v1", "index": 0}
                reply.setdefault(
                    "reasoning_details", [detail | {"id": first_call["id"], "data": _NO_SIGNATURE}]
                )

    @property
    def changes(self) -> list[str]:
        """For the trace: how this request differs from what was asked, because of refusals."""
        changes = [*map(str, self._amendments), *sorted(quirk.value for quirk in self._quirks)]
        if self._picture_bytes is not None:
            changes.append(f"images kept within {self._picture_bytes} bytes")
        return changes

    def remember_changes(self) -> None:
        """Call it once the model has accepted the request. Until then, a change is only a guess."""
        if self._was_refused:  # Otherwise a busy model's needs would be renewed for ever.
            amendments = {bool(self.tools): tuple(self._amendments)}
            # If text had to go too, the pictures may not have been at fault.
            picture_bytes = None if self._refused_tokens else self._picture_bytes
            needs = Needs(frozenset(self._quirks), amendments, picture_bytes, self._refused_tokens)
            self._known.learn(self.entry, needs)

    def adapt_to(self, failure: Failure) -> bool:
        """Change what the provider objected to. Each change is made once; False if none is left."""
        self._was_refused = True
        if failure.is_bad_request and self._amend_parameters(failure):
            return True
        if is_about_size(failure) and self._reduce_pictures():
            return True
        for quirk in quirks_in(failure, len(self._sent_pictures)):
            if quirk not in self._quirks:
                self._quirks.add(quirk)
                return True
        if failure.kind is LLMTokenLimitError and not self._refused_tokens and self._shrink():
            return True
        if failure.status == 413 and self._sent_pictures:
            self._quirks.add(Quirk.BAD_IMAGE)
            return True
        return False

    def name_refused_parameter(self, failure: Failure) -> None:
        """Add to the failure's cause the extra parameter that it is about, so someone can correct it."""
        extra = [name for name in self.entry.get("extra_params") or {} if name not in ESSENTIAL]
        if failure.is_bad_request:
            for name in blamed(failure.body, extra)[:1]:
                failure.cause += f" Check the extra parameter {name}."

    def _amend_parameters(self, failure: Failure) -> bool:
        for amendment in amendments_for(failure.body, self._sent):
            if self._amendments_left and amendment not in self._amendments:
                self._amendments.append(amendment)
                self._amendments_left -= 1
                return True
        return False

    def _reduce_pictures(self) -> bool:
        """Allow them a third less, unless it is the text that makes the request large."""
        size = pictures.size_of(self._sent_pictures)
        text_size = 4 * total_tokens(pictures.with_newest(self.payloads, 0))
        if size <= text_size:
            return False
        self._picture_bytes = size * 2 // 3
        return True

    def _shrink(self) -> bool:
        """Keep a quarter of the talk. There is one more try, and providers word their limits in many ways."""
        self._refused_tokens = self.estimated_tokens()
        before = total_tokens(self.payloads)
        system = total_tokens([payload for payload in self.payloads if payload.role == ROLE.SYSTEM])
        self.payloads = trimmed(self.payloads, system + (before - system) // 4)
        return total_tokens(self.payloads) < before


def _with_portable_bounds(tools: list[Body]) -> list[Any]:
    """Done here and not where schemas are made, since a pending call is cancelled if its schema changes."""
    encoded = wire_json.encode(tools)
    return _rebounded(encoded) if _EXCLUSIVE_BOUND in encoded else tools


@lru_cache(maxsize=16)
def _rebounded(encoded_tools: bytes) -> list[Any]:
    tools = json.loads(encoded_tools)
    return [
        with_inclusive_bounds(tool) if _EXCLUSIVE_BOUND in wire_json.encode(tool) else tool for tool in tools
    ]
