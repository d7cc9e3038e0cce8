"""The gate's decision on every usable in a place, kept for as long as nothing that it rests on changes."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property

from django.utils import timezone

from components.calls.policy.rules import Decision, Place, Policy
from components.models import Mode, Offer
from components.models.phrase import Phrase
from components.registry.catalog import Catalog, Usable
from components.sdk.usables import BaseUsable

Eligible = dict[str, tuple[Usable, str]]
"""By signature, each usable with its mode."""

_PLACES_KEPT = 32


@dataclass(eq=False)
class Standing:
    """What is allowed and refused in one place. It serves offers only: a call is always decided anew."""

    allowed: dict[Usable, tuple[Usable, str]] = field(default_factory=dict)
    refused: dict[Usable, Phrase] = field(default_factory=dict)
    offers: list[tuple[Eligible, dict[str, Phrase], Offer]] = field(default_factory=list)
    """The latest that were built here, with what was eligible and what was hidden."""

    @cached_property
    def indifferent(self) -> set[Usable]:
        """Those that take no part in deciding whether they are offered."""
        return {
            usable
            for usable in self.allowed
            if not usable.cls.associated_types and usable.cls.go_activate is BaseUsable.go_activate
        }


@dataclass(eq=False)
class Standings:
    """The standings of recent places, under one catalog and one policy."""

    catalog: Catalog
    policy: Policy
    decide: Callable[[Usable, Place], Decision]
    _by_circumstances: dict[Hashable, Standing] = field(default_factory=dict)

    @cached_property
    def enabled_classes(self) -> list[type]:
        public = self.catalog.public_by_class.values()
        active = (usable for usable in public if usable.signature not in self.catalog.inactive)
        return [usable.cls for usable in active if self.policy.settings(usable.signature).enabled]

    def of(self, place: Place, rests: Hashable) -> Standing:
        """The standing of a place. Streams share one, unless policy names them."""
        named = self.policy.named_streams
        if place.stream_id in named or (place.parent_id and place.parent_id in named):
            now = timezone.now()
            key = (place, rests, sum(grant.expires_at > now for grant in self.policy.grants.values()))
        else:
            key = (place._replace(stream_id="", parent_id="", accounts=()), rests, 0)
        kept = self._by_circumstances
        standing = kept.pop(key, None) or self._decide_all(place)
        kept[key] = standing  # The latest comes last.
        if len(kept) > _PLACES_KEPT:
            del kept[next(iter(kept))]
        return standing

    def _decide_all(self, place: Place) -> Standing:
        standing = Standing()
        for usable in self.catalog.usables.values():
            decision = self.decide(usable, place)
            if decision.mode == Mode.OFF:
                standing.refused[usable] = decision.reason
            else:
                standing.allowed[usable] = (usable, decision.mode)
        return standing
