"""What an export or an erasure is about: a person or a conversation, and where their data lies.

All of it runs queries, some of them slow.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import Exists, F, Min, OuterRef, Q, QuerySet
from django.utils import timezone

from components.conversation.memory import facts
from components.conversation.privacy.senders import Sender
from components.conversation.privacy.words import Words
from components.models import AuditEntry, Call, Check, Message, Stream
from components.models.fields import ChatType

Role = Message.Role


@dataclass(frozen=True)
class Group:
    """A conversation that a person shares with others."""

    stream: Stream
    sender: Sender
    since: datetime
    """The time of their first stored message in it, or of the first fact that concerns them."""
    until: datetime
    """What they write after the erasure has begun is new, and stays."""

    def own_messages(self) -> QuerySet[Message]:
        """What they wrote, and the outcomes of their calls."""
        written = Q(role=Role.USER, created_at__lte=self.until)
        return self.stream.messages.filter(written | Q(role=Role.SYSTEM), sender_id=self.sender.id)

    def own_calls(self) -> QuerySet[Call]:
        return self.stream.calls.filter(sender_id=self.sender.id)

    def own_turns(self) -> set[str]:
        """The ids of those in which they were the one who asked. That is the last to address the bot."""
        turn_ids = self.own_messages().exclude(turn_id="").values("turn_id")
        taken = Message.objects.filter(turn_id__in=turn_ids).exclude(role=Role.BOT).order_by(*Message.ORDER)
        last, last_to_address = {}, {}
        for turn_id, sender_id, role, mentioned in taken.values_list(
            "turn_id", "sender_id", "role", "mentioned"
        ):
            last[turn_id] = sender_id
            if mentioned or role == Role.SYSTEM:
                last_to_address[turn_id] = sender_id
        asked = {turn_id for turn_id, asker in (last | last_to_address).items() if asker == self.sender.id}
        return asked | set(self.own_calls().values_list("turn_id", flat=True))

    def answers(self) -> QuerySet[Message]:
        """What the bot said in their turns, and their reminders."""
        theirs = Q(turn_id__in=self.own_turns()) | _reminds(self.sender)
        return self.stream.messages.filter(theirs, role=Role.BOT)


@dataclass(frozen=True)
class Subject:
    conversations: list[Stream]
    """The one that is meant, or a person's private chats."""
    copies: list[Stream]
    """The forks and replays that hold any of it."""
    checks: list[Check]
    sender: Sender | None = None
    """None if a conversation is meant."""
    groups: list[Group] = field(default_factory=list)
    words: Words = field(default_factory=Words)
    found_at: datetime = field(default_factory=timezone.now)
    is_tidying: bool = False
    """It is deleted to clear a list, which is not worth holding up the bot to rewrite the database."""

    @property
    def whole(self) -> list[str]:
        """The ids of the streams that go entirely. Copies come before their originals."""
        return [stream.pk for stream in (*self.copies, *self.conversations)]

    def calls(self) -> QuerySet[Call]:
        calls = Call.objects.filter(stream_id__in=self.whole)
        for group in self.groups:
            calls |= group.own_calls()
        return calls

    def decisions(self) -> QuerySet[AuditEntry]:
        """The audit log's entries for its calls, which outlive those calls."""
        asked = Q(sender=str(self.sender)) if self.sender else Q()
        return AuditEntry.objects.filter(Q(stream_id__in=self.whole) | asked)


def conversation_subject(stream: Stream) -> Subject:
    copies = _with_their_replays([stream], _copies_of(stream))
    return Subject([stream], copies, list(_checks_from([stream, *copies])))


def person_subject(sender: Sender) -> Subject:
    now = timezone.now()
    private = list(_private_chats(sender))
    copies = list(_copies_with_messages_of(sender))
    for chat in private:
        copies += _copies_of(chat)
    checks = {check for check in Check.objects.all() if _has_message_of(sender, check)}
    groups = _groups(sender, {stream.pk for stream in (*private, *copies)}, now)
    for group in groups:
        # Even without a message of theirs, a later copy may have a quote or a summary of one.
        copies += _copies_of(group.stream).filter(messages__created_at__gte=group.since).distinct()
        checks |= {check for check in _checks_from([group.stream]) if _reaches(check, group.since)}
    copies = _with_their_replays(private, copies)
    checks |= set(_checks_from([*private, *copies]))

    said = list(sender.messages().values_list("text", flat=True))
    said += (
        facts.of_person(sender.platform, sender.id).filter(teller_id=sender.id).values_list("text", flat=True)
    )
    for group in groups:
        said += group.own_calls().values_list("arguments", flat=True)
    return Subject(private, copies, list(checks), sender, groups, Words(said), now)


