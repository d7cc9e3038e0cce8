"""Keeping secrets, and text that no database can hold, out of everything that is stored or shown."""

import json
import logging
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from enum import Enum
from typing import Any

import orjson
from pydantic import BaseModel

# Shorter strings, such as the placeholder keys of local servers, would blank out ordinary words.
_SHORTEST_SECRET = 8
_DEEPEST = 64
_ONLY_PLAIN = orjson.OPT_PASSTHROUGH_DATACLASS | orjson.OPT_PASSTHROUGH_DATETIME
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SURELY_SECRET = re.compile(
    r"(token|secret|passw(or)?d|cookie|authorization|credential|(api|access) ?key|^key$)s?\b"
)
_MAYBE_SECRET = re.compile(r"(keys?|\bpass|pwd|\bpat|auth|\bsig)\b")
_LIKE_A_KEY = re.compile(r"(?=.*\d|.{20})[!-~]+")

_secrets: set[str] = set()
_unwanted_in_json = [rb"\u0000"]
"""The secrets as JSON writes them, and NUL."""


def remember_secret(secret: str) -> None:
    if len(secret) >= _SHORTEST_SECRET and secret not in _secrets:
        _secrets.add(secret)
        with suppress(orjson.JSONEncodeError):  # Then so does any value that holds it.
            _unwanted_in_json.append(orjson.dumps(secret)[1:-1])


def remember_named(name: str, value: str) -> None:
    if is_named_as_secret(name, value):
        remember_secret(value)


def is_named_as_secret(name: str, value: str) -> bool:
    """A false secret blanks out ordinary words everywhere, so one only called a key must look like one."""
    words = " ".join(_WORD.findall(name)).lower()
    return bool(
        _SURELY_SECRET.search(words) or (_MAYBE_SECRET.search(words) and _LIKE_A_KEY.fullmatch(value))
    )


def holds_secret(value: Any) -> bool:
    text = json.dumps(value, default=str)
    return any(json.dumps(secret)[1:-1] in text for secret in tuple(_secrets))


def storable(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)


def redact(text: str) -> str:
    """Text with every secret blanked out. Those that overlap become one blank, so no part shows."""
    found = [secret for secret in tuple(_secrets) if secret in text]
    if not found:
        return storable(text)
    places = sorted(place for secret in found for place in _places_of(secret, text))
    pieces, shown_from = [], 0
    for start, end in places:
        if start >= shown_from:
            pieces += [text[shown_from:start], "[secret]"]
        shown_from = max(shown_from, end)
    return storable("".join(pieces) + text[shown_from:])


def _places_of(secret: str, text: str) -> Iterator[tuple[int, int]]:
    start = text.find(secret)
    while start >= 0:
        yield start, start + len(secret)
        start = text.find(secret, start + 1)


def scrub(value: Any) -> Any:
    """Any value as JSON data with no secret in it."""
    # Nearly every value is plain and clean, which orjson finds out many times faster than a walk.
    try:
        dumped = orjson.dumps(value, option=_ONLY_PLAIN)
    except orjson.JSONEncodeError:
        return _scrub(value, ())
    return _scrub(value, ()) if any(map(dumped.__contains__, _unwanted_in_json)) else orjson.loads(dumped)


def _scrub(value: Any, _within: tuple[int, ...]) -> Any:
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or (isinstance(value, int) and -(2**63) <= value < 2**64):
        return value
    if isinstance(value, bytes):
        return f"[{len(value)} bytes]"
    if id(value) in _within or len(_within) >= _DEEPEST:
        return "[nested too deeply]"
    _within = (*_within, id(value))
    if isinstance(value, BaseModel):
        value = dict(value)
    elif is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, Mapping):
        return {redact(str(key)): _scrub(item, _within) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_scrub(item, _within) for item in value]
    return redact(str(value))


class SafeFormatter(logging.Formatter):
    """Hides secrets, and indents further lines so that logged text cannot pose as a log entry."""

    def format(self, record: logging.LogRecord) -> str:
        return _CONTROL.sub("\ufffd", redact(super().format(record))).replace("\n", "\n  ")
