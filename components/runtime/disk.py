"""Telling a full disk from other failures of a file, since what it stopped can be tried again."""

import errno
import logging

from django.utils.translation import gettext_noop

logger = logging.getLogger(__name__)

DISK_IS_FULL = gettext_noop("The server's disk is full. Try again once there is room.")

# The last two come from a quota, and from a limit on the size of files.
_NO_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


def is_full_disk(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in _NO_ROOM


def log_full_disk(error: Exception, path: str = "") -> None:
    """For a request that is told DISK_IS_FULL. The cause can name a file, so it is for the log alone."""
    logger.error("A request%s found the disk full: %s", path and f" for {path}", error)
