"""The rows and cells of the policy grid."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from django.utils.translation import gettext as _

from components.calls.policy.gate import Gate
from components.calls.policy.overrides import Streams, overrides
from components.calls.policy.rules import Place
from components.models import Mode, PolicyRule, Stream
from components.models.fields import Level, Risk
from components.models.phrase import Phrase
from components.models.policies import EVERY_PLATFORM
from components.registry.catalog import Entry, Usable
from components.sdk import ChatType

SWITCHED_KINDS = ("command", "event_handler")
"""No model calls these, so there is no call to ask about: they are on or off."""
_LEAST_RISKY_FIRST = ("", *Risk.values)


@dataclass(frozen=True)
class Cell:
    platform: str
    mode: str
    reason: Phrase | None
    source: str
    """own, every_platform, risk, example, default or off_by_default."""
    served: bool
    overrides: list[tuple[PolicyRule, Stream | None]] = field(default_factory=list)
    """The narrower rules that give another mode somewhere on this platform."""
    audience: str = ""
    """On a site: to whom it is open there."""


@dataclass(frozen=True)
class Row:
    entry: Entry
    category: str
    modes: list[str]
    risk: str
    limits: list[str]
    narrower_rules: int
    cells: list[Cell]


def category_of(entry: Entry) -> str:
    return entry.category if isinstance(entry, Usable) else entry.signature.partition(":")[0]


def modes_of(entry: Entry) -> list[str]:
    return list(Mode.values) if isinstance(entry, Usable) else [Mode.ON.value, Mode.OFF.value]


def _risk(gate: Gate, entry: Entry) -> str:
    return gate.policy.risk(entry) if isinstance(entry, Usable) else ""


def _words(entry: Entry) -> str:
    model_name = entry.model_name if isinstance(entry, Usable) else ""
    return f"{entry.signature} {model_name} {category_of(entry)} {entry.cls.description}".casefold()


def matching_entries(gate: Gate, filters: Mapping[str, Any]) -> list[Entry]:
    words = filters.get("q", "").casefold().split()
    found = [
        entry
        for entry in gate.registry.catalog.entries.values()
        if (isinstance(entry, Usable) or entry.kind in SWITCHED_KINDS)
        and filters.get("kind", "") in ("", entry.kind.value)
        and filters.get("risk", "") in ("", _risk(gate, entry))
        and all(word in _words(entry) for word in words)
    ]
    # What can do most harm comes first: categories by their highest risk, with commands last.
    weights: dict[str, int] = {}
    for entry in found:
        weights[category_of(entry)] = max(weights.get(category_of(entry), 0), _weight(gate, entry))

    def order(entry: Entry) -> tuple[int, str, int, str, str]:
        category = category_of(entry)
        # A private usable stays below its Agent.
        head = gate.registry.catalog.entries.get(getattr(entry, "agent", ""), entry)
        return -weights[category], category, -_weight(gate, head), head.signature, entry.signature

    return sorted(found, key=order)


def _weight(gate: Gate, entry: Entry) -> int:
    return _LEAST_RISKY_FIRST.index(_risk(gate, entry))


def grid_row(gate: Gate, entry: Entry, platforms: list[str], streams: Streams) -> Row:
    rules = gate.policy.rules.get(entry.signature, ())
    narrower = sum(bool(rule.chat_type or rule.stream_id or rule.condition) for rule in rules)
    if isinstance(entry, Usable):
        cells, limits = [_cell(gate, entry, platform) for platform in platforms], list(_limits(gate, entry))
    else:
        cells = [_switch(gate, entry, platform) for platform in platforms]
        limits = [] if gate.is_enabled(entry.signature) else [_("An admin has disabled it.")]
    if narrower:
        cells = [_with_overrides(gate, entry, cell, streams) for cell in cells]
    if isinstance(entry, Usable) and gate.policy.misfits(entry):
        limits.append(_("A rule no longer fits it, so its calls ask."))
    return Row(entry, category_of(entry), modes_of(entry), _risk(gate, entry), limits, narrower, cells)


def _with_overrides(gate: Gate, entry: Entry, cell: Cell, streams: Streams) -> Cell:
    rules = overrides(gate.policy, entry.signature, cell.platform, streams)
    return replace(cell, overrides=[(r, streams.get(r.stream_id)) for r in rules if r.mode != cell.mode])


def _switch(gate: Gate, entry: Entry, platform: str) -> Cell:
    rules = gate.policy.rules.get(entry.signature, ())
    named = {rule.platform for rule in rules if not (rule.chat_type or rule.stream_id or rule.condition)}
    source = "every_platform" if EVERY_PLATFORM in named else "default"
    if platform in named:
        source = "own"
    mode = Mode.ON if gate.policy.is_on(entry.signature, Place(platform)) else Mode.OFF
    return Cell(platform, mode, None, source, served=True)


def _cell(gate: Gate, usable: Usable, platform: str) -> Cell:
    decision = gate.policy.mode(usable, Place(platform))
    source = "off_by_default" if usable.cls.off_by_default else "risk"
    if decision.rule:
        source = "own" if decision.rule.platform == platform else "every_platform"
    served = platform == EVERY_PLATFORM or usable.cls.serves_platform(platform)
    if gate.is_only_an_example(usable, Place(platform)):
        mode = decision.mode if platform in (EVERY_PLATFORM, "web") else Mode.OFF
        return Cell(platform, mode, None, "example", served)
    audience = gate.policy.audience(usable, platform) if platform in gate.policy.sites else ""
    return Cell(platform, decision.mode, decision.reason, source, served, audience=audience)


def _limits(gate: Gate, usable: Usable) -> Iterator[str]:
    cls = usable.cls
    if not gate.is_enabled(usable.signature):
        yield _("An admin has disabled it.")
    if usable.agent:
        yield _("Only its Agent may use it.")
    if cls.associated_platforms:
        yield _("It works only on %(platforms)s.") % {"platforms": ", ".join(cls.associated_platforms)}
    if (chat_type := ChatType(cls.chat_type)) is not ChatType.ALL:
        yield _("It works only in %(chat_type)s chats.") % {"chat_type": _(chat_type.value)}
    if cls.chatter_allow:
        yield _("Only these chatters may use it: %(chatters)s.") % {"chatters": ", ".join(cls.chatter_allow)}
    if (level := gate.policy.level(usable)) > Level.USER:
        yield _("It needs the level %(level)s.") % {"level": Level(level).label}
