"""The one place where plugin code is entered, so that a bad plugin costs only itself."""

import asyncio
import inspect
import traceback
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from components.sdk.ownership import Visit, current_visit
from components.tracing.secrets import redact

T = TypeVar("T")

_abandoned: set[asyncio.Task[Any]] = set()


@dataclass(frozen=True)
class Fault:
    """How plugin code failed."""

    summary: str
    traceback: str = ""
    exception: BaseException | None = None
    timed_out: bool = False

    @classmethod
    def of(cls, error: BaseException) -> "Fault":
        report = traceback.TracebackException.from_exception(error)
        report.stack[:] = [frame for frame in report.stack if frame.filename != __file__]
        summary = " ".join("".join(report.format_exception_only()).split())
        return cls(redact(summary), redact("".join(report.format())), error)

    @classmethod
    def timeout(cls, seconds: float) -> "Fault":
        return cls(f"Timed out after {seconds:g} s.", timed_out=True)


@dataclass(frozen=True)
class Returned(Generic[T]):
    value: T


def attempt(code: Callable[[], T]) -> Returned[T] | Fault:
    """Run synchronous plugin code."""
    try:
        return Returned(code())
    except KeyboardInterrupt:
        raise  # Most likely a real Ctrl+C, while a plugin is slow to import.
    except BaseException as error:  # noqa: BLE001
        return Fault.of(error)


async def attempt_here(code: Callable[[], Any]) -> Returned[Any] | Fault:
    """Run plugin code in this task, awaiting what it returns if that is awaitable."""
    task = asyncio.current_task()
    entered = current_visit.set(visit := Visit(task))
    try:
        value = code()
        return Returned(await value if inspect.isawaitable(value) else value)
    except asyncio.CancelledError as error:
        if task and task.cancelling():
            raise
        return Fault.of(error)  # The plugin awaited something that was cancelled.
    except GeneratorExit:
        raise
    except BaseException as error:  # noqa: BLE001
        return Fault.of(error)
    finally:
        visit.end()
        # A coroutine that is collected unfinished is closed in someone else's context.
        with suppress(ValueError):
            current_visit.reset(entered)


def abandon(task: asyncio.Task[Any]) -> None:
    """Cancel a task. One that ignores it is kept, or collecting it would run its code inside another's."""
    if task.cancel():
        _abandoned.add(task)
        task.add_done_callback(_abandoned.discard)


async def attempt_within(seconds: float | None, code: Callable[[], Awaitable[T]]) -> Returned[T] | Fault:
    """Run plugin code in a task of its own, which is left behind if it ignores being cancelled."""
    (outcome,) = await attempt_each_within(seconds, [code])
    return outcome


async def attempt_each_within(
    seconds: float | None, codes: Sequence[Callable[[], Awaitable[T]]]
) -> list[Returned[T] | Fault]:
    """Like `attempt_within`, for several pieces of code side by side."""
    tasks = [asyncio.create_task(attempt_here(code)) for code in codes]
    try:
        if tasks:
            await asyncio.wait(tasks, timeout=seconds)
    finally:
        for task in tasks:
            abandon(task)
    return [_outcome_of(task) if task.done() else Fault.timeout(seconds or 0) for task in tasks]


def _outcome_of(task: asyncio.Task[Returned[T] | Fault]) -> Returned[T] | Fault:
    return Fault("It cancelled its own task.") if task.cancelled() else task.result()
