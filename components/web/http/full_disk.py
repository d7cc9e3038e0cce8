"""The answers to a request whose file found no room."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext as _

from components.runtime.disk import DISK_IS_FULL, log_full_disk
from components.web.http.responses import problem


def full_disk_for_a_page(request: HttpRequest, error: Exception) -> HttpResponse:
    log_full_disk(error, request.path)
    return problem(_(DISK_IS_FULL), 503)


def full_disk_as_json(path: str, error: Exception) -> HttpResponse:
    log_full_disk(error, path)
    return JsonResponse({"detail": DISK_IS_FULL}, status=503, headers={"Retry-After": "5"})
