"""What is installed, and what admins have set on it: plugins, their components, HTTP APIs and MCP tools."""

import json

from django.db import models
from django.utils.translation import gettext_lazy as _

from components.models.encryption import decrypt, encrypt
from components.models.fields import Level, Risk, new_id


class Plugin(models.Model):
    class Status(models.TextChoices):
        LOADED = "loaded", _("loaded")
        DISABLED = "disabled", _("disabled")
        FAILED = "failed", _("failed")
        MISSING = "missing", _("missing")

    name = models.CharField(primary_key=True, max_length=255)
    title = models.TextField(blank=True, db_default="", help_text="What people call its chat platform.")
    version = models.TextField(blank=True)
    description = models.TextField(blank=True)
    author = models.TextField(blank=True)
    folder = models.TextField(blank=True)
    requires = models.JSONField(default=list, help_text="The plugins that it depends on.")
    enabled = models.BooleanField(default=True)
    status = models.CharField(max_length=16, choices=Status)
    error = models.TextField(blank=True)
    traceback = models.TextField(blank=True)
    warnings = models.JSONField(default=list, help_text="Problems that did not stop it loading.")
    dismissed = models.BooleanField(default=False, help_text="It is missing, and pages no longer list it.")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Component(models.Model):
    USABLE_KINDS = ("tool", "action", "agent")

    signature = models.CharField(primary_key=True, max_length=512)
    plugin = models.ForeignKey(Plugin, models.CASCADE, related_name="components")
    kind = models.CharField(max_length=16)
    name = models.TextField()
    description = models.TextField(blank=True)
    category = models.TextField(blank=True)
    agent = models.CharField(max_length=512, blank=True, help_text="The Agent whose private usable it is.")
    model_name = models.CharField(max_length=64, blank=True, help_text="What a model calls it.")
    parameters = models.JSONField(null=True, help_text="The JSON schema of its arguments.")
    returns = models.JSONField(null=True, help_text="The JSON schema of its result.")
    risk = models.CharField(max_length=8, choices=Risk, blank=True)
    level = models.PositiveSmallIntegerField(choices=Level, null=True)
    chat_type = models.CharField(max_length=16, default="all")
    platforms = models.JSONField(default=list)
    chatter_allow = models.JSONField(default=list)
    dependencies = models.JSONField(default=list)
    missing = models.BooleanField(default=False, help_text="Its code is not loaded.")

    # An admin sets the rest, and loading a plugin never rewrites it.
    enabled = models.BooleanField(default=True)
    raised_risk = models.CharField(max_length=8, choices=Risk, blank=True)
    required_level = models.PositiveSmallIntegerField(choices=Level, null=True, blank=True)
    calls_per_minute = models.PositiveIntegerField(null=True, blank=True)
    pinned = models.BooleanField(default=False)
    waives_outside_rule = models.BooleanField(default=False, db_default=False)
    result_paths = models.JSONField(default=list, blank=True)

    class Meta:
        ordering = ["signature"]

    def __str__(self) -> str:
        return self.signature

    @classmethod
    def of_high_risk(cls) -> "models.QuerySet[Component]":
        return cls.objects.filter(models.Q(risk=Risk.HIGH) | models.Q(raised_risk=Risk.HIGH))


class HttpApi(models.Model):
    """A web service whose operations a model can call. It is loaded as the plugin `api-NAME`."""

    PREFIX = "api-"

    name = models.CharField(max_length=80, unique=True)
    description = models.TextField(help_text="The text of its OpenAPI or Swagger file.")
    base_url = models.TextField()
    encrypted_key = models.TextField(blank=True)
    encrypted_headers = models.TextField(blank=True)
    chosen = models.JSONField(default=list, help_text="The names of the operations that are offered.")
    bindings = models.JSONField(default=list)
    untrusted = models.BooleanField(default=False, help_text="Its answers hold text that outsiders wrote.")
    revision = models.CharField(max_length=32, default=new_id, help_text="New with every change.")

    def __str__(self) -> str:
        return self.name

    @property
    def plugin(self) -> str:
        return self.PREFIX + self.name

    @property
    def key(self) -> str:
        """This and `headers` raise cryptography's InvalidToken if the secret key has changed."""
        return decrypt(self.encrypted_key)

    @property
    def headers(self) -> dict[str, str]:
        return dict(json.loads(decrypt(self.encrypted_headers) or "{}"))

    def set_credentials(self, key: str, headers: dict[str, str]) -> None:
        self.encrypted_key = encrypt(key)
        self.encrypted_headers = encrypt(json.dumps(headers) if headers else "")


class McpTool(models.Model):
    """An MCP tool's definition as it was accepted, against which later changes are held."""

    server = models.CharField(max_length=255)
    name = models.CharField(max_length=255)
    accepted = models.JSONField(null=True, help_text="Null for a tool that no admin has seen yet.")
    proposed = models.JSONField(null=True, help_text="What the server says now, while that differs.")
    predates_switch = models.BooleanField(
        default=False, db_default=False, help_text="Its server was added when all results were trusted."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["server", "name"], name="one_row_a_tool")]

    def __str__(self) -> str:
        return f"{self.server}: {self.name}"
