"""What a process that reads a file may use. It is not in `apart`, since asyncio is slow to import."""

import sys
from contextlib import suppress

MOST_MEMORY = 2 * 2**30
MOST_SECONDS = 600


def limit_this_process() -> None:
    if sys.platform != "win32":
        import resource

        for kind, most in ((resource.RLIMIT_DATA, MOST_MEMORY), (resource.RLIMIT_CPU, MOST_SECONDS)):
            with suppress(ValueError, OSError):  # It is lower already, or this system has no such limit.
                resource.setrlimit(kind, (most, most + 1))
