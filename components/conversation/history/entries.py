"""The things that a record is made of. They are plain values, so a saved check can hold them too."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, NotRequired, Self, cast

from pydantic import AwareDatetime, Field
from typing_extensions import TypedDict

from components.calls.offer.eligibility import NO_CALLS
from components.conversation.history.conversion import detail_of
from components.models import Message
from components.models.fields import Level, new_id

LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)
TICK = timedelta(microseconds=1)
_TOLD_AS_A_NOTE = frozenset({"by_hand", "of_handover", "notice", "refused", "sticker"})

Name = Annotated[str, Field(max_length=255)]


class Source(TypedDict):
    passage: int
    label: str


class Opened(TypedDict):
    """A picture, a file or a forwarded chat that a message asked about."""

    of: str
    """The id of the message that it came in."""
    note: str
    """The host's line about it."""
    kind: NotRequired[str]
    text: NotRequired[str]
    """It is outside content."""


class Marks(TypedDict, total=False):
    """What is stored in a message's `marks`."""

    by_hand: str
    """The person here who wrote it in the bot's place."""
    signed: str
    """With `by_hand`: the name under which the chat got it."""
    of_handover: bool
    """It says that a person was called, or that no one came."""
    ends_handover: str
    """It is the host's note that the handover with this id is over."""
    notice: bool
    """The host wrote it, to say why there is no answer."""
    expired: bool
    """It says that no one decided a call in time. No turn follows it to tell the asker."""
    stopped: bool
    """It is the part of an answer that was written when someone pressed Stop."""
    shown: str
    """What an event handler made of its text."""
    refused: bool
    """A provider's filter will not take it."""
    sources: list[Source]
    """The passages that it was answered from, for pages to link to."""
    imported: bool
    """It was posted as history, so its earlier time is no delay."""
    recalled: str
    """The id of the record's entry that says what came with it from memory."""
    asked_again: bool
    """It is a copy, which gets from memory what its original got."""
    sticker: bool
    """Its text only stands for the picture. A model that read it as its own words would write it too."""
    cuts: list[int]
    """Where its text was cut, to be sent as several messages."""
    carries_on: bool
    """It counts as a mention, because its sender was talking with the bot."""
    awaited: bool
    """A client waits for its turn, so it is not held until a lull."""
    from_log: bool
    """It is a line of a pasted chat log, which has a clock of its own."""
    reminds: str
    """The sender who had it scheduled, as platform:id, with whom it is exported and erased."""
    signature: str
    needed_level: int
    """With `signature`: of the call whose outcome it reports."""
    outside: str
    """It holds outside content, from the event or the usable of this name."""
    forwarded: bool
    """With `outside`: its sender passed on someone else's words."""
    spoken: bool
    """Its text ends with the transcript of its voice message."""
    opened: list[Opened]
    """What was fetched or read for it."""
    instruction: str
    """It is an event, and these are the admin's words in it."""
    personal: bool
    """That call was made under its sender's id, so only their turns may read it."""
    call_id: str
    """The call whose outcome it reports."""
    composed: bool
    """That call's result vouches for nothing."""
    faded: bool
    """Its outside content is now a stub."""


class Opaque(TypedDict):
    """The SDK's OpaqueFields, as they are stored."""

    base_url: str
    of_message: dict[str, Any]


class File(TypedDict):
    id: str
    name: str
    content_type: str
    kind: NotRequired[str]
    of: NotRequired[str]
    """It was fetched later, from the message with this id."""


def opened_texts(marks: Mapping[str, Any] | None) -> list[Opened]:
    return [one for one in (marks or {}).get("opened", ()) if one.get("text")]


def holds_outside(marks: Mapping[str, Any] | None) -> bool:
    """Whether a message is outside content, or came with some."""
    return bool(marks and ("outside" in marks or opened_texts(marks)))


