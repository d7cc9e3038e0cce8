"""What every page's socket rests on: a consumer that only pushes, and the check of its origin."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

from channels.consumer import get_handler_name
from channels.exceptions import StopConsumer
from channels.generic.websocket import AsyncWebsocketConsumer
from channels.layers import get_channel_layer
from django.conf import settings
from django.http.request import split_domain_port, validate_host
from django.utils import translation
from django.utils.translation import gettext_noop

from components.host.console import Console
from components.runtime.rates import MinuteCounts
from components.tracing.background import Background

_TOO_MANY_MESSAGES = 4429

_received = MinuteCounts()


class PushingConsumer(AsyncWebsocketConsumer):
    """Passes events on to a browser, without the task and the database thread that Channels gives each.

    With those, an event was measured to cost nine times the CPU.
    """

    def __init__(self) -> None:
        super().__init__()
        self._watched: list[str] = []
        self._later = Background(gettext_noop("updating an open page"))
        self._planned: dict[str, asyncio.TimerHandle] = {}

    @property
    def console(self) -> Console:
        scope: Any = self.scope
        console: Console = scope["console"]
        return console

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        layer: Any = get_channel_layer()
        self.scope, self.base_send, self.channel_layer = scope, send, layer
        self.channel_name = await layer.new_channel()

        async def follow(next_message: Any, *arguments: str) -> None:
            with suppress(StopConsumer):
                while True:
                    await self.dispatch(await next_message(*arguments))

        loops: list[asyncio.Task[None]] = []
        try:
            await self.dispatch(await receive())  # No event is handled until it has connected.
            loops += map(asyncio.create_task, (follow(receive), follow(layer.receive, self.channel_name)))
            ended, _ = await asyncio.wait(loops, return_when=asyncio.FIRST_COMPLETED)
            ended.pop().result()
        finally:
            for loop in loops:
                loop.cancel()
            for timer in self._planned.values():
                timer.cancel()
            self._later.cancel()
            for topic in self._watched:
                await self.console.live.unwatch(topic, self.channel_name)

    async def watch(self, topic: str) -> None:
        self._watched.append(topic)
        await self.console.live.watch(topic, self.channel_name)

    async def unwatch(self, topic: str) -> None:
        self._watched.remove(topic)
        await self.console.live.unwatch(topic, self.channel_name)

    def plan(self, name: str, seconds: float, work: Callable[[], Awaitable[None]]) -> None:
        """Do it later, unless it is already planned or the socket closes first."""
        if name in self._planned:
            return
        language = translation.get_language()

        async def work_in_language() -> None:
            with translation.override(language):
                await work()

        def begin() -> None:
            del self._planned[name]
            self._later.spawn(work_in_language())

        self._planned[name] = asyncio.get_running_loop().call_later(seconds, begin)

    def unplan(self, name: str) -> None:
        if timer := self._planned.pop(name, None):
            timer.cancel()

    async def dispatch(self, message: dict[str, Any]) -> None:
        await getattr(self, get_handler_name(message))(message)

    async def websocket_disconnect(self, message: Any) -> None:
        """It has no database connection to close."""
        raise StopConsumer

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if _received.admit(self.channel_name, settings.LIMITS.socket_messages_per_minute):
            await self.close(_TOO_MANY_MESSAGES)


def is_own_origin(scope: Mapping[str, Any]) -> bool:
    """Whether one of our pages opened the socket. The port counts too, since cookies ignore it."""
    headers = {name: value.decode("latin-1").lower() for name, value in scope["headers"]}
    origin, host = headers.get(b"origin"), headers.get(b"host", "")
    if settings.PUBLIC_URL and origin == settings.PUBLIC_URL:
        return True
    domain = split_domain_port(host)[0]
    # A proxy that ends TLS hides the scheme, so the public name is good only as the public URL.
    if settings.PUBLIC_URL.partition("://")[2] == host or not validate_host(domain, settings.ALLOWED_HOSTS):
        return False
    scheme = "https" if scope.get("scheme") in ("wss", "https") else "http"
    return bool(origin == f"{scheme}://{host}")
