"""Conversations, their messages, and how far each has got."""

from zoneinfo import ZoneInfo

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from components.models.fields import ChatType, Level, new_id
from components.models.quick_row import QuickRow
from components.sdk.ids import id_on


class Stream(QuickRow):
    PLAYGROUND = "playground"
    API = "api"
    REPLAY = "replay"
    TASK = "task"
    """It has no messages, only the traces of what a chat client asked a model for itself."""
    PRETEND_TRANSPORTS = (PLAYGROUND, API, REPLAY, TASK)
    SITE = "site"
    """A real platform with no adapter: its visitors read what is stored."""
    ANY_ADAPTER = "adapter"
    """The transport of a stream that a plugin made before anyone had written in it."""

    id = models.CharField(primary_key=True, max_length=64)
    transport = models.CharField(
        max_length=255, help_text="playground, api, replay or an adapter's signature."
    )
    platform = models.CharField(max_length=64)
    chat_type = models.CharField(max_length=16, choices=ChatType)
    chat_id = models.CharField(max_length=255)
    name = models.CharField(max_length=255, blank=True)
    chatter = models.CharField(max_length=512, blank=True, help_text="A signature; blank is automatic.")
    paused = models.BooleanField(default=False)
    replay = models.JSONField(null=True, help_text="What a replay stands in for, and with what.")
    copy_of = models.CharField(
        max_length=64, blank=True, help_text="For a fork, the real conversation behind it."
    )
    title = models.CharField(max_length=80, blank=True, help_text="Given to it in the playground.")
    acting_as = models.JSONField(null=True, help_text="The sender and level last chosen in the playground.")
    daily_tokens = models.PositiveIntegerField(null=True, blank=True, help_text="Null takes the default.")
    time_zone = models.CharField(
        max_length=64, blank=True, default="", db_default="", help_text="Blank takes the default."
    )
    created_at = models.DateTimeField(default=timezone.now)
    active_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return self.name or self.chat_id

    @classmethod
    def open_to_events(cls) -> "models.QuerySet[Stream]":
        """Where a schedule or a webhook may be set. Nothing is meant to come of a copy."""
        return cls.objects.exclude(transport__in=[cls.REPLAY, cls.TASK]).filter(copy_of="")

    @property
    def on_real_platform(self) -> bool:
        return self.transport not in self.PRETEND_TRANSPORTS

    @property
    def parent_id(self) -> str:
        """For a thread, whose chat id is `<group>:<thread>`: its group's stream, which need not exist."""
        group, _, thread = self.chat_id.partition(":")
        return id_on(self.platform, group) if thread and self.chat_type == ChatType.GROUP else ""

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone or settings.TIME_ZONE)


class FormerId(models.Model):
    """Leads to a stream or a person that was stored when a platform's name could have capitals.

    An id is a digest with that name in it, and clients and plugins keep ids, so the stored ones stay.
    """

    digest = models.CharField(primary_key=True, max_length=64)
    stored_id = models.CharField(max_length=64)

    def __str__(self) -> str:
        return self.stored_id


_UNANSWERED = models.Q(state="received") | models.Q(state="unread")


