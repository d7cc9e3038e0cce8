"""Keeping live events to a pace that a page can draw."""

import asyncio
import math
import time
from collections.abc import Callable


class Throttle:
    """Runs an action at the first request, then at most once an interval while requests keep coming."""

    def __init__(self, interval: float) -> None:
        self._interval = interval
        self._planned: asyncio.TimerHandle | None = None
        self._ran_at = -math.inf

    def request(self, action: Callable[[], None]) -> None:
        if self._planned:
            return
        if (early := self._ran_at + self._interval - time.monotonic()) > 0:
            self._planned = asyncio.get_running_loop().call_later(early, self._run, action)
        else:
            self._run(action)

    def reset(self) -> None:
        """Forget a waiting request, and let the next one run at once."""
        if self._planned:
            self._planned.cancel()
        self._planned, self._ran_at = None, -math.inf

    def _run(self, action: Callable[[], None]) -> None:
        self._planned, self._ran_at = None, time.monotonic()
        action()
