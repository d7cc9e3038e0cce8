"""What admins have set, as one value in memory, and the mode that it gives a usable in a place."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from django.utils.translation import gettext_noop

from components.calls.policy.conditions import Condition
from components.models import Assignment, Audience, Component, Grant, MemorySwitch, Mode, PolicyRule
from components.models.fields import Level, Risk
from components.models.phrase import Phrase, phrase
from components.models.policies import EVERY_PLATFORM
from components.registry.catalog import Usable
from components.sdk.command import BaseCommand

_NOTHING_SET = Component()
_MODES = Mode.values


class Place(NamedTuple):
    """Where a usable is wanted, and by whom."""

    platform: str
    chat_type: str = ""
    stream_id: str = ""
    level: int = Level.USER
    chatter: str = ""
    accounts: tuple[str, ...] = ()
    """The people or tokens here that are behind the turn's batch."""
    separate_approver: bool = False
    on_real_platform: bool = False
    """False for the playground, the API and replays, whichever platform they pretend to be on."""
    parent_id: str = ""
    """For a thread, its group's stream. Anyone can open a thread, so what is tightened there holds here."""


@dataclass(frozen=True)
class Decision:
    mode: str
    reason: Phrase
    rule: PolicyRule | None = None
    grantable: bool = True
    """Whether a grant may turn this "ask" into "on"."""


def covers(rule: PolicyRule | Assignment | MemorySwitch, place: Place) -> bool:
    return (
        rule.platform in (EVERY_PLATFORM, place.platform)
        and rule.chat_type in ("", place.chat_type)
        and rule.stream_id in ("", place.stream_id)
    )


def specificity(rule: PolicyRule | Assignment | MemorySwitch) -> tuple[bool, bool, bool]:
    return bool(rule.stream_id), bool(rule.chat_type), rule.platform != EVERY_PLATFORM


def _by_rule(rule: PolicyRule) -> Decision:
    if rule.condition:
        template = gettext_noop("Policy is “%(mode)s” when %(condition)s.")
        return Decision(
            rule.mode, phrase(template, mode=rule.mode, condition=Condition(**rule.condition)), rule
        )
    if rule.stream_id:
        template = gettext_noop("Policy is “%(mode)s” in this conversation.")
    elif rule.chat_type and rule.platform != EVERY_PLATFORM:
        template = gettext_noop("Policy is “%(mode)s” in %(chat_type)s chats on %(platform)s.")
    elif rule.chat_type:
        template = gettext_noop("Policy is “%(mode)s” in %(chat_type)s chats.")
    elif rule.platform != EVERY_PLATFORM:
        template = gettext_noop("Policy is “%(mode)s” on %(platform)s.")
    else:
        template = gettext_noop("Policy is “%(mode)s” on every platform.")
    reason = phrase(template, mode=rule.mode, platform=rule.platform, chat_type=rule.chat_type)
    return Decision(rule.mode, reason, rule)


def _by_condition(rule: PolicyRule, usable: Usable, arguments: dict[str, Any]) -> Decision | None:
    condition = Condition(**rule.condition)
    if condition.matches(arguments):
        return _by_rule(rule)
    if condition.misfit(usable.parameters.schema):
        template = gettext_noop("The rule “%(mode)s when %(condition)s” no longer fits its arguments.")
        reason = phrase(template, mode=rule.mode, condition=condition)
        return Decision(Mode.ASK.value, reason, rule, grantable=False)
    return None


def strictness(mode: str) -> int:
    return _MODES.index(mode)


def _by_risk(risk: str) -> Decision:
    mode = Mode.ASK.value if risk == Risk.HIGH else Mode.ON.value
    return Decision(
        mode, phrase(gettext_noop("“%(mode)s” is the default for %(risk)s risk."), mode=mode, risk=risk)
    )


_DEFAULTS = {risk: _by_risk(risk) for risk in Risk.values}
_OFF_BY_DEFAULT = Decision(Mode.OFF.value, phrase(gettext_noop("It is off until Policies switch it on.")))