class Message(QuickRow):
    class Role(models.TextChoices):
        USER = "user", _("user")
        BOT = "bot", _("bot")
        SYSTEM = "system", _("system")

    class State(models.TextChoices):
        RECEIVED = "received", _("received")
        UNREAD = "unread", _("unread")
        READ = "read", _("read")
        CONSUMED = "consumed", _("taken by a command")
        PARKED = "parked", _("not answered")
        SENT = "sent", _("sent")

    stream = models.ForeignKey(Stream, models.CASCADE, related_name="messages")
    message_id = models.CharField(max_length=255, default=new_id, help_text="The platform's id for it.")
    role = models.CharField(max_length=8, choices=Role)
    state = models.CharField(max_length=16, choices=State)
    text = models.TextField()
    phrase = models.JSONField(null=True, help_text="A system message's text for people, to translate.")
    sender_id = models.CharField(max_length=255, blank=True)
    sender_name = models.CharField(max_length=255, blank=True)
    level = models.PositiveSmallIntegerField(choices=Level, default=Level.USER)
    accounts = models.JSONField(default=list, help_text="The people or tokens here that are behind it.")
    mentioned = models.BooleanField(default=False)
    reply_to = models.CharField(max_length=255, blank=True)
    files = models.JSONField(default=list, help_text="Its attachments, each {id, name, content_type}.")
    reasoning = models.TextField(blank=True)
    demo = models.BooleanField(default=False, help_text="Sent in a turn that the demo model drove.")
    turn_id = models.CharField(max_length=32, blank=True, db_index=True, help_text="Took it, or sent it.")
    call_id = models.CharField(max_length=32, blank=True, help_text="The call whose outcome it reports.")
    marks = models.JSONField(null=True, help_text="What a model must know of it beside its text: see Marks.")
    withdrawn = models.BooleanField(default=False, help_text="Its sender recalled it, so its text is gone.")
    created_at = models.DateTimeField(default=timezone.now)
    said_at = models.DateTimeField(null=True, help_text="When it was sent, if that was well before it came.")
    placed_at = models.DateTimeField(default=timezone.now, help_text="Its place in the record.")
    recallable = models.BooleanField(null=True, help_text="Null until memory has looked at it.")

    ORDER = ("placed_at", "pk")
    """The one order of a conversation, for pages and models alike."""
    LATEST_FIRST = ("-placed_at", "-pk")
    EVENT = "event:"
    """Begins the id of a schedule's or a webhook's message, which no platform could quote."""
    UNANSWERED = _UNANSWERED
    """Ask for these two states in just this way, or for one state. For `IN`, SQLite would use no index."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["stream", "message_id"], name="stored_once")]
        indexes = [
            # Nearly all messages end up read or sent, and are never looked for by that.
            models.Index(
                fields=["state", "stream"],
                condition=_UNANSWERED | models.Q(state="parked") | models.Q(state="consumed"),
                name="messages_in_a_rare_state",
            ),
            models.Index(fields=["stream", "placed_at"]),
            models.Index(
                fields=["stream", "id"], condition=models.Q(recallable=None), name="messages_to_index"
            ),
            # The last two let a person's page count their messages and turns without reading them.
            models.Index(fields=["sender_id", "stream", "role", "turn_id"], name="messages_of_a_sender"),
            models.Index(fields=["created_at"], name="messages_to_prune"),
        ]

    def __str__(self) -> str:
        return f"{self.role}: {self.text[:40]}"


class Progress(models.Model):
    """Where a stream's chatter has got to, for whichever process runs it next."""

    stream = models.OneToOneField(Stream, models.CASCADE, primary_key=True, related_name="+")
    process = models.BigIntegerField(null=True, help_text="The worker that drained it last.")
    has_generator = models.BooleanField(default=False, help_text="Whether that worker keeps one for it.")
    pause = models.JSONField(null=True, help_text="A timed Wait or Stop, and the tries of failed messages.")
    decided_at = models.DateTimeField(null=True, help_text="When it last decided whether to join in.")

    def __str__(self) -> str:
        return self.stream_id


class Exchange(models.Model):
    """One message to the OpenAI-style endpoint and the reply to it. Its id is the message's.

    By these, a client's list of messages leads back to its stream.
    """

    id = models.CharField(primary_key=True, max_length=32, default=new_id)
    stream = models.ForeignKey(Stream, models.CASCADE, related_name="+")
    previous = models.OneToOneField("self", models.SET_NULL, null=True, related_name="following")
    asked = models.CharField(max_length=64, db_index=True, help_text="A digest of the request.")
    answered = models.CharField(
        max_length=64, db_index=True, help_text="A digest of the client's messages with the reply."
    )
    message = models.ForeignKey(
        Message, models.CASCADE, null=True, related_name="+", help_text="Set once it is answered."
    )
    after = models.BigIntegerField(default=0, help_text="The reply holds the bot's messages after this one.")
    through = models.BigIntegerField(null=True, help_text="And up to this one.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.id