@dataclass(frozen=True, eq=False, kw_only=True)
class Said:
    """A message: a person's, the bot's, or the host's report of an outcome."""

    role: Message.Role
    text: str
    sender_id: Name = ""
    sender_name: Name = ""
    cardname: Name = ""
    level: Level = Level.USER
    mentioned: bool = False
    message_id: Name = field(default_factory=new_id)
    reply_to: Name = ""
    created_at: datetime
    said_at: datetime | None = None
    placed_at: AwareDatetime = LONG_AGO
    files: list[File] = field(default_factory=list)
    marks: Marks = field(default_factory=Marks)
    extra: dict[str, Any] = field(default_factory=dict)
    """Of its adapter's extras, those that change a request."""

    @classmethod
    def of(cls, row: Message) -> Self:
        detail = detail_of(row)
        return cls(
            role=Message.Role(row.role),
            text=row.text,
            sender_id=row.sender_id,
            sender_name=row.sender_name,
            cardname=detail.sender_cardname if detail else "",
            level=Level(row.level),
            mentioned=row.mentioned,
            message_id=row.message_id,
            reply_to=row.reply_to,
            created_at=row.created_at,
            said_at=row.said_at,
            placed_at=row.placed_at,
            files=row.files,
            marks=cast("Marks", row.marks or {}),
            extra=_for_requests(detail.extra) if detail else {},
        )

    @property
    def key(self) -> str:
        return key_of_message(self.message_id)

    @property
    def only_for(self) -> str | None:
        return self.sender_id if self.marks.get("personal") else None

    @property
    def outside(self) -> bool:
        return holds_outside(self.marks)

    @property
    def faded(self) -> bool:
        return "faded" in self.marks

    @property
    def is_bots_own(self) -> bool:
        """Whether a model is to read it as its own words."""
        return self.role == Message.Role.BOT and _TOLD_AS_A_NOTE.isdisjoint(self.marks)


def _for_requests(extra: dict[str, Any]) -> dict[str, Any]:
    kept: dict[str, Any] = {
        name: extra[name] for name in ("quote", "opaque", "self_id", NO_CALLS) if name in extra
    }
    if "accept_format" in extra.get("format_info", ()):
        kept["format_info"] = {"accept_format": extra["format_info"]["accept_format"]}
    return kept


@dataclass(frozen=True, eq=False, kw_only=True)
class Called:
    """A call as the model made it, and what it was told."""

    id: str
    placed_at: AwareDatetime
    reply: str
    """The same for all calls of one model reply."""
    model_id: str
    name: str
    arguments: dict[str, Any]
    observation: str
    call_id: Annotated[str, Field(max_length=32)] = ""
    """The stored call that has its whole result."""
    signature: str = ""
    needed_level: int = Level.GUEST
    only_for: str | None = None
    """The sender whose id got its result."""
    of_reply: Opaque | None = None
    """Kept with a reply's first call."""
    of_call: dict[str, Any] = field(default_factory=dict)
    outside: bool = False
    composed: bool = False
    """These two are the stored call's."""
    faded: bool = False
    """Its outside content is now a stub."""
    refused: bool = False

    @property
    def key(self) -> str:
        return self.id


@dataclass(frozen=True, eq=False, kw_only=True)
class Summary:
    """Stands for every entry that is placed up to `through`."""

    id: str = field(default_factory=new_id)
    text: str
    placed_at: AwareDatetime
    through: AwareDatetime
    first_id: str
    first_time: float
    last_time: float
    """These three are what plugins find in `context.summary`."""
    needed_levels: dict[str, int] = field(default_factory=dict)
    """By signature: what it took to get the results that went into it."""
    refused: bool = False

    @property
    def key(self) -> str:
        return self.id


Entry = Said | Called


@dataclass(frozen=True)
class Excerpt:
    """A record from its last reset up to some point. Its oldest entries may be in the summary too."""

    entries: list[Entry] = field(default_factory=list)
    summary: Summary | None = None

    def unsummarised(self, most_messages: int) -> list[Entry]:
        """The entries that a model may be sent."""
        through = self.summary.through if self.summary else None
        for index in range(len(self.entries) - 1, -1, -1):
            entry = self.entries[index]
            if not most_messages or (through and entry.placed_at <= through):
                return self.entries[index + 1 :]
            most_messages -= isinstance(entry, Said)
        return self.entries


def needed_levels_of(entry: Entry | Summary) -> dict[str, int]:
    """By signature: what it took to get each result that it holds."""
    if isinstance(entry, Summary):
        return entry.needed_levels
    if isinstance(entry, Called):
        return {entry.signature: entry.needed_level}
    marks = entry.marks
    return {marks.get("signature", ""): marks["needed_level"]} if "needed_level" in marks else {}


def key_of_message(message_id: str) -> str:
    """Senders choose their messages' ids, so these are kept apart from the keys of other entries."""
    return f"message:{message_id}"


def place_of(entry: Entry) -> datetime:
    return entry.placed_at