@dataclass(frozen=True)
class Policy:
    version: int = -1
    rules: dict[str, list[PolicyRule]] = field(default_factory=dict)
    components: dict[str, Component] = field(default_factory=dict)
    unresolved: frozenset[tuple[str, str]] = frozenset()
    """The stream and signature of each call whose outcome is unknown."""
    grants: dict[tuple[str, str], Grant] = field(default_factory=dict)
    """By stream and signature."""
    sender_levels: dict[tuple[str, str], int] = field(default_factory=dict)
    examples_on_platforms: bool = False
    sites: dict[str, dict[str, str]] = field(default_factory=dict)
    """By each site's platform, the audiences that an admin chose."""

    @cached_property
    def named_streams(self) -> set[str]:
        """Those with a rule, a grant or an unknown outcome of their own."""
        ruled = {rule.stream_id for rules in self.rules.values() for rule in rules}
        return ruled.union(stream_id for stream_id, _ in (*self.unresolved, *self.grants))

    @cached_property
    def pinned(self) -> set[str]:
        return {signature for signature, component in self.components.items() if component.pinned}

    def settings(self, signature: str) -> Component:
        return self.components.get(signature, _NOTHING_SET)

    def risk(self, usable: Usable) -> str:
        raised = self.settings(usable.signature).raised_risk
        return max(usable.risk, raised, key=Risk.values.index) if raised else usable.risk

    def level(self, usable: Usable, platform: str = "") -> int:
        """The least that may use it. A site's visitors are guests, so there its audience decides."""
        if platform not in self.sites:
            return self.settings(usable.signature).required_level or usable.level
        is_open = self.audience(usable, platform) != Audience.NOBODY
        return Level.GUEST if is_open else max(self.level(usable), Level.USER)

    def audience(self, usable: Usable, platform: str) -> str:
        """On a site. What needs more than a user's level is never open to visitors."""
        level, chosen = self.level(usable), self.sites[platform].get(usable.agent or usable.signature)
        if level > Level.USER:
            return Audience.NOBODY
        if usable.cls._personal_:
            # Two sites may each have a customer 42, so no site gets it unless an admin says so.
            return Audience.NOBODY if chosen in (None, Audience.NOBODY) else Audience.CUSTOMERS
        return chosen or (Audience.EVERYONE if level == Level.GUEST else Audience.NOBODY)

    def command_level(self, signature: str, command: type[BaseCommand]) -> int:
        return self.settings(signature).required_level or command.permission_level

    def rule_at(self, signature: str, place: Place) -> PolicyRule | None:
        """The most specific rule that has no condition."""
        rules = (rule for rule in self.rules.get(signature, ()) if covers(rule, place) and not rule.condition)
        return max(rules, key=specificity, default=None)

    def misfits(self, usable: Usable) -> list[tuple[PolicyRule, Phrase]]:
        """The rules whose condition no longer fits a usable's arguments, each with the reason."""
        conditional = [rule for rule in self.rules.get(usable.signature, ()) if rule.condition]
        judged = [
            (rule, Condition(**rule.condition).misfit(usable.parameters.schema)) for rule in conditional
        ]
        return [(rule, reason) for rule, reason in judged if reason]

    def is_on(self, signature: str, place: Place) -> bool:
        """For an event handler or a command, which no one can be asked about: it is on, or it is not."""
        rules = [self.rule_at(signature, place), *self._inherited(signature, place)]
        return all(rule.mode == Mode.ON for rule in rules if rule and not rule.condition)

    def _inherited(self, signature: str, place: Place) -> list[PolicyRule]:
        """The rules of a thread's group. A plain rule of the thread's own takes the place of the group's."""
        if not place.parent_id:
            return []
        rules = self.rules.get(signature, ())
        has_its_own = any(rule.stream_id == place.stream_id and not rule.condition for rule in rules)
        return [r for r in rules if r.stream_id == place.parent_id and (r.condition or not has_its_own)]

    def mode(self, usable: Usable, place: Place, arguments: dict[str, Any] | None = None) -> Decision:
        """The most specific rule, or the risk's default. A condition can only tighten it."""
        plain = self.rule_at(usable.signature, place)
        default = _OFF_BY_DEFAULT if usable.cls.off_by_default else _DEFAULTS[self.risk(usable)]
        decision = _by_rule(plain) if plain else default
        inherited = self._inherited(usable.signature, place)
        for rule in inherited:
            if not rule.condition and strictness(rule.mode) > strictness(decision.mode):
                decision = _by_rule(rule)
        if arguments is None:
            return decision
        conditional = [r for r in self.rules.get(usable.signature, ()) if r.condition and covers(r, place)]
        conditional += [rule for rule in inherited if rule.condition]
        tighter = filter(None, (_by_condition(rule, usable, arguments) for rule in conditional))
        return max([decision, *tighter], key=lambda one: (strictness(one.mode), not one.grantable))
