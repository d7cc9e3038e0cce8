"""Plugins' own ASGI applications, served beside the console's pages."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from components.calls.policy.gate import Gate
from components.registry.catalog import Entry
from components.registry.load.entries import LoadedPlugin
from components.registry.load.hooks import run_hook
from components.runtime.guard import Fault, attempt, attempt_here
from components.sdk import BaseRouter, ComponentType
from components.sdk.ownership import Owner

logger = logging.getLogger(__name__)

_RESERVED = ("/api/v1/", "/static/", "/ws/")


@dataclass(frozen=True)
class Mount:
    signature: str
    app: Callable[..., Awaitable[None]]
    owner: Owner


class Mounts:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self.by_prefix: dict[str, Mount] = {}
        self.routers: dict[str, BaseRouter] = {}
        """Those that are mounted, by signature."""

    def add(self, path: str, mount: Mount) -> Fault | None:
        prefix = "/" + str(path).strip("/")
        if not re.fullmatch(r"(/[^/?#\s]+)+", prefix) or f"{prefix}/".startswith(_RESERVED):
            return Fault(f"The path {path!r} is the console's own, or not a path. Choose another.")
        if holder := self.by_prefix.get(prefix):
            return Fault(f"{holder.signature} already serves {prefix}.")
        self.by_prefix[prefix] = mount
        return None

    def remove(self, signature: str) -> None:
        self.by_prefix = {key: one for key, one in self.by_prefix.items() if one.signature != signature}

    def find(self, path: str) -> Callable[..., Awaitable[None]] | None:
        """The application with the longest prefix of the path."""
        matching = (prefix for prefix in self.by_prefix if f"{path}/".startswith(f"{prefix}/"))
        prefix = max(matching, key=len, default=None)
        if prefix is None or not self._gate.is_enabled(self.by_prefix[prefix].signature):
            return None
        return None if path.startswith(_RESERVED) else partial(_serve, prefix, self.by_prefix[prefix])

    async def start_routers(self, plugin: LoadedPlugin) -> None:
        for entry in [one for one in plugin.entries.values() if one.kind == ComponentType.ROUTER]:
            if entry.signature in self.routers:
                continue  # Its plugin has mounted it already.
            if fault := await self._start_router(plugin, entry):
                self._gate.registry.show_fault(entry.signature, fault)

    async def _start_router(self, plugin: LoadedPlugin, entry: Entry) -> Fault | None:
        cls: Any = entry.cls

        def build() -> tuple[Any, str, Mount]:
            router = cls(plugin=entry.plugin)
            return router, router.get_route_path(), Mount(entry.signature, router.get_app(), plugin.owner)

        if isinstance(built := attempt(build), Fault):
            return built
        router, path, mount = built.value
        if fault := await run_hook(router, "startup") or self.add(path, mount):
            await run_hook(router, "shutdown")
            return fault
        self.routers[entry.signature] = router
        plugin.closers.append(partial(self.stop_router, entry.signature))
        return None

    async def stop_router(self, signature: str) -> Fault | None:
        self.remove(signature)
        router = self.routers.pop(signature, None)
        return await run_hook(router, "shutdown") if router else None


async def _serve(prefix: str, mount: Mount, scope: dict[str, Any], receive: Any, send: Any) -> None:
    scope = scope | {"root_path": scope.get("root_path", "") + prefix}
    task = asyncio.create_task(attempt_here(lambda: mount.app(scope, receive, send)))
    if is_socket := scope["type"] == "websocket":
        mount.owner.adopt(task)  # A request may finish on the old code, but a socket would never end.
    try:
        await asyncio.wait([task])
    finally:
        task.cancel()
    if not task.cancelled() and isinstance(fault := task.result(), Fault):
        logger.warning("%s failed on a request.\n%s", mount.signature, fault.traceback)
        mount.owner.report(f"{mount.signature} failed on a request: {fault.summary}")
    if is_socket and task.cancelled():
        await send({"type": "websocket.close", "code": 1000})
