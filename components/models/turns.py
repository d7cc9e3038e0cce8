"""Turns, their traces, and the checks that are saved from them."""

from typing import Any

import orjson
from django.db import models
from django.db.models import Q
from django.db.models.deletion import Collector
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from components.models.fields import Level, PackedJSONField, new_id
from components.models.processes import this_process
from components.models.quick_row import QuickRow
from components.models.statements import fetch
from components.models.streams import Stream
from components.packing import unpack


class Offer(models.Model):
    """What policy allowed, and why not the rest. Turns with the same offer share one row."""

    digest = models.CharField(primary_key=True, max_length=64)
    eligible = models.JSONField(help_text="Each {signature, mode, schema}.")
    hidden = models.JSONField(help_text="Each {signature, reason}; the reason is a phrase.")

    def __str__(self) -> str:
        return self.digest


class Turn(QuickRow):
    class Status(models.TextChoices):
        RUNNING = "running", _("running")
        SUCCEEDED = "succeeded", _("succeeded")
        FAILED = "failed", _("failed")
        STOPPED = "stopped", _("stopped")
        INTERRUPTED = "interrupted", _("interrupted")

    id = models.CharField(primary_key=True, max_length=32, default=new_id)
    stream = models.ForeignKey(Stream, models.CASCADE, related_name="turns", db_index=False)
    director = models.CharField(max_length=512, blank=True, help_text="The chatter or command that ran it.")
    level = models.PositiveSmallIntegerField(choices=Level)
    status = models.CharField(max_length=16, choices=Status, default=Status.RUNNING)
    prompt = models.TextField(blank=True, help_text="The start of the last message in its batch.")
    batch = models.JSONField(default=list, help_text="The ids of its stored messages.")
    result = models.TextField(blank=True, help_text="What the chatter yielded or the command returned.")
    error = models.JSONField(null=True, help_text="A phrase.")
    decision = models.JSONField(null=True, help_text="A phrase: why the bot spoke, or kept quiet.")
    sends = models.PositiveIntegerField(default=0)
    model_said = models.TextField(blank=True, help_text="The model's last text, kept if nothing was sent.")
    demo = models.BooleanField(default=False)
    input_tokens = models.PositiveIntegerField(default=0)
    output_tokens = models.PositiveIntegerField(default=0)
    cost = models.FloatField(default=0)
    offer = models.ForeignKey(Offer, models.PROTECT, null=True, related_name="+")
    shown = PackedJSONField(null=True, help_text="The eligible signatures that requests carried.")
    """See `mark_shown` in `calls/offer/store.py`."""
    spans = PackedJSONField(default=list)
    """The inputs of model requests are kept apart: see `tracing/requests.py`."""
    process = models.BigIntegerField(default=this_process, help_text="Runs it, or its approved call.")
    started_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    searchable = models.BooleanField(null=True, help_text="Null while it waits for the search index.")

    class Meta:
        indexes = [
            # Spans make a row large, so totals and filters are answered from the indexes alone.
            models.Index(
                fields=["stream", "started_at", "cost", "input_tokens", "output_tokens", "id"],
                name="turns_of_a_stream",
            ),
            models.Index(fields=["started_at", "id", "stream"]),
            # With OR, and not IN, SQLite sees that it has each of these.
            models.Index(
                fields=["status", "started_at"],
                condition=Q(status="running")
                | Q(status="failed")
                | Q(status="stopped")
                | Q(status="interrupted"),
                name="turns_that_did_not_succeed",
            ),
            models.Index(fields=["director", "started_at"]),
            models.Index(fields=["started_at"], condition=Q(searchable=None), name="turns_to_index"),
        ]

    def __str__(self) -> str:
        return self.id

    def erase_words(self) -> None:
        """Leave only its figures. It is not saved."""
        self.prompt, self.result, self.model_said, self.error, self.spans = "[erased]", "", "", None, []

    @property
    def silent(self) -> bool:
        return self.status == self.Status.SUCCEEDED and not self.sends


_CHAIN = """
    WITH RECURSIVE chain AS (
        SELECT id, base_id, parts FROM components_sentrequest WHERE id = %s
        UNION ALL
        SELECT base.id, base.base_id, base.parts FROM components_sentrequest base
        JOIN chain ON base.id = chain.base_id
    ) SELECT parts FROM chain ORDER BY id
"""


def pieces_of_request(request_id: int) -> list[Any]:
    """Its messages, and last an object with the rest of its input."""
    pieces: list[Any] = []
    for (parts,) in fetch(_CHAIN, request_id):
        earlier, pieces = pieces, []
        for part in orjson.loads(unpack(parts)):
            pieces += earlier[slice(*part)] if isinstance(part, list) else [part]
    return pieces


def make_whole(collector: Collector, field: Any, followers: "models.QuerySet[Any]", using: str) -> None:
    """What `on_delete` does to a request that built on a deleted one: it takes over what it had from that."""
    going = {row.pk for row in collector.data[followers.model]}
    for key in {row.pk for row in followers} - going:
        followers.model.objects.filter(pk=key).update(base=None, depth=0, parts=pieces_of_request(key))


class SentRequest(QuickRow):
    """The input of one model span. A row holds nothing that its own trace does not show."""

    turn = models.ForeignKey(Turn, models.CASCADE, related_name="+")
    span = models.PositiveIntegerField()
    series = models.BigIntegerField(help_text="A digest of its stream's id and its span's name.")
    base = models.ForeignKey("self", make_whole, null=True, related_name="+", help_text="Of its series.")
    depth = models.PositiveIntegerField(default=0, help_text="At most so many bases lead to it.")
    parts = PackedJSONField(help_text="Each a piece, or [start, stop] for some of its base's pieces.")

    class Meta:
        indexes = [models.Index(fields=["series", "id"])]

    def __str__(self) -> str:
        return f"{self.turn_id}/{self.span}"


class Check(models.Model):
    """A saved turn, whose input must, or must not, lead to certain calls."""

    name = models.CharField(max_length=200, unique=True)
    scenario = models.JSONField(help_text="All that a replay needs, so it outlives its turn.")
    must_call = models.JSONField(default=list, help_text="Signatures.")
    must_not_call = models.JSONField(default=list, help_text="Signatures.")
    ran_at = models.DateTimeField(null=True)
    problems = models.JSONField(default=list, help_text="Of the last run, as phrases.")
    last_turn_id = models.CharField(max_length=32, blank=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name
