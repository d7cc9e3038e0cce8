"""What happened, as seen from outside the server. Every message, and the call it asks for, has one tag."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field

LEAVERS_FROM = 900_000_000
LEAVERS_TAG = re.compile(r"m9\d{8}")
"""Such a tag belongs to someone who is erased."""

PLUGIN = """
import asyncio, json, time

class _Noting(BaseAction):
    async def execute(self, tag: str, seconds: float):
        with open("runs.jsonl", "a", encoding="utf-8") as file:
            file.write(json.dumps([self.name, tag, time.monotonic()]) + "\\n")
        await asyncio.sleep(seconds)
        return True, "done"

class Free(_Noting):
    name = "free"
    description = "Runs at once."

class Guarded(_Noting):
    name = "guarded"
    description = "Runs once it is approved."
    risk = "high"

class Banned(_Noting):
    name = "banned"
    description = "Is always off."
"""


def read_runs(home):
    """The Action, the tag and the time of each start, by the Actions' own file."""
    path = home / "runs.jsonl"
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


@dataclass
class Evidence:
    """Times are those of the machine's monotonic clock."""

    acknowledged: set[str] = field(default_factory=set)
    shown_to_model: set[str] = field(default_factory=set)
    called_at: dict[str, float] = field(default_factory=dict)
    """When the model first called for each tag."""
    approval_sent_at: dict[str, float] = field(default_factory=dict)
    decided: dict[str, str] = field(default_factory=dict)
    """The decisions that were acknowledged."""
    off: dict[str, list[tuple[float, float]]] = field(default_factory=lambda: defaultdict(list))
    """For each Action: from the acknowledgement of `off` to the sending of the next change."""
    runs: list[list] = field(default_factory=list)
    arrived: list[str] = field(default_factory=list)
    """The text of each message that reached QQ or Telegram."""
    events: set[str] = field(default_factory=set)
    """Those that a webhook acknowledged."""
    shelved: dict[str, str] = field(default_factory=dict)
    """By document: the word of the version that was acknowledged last."""
    unshelved: set[str] = field(default_factory=set)
    """The words of versions that were replaced or removed."""
    erased: set[str] = field(default_factory=set)
    """The tags of those whose erasure was acknowledged."""
    crashed: set[str] = field(default_factory=set)
    """The requests that got a 500, where a fault of the machine should give a 503."""


def is_a_leavers(tag):
    return bool(LEAVERS_TAG.fullmatch(tag))
