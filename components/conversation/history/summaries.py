"""The record as plain text: its older part for a summary, and its latest talk for a quick question."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.conf import settings

from components.conversation.history import wording
from components.conversation.history.entries import Called, Entry, Excerpt, Said, Summary, needed_levels_of
from components.conversation.history.fitting import share_out, smallest
from components.conversation.history.outside import as_faded
from components.conversation.history.reading import Reader, before_the_new
from components.conversation.history.record import Record
from components.models import Message
from components.sdk import OlderHistory, estimate_tokens
from components.sdk.history import as_own_words
from components.sdk.llm.fitting import shortened

# Shares of the room. The gap between them is how long a request's beginning stays the same.
_DUE_AT = 0.7
_KEPT = 0.25
_FEWEST_MESSAGES = 6
_LEAST_ROOM_TO_SUMMARISE = 2000
_LEAST_ROOM_FOR_NEW_TALK = 2000


@dataclass(frozen=True)
class Covered:
    """What a summary that is being written will stand for."""

    entries: list[Entry]
    needed_levels: dict[str, int]
    earlier: Summary | None
    record: Record
    revision: int


def older_part(record: Record, reader: Reader, room: int) -> OlderHistory | None:
    """None while shrinking old results leaves room enough."""
    excerpt, most_messages = record.as_of(), settings.LIMITS.record_messages
    entries = excerpt.unsummarised(most_messages)
    messages = sum(isinstance(entry, Said) for entry in entries)
    if messages < _FEWEST_MESSAGES or not room:
        return None
    sizes = [smallest(entry, room) for entry in entries]
    if sum(sizes) < room * _DUE_AT and messages < most_messages * _DUE_AT:
        return None
    if not (older := entries[: _first_kept(entries, sizes, room)]):
        return None
    earlier = excerpt.summary
    carried_on = earlier if earlier and not earlier.refused and reader.may_see(earlier) else None
    needed_levels = levels_of_a_summary(carried_on, filter(reader.may_see, older))
    return OlderHistory(
        summary_so_far=carried_on.text if carried_on else "",
        text=_as_text([*map(as_faded, older)], reader, max(room, _LEAST_ROOM_TO_SUMMARISE)),
        cannot_wait=messages >= most_messages,
        covers=Covered(older, needed_levels, earlier, record, record.revision),
    )


def levels_of_a_summary(earlier: Summary | None, entries: Iterable[Entry]) -> dict[str, int]:
    """No one can tell what a model took from a result, so a summary is as restricted as all that it read."""
    levels = dict(earlier.needed_levels) if earlier else {}
    for entry in entries:
        for signature, needed in needed_levels_of(entry).items():
            levels[signature] = max(needed, levels.get(signature, needed))
    return levels


def latest_talk(excerpt: Excerpt, new: Sequence[Said], reader: Reader, tokens: int) -> str:
    earlier: list[str] = []
    left = tokens
    for entry in reversed(before_the_new(Excerpt(excerpt.entries), new)):
        if isinstance(entry, Said):
            line = shortened(plain_line(entry, reader), tokens // 3)
            left -= estimate_tokens(line)
            if left < 0:
                break
            earlier.append(line)
    return "\n".join([*reversed(earlier), _as_text(new, reader, max(tokens, _LEAST_ROOM_FOR_NEW_TALK))])


def _first_kept(entries: Sequence[Entry], sizes: Sequence[int], room: int) -> int:
    """What is kept starts with a question, and holds at least the last one."""
    tokens, messages, first = room * _KEPT, settings.LIMITS.record_messages * _KEPT, 0
    for index in range(len(entries) - 1, -1, -1):
        entry = entries[index]
        tokens -= sizes[index]
        messages -= isinstance(entry, Said)
        if first and (tokens < 0 or messages < 0):
            break
        if isinstance(entry, Said) and entry.role == Message.Role.USER:
            first = index
    return first


def _as_text(entries: Sequence[Entry], reader: Reader, tokens: int) -> str:
    lines = [plain_line(entry, reader) for entry in entries]
    sizes = share_out([estimate_tokens(line) for line in lines], tokens)
    return "\n".join(
        shortened(line, max(size, wording.TOKENS_OF_A_STUB // 2))
        for line, size in zip(lines, sizes, strict=True)
    )


def plain_line(entry: Entry, reader: Reader) -> str:
    is_seen = reader.may_see(entry)
    text = wording.wording_of(entry).text if is_seen else wording.withheld(entry)
    if isinstance(entry, Called):
        arguments = entry.arguments if is_seen and not entry.refused else {}
        made = json.dumps(arguments, ensure_ascii=False)
        return f"The bot called {entry.name} {made}: {' '.join(text.split())}"
    return f"The bot: {as_own_words(text)}" if entry.is_bots_own else text
