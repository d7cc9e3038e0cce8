"""Learns from a model's refusals what it needs, and remembers that so that the next request is accepted."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import Enum

from components.llm.failures import Failure
from components.llm.parameters import UNKNOWN_FIELD, Amendment
from components.sdk.llm import ModelEntry

# The server behind a name may be replaced by one that can do more.
_SECONDS_REMEMBERED = 3600
_AMENDMENTS_REMEMBERED = 32
# No provider's limit is lower. A refusal of less had another cause, and must not blind the model.
_SMALLEST_PICTURE_LIMIT = 250_000
_SMALLEST_WINDOW = 4000


class Quirk(Enum):
    """A change to the messages. The value is how the trace words it."""

    NO_IMAGES = "images left out, as the model reads none"
    BAD_OLD_IMAGE = "all images but the newest left out"
    BAD_IMAGE = "images left out"
    NEEDS_REASONING = "blank reasoning added"
    NEEDS_SIGNATURES = "stand-in signatures added"
    NEEDS_DETAILS = "stand-in reasoning details added"
    NO_OPAQUE = "reasoning left out, as the provider takes none back"
    BAD_OPAQUE = "reasoning and signatures left out"


_OF_ONE_REQUEST = {Quirk.BAD_OLD_IMAGE, Quirk.BAD_IMAGE, Quirk.BAD_OPAQUE}
_MISSING = re.compile(r"missing|must be passed|required", re.I)
_ABOUT_OPAQUE = re.compile(r"reasoning_(content|details)|signature|extra_content|thinking.{0,3}block", re.I)
_BLIND = re.compile(
    r"(not|n't|only) support.{0,40}(image|vision|multi.?modal)|(image|vision).{0,40}(not|only) supported"
    r"|support image input|not an? (multi.?modal|vlm|vision)|unknown variant .?image_url|mmproj",
    re.I,
)
_BAD_TYPE = re.compile(r"(mime|media).?type|image/(gif|webp|bmp|tiff|hei)|image (format|type)", re.I)
_TOO_LARGE = re.compile(
    r"(image|request|payload|body|file).{0,30}too (large|big)|exceed.{0,40}(bytes|\d ?MB)", re.I
)


@dataclass(frozen=True)
class Needs:
    """All that one model is known to need."""

    quirks: frozenset[Quirk] = frozenset()
    amendments: dict[bool, tuple[Amendment, ...]] = field(default_factory=dict)
    """For requests with tools and without. Some models may reason only in the latter."""
    picture_bytes: int | None = None
    refused_tokens: int | None = None
    """The size of a request that was too long for it. Its window is smaller than that."""


_NOTHING = Needs()


def quirks_in(failure: Failure, pictures: int) -> Iterator[Quirk]:
    """What may explain the failure of a request with so many pictures, the likeliest first."""
    body, refused = failure.body, failure.is_bad_request
    is_bad_type = _BAD_TYPE.search(body)
    is_blind = _BLIND.search(body) and not is_bad_type
    if pictures and is_blind:
        yield Quirk.NO_IMAGES
    if refused and _MISSING.search(body):
        if "reasoning_content" in body:
            yield Quirk.NEEDS_REASONING
        if "reasoning details" in body:
            yield Quirk.NEEDS_DETAILS
        if "thought_signature" in body:
            yield Quirk.NEEDS_SIGNATURES
    elif refused and "reasoning_content" in body and UNKNOWN_FIELD.search(body):
        yield Quirk.NO_OPAQUE
    elif refused and _ABOUT_OPAQUE.search(body):
        yield Quirk.BAD_OPAQUE
    if refused or (failure.status == 500 and (is_bad_type or "image" in body)):
        if pictures > 1:
            yield Quirk.BAD_OLD_IMAGE
        if pictures:
            yield Quirk.BAD_IMAGE


def is_about_size(failure: Failure) -> bool:
    """Whether the request had too many bytes, as opposed to too many tokens."""
    return failure.status == 413 or (failure.is_bad_request and bool(_TOO_LARGE.search(failure.body)))


class KnownNeeds:
    """What each model has been found to need in the last hour."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, str], tuple[Needs, float]] = {}

    def of(self, entry: ModelEntry) -> Needs:
        needs, until = self._known.get(_key(entry), (_NOTHING, 0))
        return needs if time.monotonic() < until else _NOTHING

    def is_blind(self, entry: ModelEntry) -> bool:
        return bool(entry.get("text_only")) or Quirk.NO_IMAGES in self.of(entry).quirks

    def learn(self, entry: ModelEntry, needs: Needs) -> None:
        """Remember the changes with which a request was accepted, except those that were its own affair."""
        known = self.of(entry)
        amendments = {tools: some[-_AMENDMENTS_REMEMBERED:] for tools, some in needs.amendments.items()}
        learned = replace(
            known,
            quirks=known.quirks | (needs.quirks - _OF_ONE_REQUEST),
            amendments=known.amendments | amendments,
        )
        if needs.picture_bytes and needs.picture_bytes >= _SMALLEST_PICTURE_LIMIT:
            learned = replace(learned, picture_bytes=needs.picture_bytes)
        if needs.refused_tokens and needs.refused_tokens >= _SMALLEST_WINDOW:
            learned = replace(learned, refused_tokens=needs.refused_tokens)
        if learned != known:
            self._known[_key(entry)] = learned, time.monotonic() + _SECONDS_REMEMBERED


def _key(entry: ModelEntry) -> tuple[str, str]:
    return str(entry.get("base_url")), str(entry.get("model_identifier"))
