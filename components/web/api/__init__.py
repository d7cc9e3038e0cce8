"""The JSON API under /api/v1/."""

import logging
from typing import Any

from django.core.exceptions import ObjectDoesNotExist, RequestDataTooBig
from django.db import DataError, InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI, Router
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.parser import Parser

from components.conversation.approvals.decisions import AlreadyDecided, InvalidEdit, OwnRequest
from components.conversation.handover.attending import HeldByAnother, NotHandedOver
from components.conversation.inbound.answers import Erased, TurnPostponed
from components.conversation.inbound.receive import Refused, TooFast, TooLarge
from components.knowledge.reading import Unreadable
from components.models.fields import load_json
from components.registry.apis.errors import ApiError
from components.runtime.disk import is_full_disk
from components.web.api import (
    apis,
    calls,
    handover,
    hooks,
    incoming,
    knowledge,
    messages,
    monitoring,
    people,
    registry,
    turns,
)
from components.web.http.full_disk import full_disk_as_json

logger = logging.getLogger(__name__)


class JsonParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        return load_json(request.body.decode("utf-8-sig"))


api = NinjaAPI(
    title="MoFox Console",
    version="1",
    description="Send `Authorization: Bearer TOKEN`. Make a token with `mofox token create NAME`.",
    parser=JsonParser(),
)
for module in (
    messages,
    handover,
    calls,
    turns,
    people,
    registry,
    apis,
    knowledge,
    hooks,
    incoming,
    monitoring,
):
    api.add_router("", module.router)

_elsewhere = Router()
api.add_router("", _elsewhere)


@_elsewhere.api_operation(["GET", "POST", "PUT", "PATCH", "DELETE"], "{path:rest}", include_in_schema=False)
async def _no_such_route(request: HttpRequest, rest: str) -> None:
    raise HttpError(404, "There is no such route. /api/v1/docs lists them.")


_STATUS = {
    ObjectDoesNotExist: 404,
    OwnRequest: 403,
    NotHandedOver: 403,
    AlreadyDecided: 409,
    HeldByAnother: 409,
    Erased: 410,
    TooLarge: 413,
    Refused: 422,
    Unreadable: 422,
    ApiError: 422,
    InvalidEdit: 422,
    DataError: 422,
    RequestDataTooBig: 413,
    TurnPostponed: 503,
}


def _answer_with(status: int, error_class: type[Exception]) -> None:
    @api.exception_handler(error_class)
    def answer(request: HttpRequest, error: Exception) -> HttpResponse:
        return api.create_response(request, {"detail": str(error)}, status=status)


for error_class, status in _STATUS.items():
    _answer_with(status, error_class)


@api.exception_handler(HttpError)
def _refused(request: HttpRequest, error: HttpError) -> HttpResponse:
    # Ninja keeps to itself why it could not parse a body.
    is_unparsed = error.status_code == 400 and isinstance(error.__cause__, ValueError)
    detail = f"{error}: {error.__cause__}" if is_unparsed else str(error)
    return api.create_response(request, {"detail": detail}, status=error.status_code)


@api.exception_handler(TooFast)
def _too_fast(request: HttpRequest, error: TooFast) -> HttpResponse:
    response = api.create_response(request, {"detail": str(error)}, status=429)
    response["Retry-After"] = error.retry_seconds
    return response


@api.exception_handler(InterfaceError)
@api.exception_handler(OperationalError)
def _no_database(request: HttpRequest, error: Exception) -> HttpResponse:
    # The cause can name the database's host, so it is for the log alone.
    logger.error("%s %s failed in the database: %s", request.method, request.path, error)
    detail = "The database is locked, full or out of reach. Try again; a message id is stored only once."
    response = api.create_response(request, {"detail": detail}, status=503)
    response["Retry-After"] = 5
    return response


@api.exception_handler(OSError)
def _no_room(request: HttpRequest, error: OSError) -> HttpResponse:
    if not is_full_disk(error):
        raise error
    return full_disk_as_json(request.path, error)


@api.exception_handler(ValidationError)
def _invalid_request(request: HttpRequest, error: ValidationError) -> HttpResponse:
    problems = (f"{'.'.join(map(str, e['loc'][2:] or e['loc']))}: {e['msg']}" for e in error.errors)
    return api.create_response(request, {"detail": "; ".join(problems)}, status=422)


@api.exception_handler(AuthenticationError)
def _no_token(request: HttpRequest, error: AuthenticationError) -> HttpResponse:
    response = api.create_response(
        request, {"detail": "Send a valid token as: Authorization: Bearer TOKEN"}, status=401
    )
    response["WWW-Authenticate"] = "Bearer"
    return response
