"""Who may use which usable or command, and where."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from components.models.fields import ChatType, Level
from components.models.statements import fetch, table
from components.models.streams import Stream

EVERY_PLATFORM = "*"


class Mode(models.TextChoices):
    ON = "on", _("on")
    ASK = "ask", _("ask")
    OFF = "off", _("off")


class PolicyRule(models.Model):
    """A mode for one usable. A blank chat type, stream or condition matches any."""

    # No foreign key: a rule outlives its component, whatever happens to the plugin.
    signature = models.CharField(max_length=512)
    platform = models.CharField(max_length=64, default=EVERY_PLATFORM)
    chat_type = models.CharField(max_length=16, choices=ChatType, blank=True)
    stream_id = models.CharField(max_length=64, blank=True)
    condition = models.JSONField(default=dict, blank=True)
    mode = models.CharField(max_length=4, choices=Mode)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["signature", "platform", "chat_type", "stream_id", "condition"],
                name="one_mode_a_rule",
            )
        ]

    def __str__(self) -> str:
        return f"{self.signature} is {self.mode} on {self.platform}"


class Grant(models.Model):
    """Turns ask into on, for one usable in one stream, for a while."""

    signature = models.CharField(max_length=512)
    stream = models.ForeignKey(Stream, models.CASCADE, related_name="grants")
    granted_by = models.CharField(max_length=160)
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["signature", "stream"], name="one_grant_a_stream")]

    def __str__(self) -> str:
        return f"{self.signature} in {self.stream_id}"


class PolicyVersion(models.Model):
    """One row, counted up by each change, so that an Action never starts on an outdated policy."""

    number = models.PositiveBigIntegerField(default=0)

    def __str__(self) -> str:
        return str(self.number)

    @classmethod
    def current(cls) -> int:
        return int(fetch(f"SELECT coalesce(max(number), 0) FROM {table(cls)}")[0][0])

    @classmethod
    def advance(cls) -> None:
        cls.objects.get_or_create(pk=1)
        cls.objects.update(number=models.F("number") + 1)


class SenderLevel(models.Model):
    platform = models.CharField(max_length=64)
    sender_id = models.CharField(max_length=255)
    level = models.PositiveSmallIntegerField(choices=Level)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["platform", "sender_id"], name="one_level_a_sender")]

    def __str__(self) -> str:
        return f"{self.platform}:{self.sender_id}"


class CommandGrant(models.Model):
    """Lets one sender use one command, or bars them from it, whatever their level."""

    platform = models.CharField(max_length=64)
    sender_id = models.CharField(max_length=255)
    signature = models.CharField(max_length=512)
    granted = models.BooleanField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["platform", "sender_id", "signature"], name="one_grant_a_command")
        ]

    def __str__(self) -> str:
        return f"{self.signature} for {self.platform}:{self.sender_id}"
