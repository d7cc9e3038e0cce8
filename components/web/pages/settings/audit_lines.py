"""An audit entry as people read it: what was done, to what, and each value before and after."""

from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from components.models import AuditEntry, Call, Provider, Stream
from components.web.display.streams import page_url
from components.web.pages.people.erasing import ERASURES
from components.web.pages.settings.audit_words import Wording

ACTIONS = {
    "approved": _("Call approved"),
    "rejected": _("Call rejected"),
    "cancelled": _("Call cancelled"),
    "resolved": _("Outcome checked"),
    "granted": _("Grant given"),
    "revoked": _("Grant revoked"),
    "policy": _("Policy"),
    "component": _("Component"),
    "level": _("Sender's level"),
    "command": _("Command permission"),
    "plugin": _("Plugin"),
    "plugin installed": _("Plugin installed"),
    "reloaded": _("Plugin reloaded"),
    "imported": _("Imported"),
    "plugin removed": _("Plugin removed"),
    "plugin packages": _("Packages installed"),
    "settings": _("Plugin's settings"),
    "mcp server": _("MCP server"),
    "mcp restart": _("MCP server restarted"),
    "mcp tool": _("MCP tool accepted"),
    "http api": _("HTTP API"),
    "provider": _("Provider"),
    "task": _("Model task"),
    "persona": _("Persona"),
    "manner": _("Way of talking"),
    "sticker": _("Sticker"),
    "knowledge": _("Knowledge base"),
    "document": _("Document"),
    "hook": _("Incoming webhook"),
    "site": _("Site chat"),
    "schedule": _("Schedule"),
    "assignment": _("Assignment"),
    "memory": _("Memory"),
    "fact edited": _("Fact edited"),
    "fact deleted": _("Fact deleted"),
    "price": _("Price"),
    "options": _("Options"),
    "webhook": _("Webhook"),
    "person": _("Person"),
    "password": _("New password"),
    "token": _("API token"),
    "stream": _("Conversation"),
    "answered": _("Answered by hand"),
    "handed over": _("Person called"),
    "taken": _("Conversation taken"),
    "released": _("Conversation back in the inbox"),
    "given back": _("Conversation given back"),
    "handover missed": _("No one came"),
    "resent": _("Message sent again"),
    "retried": _("Messages tried again"),
    "waived": _("Messages left unanswered"),
    "dropped": _("Message dropped"),
    "linked": _("Chat account linked"),
    "unlinked": _("Chat account unlinked"),
    "cleared": _("Outside content cleared"),
    "reset": _("Conversation reset"),
    "exported": _("Conversation exported"),
    "erased": _("Conversation erased"),
    "person exported": _("Person exported"),
    "person erased": _("Person erased"),
}
_LONGEST_VALUE = 4000


@dataclass(frozen=True)
class Change:
    name: str
    before: str
    after: str


@dataclass(frozen=True)
class Line:
    entry: AuditEntry
    action: str
    subject: str
    url: str
    changes: list[Change]


def lines_of(entries: list[AuditEntry]) -> list[Line]:
    """A subject that is a call's or a stream's id is shown by name, for as long as that exists."""
    # A grant's subject ends in its stream's id.
    ids = [entry.subject.rpartition(" ")[2] for entry in entries]
    calls = dict(Call.objects.filter(pk__in=ids).values_list("pk", "signature"))
    streams = Stream.objects.in_bulk([*ids, *(one for entry in entries for one in _streams_named_in(entry))])
    stream_names = {stream_id: str(stream) for stream_id, stream in streams.items()}
    provider_names = dict(Provider.objects.values_list("pk", "name"))
    lines = []
    for entry, subject_id in zip(entries, ids, strict=True):
        wording = Wording(entry.action, stream_names, provider_names)
        subject, url = wording.subject(entry.subject), ""
        if subject_id in calls:
            subject, url = calls[subject_id], reverse("approval", args=[subject_id])
        elif stream := streams.get(subject_id):
            subject, url = subject.replace(subject_id, str(stream)), page_url(stream)
        changes = _changes(entry, wording)
        if entry.action in ERASURES and (entry.before or entry.after):
            url, changes = reverse("erasure", args=[entry.pk]), []
        lines.append(Line(entry, str(ACTIONS.get(entry.action, entry.action)), subject, url, changes))
    return lines


def _streams_named_in(entry: AuditEntry) -> list[str]:
    values = _by_name(entry.before), _by_name(entry.after)
    if entry.action == "knowledge":
        return [stream_id for one in values for stream_id in one.get("conversations", ())]
    return [one.get("stream_id", "") for one in values] if entry.action == "policy" else []


def _changes(entry: AuditEntry, wording: Wording) -> list[Change]:
    if entry.action != "task" or not isinstance(entry.before, list) or not isinstance(entry.after, list):
        return _compared(entry.before, entry.after, wording)
    # A task has a list of models, which are compared by position.
    pairs = enumerate(zip_longest(entry.before, entry.after), 1)
    return [
        replace(change, name=f"{position}. {change.name}")
        for position, (before, after) in pairs
        for change in _compared(before, after, wording)
    ]


def _compared(before: Any, after: Any, wording: Wording) -> list[Change]:
    before, after = _by_name(before), _by_name(after)
    changes = []
    for key in before | after:
        was, now = _cut(wording.value(key, before.get(key))), _cut(wording.value(key, after.get(key)))
        if was or now:
            changes.append(Change(wording.name(key), was, now))
    return changes


def _by_name(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {"": value}


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"
