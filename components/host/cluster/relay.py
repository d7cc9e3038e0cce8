"""Serving a request or a socket from another process, which has its state in memory."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.utils.translation import gettext_noop

from components.host.mounts import Mounts
from components.models import Process
from components.tracing.background import Background
from components.tracing.live import Live
from components.tracing.peers import Peers

Event = dict[str, Any]
Receive = Callable[[], Awaitable[Event]]
Send = Callable[[Event], Awaitable[None]]
Application = Callable[[Event, Receive, Send], Awaitable[None]]

_SCOPE = (
    *("type", "asgi", "http_version", "method", "scheme", "path", "raw_path", "query_string"),
    *("headers", "client", "server", "subprotocols"),
)
_END = {"type": "relay.end"}
_SECONDS_TO_OPEN = 5
_SECONDS_BETWEEN_CHECKS = 5

_serving = Background(gettext_noop("serving a request for another process"))


@dataclass
class Relay:
    live: Live
    peers: Peers
    mounts: Mounts
    pages: Application | None = None
    """All that a web process serves. A worker has only what its plugins have mounted."""

    def __post_init__(self) -> None:
        self.peers.handlers["open_relay"] = self._open

    async def __call__(self, scope: Event, receive: Receive, send: Send) -> None:
        """Pass it to the lead worker, where a plugin keeps its state."""
        await self._pass_to(await self.peers.lead(), scope, receive, send)

    def answer_with(self, pages: Application) -> None:
        self.pages = pages

    async def pass_on(self, process_id: int, scope: Event, receive: Receive, send: Send) -> bool:
        process = next((one for one in await self.peers.others() if one.id == process_id), None)
        if process:
            await self._pass_to(process, scope, receive, send)
        return process is not None

    async def _pass_to(self, other: Process | None, scope: Event, receive: Receive, send: Send) -> None:
        layer, has_begun = self.live.layer, False
        ours = await layer.new_channel()

        async def answer() -> None:
            nonlocal has_begun
            while (event := await layer.receive(ours)) != _END:
                has_begun = True
                await send(event)

        async def ask(theirs: str) -> None:
            await layer.send(theirs, {key: scope[key] for key in _SCOPE if key in scope})
            while True:
                await layer.send(theirs, event := await receive())
                if event["type"].endswith("disconnect"):
                    return

        answering = asyncio.create_task(answer())
        try:
            if other:
                with suppress(TimeoutError):
                    where = {"channel": ours, "asker": settings.PROCESS_ID}
                    theirs = await self.peers.ask(other, _SECONDS_TO_OPEN, "open_relay", **where)
                    await self._pipe(other.id, ours, theirs, answering, asyncio.create_task(ask(theirs)))
        finally:
            answering.cancel()
        if scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1000})
        elif not has_begun:
            await send({"type": "http.response.start", "status": 503, "headers": []})
            await send({"type": "http.response.body", "body": b"The process that has this did not answer."})

    async def _open(self, channel: str, asker: int) -> str:
        ours = await self.live.layer.new_channel()
        _serving.spawn(self._serve(asker, ours, channel))
        return str(ours)

    async def _serve(self, asker: int, ours: str, theirs: str) -> None:
        layer, events = self.live.layer, asyncio.Queue[Event]()

        async def listen() -> None:
            while (event := await layer.receive(ours)) != _END:
                events.put_nowait(event)

        async def run() -> None:
            scope = await events.get()
            scope["headers"] = [tuple(pair) for pair in scope["headers"]]
            if application := self.pages or self.mounts.find(scope["path"]):
                await application(scope, events.get, lambda event: layer.send(theirs, dict(event)))

        await self._pipe(asker, ours, theirs, asyncio.create_task(listen()), asyncio.create_task(run()))

    async def _pipe(self, other: int, ours: str, theirs: str, *tasks: asyncio.Task[None]) -> None:
        """Until one of the tasks ends, or the other process does."""
        try:
            while True:
                ended, _ = await asyncio.wait(
                    tasks, timeout=_SECONDS_BETWEEN_CHECKS, return_when="FIRST_COMPLETED"
                )
                if ended:
                    return
                if all(process.id != other for process in await self.peers.others()):
                    return
        finally:
            for task in tasks:
                task.cancel()
            await self.live.layer.send(theirs, _END)
            # The layer lets go of a channel only when a wait on it is cancelled.
            with suppress(TimeoutError):
                async with asyncio.timeout(0):
                    while True:
                        await self.live.layer.receive(ours)
