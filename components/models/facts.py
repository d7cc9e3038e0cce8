"""The people who write to the bot, what it keeps about them, and where its memory is switched on or off."""

from django.db import models
from django.utils import timezone

from components.models.fields import ChatType
from components.models.policies import EVERY_PLATFORM
from components.models.quick_row import QuickRow
from components.models.streams import Message, Stream


class Person(QuickRow):
    person_id = models.CharField(
        max_length=64, unique=True, help_text="The digest that plugins know them by."
    )
    platform = models.CharField(max_length=64)
    user_id = models.CharField(max_length=255)
    nickname = models.CharField(max_length=255, blank=True)
    cardname = models.CharField(max_length=255, blank=True)
    first_interaction = models.DateTimeField(default=timezone.now)
    last_interaction = models.DateTimeField(default=timezone.now)
    interaction_count = models.PositiveIntegerField(default=1)

    class Meta:
        indexes = [models.Index(fields=["platform", "user_id"])]

    def __str__(self) -> str:
        return f"{self.platform}:{self.user_id}"


class Fact(models.Model):
    """It belongs to the conversation in which it was said. The ids are senders' ids on that platform."""

    LONGEST = 300

    stream = models.ForeignKey(Stream, models.CASCADE, related_name="facts")
    text = models.TextField()
    subject_id = models.CharField(max_length=255, blank=True, db_index=True, help_text="Blank if not known.")
    subject_name = models.CharField(max_length=255, blank=True)
    teller_id = models.CharField(max_length=255, db_index=True)
    teller_name = models.CharField(max_length=255, blank=True)
    source = models.ForeignKey(Message, models.SET_NULL, null=True, related_name="+")
    said_at = models.DateTimeField(default=timezone.now)
    created_at = models.DateTimeField(default=timezone.now)
    edited = models.BooleanField(default=False, help_text="An admin has changed its text.")
    replaced_by = models.ForeignKey(
        "self",
        models.CASCADE,
        null=True,
        related_name="+",
        help_text="It then stays only for replays of the turns that read it.",
    )

    def __str__(self) -> str:
        return self.text

    @property
    def is_hearsay(self) -> bool:
        return self.teller_id != self.subject_id


class FollowedPerson(models.Model):
    """An admin lets what this person says of themselves follow them into their private chat."""

    platform = models.CharField(max_length=64)
    sender_id = models.CharField(max_length=255)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["platform", "sender_id"], name="followed_once")]

    def __str__(self) -> str:
        return f"{self.platform}:{self.sender_id}"


class MemorySwitch(models.Model):
    """A blank chat type or stream matches any. The most specific wins, and with none, memory is on."""

    platform = models.CharField(max_length=64, default=EVERY_PLATFORM)
    chat_type = models.CharField(max_length=16, choices=ChatType, blank=True)
    stream_id = models.CharField(max_length=64, blank=True)
    is_on = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["platform", "chat_type", "stream_id"], name="one_switch_a_place")
        ]

    def __str__(self) -> str:
        return " ".join(filter(None, (self.platform, self.chat_type, self.stream_id)))
