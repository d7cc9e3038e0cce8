"""Waiting for a condition."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_SECONDS, _FIRST_PAUSE, _LONGEST_PAUSE = 60, 0.03, 0.2


def eventually(check: Callable[[], T | None]) -> T:
    """Poll until `check` returns something true, and return that."""
    __tracebackhide__ = True
    deadline, pause = time.monotonic() + _SECONDS, _FIRST_PAUSE
    while not (value := check()):
        if time.monotonic() > deadline:
            raise AssertionError(f"It did not happen within {_SECONDS} s.")
        time.sleep(pause)
        pause = min(pause * 1.3, _LONGEST_PAUSE)
    return value
