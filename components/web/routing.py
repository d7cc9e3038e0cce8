"""The ASGI application: token routes, pages, sockets, and what plugins serve."""

import re
from typing import Any

from channels.routing import ProtocolTypeRouter
from django.urls import is_valid_path

from components.host.console import Console
from components.host.mounts import Mounts
from components.web.http.handlers import PageHandler, TokenHandler
from components.web.site.socket import VisitorSocket
from components.web.sockets import socket_application

_TOKEN_ROUTES = ("/api/v1/", "/v1/", "/healthz", "/chat/")
_INSTALL = re.compile(r"/registry/install/([0-9]{1,19})-")


def build_application(console: Console) -> ProtocolTypeRouter:
    """Route each connection. Our own pages, routes and sockets find the console in their scope."""
    for_tokens, for_browsers, sockets = TokenHandler(), PageHandler(), socket_application()
    for_visitors: Any = VisitorSocket.as_asgi()

    async def http(scope: Any, receive: Any, send: Any) -> None:
        if "\0" in scope["path"] or b"%00" in scope["query_string"]:
            await _refuse_nul(send)
        elif served_by_plugin := _plugin_application(console.mounts, scope["path"]):
            await served_by_plugin(scope, receive, send)
        elif not await _is_passed_on(console, scope, receive, send):
            handler: Any = for_tokens if scope["path"].startswith(_TOKEN_ROUTES) else for_browsers
            await handler({**scope, "console": console}, receive, send)

    async def websocket(scope: Any, receive: Any, send: Any) -> None:
        if served_by_plugin := _plugin_application(console.mounts, scope["path"]):
            await served_by_plugin(scope, receive, send)
        elif scope["path"].startswith("/ws/chat/"):
            await for_visitors({**scope, "console": console}, receive, send)
        else:
            await sockets({**scope, "console": console}, receive, send)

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
