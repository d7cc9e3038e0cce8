"""Who may open what. A view that names no rights is closed to everyone."""

import logging
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from asgiref.sync import markcoroutinefunction
from django.contrib.auth import HASH_SESSION_KEY, SESSION_KEY, get_user
from django.contrib.auth.models import AnonymousUser
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.utils.translation import gettext as _

from components.models import User, database
from components.models.accounts import Right
from components.models.statements import select
from components.runtime.disk import is_full_disk
from components.web.http.full_disk import full_disk_for_a_page
from components.web.http.responses import Refusal, problem

logger = logging.getLogger(__name__)

View = TypeVar("View", bound=Callable[..., Any])


def needs(*rights: Right) -> Callable[[View], View]:
    """Open a view to those who have these rights. With none, it is open to all who are signed in."""

    def mark(view: View) -> View:
        view.rights = frozenset(rights)  # type: ignore[attr-defined]
        return view

    return mark


def is_from_script(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers


def signed_in(request: HttpRequest) -> "User | AnonymousUser":
    """Whose session this is. A sound one takes a ready-made query; Django decides every other."""
    session = request.session
    users = select(User, "id = %s", int(session[SESSION_KEY])) if SESSION_KEY in session else []
    for user in users:
        proof = session.get(HASH_SESSION_KEY, "")
        if user.is_active and constant_time_compare(proof, user.get_session_auth_hash()):
            return user
    return get_user(request)


class AccessMiddleware:
    async_capable = True
    sync_capable = False

    def __init__(self, get_response: Callable[[HttpRequest], Awaitable[HttpResponse]]) -> None:
        self.get_response = get_response
        markcoroutinefunction(self)

    async def __call__(self, request: HttpRequest) -> HttpResponse:
        response = await self.get_response(request)
        # After signing out, the Back button must not bring a page back.
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    async def process_view(self, request: HttpRequest, view: Any, *arguments: Any) -> HttpResponse | None:
        if not getattr(view, "login_required", True):
            return None
        # The database thread has a connection open; the request's own thread would have to make one.
        request.user = user = await database.read(signed_in, request)
        if not isinstance(user, User):
            if is_from_script(request):
                return HttpResponse(status=401)
            return redirect_to_login(request.get_full_path())
        if not hasattr(view, "rights") or not view.rights <= user.rights:
            raise PermissionDenied
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, Refusal):
            return error.response
        if is_full_disk(error):
            return full_disk_for_a_page(request, error)
        if not isinstance(error, OperationalError):
            return None
        logger.error("%s %s failed in the database: %s", request.method, request.path, error)
        return problem(_("The database is locked, full or out of reach. Try again."), 503)
