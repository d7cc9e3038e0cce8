"""Values that several models share."""

import json
import os
import re
from collections.abc import Callable
from typing import Any

import orjson
from django.db import models
from django.utils.translation import gettext_lazy as _

from components.packing import pack, unpack

# A running turn's spans are written again with each of its commits, which holds up all other writers.
_MOST_BYTES_PACKED = 256_000
_FEWEST_BYTES_PACKED = 24  # Fewer would only grow.
_SURROGATE = re.compile("[\ud800-\udfff]")


def new_id() -> str:
    return os.urandom(16).hex()


def dump_json(value: Any, default: Callable[[Any], Any] | None = None) -> bytes:
    """Compact JSON. orjson refuses integers beyond 64 bits, keys that are not text, and lone surrogates."""
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=default)
        return _SURROGATE.sub("\ufffd", text).encode()


def load_json(text: str) -> Any:
    """Raises ValueError. Half of a surrogate pair, which is left of a cut emoji, becomes U+FFFD."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        if "surrogate" not in error.msg:
            raise
    try:
        return orjson.loads(_SURROGATE.sub("\ufffd", json.dumps(json.loads(text), ensure_ascii=False)))
    except RecursionError:
        raise ValueError("It is nested too deeply.") from None


class VerbatimJSONField(models.JSONField):
    """JSON kept as text. PostgreSQL's jsonb would reorder keys and rewrite numbers."""

    def get_internal_type(self) -> str:
        return "TextField"

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> str:
        return dump_json(value).decode()


class PackedJSONField(VerbatimJSONField):
    """Compressed on SQLite, as a blob in a column of text. PostgreSQL compresses long values itself.

    No query can look inside it, and SQL of our own must `unpack` it. Text is read as it is.
    """

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> Any:
        return packed_for(dump_json(value), connection)

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Any:
        return super().from_db_value(value and unpack(value), expression, connection)


def packed_for(text: bytes, connection: Any) -> str | bytes:
    is_packed = connection.vendor == "sqlite" and _FEWEST_BYTES_PACKED <= len(text) <= _MOST_BYTES_PACKED
    return pack(text) if is_packed else text.decode()


class Level(models.IntegerChoices):
    """The SDK's PermissionLevel, with labels."""

    GUEST = 1, _("guest")
    USER = 2, _("user")
    OPERATOR = 3, _("operator")
    OWNER = 4, _("owner")


class Risk(models.TextChoices):
    LOW = "low", _("low")
    MEDIUM = "medium", _("medium")
    HIGH = "high", _("high")


class ChatType(models.TextChoices):
    PRIVATE = "private", _("private")
    GROUP = "group", _("group")
