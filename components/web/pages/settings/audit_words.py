"""Words for the names and values that audit entries store. A setting is called what its form calls it."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from components.calls.policy.conditions import OPERATORS
from components.models import Audience, Mode, Role, Schedule
from components.models.fields import ChatType, Level, Risk
from components.models.policies import EVERY_PLATFORM
from components.web.display.repeats import in_words
from components.web.display.times import with_zone
from components.web.pages.policies.budgets import MoneyForm
from components.web.pages.registry.components import LimitsForm
from components.web.pages.registry.mcp_form import ServerForm
from components.web.pages.settings.personas import PersonaForm
from components.web.pages.settings.prices import AmountsForm
from components.web.pages.settings.providers import ProviderForm
from components.web.pages.settings.tasks import ModelChoice
from components.web.pages.sites.forms import SiteForm
from components.web.pages.talking.manner import MannerForm

AS_WRITTEN = ("approved", "rejected", "cancelled", "mcp tool")
"""These entries hold a call's arguments or a tool's definition, whose names are not ours."""

_FORMS: dict[str, type[forms.Form]] = {
    "component": LimitsForm,
    "manner": MannerForm,
    "mcp server": ServerForm,
    "options": MoneyForm,
    "persona": PersonaForm,
    "price": AmountsForm,
    "provider": ProviderForm,
    "site": SiteForm,
    "task": ModelChoice,
}
_NAMES = {
    "account": _("Account"),
    "address": _("Address"),
    "base_url": _("Base URL"),
    "bindings": _("Fixed parameters"),
    "budgets": _("Budgets"),
    "bytes": _("Size in bytes"),
    "chat_type": _("Chat type"),
    "chatter": _("Chatter"),
    "collecting_facts": _("Collecting facts"),
    "condition": _("Condition"),
    "conversations": _("Conversations"),
    "daily_tokens": _("Tokens a day"),
    "description": _("Description"),
    "enabled": _("Enabled"),
    "first": _("First run"),
    "follows": _("Their facts follow them"),
    "has_key": _("Has a key"),
    "headers": _("Headers"),
    "health_by_webhook": _("Problems by webhook"),
    "history.tokens": _("Tokens of history"),
    "holder": _("Held by"),
    "host": _("Host"),
    "instruction": _("Instruction"),
    "key": _("Key"),
    "kind": _("Kind"),
    "level": _("Level"),
    "message": _("Message"),
    "messages": _("Messages"),
    "mode": _("Mode"),
    "model": _("Model"),
    "name": _("Name"),
    "offer": _("The upgrade's offer"),
    "offered": _("Now offered"),
    "operations": _("Operations"),
    "paused": _("Paused"),
    "persona": _("Persona"),
    "platform": _("Platform"),
    "platforms": _("Platforms"),
    "plugin": _("Plugin"),
    "provider": _("Provider"),
    "reminders": _("Reminders"),
    "repeat": _("Repeat"),
    "replaced": _("Replaced"),
    "result_paths": _("Fields that the model reads"),
    "retention_days": _("Days to keep"),
    "role": _("Role"),
    "run": _("Run"),
    "secret": _("Secret"),
    "separate_approver": _("Separate approver"),
    "signature": _("Usable"),
    "source": _("Source"),
    "stream_id": _("Conversation"),
    "text": _("Text"),
    "time_zone": _("Time zone"),
    "untrusted": _("Its answers hold text that outsiders wrote"),
    "version": _("Version"),
    "waives_outside_rule": _("Outside content may choose its arguments"),
    "webhook_secret": _("The webhook's signing secret"),
    "webhook_url": _("Address"),
    "withdrawn": _("No longer offered"),
    "words": _("What it means"),
}
_OF_THE_ONLY_VALUE = {"granted": _("Until"), "revoked": _("Until"), "level": _("Level")}

_LEVELS = dict(Level.choices) | {level.name.lower(): level.label for level in Level}
_PLATFORMS = {EVERY_PLATFORM: _("Every platform")}
_DEEDS = {"replaced": _("Replaced"), "shown": _("Shown"), "now": _("At once")}
_CHOICES: dict[str, Mapping[Any, Any]] = {
    "address": _DEEDS,
    "chat_type": dict(ChatType.choices),
    "kind": dict(Schedule.Kind.choices),
    "level": _LEVELS,
    "memory": {**dict(Mode.choices), "inherit": _("Inherited"), "undecided": _("Not decided")},
    "mode": dict(Mode.choices),
    "offer": {"open": _("Not decided"), "answered": _("Decided")},
    "platform": _PLATFORMS,
    "platforms": _PLATFORMS,
    "raised_risk": dict(Risk.choices),
    "required_level": _LEVELS,
    "role": dict(Role.choices),
    "run": _DEEDS,
    "secret": _DEEDS,
}
_TIMES = ("first", "granted", "revoked")
_STREAM_IDS = ("stream_id", "conversations")


@dataclass(frozen=True)
class Wording:
    """For the entries of one action. What it has no words for is shown as it is stored."""

    action: str
    stream_names: Mapping[str, str]
    provider_names: Mapping[int, str]

    def name(self, key: str) -> str:
        """The key is blank where an entry holds a single value."""
        if self.action in AS_WRITTEN:
            return key
        if not key:
            return str(_OF_THE_ONLY_VALUE.get(self.action, ""))
        field = self._field(key)
        return str(field.label if field else _NAMES.get(key, key))

    def value(self, key: str, value: Any) -> str:
        if value in (None, {}, []):
            return ""
        if self.action in AS_WRITTEN:
            return _as_written(value)
        if isinstance(value, bool):
            return gettext("Yes") if value else gettext("No")
        if isinstance(value, list):
            return ", ".join(self.value(key, one) for one in value)
        if isinstance(value, dict):
            return _condition(value) if key == "condition" else _as_written(value)
        if key == "replaced":
            return self.name(str(value))
        if key == "repeat":
            return in_words(str(value))
        if (key or self.action) in _TIMES:
            with suppress(ValueError):
                return with_zone(datetime.fromisoformat(str(value)))
        return str(self._choices(key).get(value, value))

    def subject(self, stored: str) -> str:
        if self.action == "options" or stored == "collecting_facts":
            return self.name(stored)
        if self.action in ("assignment", "memory"):  # A platform, and perhaps a chat type.
            platform, _space, chat_type = stored.partition(" ")
            return f"{self.value('platform', platform)} {self.value('chat_type', chat_type)}".strip()
        if self.action in ("granted", "revoked"):
            return " · ".join(stored.rsplit(" in ", 1))
        return gettext("All") if stored == "*" else stored

    def _field(self, key: str) -> forms.Field | None:
        return _FORMS[self.action].base_fields.get(key) if self.action in _FORMS else None

    def _choices(self, key: str) -> Mapping[Any, Any]:
        if key in _STREAM_IDS:
            return self.stream_names
        if key == "provider":
            return self.provider_names
        if self.action == "site" and ":" in key:  # A usable's signature.
            return dict(Audience.choices)
        field = self._field(key)
        if (key or self.action) not in _CHOICES and type(field) is forms.ChoiceField:
            return dict(field.choices)  # type: ignore[arg-type]
        return _CHOICES.get(key or self.action, {})


def _condition(stored: dict[str, Any]) -> str:
    word = gettext("unless") if stored["unless"] else gettext("when")
    return f"{word} {stored['argument']} {OPERATORS[stored['operator']]} {stored['value']}"


def _as_written(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
