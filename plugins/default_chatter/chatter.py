from collections.abc import AsyncGenerator, Sequence
from itertools import takewhile
from typing import Any

from components.sdk import (
    BaseChatter,
    ChatterResult,
    Failure,
    LLMError,
    LLMResponse,
    Message,
    Stop,
    ToolCall,
    ToolRegistry,
    Wait,
    stream_api,
)

from .controls import PassAndWaitAction, StopConversationAction
from .joining import should_join_in
from .prompts import conversation_payloads, system_payload, without_prefix
from .summaries import summarise_if_due


def _plain(text: str) -> str:
    return " ".join(text.split())


def _argument(call: ToolCall, name: str) -> Any:
    return call.args.get(name) if isinstance(call.args, dict) else None


def _request_to_quote(batch: Sequence[Message]) -> str | None:
    """In a group the talk has moved on by the time an approval comes, so its answer quotes who asked."""
    outcomes = [message for message in batch if message.from_host and message.chat_type == "group"]
    return outcomes[-1].reply_to if outcomes else None


class DefaultChatter(BaseChatter):
    name = "default_chatter"
    description = "Answers with a persona, the recent history and every allowed usable."
    joins_in = True
    needs_words = True

    _room = 0
    """The tokens that the history had in the latest answer."""

    async def execute(self) -> AsyncGenerator[ChatterResult, Any]:
        _, batch = await self.fetch_unreads()
        context = self.get_chat_stream().context
        if batch:
            yield await self._take_turn(batch, batch[-1])
        # Only one turn on a timer, or a model could keep itself going for ever.
        if not context.resumed_by or context.resumed_by.source != "timer" or context.unread_messages:
            return
        heard = [message for message in context.history_messages if not message.from_bot]
        if asked := [message for message in heard if message.addresses_bot] or heard:
            result = await self._take_turn([], asked[-1])
            yield Stop(0) if isinstance(result, Wait) else result

    async def _take_turn(self, batch: Sequence[Message], trigger: Message) -> ChatterResult:
        addressed = any(message.addresses_bot for message in batch)
        try:
            if batch and not addressed and not await should_join_in(self, batch):
                return await self._stay_out(batch)
            result = await self._answer(batch, trigger, addressed)
        except LLMError as error:
            # Not flushed, so the host tries the batch again, or tells its sender why it does not.
            return Failure(str(error))
        await self.flush_unreads(batch)
        summarise_if_due(self, self._room)
        return result

    async def _stay_out(self, batch: Sequence[Message]) -> Wait | Stop:
        """Others' talk does not end a wait that the model chose."""
        await self.flush_unreads(batch)
        resumed_by = self.get_chat_stream().context.resumed_by
        return (resumed_by and resumed_by.rest) or Stop(0)

    async def _answer(self, batch: Sequence[Message], trigger: Message, addressed: bool) -> ChatterResult:
        chat = self.get_chat_stream()
        earlier = {message.message_id for message in chat.context.history_messages}
        request = self.create_request("actor", with_reminder="actor")
        request.may_restart, request.needs_answer = True, addressed
        usables = await self.inject_usables(request)
        request.add_payload(await system_payload(chat, usables.get_all()), position=0)
        history = await self.read_history(batch, request, self.plugin.config.history.tokens)
        request.payloads += await conversation_payloads(chat, history)
        self._room, reply_to = history.room, _request_to_quote(batch)
        response = await request.send()
        # The host ends this loop, with LLMLimitError, when the turn's rounds are used up.
        while True:
            newest_first = reversed(chat.context.history_messages)
            sent = takewhile(lambda message: message.message_id not in earlier, newest_first)
            already_sent = {_plain(message.text) for message in sent if message.from_bot}
            await self._say(response, usables, already_sent, None if already_sent else reply_to)
            if not response.call_list:
                return Stop(0)
            outcomes = await self.run_tool_call(response.call_list, response, usables, trigger)
            for call, (_, succeeded) in zip(response.call_list, outcomes, strict=True):
                if succeeded and (pause := self._pause_chosen(call, usables)):
                    self._note_if_silent(earlier)
                    return pause
            response = await response.send()

    def _note_if_silent(self, earlier: set[str]) -> None:
        chat = self.get_chat_stream()
        has_spoken = any(
            one.from_bot and one.message_id not in earlier for one in chat.context.history_messages
        )
        if chat.chat_type == "group" and not has_spoken:
            stream_api.note_decision(self.stream_id, False, "The answering model chose to say nothing.")

    async def _say(
        self, response: LLMResponse, usables: ToolRegistry, already_sent: set[str], reply_to: str | None
    ) -> None:
        """Stream the reply to watching browsers, then send it, unless it would only be a repeat."""
        text = reasoning = ""
        async for event in response.stream_events():
            if event.restart:
                text = reasoning = ""
                self.show_draft("")
            text += event.text_delta or ""
            reasoning += event.reasoning_delta or ""
            draft = without_prefix(text, complete=False)
            may_be_a_repeat = already_sent and any(sent.startswith(_plain(draft)) for sent in already_sent)
            if not may_be_a_repeat and (event.text_delta or event.reasoning_delta):
                self.show_draft(draft, reasoning)
        text = without_prefix(response.message or "", complete=True).strip()
        if (
            text
            and _plain(text) not in already_sent
            and not any(self._replaces_text(call, usables, text) for call in response.call_list)
        ):
            await self.send_reply(text, response, reply_to)
        else:
            self.show_draft("")

    @staticmethod
    def _replaces_text(call: ToolCall, usables: ToolRegistry, text: str) -> bool:
        """Whether the call chooses silence, or is an Action that speaks in place of these words."""
        if usables.get(call.name) is PassAndWaitAction:
            return not _argument(call, "seconds")
        if getattr(usables.get(call.name), "replaces_reply", False):
            return True
        values = call.args.values() if isinstance(call.args, dict) and call.name.startswith("action-") else ()
        return any(isinstance(value, str) and _plain(value) == _plain(text) for value in values)

    @staticmethod
    def _pause_chosen(call: ToolCall, usables: ToolRegistry) -> Wait | Stop | None:
        chosen = usables.get(call.name)
        if chosen is StopConversationAction:
            seconds = float(_argument(call, "minutes")) * 60
            return Stop(seconds, direct_message_wake_enabled=True, direct_message_wake_probability=1)
        if chosen is PassAndWaitAction:
            return Wait(float(wait)) if (wait := _argument(call, "seconds")) else Stop(0)
        return None
