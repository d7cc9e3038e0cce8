"""Telling a full disk from other failures of a file, since what it stopped can be tried again."""

import errno

from django.utils.translation import gettext_noop

DISK_IS_FULL = gettext_noop("The server's disk is full. Try again once there is room.")

# The last two come from a quota, and from a limit on the size of files.
_NO_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


def is_full_disk(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in _NO_ROOM
