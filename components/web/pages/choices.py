"""Fields and choices that several pages share."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from components.calls.policy.gate import Gate
from components.models import Stream
from components.sdk.component import ChatComponent
from components.sdk.ids import PLATFORM_PATTERN, platform_name
from components.sdk.platforms.connecting import ConnectingAdapter

USUAL_PLATFORMS = ("web", "qq", "telegram")
KINDS = {
    "tool": _("Tool"),
    "action": _("Action"),
    "agent": _("Agent"),
    "chatter": _("Chatter"),
    "command": _("Command"),
    "event_handler": _("Event handler"),
    "service": _("Service"),
    "adapter": _("Adapter"),
    "router": _("Router"),
}


class _PlatformField(forms.RegexField):
    def to_python(self, value: Any) -> str:
        return platform_name(super().to_python(value) or "")


def platform_field(**options: Any) -> forms.RegexField:
    return _PlatformField(
        rf"\A{PLATFORM_PATTERN}\Z",
        label=_("Platform"),
        widget=forms.TextInput({"list": "platforms", "autocomplete": "off"}),
        error_messages={"invalid": _("A platform is a short name of letters, digits, - and _, such as qq.")},
        **options,
    )


def connecting_platforms(gate: Gate) -> set[str]:
    """Those whose adapter is set up, though no one may have written there yet."""
    classes = (entry.cls for entry in gate.registry.catalog.entries.values())
    return {cls.platform for cls in classes if issubclass(cls, ConnectingAdapter) and not cls.is_gateway}


def known_platforms(gate: Gate) -> list[str]:
    """The usual ones, then any that an adapter, a site, a stream, a rule or a component names."""
    named = set(Stream.objects.values_list("platform", flat=True).distinct())
    named.update(gate.policy.sites, connecting_platforms(gate))
    named.update(rule.platform for rules in gate.policy.rules.values() for rule in rules)
    for entry in gate.registry.catalog.entries.values():
        if issubclass(entry.cls, ChatComponent):
            named.update(map(platform_name, entry.cls.associated_platforms))
    return [*USUAL_PLATFORMS, *sorted(named - {"*", *USUAL_PLATFORMS})]
