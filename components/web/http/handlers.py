"""Django's request handlers, without the threads that an async view has no use for."""

import asyncio
from contextlib import suppress
from typing import Any

from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler
from django.core.handlers.exception import convert_exception_to_response
from django.core.signals import request_started
from django.db import close_old_connections, reset_queries
from django.http import HttpRequest, HttpResponseBase, JsonResponse

from components.runtime.disk import is_full_disk
from components.web.http.full_disk import full_disk_as_json
from components.web.http.request import Request


async def healthz(request: HttpRequest) -> JsonResponse:
    """The port opens only once plugins are loaded, so any answer means ready."""
    return JsonResponse({"status": "ok"})


class _Handler(ASGIHandler):
    request_class = Request

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            await super().__call__(scope, receive, send)
        except OSError as error:  # Django copies a large body to a file before there is a request.
            if not is_full_disk(error):
                raise
            await self.send_response(full_disk_as_json(scope["path"], error), send)


class PageHandler(_Handler):
    def __init__(self) -> None:
        super().__init__()
        # They would start a thread, only to find that a new thread has no connection to tidy.
        request_started.disconnect(reset_queries)
        request_started.disconnect(close_old_connections)

    async def listen_for_disconnect(self, receive: Any) -> None:
        """Django's own raises when the client leaves, which logs a traceback if the server is stopping."""
        await receive()


class TokenHandler(_Handler):
    """Serves the routes that take a token, with no middleware and no signals.

    Sessions, CSRF and languages are for browsers, and these views reach the database only through
    `models.database`. Measured on an empty view, a request costs a twentieth of the CPU that a page does.
    """

    def load_middleware(self, is_async: bool = False) -> None:
        self._view_middleware: list[Any] = []
        self._template_response_middleware: list[Any] = []
        self._exception_middleware: list[Any] = []
        self._middleware_chain = convert_exception_to_response(self._get_response_async)  # type: ignore[attr-defined]

    async def handle(self, scope: Any, receive: Any, send: Any) -> None:
        with suppress(RequestAborted), await self.read_body(receive) as body:
            request, refusal = self.create_request(scope, body)
            answering = asyncio.create_task(self._answer(request, refusal, send))
            # All that can follow the body is word that the client has left.
            leaving = asyncio.ensure_future(receive())
            try:
                await asyncio.wait([answering, leaving], return_when=asyncio.FIRST_COMPLETED)
            finally:
                leaving.cancel()
                answering.cancel()
            with suppress(asyncio.CancelledError):
                await answering

    async def _answer(self, request: Any, refusal: HttpResponseBase | None, send: Any) -> None:
        if refusal:
            response = refusal
        elif request.path == "/healthz":  # Looking it up would first import every page.
            response = await healthz(request)
        else:
            response = await self.get_response_async(request)
        if response.status_code == 405 and response.get("Content-Type") != "application/json":
            response = _wrong_method(request, response["Allow"])
        await self.send_response(response, send)


def _wrong_method(request: HttpRequest, allowed: str) -> JsonResponse:
    detail = f"This route takes {allowed}, not {request.method}."
    return JsonResponse({"detail": detail}, status=405, headers={"Allow": allowed})
