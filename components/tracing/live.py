"""Live events for open pages, carried by the channel layer.

An event holds a whole row or a whole draft, never a difference, so a page that misses one is put right
by the next.
"""

from collections import Counter
from typing import Any, TypeVar

import orjson
from channels.layers import get_channel_layer
from django.conf import settings
from django.db.models import Model
from django.db.models.base import ModelState

from components.models import Call, Message, Turn

APPROVALS = "approvals"
"""Calls that need, or needed, a person."""
INBOX = "inbox"
"""A handover began, changed hands or ended."""
TURNS = "turns"
"""Turns of any stream, as they end."""
SETUP = "setup"
"""Plugins, policies or models changed."""

Row = TypeVar("Row", bound=Model)


def stream_topic(stream_id: str) -> str:
    return f"stream.{stream_id}"


def visitors_topic(platform_or_stream_id: str) -> str:
    """For the open chats of a site, or of one conversation on it."""
    return f"visitors.{platform_or_stream_id}"


def handover_topic(stream_id: str) -> str:
    """Whether the bot or a person has a stream, in no more detail than its user may know."""
    return f"handover.{stream_id}"


def snapshot(row: Row) -> Row:
    """Its fields as they are now. `copy.copy` takes five times as long, and a turn makes about ten."""
    copy = object.__new__(type(row))
    vars(copy).update(vars(row), _state=ModelState())
    copy._state.fields_cache = dict(row._state.fields_cache)
    return copy


def pack(row: Model, whole: bool = False) -> bytes:
    values = {field.attname: getattr(row, field.attname) for field in row._meta.concrete_fields}
    # Inputs and raw results can run to megabytes, so pages fetch them when someone looks.
    if isinstance(row, Turn) and not whole:
        values["spans"] = [{**span, "input": None, "output": None} for span in row.spans]
    if isinstance(row, Call):
        values["result"] = None
    return orjson.dumps(values)


def unpack(model: type[Row], event: dict[str, Any]) -> Row:
    """The row that an event carries. It is only to be read, and its relations may not be loaded."""
    if isinstance(row := event["row"], model):
        return row
    values = orjson.loads(row)
    return model(*[field.to_python(values[field.attname]) for field in model._meta.concrete_fields])


class Live:
    def __init__(self) -> None:
        self.layer: Any = get_channel_layer()
        self._watchers: Counter[str] = Counter()
        self._in_cluster: bool = settings.IN_CLUSTER

    async def watch(self, topic: str, channel: str) -> None:
        self._watchers[topic] += 1
        await self.layer.group_add(topic, channel)

    async def unwatch(self, topic: str, channel: str) -> None:
        self._watchers[topic] -= 1
        if self._watchers[topic] <= 0:
            del self._watchers[topic]
        await self.layer.group_discard(topic, channel)

    def is_watched(self, topic: str) -> bool:
        """Whether an event would reach anyone. In a cluster, the watcher may be in any process."""
        return topic in self._watchers or self._in_cluster

    def publish(self, topic: str, kind: str, **data: Any) -> None:
        """Call the `live_<kind>` method of each consumer that watches the topic, in order."""
        if self.is_watched(topic):
            self.layer.post(topic, {"type": f"live.{kind}", "topic": topic, **data})

    def publish_row(self, row: Message | Call | Turn) -> None:
        topics = [stream_topic(row.stream_id)]
        if isinstance(row, Call) and (row.expires_at or row.status == Call.Status.UNKNOWN):
            topics.append(APPROVALS)
        if isinstance(row, Turn) and row.ended_at:
            topics.append(TURNS)
        if watched := [topic for topic in topics if self.is_watched(topic)]:
            carried = pack(row) if self._in_cluster else snapshot(row)
            for topic in watched:
                self.publish(topic, type(row).__name__.lower(), row=carried)
