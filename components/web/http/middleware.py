"""Django's own middleware, run on the event loop.

Django hands each step of each one to a thread, in case it does I/O. These do none, and their dozen
hand-overs would hold up the first token of an answer. Measured on an empty view, this saves two fifths of
the CPU of a request.
"""

from typing import Any

from asgiref.sync import sync_to_async
from csp.middleware import CSPMiddleware
from django.contrib.auth.middleware import AuthenticationMiddleware
from django.contrib.messages.middleware import MessageMiddleware
from django.contrib.sessions.middleware import SessionMiddleware
from django.http import HttpRequest
from django.middleware.common import CommonMiddleware
from django.middleware.csrf import CsrfViewMiddleware
from django.middleware.locale import LocaleMiddleware
from django.middleware.security import SecurityMiddleware

from components.runtime.disk import is_full_disk
from components.web.http.full_disk import full_disk_for_a_page

_SMALL_BODY_BYTES = 64_000


class _OnTheLoop:
    async def __acall__(self: Any, request: HttpRequest) -> Any:
        response = self.process_request(request) if hasattr(self, "process_request") else None
        response = response or await self.get_response(request)
        if not hasattr(self, "process_response"):
            return response
        if self.answers_with_io(request):
            return await sync_to_async(self.process_response)(request, response)
        return self.process_response(request, response)

    def answers_with_io(self, request: HttpRequest) -> bool:
        return False


class Security(_OnTheLoop, SecurityMiddleware):
    pass


class ContentSecurityPolicy(_OnTheLoop, CSPMiddleware):
    pass


class Session(_OnTheLoop, SessionMiddleware):
    def answers_with_io(self, request: HttpRequest) -> bool:
        return request.session.modified


class Locale(_OnTheLoop, LocaleMiddleware):
    pass


class Common(_OnTheLoop, CommonMiddleware):
    pass


class Csrf(_OnTheLoop, CsrfViewMiddleware):
    async def process_view(self, request: HttpRequest, *view: Any) -> Any:  # type: ignore[override]
        """The check parses the body, which for an upload means writing files."""
        length = request.headers.get("Content-Length") or ("0" if request.method == "GET" else "")
        if length.isdecimal() and int(length) <= _SMALL_BODY_BYTES:
            return super().process_view(request, *view)
        try:
            return await sync_to_async(super().process_view)(request, *view)
        except OSError as error:
            if not is_full_disk(error):
                raise
            return full_disk_for_a_page(request, error)


class Authentication(_OnTheLoop, AuthenticationMiddleware):
    pass


class Messages(_OnTheLoop, MessageMiddleware):
    """Only with MESSAGE_STORAGE set to cookies."""
