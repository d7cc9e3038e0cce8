"""Calls, and the one way that a stored call changes state."""

from typing import Any

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from components.models.fields import Level, Risk, VerbatimJSONField, new_id
from components.models.quick_row import QuickRow
from components.models.streams import Stream
from components.models.turns import Turn


class Call(QuickRow):
    class Status(models.TextChoices):
        INVALID = "invalid", _("invalid")
        DENIED = "denied", _("denied")
        SKIPPED = "skipped", _("skipped")
        PENDING = "pending", _("pending")
        APPROVED = "approved", _("approved")
        REJECTED = "rejected", _("rejected")
        EXPIRED = "expired", _("expired")
        CANCELLED = "cancelled", _("cancelled")
        RUNNING = "running", _("running")
        SUCCEEDED = "succeeded", _("succeeded")
        FAILED = "failed", _("failed")
        UNKNOWN = "unknown", _("unknown")

    class Origin(models.TextChoices):
        """Where an argument came from."""

        ASKER = "asker", _("From the asker's words")
        OTHER_PERSON = "other_person", _("From another person's words")
        RESULT = "result", _("From a trusted result")
        OUTSIDE = "outside", _("From outside content")
        MODEL = "model", _("Composed by the model")

    MOVES: dict[str, set[str]] = {
        Status.PENDING: {Status.APPROVED, Status.REJECTED, Status.EXPIRED, Status.CANCELLED},
        Status.APPROVED: {Status.RUNNING, Status.CANCELLED},
        Status.RUNNING: {Status.SUCCEEDED, Status.FAILED, Status.UNKNOWN},
    }

    id = models.CharField(primary_key=True, max_length=32, default=new_id)
    stream = models.ForeignKey(Stream, models.CASCADE, related_name="calls", db_index=False)
    turn = models.ForeignKey(Turn, models.CASCADE, related_name="calls", db_index=False)
    parent_id = models.CharField(max_length=32, blank=True, help_text="The Agent's call that made it.")
    name = models.CharField(max_length=255, help_text="As the model wrote it.")
    signature = models.CharField(max_length=512, blank=True, help_text="Blank if the name is unknown.")
    kind = models.CharField(max_length=16, blank=True)
    risk = models.CharField(max_length=8, choices=Risk, blank=True)
    definition = models.CharField(max_length=64, blank=True, help_text="Digest of version and schema.")
    """Only of a call that needed approval: it runs later, and only if that has stayed the same."""
    status = models.CharField(max_length=16, choices=Status)
    reason = models.JSONField(null=True, help_text="A phrase: why it has this status.")
    arguments = VerbatimJSONField(default=dict)
    original_arguments = VerbatimJSONField(null=True, help_text="The model's, if an approver edited them.")
    result = VerbatimJSONField(null=True)
    observation = models.TextField(blank=True)
    outside = models.BooleanField(default=False, db_default=False, help_text="Its result is outside content.")
    composed = models.BooleanField(
        default=False, db_default=False, help_text="A model shaped its result, which so vouches for nothing."
    )
    grounds = VerbatimJSONField(null=True, help_text="What led to it: see `gather_evidence`.")
    level = models.PositiveSmallIntegerField(choices=Level)
    needed_level = models.PositiveSmallIntegerField(
        choices=Level, default=Level.GUEST, help_text="The least level that could have got its result."
    )
    is_personal = models.BooleanField(
        default=False,
        db_default=False,
        help_text="Its sender's id got its result, so no other's turn may read it.",
    )
    sender_id = models.CharField(max_length=255, blank=True)
    sender_name = models.CharField(max_length=255, blank=True)
    requested_by = models.JSONField(default=list, help_text="The accounts behind its turn's messages.")
    trigger_id = models.CharField(max_length=255, blank=True, help_text="The message that led to it.")
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    expires_at = models.DateTimeField(null=True, help_text="Set on every call that needed approval.")
    decided_by = models.CharField(max_length=160, blank=True)
    decided_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)
    resolved_by = models.CharField(max_length=160, blank=True, help_text="Who checked an unknown outcome.")

    class Meta:
        indexes = [
            models.Index(fields=["stream", "status"], name="calls_of_a_stream"),
            models.Index(
                fields=["stream", "signature"],
                condition=models.Q(expires_at__isnull=False),
                name="calls_that_asked",
            ),
            models.Index(fields=["signature", "created_at"]),
            models.Index(fields=["turn", "signature"], name="calls_of_a_turn"),
            models.Index(fields=["status", "created_at", "signature"]),
            # Without the second field, SQLite might take `calls_of_a_stream` for as good.
            models.Index(
                fields=["stream", "outside"],
                condition=models.Q(outside=True),
                name="calls_with_outside_content",
            ),
            models.Index(
                fields=["created_at"],
                condition=models.Q(expires_at__isnull=False) | models.Q(status="unknown"),
                name="calls_that_needed_a_person",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.signature or self.name} ({self.status})"

    @classmethod
    def needing_a_person(cls) -> models.QuerySet["Call"]:
        return cls.objects.filter(status__in=[cls.Status.PENDING, cls.Status.UNKNOWN], resolved_by="")

    @property
    def origins(self) -> dict[str, dict[str, Any]]:
        """By argument, as they were found when the call was made. An approver's edit is that person's."""
        found = (self.grounds or {}).get("origins", {})
        written = self.arguments if self.original_arguments is None else self.original_arguments
        edited = {"kind": self.Origin.OTHER_PERSON.value, "edited_by": self.decided_by}
        return {
            name: found[name] if name in written and written[name] == value else edited
            for name, value in self.arguments.items()
            if name in found or written.get(name) != value
        }

    def move(self, status: str, **changes: Any) -> bool:
        """Change state if the row is still as this object saw it. Of many rivals, exactly one gets True."""
        if status not in self.MOVES.get(self.status, ()):
            raise ValueError(f"A call cannot go from {self.status} to {status}.")
        changes["status"] = status
        if status not in self.MOVES:
            changes["ended_at"] = timezone.now()
        if not Call.objects.filter(pk=self.pk, status=self.status).update(**changes):
            return False
        for name, value in changes.items():
            setattr(self, name, value)
        return True
