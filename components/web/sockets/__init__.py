"""Sockets only push. Every change goes by a POST, where CSRF is checked."""

from importlib import import_module
from typing import Any

from channels.routing import URLRouter
from channels.sessions import CookieMiddleware
from django.conf import settings
from django.http import HttpRequest
from django.urls import re_path

from components.models import database
from components.web.access import signed_in
from components.web.sockets.conversations import ConversationSocket, ConversationsSocket, OverviewSocket
from components.web.sockets.inbox import InboxSocket
from components.web.sockets.page import NoSuchSocket, PageSocket, TracesSocket
from components.web.sockets.playground import PlaygroundSocket

ROUTES: dict[str, Any] = {
    r"^ws/page/$": PageSocket,
    r"^ws/inbox/$": InboxSocket,
    r"^ws/traces/$": TracesSocket,
    r"^ws/overview/$": OverviewSocket,
    r"^ws/conversations/$": ConversationsSocket,
    r"^ws/conversations/(?P<stream_id>[0-9a-f]{1,64})/$": ConversationSocket,
    r"^ws/playground/(?P<stream_id>[0-9a-f]{1,64})/$": PlaygroundSocket,
    r"": NoSuchSocket,
}


def socket_application() -> Any:
    routes: list[Any] = [re_path(pattern, consumer.as_asgi()) for pattern, consumer in ROUTES.items()]
    router: Any = URLRouter(routes)
    session_store = import_module(settings.SESSION_ENGINE).SessionStore

    async def with_its_user(scope: Any, receive: Any, send: Any) -> None:
        """As for a page. Channels' own middleware would open a database connection for each socket."""
        request = HttpRequest()
        request.session = session_store(scope["cookies"].get(settings.SESSION_COOKIE_NAME))
        user = await database.read(signed_in, request)
        await router({**scope, "session": request.session, "user": user}, receive, send)

    return CookieMiddleware(with_its_user)
