"""Personas, models and knowledge bases by place, prices and options, as one value in memory."""

from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field

from cryptography.fernet import InvalidToken

from components import sdk
from components.calls.policy.rules import Place, covers, specificity
from components.knowledge.bases import BaseInUse, load_bases
from components.models import (
    Assignment,
    FollowedPerson,
    MemorySwitch,
    Options,
    Persona,
    Price,
    Site,
    Sticker,
    Stream,
)
from components.models.policies import EVERY_PLATFORM
from components.tracing.secrets import remember_secret


def place_of(stream: Stream | None) -> Place:
    """A replay counts as the stream that it was taken from."""
    if stream is None:
        return Place(EVERY_PLATFORM)
    return Place(
        stream.platform,
        stream.chat_type,
        stream.replay["stream_id"] if stream.replay else stream.id,
        on_real_platform=stream.on_real_platform,
        parent_id=stream.parent_id,
    )


@dataclass(frozen=True)
class Preferences:
    assignments: list[Assignment] = field(default_factory=list)
    """The most specific first."""
    personas: dict[int, Persona] = field(default_factory=dict)
    prices: dict[str, Price] = field(default_factory=dict)
    options: Options = field(default_factory=Options)
    bases: list[BaseInUse] = field(default_factory=list)
    memory_switches: list[MemorySwitch] = field(default_factory=list)
    """The most specific first."""
    followed: frozenset[tuple[str, str]] = frozenset()
    """The platform and id of each person whose facts follow them into their private chat."""
    stickers: dict[str, list[int]] = field(default_factory=dict)
    """Their ids, by their words."""
    sites: dict[str, Site] = field(default_factory=dict)
    """By platform."""

    @property
    def has_budgets(self) -> bool:
        """Every site has one."""
        return self.options.has_budgets or bool(self.sites)

    def named_persona(self, stream: Stream | None) -> Persona | None:
        if not self.personas:
            return None
        chosen = [stream.replay.get("persona_id")] if stream and stream.replay else []
        chosen += [one.persona_id for one in self._covering(stream)]
        return next((self.personas[pk] for pk in chosen if pk in self.personas), None)

    def persona(self, stream: Stream | None) -> sdk.Persona:
        named = self.named_persona(stream)
        return sdk.Persona(**deepcopy(named.traits)) if named else sdk.Persona()

    def manner(self, stream: Stream | None) -> sdk.Manner:
        named = self.named_persona(stream)
        own = named.manner if named else None
        return sdk.Manner(**((self.options.manner or {}) if own is None else own))

    def sticker_words(self, stream: Stream | None) -> list[str]:
        return list(self.stickers) if self.stickers and self.manner(stream).sends_stickers else []

    def nickname(self, stream: Stream | None) -> str:
        named = self.named_persona(stream)
        return str((named and named.traits.get("nickname")) or sdk.Persona.nickname)

    def actor(self, stream: Stream | None) -> tuple[int, str] | None:
        """The provider's id and the model, if this stream does not use the actor task's."""
        if stream and stream.replay and stream.replay.get("provider_id"):
            return stream.replay["provider_id"], stream.replay["model"]
        return next(
            ((a.provider_id, a.model) for a in self._covering(stream) if a.provider_id and a.model), None
        )

    def knowledge_bases(self, stream: Stream) -> list[int]:
        place = place_of(stream)
        return [base.id for base in self.bases if base.covers(place.platform, place.stream_id)]

    def remembers(self, stream: Stream) -> bool:
        if not self.memory_switches:
            return True
        place = place_of(stream)
        switch = next((one for one in self.memory_switches if covers(one, place)), None)
        follows_its_group = place.parent_id and not (switch and switch.stream_id)
        groups = (one for one in self.memory_switches if one.stream_id == place.parent_id)
        if follows_its_group and any(not one.is_on for one in groups):
            return False
        return switch is None or switch.is_on

    def _covering(self, stream: Stream | None) -> list[Assignment]:
        if not self.assignments:
            return []
        place = place_of(stream)
        return [assignment for assignment in self.assignments if covers(assignment, place)]


def load_preferences() -> Preferences:
    return Preferences(
        sorted(Assignment.objects.all(), key=specificity, reverse=True),
        Persona.objects.in_bulk(),
        {price.model: price for price in Price.objects.all()},
        Options.current(),
        load_bases(),
        memory_switches=sorted(MemorySwitch.objects.all(), key=specificity, reverse=True),
        followed=frozenset(FollowedPerson.objects.values_list("platform", "sender_id")),
        stickers=_load_stickers(),
        sites=_load_sites(),
    )


def _load_sites() -> dict[str, Site]:
    sites = {site.platform: site for site in Site.objects.all()}
    for site in sites.values():
        with suppress(InvalidToken):  # No customer is let in then, and the Overview says why.
            remember_secret(site.secret)
    return sites


def _load_stickers() -> dict[str, list[int]]:
    stickers: dict[str, list[int]] = {}
    for pk, words in Sticker.objects.order_by("pk").values_list("pk", "words"):
        stickers.setdefault(words, []).append(pk)
    return stickers
