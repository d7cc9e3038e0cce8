"""The channel layer of a cluster."""

import asyncio
import logging
from collections.abc import Awaitable
from typing import Any

from channels_redis.pubsub import RedisPubSubChannelLayer, RedisSingleShardConnection
from django.utils.translation import gettext_noop
from redis import RedisError

from components.tracing.background import Background

logger = logging.getLogger(__name__)

_SECONDS_FOR_THE_UNHEARD = 0.1
_MOST_UNHEARD = 10_000

_sending = Background(gettext_noop("updating open pages"))


class _Connection(RedisSingleShardConnection):  # type: ignore[misc]
    """Leaves reconnecting to the task that receives.

    If a new subscription did it, that task would take the replies to its handshake, and nothing could be
    published until the handshake had timed out.
    """

    async def subscribe(self, channel: str) -> None:
        if self._is_broken():
            raise RedisError("Redis cannot be reached.")
        await super().subscribe(channel)

    async def unsubscribe(self, channel: str) -> None:
        if not self._is_broken():
            await super().unsubscribe(channel)

    async def publish_all(self, messages: list[tuple[str, bytes]]) -> list[int]:
        """How many processes heard each."""
        async with self._lock:
            self._ensure_redis()
            pipeline = self._redis.pipeline(transaction=False)
            for channel, message in messages:
                pipeline.publish(channel, message)
            return list(await pipeline.execute())

    def _is_broken(self) -> bool:
        return bool(self._subscribed_to) and not self._pubsub.connection.is_connected


class SharedLayer(RedisPubSubChannelLayer):  # type: ignore[misc]
    """Drops what it cannot publish. Nothing that must last travels on it, so turns go on without Redis."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._is_down = False
        self._outbox: list[tuple[str, dict[str, Any]]] = []
        self._unheard: set[str] = set()
        self._sender: asyncio.Task[None] | None = None

    def _get_layer(self) -> Any:
        layer = super()._get_layer()
        if not isinstance(layer._shards[0], _Connection):
            layer._shards = [_Connection(shard.host, layer) for shard in layer._shards]
        return layer

    async def send(self, channel: str, message: dict[str, Any]) -> None:
        await self._or_drop(self._get_layer().send(channel, message))

    async def group_send(self, group: str, message: dict[str, Any]) -> None:
        await self._or_drop(self._get_layer().group_send(group, message))

    def post(self, group: str, message: dict[str, Any]) -> None:
        """Send it soon, in order. If no one heard the group's last, it waits a moment for company."""
        self._outbox.append((group, message))
        if group not in self._unheard:
            self._send_now()
        elif len(self._outbox) == 1:
            asyncio.get_running_loop().call_later(_SECONDS_FOR_THE_UNHEARD, self._send_now)

    def _send_now(self) -> None:
        if self._outbox and (self._sender is None or self._sender.done()):
            self._sender = _sending.spawn(self._send_outbox())

    async def _send_outbox(self) -> None:
        while self._outbox:
            events, self._outbox = self._outbox, []
            await self._or_drop(self._publish(events))

    async def _publish(self, events: list[tuple[str, dict[str, Any]]]) -> None:
        """In one round trip. A cluster has one Redis."""
        layer = self._get_layer()
        messages = [(layer._get_group_channel_name(group), self.serialize(one)) for group, one in events]
        hearers = await layer._shards[0].publish_all(messages)
        if len(self._unheard) > _MOST_UNHEARD:
            self._unheard.clear()
        for (group, _), count in zip(events, hearers, strict=True):
            if count:
                self._unheard.discard(group)
            else:
                self._unheard.add(group)

    async def group_discard(self, group: str, channel: str) -> None:
        await self._or_drop(self._get_layer().group_discard(group, channel))

    async def _or_drop(self, command: Awaitable[None]) -> None:
        try:
            await command
        except RedisError as error:
            if not self._is_down:
                logger.warning("Redis cannot be reached, so pages are not live until it is back: %s", error)
            self._is_down = True
        else:
            self._is_down = False