def _private_chats(sender: Sender) -> QuerySet[Stream]:
    """Through the API a chat's id need not be its sender's, and several may write in a private chat."""
    others = Message.objects.filter(stream=OuterRef("pk"), role=Role.USER).exclude(sender_id=sender.id)
    chats = Stream.objects.filter(platform=sender.platform, chat_type=ChatType.PRIVATE)
    theirs = chats.filter(Q(chat_id=sender.id) | Q(pk__in=sender.messages().values("stream")))
    is_real = ~Q(transport__in=Stream.PRETEND_TRANSPORTS)
    return theirs.exclude(transport=Stream.TASK).filter(is_real | ~Exists(others))


def _groups(sender: Sender, left_out: Collection[str], now: datetime) -> list[Group]:
    theirs = Message.objects.filter(sender_id=sender.id, stream__platform=sender.platform)
    theirs = theirs.exclude(role=Role.BOT).exclude(stream__transport=Stream.REPLAY)
    first = dict(theirs.values_list("stream").annotate(since=Min("created_at")))
    # Retention spares facts and repeating reminders, so they may be all that is left of someone.
    reminded = Message.objects.filter(_reminds(sender), stream__platform=sender.platform)
    for rows in (
        facts.of_person(sender.platform, sender.id),
        reminded.exclude(stream__transport=Stream.REPLAY),
    ):
        for stream_id, since in rows.values_list("stream").annotate(Min("created_at")):
            first[stream_id] = min(since, first.get(stream_id, since))
    streams = Stream.objects.filter(pk__in=first.keys() - left_out).order_by("created_at")
    return [Group(stream, sender, first[stream.pk], now) for stream in streams]


def _reminds(sender: Sender) -> Q:
    return Q(marks__reminds=str(sender))


def _copies_of(stream: Stream) -> QuerySet[Stream]:
    return Stream.objects.filter(Q(copy_of=stream.pk) | Q(replay__stream_id=stream.pk))


def _with_their_replays(
    originals: Collection[Stream], copies: Collection[Stream] | QuerySet[Stream]
) -> list[Stream]:
    replays = Stream.objects.filter(replay__stream_id__in=[copy.pk for copy in copies])
    return [copy for copy in dict.fromkeys([*replays, *copies]) if copy not in originals]


def ids_in_copies(sender: Sender) -> tuple[str, str]:
    return sender.id, f"{Stream.PLAYGROUND}:{sender.id}"[:255]


def _copies_with_messages_of(sender: Sender) -> QuerySet[Stream]:
    """Also those whose original is gone. What the team types in the playground is younger than its stream."""
    copied = Message.objects.filter(
        sender_id__in=ids_in_copies(sender), created_at__lt=F("stream__created_at")
    ).exclude(role=Role.BOT)
    copies = Stream.objects.filter(platform=sender.platform, transport__in=[Stream.PLAYGROUND, Stream.REPLAY])
    return copies.filter(pk__in=copied.values("stream"))


def _checks_from(streams: Collection[Stream]) -> QuerySet[Check]:
    return Check.objects.filter(scenario__stream_id__in=[stream.pk for stream in streams])


def _has_message_of(sender: Sender, check: Check) -> bool:
    """A check outlives the messages that it was made from."""
    scenario = check.scenario
    senders = {said.get("sender_id") for said in (*scenario.get("history", ()), *scenario["batch"])}
    return scenario["platform"] == sender.platform and not senders.isdisjoint(ids_in_copies(sender))


def _reaches(check: Check, moment: datetime) -> bool:
    return datetime.fromisoformat(check.scenario["batch"][-1]["created_at"]).timestamp() >= moment.timestamp()
