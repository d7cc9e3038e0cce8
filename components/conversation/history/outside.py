"""Outside content in a record: how long it lasts, and which entries can vouch for a value."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from django.conf import settings

from components.calls.outside.evidence import Exposure
from components.calls.outside.sources import Kind, Source, Spot
from components.calls.results.wrapping import data_among_people_in
from components.conversation.history.entries import Called, Entry, Said, opened_texts
from components.models import Message

Role = Message.Role


@dataclass(frozen=True)
class Lasting:
    """Outside content that the model still reads."""

    entry: Entry
    turns_since: int
    is_fresh: bool
    """No person has written since."""

    @property
    def spot(self) -> Spot:
        return spot_of(self.entry)

    @property
    def turns_left(self) -> int:
        return int(settings.LIMITS.outside_turns) - self.turns_since


def lasting_in(entries: Sequence[Entry]) -> Iterator[Lasting]:
    """The latest first. A turn is a run of messages to the bot, so a record and its copy count alike."""
    turns, is_fresh, run = 0, True, list[Said]()
    for entry in reversed(entries):
        if isinstance(entry, Said) and entry.role != Role.BOT:
            run.append(entry)
        elif run:
            turns += 1
            is_fresh &= not any(said.role == Role.USER and not said.outside for said in run)
            run = []
        if entry.outside and not entry.faded:
            yield Lasting(entry, turns, is_fresh)


def exposure_to(lasting: Sequence[Lasting]) -> Exposure | None:
    return Exposure([one.spot for one in lasting], lasting[0].is_fresh) if lasting else None


def as_faded(entry: Entry) -> Entry:
    """The entry with a stub in place of its outside content, if it has any."""
    if not entry.outside or entry.faded:
        return entry
    if isinstance(entry, Said):
        return replace(entry, marks=entry.marks | {"faded": True})
    return replace(entry, faded=True)


def spot_of(entry: Entry) -> Spot:
    if isinstance(entry, Called):
        return Spot(call_id=entry.call_id, name=entry.name)
    if "call_id" in entry.marks:
        return Spot(call_id=entry.marks["call_id"], name=entry.marks.get("signature", "").rpartition(":")[2])
    if "outside" in entry.marks:
        return Spot(message_id=entry.message_id, name=entry.marks["outside"])
    if opened := opened_texts(entry.marks):
        return Spot(message_id=entry.message_id, name=opened[0]["kind"])
    return Spot(message_id=entry.message_id)


_sources: WeakKeyDictionary[Entry, list[Source]] = WeakKeyDictionary()


def sources_in(entry: Entry) -> list[Source]:
    if (known := _sources.get(entry)) is None:
        found = _of_message(entry) if isinstance(entry, Said) else [_of_call(entry)]
        if entry.only_for:
            found = [replace(one, is_personal=True) for one in found]
        known = _sources[entry] = found
    return known


def _of_call(called: Called) -> Source:
    return Source.of_result(
        spot_of(called),
        called.signature,
        called.arguments,
        called.observation,
        called.outside,
        called.composed,
    )


def _of_message(said: Said) -> list[Source]:
    """A quote, or what a handler added, is not its sender's words. The bot's own count for nothing."""
    marks, spot = said.marks, spot_of(said)
    if said.role == Role.BOT and said.outside:
        return [Source(Kind.OUTSIDE, spot, said.text, composed=True)]
    if said.role == Role.BOT:
        return [Source(Kind.OTHER_PERSON, spot, said.text)] if "by_hand" in marks else []
    if said.role == Role.USER:
        opened = [Source(Kind.OUTSIDE, spot, one["text"]) for one in opened_texts(marks)]
        if "outside" not in marks:
            own = Spot(message_id=said.message_id)
            return [Source(Kind.OTHER_PERSON, own, said.text, said.sender_id), *opened]
        return [
            Source(Kind.OUTSIDE, spot, said.text, said.sender_id, composed="forwarded" not in marks),
            *opened,
        ]
    data = data_among_people_in(said.text)
    if "instruction" in marks:
        words = Source(
            Kind.OTHER_PERSON, Spot(message_id=said.message_id), marks["instruction"], said.sender_id
        )
        return [words, Source(Kind.OUTSIDE, spot, data)] if said.outside else [words]
    heading, _, observation = said.text.partition("\n")
    if not said.outside and not observation.startswith("[succeeded]"):
        return []
    kind, text = (Kind.OUTSIDE, data or observation) if said.outside else (Kind.RESULT, data)
    return [Source(kind, spot, text, arguments=heading, composed="composed" in marks)]
