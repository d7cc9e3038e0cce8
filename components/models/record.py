"""What a conversation's record holds between its messages."""

from django.db import models
from django.utils import timezone

from components.models.fields import VerbatimJSONField, new_id
from components.models.quick_row import QuickRow
from components.models.streams import Message, Stream


class RecordEntry(QuickRow):
    """`conversation/history/store.py` reads and writes these, and says what the data of each kind is."""

    class Kind(models.TextChoices):
        CALL = "call"
        SUMMARY = "summary"
        RESET = "reset"
        REFUSAL = "refusal"
        RECALL = "recall"
        CLEARING = "clearing"

    id = models.CharField(primary_key=True, max_length=32, default=new_id)
    stream = models.ForeignKey(Stream, models.CASCADE, related_name="record", db_index=False)
    kind = models.CharField(max_length=8, choices=Kind)
    placed_at = models.DateTimeField(default=timezone.now, db_index=True)
    turn_id = models.CharField(max_length=32, blank=True)
    call_id = models.CharField(max_length=32, blank=True, help_text="Holds what the data leaves out.")
    first = models.ForeignKey(
        Message,
        models.CASCADE,
        null=True,
        db_index=False,
        related_name="+",
        help_text="The first that a summary covers, so that it outlives nothing erased or pruned.",
    )
    data = VerbatimJSONField(default=dict)

    class Meta:
        indexes = [
            models.Index(fields=["stream", "kind", "placed_at"]),
            models.Index(
                fields=["first"], condition=models.Q(first__isnull=False), name="summaries_by_first"
            ),
        ]

    def __str__(self) -> str:
        return self.kind
