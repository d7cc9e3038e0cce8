"""The ASGI application: token routes, pages, sockets, and what plugins serve."""

import asyncio
import re
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from channels.routing import ProtocolTypeRouter
from django.conf import settings
from django.urls import is_valid_path

from components.host.console import Console
from components.host.mounts import Mounts
from components.web.http.handlers import PageHandler, TokenHandler

_TOKEN_ROUTES = ("/api/v1/", "/v1/", "/healthz", "/chat/")
_INSTALL = re.compile(r"/registry/install/([0-9]{1,19})-")
_SECONDS_BEFORE_LOADING_PAGES = 0.5


class _ForBrowsers(NamedTuple):
    pages: Any
    sockets: Any
    visitors_sockets: Any


@cache
def _for_browsers() -> _ForBrowsers:
    """Loading these is a fifth of a start, and no adapter needs them, so the port opens first."""
    import_module(settings.ROOT_URLCONF)  # First, since a thread that makes a link may be importing it too.
    from components.web.site.socket import VisitorSocket
    from components.web.sockets import socket_application

    return _ForBrowsers(PageHandler(), socket_application(), VisitorSocket.as_asgi())


def load_pages_soon() -> None:
    """Once the port is open, so that the first visitor need not wait for them."""
    asyncio.get_running_loop().call_later(_SECONDS_BEFORE_LOADING_PAGES, _for_browsers)


def build_application(console: Console) -> ProtocolTypeRouter:
    """Route each connection. Our own pages, routes and sockets find the console in their scope."""
    for_tokens = TokenHandler()

    async def http(scope: Any, receive: Any, send: Any) -> None:
        if "\0" in scope["path"] or b"%00" in scope["query_string"]:
            await _refuse_nul(send)
        elif served_by_plugin := _plugin_application(console.mounts, scope["path"]):
            await served_by_plugin(scope, receive, send)
        elif not await _is_passed_on(console, scope, receive, send):
            handler: Any = for_tokens if scope["path"].startswith(_TOKEN_ROUTES) else _for_browsers().pages
            await handler({**scope, "console": console}, receive, send)

    async def websocket(scope: Any, receive: Any, send: Any) -> None:
        if served_by_plugin := _plugin_application(console.mounts, scope["path"]):
            await served_by_plugin(scope, receive, send)
        elif scope["path"].startswith("/ws/chat/"):
            await _for_browsers().visitors_sockets({**scope, "console": console}, receive, send)
        else:
            await _for_browsers().sockets({**scope, "console": console}, receive, send)

    console.deployment.answer_with(http)
    return ProtocolTypeRouter({"http": http, "websocket": websocket})


async def _is_passed_on(console: Console, scope: Any, receive: Any, send: Any) -> bool:
    """An install is in the memory of the process that began it, and its id names that process."""
    install = _INSTALL.match(scope["path"])
    return install is not None and await console.deployment.pass_on(int(install[1]), scope, receive, send)


async def _refuse_nul(send: Any) -> None:
    """Answer an address that holds a NUL, which PostgreSQL could not even look for."""
    await send(
        {"type": "http.response.start", "status": 400, "headers": [(b"content-type", b"application/json")]}
    )
    await send({"type": "http.response.body", "body": b'{"detail": "The address holds a NUL character."}'})


def _plugin_application(mounts: Mounts, path: str) -> Any:
    """What a plugin serves at this path, unless one of the console's own pages is there."""
    application = mounts.find(path)
    return application if application and not is_valid_path(path) else None
