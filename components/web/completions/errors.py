"""Errors in the shape that OpenAI's clients read."""

import logging
from dataclasses import dataclass
from typing import Any

from django.db import InterfaceError, OperationalError

from components.conversation.exchanges.reply_feed import NoAnswer, StillWorking
from components.conversation.inbound.receive import Refused, TooFast, TooLarge
from components.models import Token
from components.runtime.disk import DISK_IS_FULL, is_full_disk, log_full_disk

logger = logging.getLogger(__name__)

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


@dataclass
class ApiError(Exception):
    status: int
    code: str
    message: str
    param: str | None = None
    retry_seconds: int = 5

    @property
    def body(self) -> dict[str, Any]:
        kind = _TYPES.get(self.status, "server_error" if self.status >= 500 else "invalid_request_error")
        return {"error": {"message": self.message, "type": kind, "param": self.param, "code": self.code}}

    @property
    def headers(self) -> dict[str, str]:
        match self.status:
            case 401:
                return {"WWW-Authenticate": "Bearer"}
            case 429 | 503:
                return {"Retry-After": str(self.retry_seconds)}
            case 502:  # The host has tried several times already.
                return {"X-Should-Retry": "false"}
        return {}


FAILURES = (ApiError, Refused, NoAnswer, InterfaceError, OperationalError, OSError)


def as_api_error(error: Exception, token: Token | None) -> ApiError:
    """For any of FAILURES. An OSError is raised again, unless the disk is full."""
    match error:
        case ApiError():
            return error
        case InterfaceError() | OperationalError():
            # The cause can name the database's host, so it is for the log alone.
            logger.error("A chat client's request failed in the database: %s", error)
            return ApiError(503, "database_unavailable", "The database is locked, full or out of reach.")
        case OSError() if is_full_disk(error):
            log_full_disk(error)
            return ApiError(503, "disk_full", DISK_IS_FULL)
        case OSError():
            raise error
        case StillWorking():
            return ApiError(504, "still_working", str(error))
        case NoAnswer():
            cause = error.cause if token and "read" in token.rights else ""
            return ApiError(502, "turn_failed", f"{error} {cause}".strip())
        case TooFast():
            return ApiError(429, "rate_limit_exceeded", str(error), retry_seconds=error.retry_seconds)
        case TooLarge():
            return ApiError(413, "too_large", str(error))
    return ApiError(400, "message_refused", str(error))
