"""The one function that turns a record into what a model reads: `read`.

It depends only on its arguments. That is why a turn, its Regenerate and its replay send the same.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.conf import settings

from components.calls.observe import is_cut
from components.calls.scope import TurnScope
from components.conversation.history import wording
from components.conversation.history.entries import Called, Entry, Excerpt, Said, Summary, needed_levels_of
from components.conversation.history.fitting import fit, share_out
from components.conversation.history.pictures import Picture
from components.conversation.history.wording import TOKENS_OF_A_PICTURE, TOKENS_OF_A_STUB, wording_of
from components.models import Message
from components.models.fields import Level
from components.sdk.llm import ROLE, LLMPayload, OpaqueFields, Text, ToolCall, ToolResult, estimate_tokens
from components.sdk.llm.fitting import shortened

_WORTH_TELLING_THE_TIME = timedelta(minutes=5)


@dataclass(frozen=True)
class Reader:
    """Whose turn the history is for."""

    level: int
    level_of: Callable[[str], int]
    """What a usable takes today, by signature. An admin may have raised it since the call."""
    sender_id: str = ""
    """The one person who asks, if there is one."""

    def may_see(self, entry: Entry | Summary) -> bool:
        if isinstance(entry, Said) and not entry.marks:  # As nearly all messages are.
            return True
        only_for = None if isinstance(entry, Summary) else entry.only_for
        if only_for is not None and not (self.sender_id and self.sender_id == only_for):
            return False
        for signature, needed in needed_levels_of(entry).items():
            if self.level < max(needed, self.level_of(signature)):
                return False
        return True


def reader_of(turn: TurnScope) -> Reader:
    level_of = partial(turn.gate.level_of, platform=turn.place.platform)
    return Reader(turn.origin.level, level_of, turn.origin.sole_asker)


@dataclass(frozen=True)
class Room:
    """In tokens."""

    earlier: int
    new: int


@dataclass(frozen=True)
class Held:
    """How much of the conversation a reading holds."""

    entries: Sequence[Entry] = ()
    older_before: datetime | None = None
    """Where it begins, if older messages are summarised or left out."""


@dataclass
class Reading:
    """Its pictures are still on disk."""

    earlier: list[LLMPayload] = field(default_factory=list)
    new: str = ""
    new_pictures: list[Picture] = field(default_factory=list)
    has_partial_results: bool = False
    """Whether the model has a use for `read_result`."""
    held: Held = field(default_factory=Held)


def read(excerpt: Excerpt, new: Sequence[Said], reader: Reader, room: Room, now: datetime) -> Reading:
    """`new` are the messages to be answered. They may stand in the excerpt too."""
    entries = before_the_new(excerpt, new)
    summary, sees_summary = "", excerpt.summary is None or reader.may_see(excerpt.summary)
    if excerpt.summary and excerpt.summary.text and room.earlier:
        line = wording.summary_line(excerpt.summary) if sees_summary else wording.SUMMARY_WITHHELD
        summary = shortened(line, room.earlier // 3)
    sizes = fit(entries, room.earlier - estimate_tokens(summary)) if room.earlier else [0] * len(entries)

    writer = _Writer(reader, sees_all_results=sees_summary and all(map(reader.may_see, entries)))
    if summary:
        writer.add(ROLE.USER, Text(summary))
    if any(sizes) and not sizes[0]:
        writer.add(ROLE.USER, Text(wording.LEFT_OUT))
    for entry, size in zip(entries, sizes, strict=True):
        if size and isinstance(entry, Called):
            writer.add_call(entry, size)
        elif size and isinstance(entry, Said):
            writer.add_message(entry, size)

    reading, new_ids = writer.reading, {said.message_id for said in new}
    held = entries[sizes.count(0) :]
    is_partial = excerpt.summary or len(held) < len(entries) or _is_at_the_limit(entries)
    reading.held = Held(
        held, [*held, *new][0].placed_at if is_partial and room.earlier and (held or new) else None
    )
    lines = [writer.line_of(*one) for one in zip(new, _new_sizes(new, room.new), strict=True)]
    reading.new_pictures = [Picture(file["id"]) for said in new for file in wording.pictures_of(said)]
    del reading.new_pictures[max(room.new // 2 // TOKENS_OF_A_PICTURE, 1) :]
    if left_out := sum(len(wording.pictures_of(said)) for said in new) - len(reading.new_pictures):
        lines.append(f"[{left_out} of the pictures are left out, for lack of room. Tell the sender.]")
    if any(isinstance(entry, Said) and entry.message_id in new_ids for entry in entries):
        lines.insert(0, wording.AGAIN)
    if new and now - new[-1].placed_at > _WORTH_TELLING_THE_TIME:
        lines.append(f"[now] {wording.time_of(now)}")
    reading.new = "\n".join(lines)
    return reading


def before_the_new(excerpt: Excerpt, new: Sequence[Said]) -> list[Entry]:
    """A new message stays in its place too if something has followed it, as the calls of a failed try do."""
    new_ids, entries = {said.message_id for said in new}, list(excerpt.entries)
    while entries and isinstance(last := entries[-1], Said) and last.message_id in new_ids:
        entries.pop()
    return Excerpt(entries, excerpt.summary).unsummarised(settings.LIMITS.record_messages)


def _is_at_the_limit(entries: Sequence[Entry]) -> bool:
    return sum(isinstance(entry, Said) for entry in entries) >= settings.LIMITS.record_messages


def _new_sizes(new: Sequence[Said], room: int) -> list[int]:
    pictures = TOKENS_OF_A_PICTURE * sum(len(wording.pictures_of(said)) for said in new)
    return share_out(
        [estimate_tokens(wording_of(said).text) for said in new], room - min(pictures, room // 2)
    )


@dataclass
class _Writer:
    """Builds payloads in an order that providers accept."""

    reader: Reader
    sees_all_results: bool
    reading: Reading = field(default_factory=Reading)
    _last_call: Called | None = None
    _askers_level: int = Level.USER
    _follows_faded: bool = False
    """No person has written since outside content that is now a stub."""

    @property
    def keeps_reasoning(self) -> bool:
        """A model's reasoning may quote what it had read, so it is not passed to a reader who sees less."""
        if self._follows_faded:
            return False
        return self.sees_all_results and self._askers_level <= max(self.reader.level, Level.USER)

    def add(self, role: ROLE, *parts: Any) -> None:
        payloads, self._last_call = self.reading.earlier, None
        if not payloads and role != ROLE.USER:
            payloads.append(LLMPayload(ROLE.USER, wording.BEGINNING))
        if payloads and payloads[-1].role == role:
            payloads[-1].content += parts
        else:
            payloads.append(LLMPayload(role, list(parts)))

    def line_of(self, said: Said, size: int) -> str:
        if not self.reader.may_see(said):
            return wording.withheld(said)
        whole = wording_of(said)
        self.reading.has_partial_results |= "needed_level" in said.marks and is_cut(whole.text)
        return whole.text if size >= whole.tokens else shortened(whole.text, size)

    def add_message(self, said: Said, size: int) -> None:
        is_whole = size >= wording_of(said).tokens
        if said.is_bots_own:
            opaque = said.extra.get("opaque") if is_whole and self.keeps_reasoning else None
            fields = [OpaqueFields(**opaque)] if opaque else []
            self.add(ROLE.ASSISTANT, Text(self.line_of(said, size)), *fields)
            if "stopped" in said.marks:
                self.add(ROLE.USER, Text(wording.STOPPED))
            return
        if said.role != Message.Role.BOT:
            self._askers_level = said.level
            self._follows_faded = said.faded or (self._follows_faded and said.role != Message.Role.USER)
        files = wording.pictures_of(said)
        if not is_whole:
            files = files[: size // 2 // TOKENS_OF_A_PICTURE]
            size -= len(files) * TOKENS_OF_A_PICTURE
        self.add(ROLE.USER, Text(self.line_of(said, size)), *[Picture(file["id"]) for file in files])

    def add_call(self, called: Called, size: int) -> None:
        arguments, observation = self._told(called, size)
        made = ToolCall(called.model_id, called.name, arguments)
        if self._last_call and self._last_call.reply == called.reply:
            reply = self.reading.earlier[-2]
            reply.content.append(made)
        else:
            self.add(ROLE.ASSISTANT, made)
            reply = self.reading.earlier[-1]
            # Where an earlier message has joined this reply, the calls' own fields are the ones that count.
            reply.content[:] = [part for part in reply.content if not isinstance(part, OpaqueFields)]
            if called.of_reply and self.keeps_reasoning and arguments is called.arguments:
                reply.content.append(OpaqueFields(**called.of_reply))
        for fields in reply.parts(OpaqueFields) if called.of_call else ():
            fields.of_calls[called.model_id] = called.of_call
        self.add(ROLE.TOOL_RESULT, ToolResult(observation, called.model_id, called.name))
        self._last_call = called
        self._follows_faded |= called.faded

    def _told(self, called: Called, size: int) -> tuple[dict[str, Any], str]:
        """The arguments and the observation, as far as the reader may see them and there is room."""
        if not self.reader.may_see(called):
            return {}, wording.withheld(called)
        whole = wording_of(called)
        if called.refused:
            return {}, whole.text
        if size >= whole.tokens:
            self.reading.has_partial_results |= is_cut(whole.text)
            return called.arguments, whole.text
        self.reading.has_partial_results = True
        arguments = wording.short_arguments(called.arguments)
        if size <= 2 * TOKENS_OF_A_STUB:
            return arguments, wording.stub(called)
        return (
            arguments,
            f"{shortened(whole.text, size - TOKENS_OF_A_STUB)}\n{wording.how_to_read(called.call_id)}",
        )
