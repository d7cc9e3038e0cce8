"""The answers to a request whose file found no room."""

import logging

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext as _

from components.runtime.disk import DISK_IS_FULL
from components.web.http.responses import problem

logger = logging.getLogger(__name__)


def _log(path: str, error: Exception) -> None:
    """The cause can name a path on the server, so it is for the log alone."""
    logger.error("A request for %s found the disk full: %s", path, error)


def full_disk_for_a_page(request: HttpRequest, error: Exception) -> HttpResponse:
    _log(request.path, error)
    return problem(_(DISK_IS_FULL), 503)


def full_disk_as_json(path: str, error: Exception) -> HttpResponse:
    _log(path, error)
    return JsonResponse({"detail": DISK_IS_FULL}, status=503, headers={"Retry-After": "5"})
