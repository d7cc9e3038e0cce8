"""The parts that a payload is made of."""

import json
import secrets
import string
from dataclasses import dataclass, field
from typing import Any

# The strictest providers accept only ids of exactly nine letters or digits.
_ID_CHARACTERS = string.ascii_letters + string.digits
_ID_LENGTH = 9


def new_call_id() -> str:
    return "".join(_ID_CHARACTERS[byte % len(_ID_CHARACTERS)] for byte in secrets.token_bytes(_ID_LENGTH))


class Content:
    """One part of a payload."""


@dataclass(frozen=True)
class Text(Content):
    text: str


@dataclass(frozen=True)
class ReasoningText(Content):
    text: str
    signature: str | None = None
    redacted_data: str | None = None


@dataclass(frozen=True, init=False)
class ToolCall(Content):
    id: str
    name: str
    args: dict[str, Any] | str
    """The raw text if the model wrote anything but a JSON object."""

    def __init__(self, id: str | None, name: str, args: dict[str, Any] | str) -> None:
        vars(self).update(id=id or new_call_id(), name=name, args=args)

    @property
    def args_text(self) -> str:
        return _as_text(self.args)


@dataclass(frozen=True)
class ToolResult(Content):
    value: Any
    call_id: str | None = None
    name: str | None = None

    def to_text(self) -> str:
        return _as_text(self.value)


@dataclass(frozen=True)
class OpaqueFields(Content):
    """Fields of a reply that its provider wants back unchanged, and that no other may be sent."""

    base_url: str
    of_message: dict[str, Any] = field(default_factory=dict)
    of_calls: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By our call id."""


# `json.dumps` would make one for each call in a history, in every request.
_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else _ENCODER.encode(value)
