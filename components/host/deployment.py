"""How a console shares its work: with no one, or with the other processes of a cluster."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from functools import partial
from typing import Any, Protocol

from django.utils.translation import gettext_noop

from components.conversation.hub import Hub
from components.conversation.outbound.connections import end_connections
from components.conversation.runner import Runner, StreamRunner
from components.conversation.turns.drain import drain
from components.conversation.turns.no_answer import tell_of_crash
from components.conversation.turns.recovery import Recovered, recover
from components.host.adapters import Adapters
from components.host.mounts import Mounts
from components.models import Process, database
from components.tracing.background import Background
from components.tracing.health import Source

_telling_of_crashes = Background(gettext_noop("telling chats of a restart"))


class CannotRun(Exception):
    """Its text tells the operator what to change."""


class Deployment(Protocol):
    runs_turns: bool
    must_stop: asyncio.Event
    reason_to_stop: str

    @property
    def runner(self) -> StreamRunner: ...

    @property
    def policy_changed(self) -> Callable[[], Awaitable[None]]: ...

    @property
    def preferences_changed(self) -> Callable[[], Awaitable[None]]: ...

    @property
    def pass_on(self) -> Callable[[int, Any, Any, Any], Awaitable[bool]]:
        """Have the process of this id answer an ASGI request. False if no other one has the id."""

    @property
    def answer_with(self) -> Callable[[Any], None]:
        """Name the ASGI application for the requests that other processes pass on."""

    async def join(self, undo: AsyncExitStack) -> None:
        """Before plugins load. Raises CannotRun."""

    async def begin(self, undo: AsyncExitStack) -> None:
        """Once they have."""

    def listening_at(self, url: str, port: int) -> None: ...


class Alone:
    """One process that does everything."""

    runs_turns = True
    reason_to_stop = ""

    def __init__(self, hub: Hub, adapters: Adapters, mounts: Mounts) -> None:
        self.runner = Runner(Source.CONVERSATION, partial(drain, hub), hub.crashed)
        self.must_stop = asyncio.Event()
        self._hub = hub
        self._starters = [adapters.start, mounts.start_routers]
        self._recovered: Recovered

    async def join(self, undo: AsyncExitStack) -> None:
        self._recovered = await database.write(_recover_all)
        self._hub.gate.registry.running.starters += self._starters

    async def begin(self, undo: AsyncExitStack) -> None:
        resume(self._hub, self._recovered)

    async def pass_on(self, process_id: int, scope: Any, receive: Any, send: Any) -> bool:
        return False

    def answer_with(self, pages: Any) -> None:
        """No one passes a request on."""

    async def policy_changed(self) -> None:
        """There is no one to tell."""

    async def preferences_changed(self) -> None:
        """There is no one to tell."""

    def listening_at(self, url: str, port: int) -> None:
        """There is no one to tell."""


def resume(hub: Hub, recovered: Recovered) -> None:
    """Show what a process that is gone had left open, and take up its work."""
    for row in recovered.rows:
        hub.live.publish_row(row)
    for stream_id in recovered.streams:
        hub.wake(stream_id)
    for turn in recovered.unanswered:
        _telling_of_crashes.spawn(tell_of_crash(hub, turn))


def _recover_all() -> Recovered:
    if others := Process.living():
        raise CannotRun(f"A cluster is using this database ({others[0]}). Set REDIS_URL to join it.")
    Process.objects.all().delete()
    end_connections()
    return recover()
