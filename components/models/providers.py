"""Model providers, which of their models does each task, and what those cost and have used."""

from django.db import models

from components.models.encryption import decrypt, encrypt
from components.models.fields import VerbatimJSONField
from components.models.quick_row import QuickRow

_MILLION = 1_000_000


class Provider(models.Model):
    name = models.CharField(max_length=100, unique=True)
    base_url = models.CharField(max_length=500)
    encrypted_key = models.TextField(blank=True)
    model_names = models.JSONField(default=list, help_text="What the provider last said that it serves.")
    max_context = models.PositiveIntegerField(
        null=True, blank=True, help_text="The window of each of its models that has none of its own."
    )

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def api_key(self) -> str:
        """Raises cryptography's InvalidToken if the installation's secret key has changed."""
        return decrypt(self.encrypted_key)

    @api_key.setter
    def api_key(self, key: str) -> None:
        self.encrypted_key = encrypt(key)


class TaskModel(models.Model):
    """One model for a named task. Later positions are fallbacks."""

    task = models.CharField(max_length=64)
    position = models.PositiveSmallIntegerField(default=0)
    provider = models.ForeignKey(Provider, models.CASCADE, related_name="tasks")
    model = models.CharField(max_length=200)
    temperature = models.FloatField(null=True, blank=True)
    max_tokens = models.PositiveIntegerField(null=True, blank=True)
    max_context = models.PositiveIntegerField(null=True, blank=True)
    text_only = models.BooleanField(default=False, help_text="It gets a placeholder for each image.")
    extra_params = VerbatimJSONField(default=dict, blank=True, help_text="More fields for a request's body.")

    class Meta:
        ordering = ["task", "position"]
        constraints = [models.UniqueConstraint(fields=["task", "position"], name="one_model_a_position")]

    def __str__(self) -> str:
        return f"{self.task}: {self.model}"


class Price(models.Model):
    """Per million tokens, in whichever one currency the operator uses."""

    model = models.CharField(max_length=200, unique=True)
    input = models.FloatField()
    output = models.FloatField()
    cached = models.FloatField(
        null=True, help_text="For input from the provider's cache. Null is as `input`."
    )

    class Meta:
        ordering = ["model"]

    def __str__(self) -> str:
        return self.model

    @property
    def is_free(self) -> bool:
        return not (self.input or self.output or self.cached)

    def cost_of(self, read: float, written: int, cached: int) -> float:
        """The cached tokens are among those read."""
        from_cache = cached * (self.input if self.cached is None else self.cached)
        return ((read - cached) * self.input + from_cache + written * self.output) / _MILLION


class Usage(QuickRow):
    """The turns and requests of a quarter of an hour, which is fine enough for any time zone's days.

    This and the totals below outlive the turns that they count.
    """

    start = models.DateTimeField(primary_key=True)
    turns = models.PositiveIntegerField(default=0)
    failed_turns = models.PositiveIntegerField(default=0)
    seconds = models.FloatField(default=0)
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    cost = models.FloatField(default=0)

    def __str__(self) -> str:
        return self.start.isoformat()


class TaskUsage(QuickRow):
    """The requests to one model for one task, in an hour of the site's time zone."""

    hour = models.DateTimeField()
    task = models.CharField(max_length=64, blank=True, help_text="Blank for a model that a plugin brings.")
    model = models.CharField(max_length=200, blank=True)
    requests = models.PositiveIntegerField(default=0)
    input_tokens = models.PositiveBigIntegerField(default=0)
    cached_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    cost = models.FloatField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["hour", "task", "model"], name="one_total_a_task")]

    def __str__(self) -> str:
        return f"{self.task} at {self.hour.isoformat()}"


class PersonUsage(models.Model):
    """What was spent on one sender's behalf, in an hour of the site's time zone."""

    hour = models.DateTimeField(db_index=True)
    platform = models.CharField(max_length=64)
    sender_id = models.CharField(max_length=255)
    cost = models.FloatField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["platform", "sender_id", "hour"], name="one_total_a_person")
        ]

    def __str__(self) -> str:
        return f"{self.platform}:{self.sender_id} at {self.hour.isoformat()}"
