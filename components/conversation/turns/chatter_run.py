"""One run of a chatter's generator, in a task that owns it from start to end.

Stepping a generator from several tasks would break its context variables and time-outs.
"""

import asyncio
import inspect
from collections.abc import AsyncGenerator
from contextvars import Context
from enum import Enum, auto
from functools import partial
from typing import Any, cast

from django.conf import settings

from components.calls.scope import Caller
from components.runtime.guard import Fault, abandon, attempt_here
from components.sdk import BaseChatter, ChatterResult, Failure, Stop, Success, Wait, WaitResumeEvent

_SECONDS_TO_UNWIND = 1


class Ending(Enum):
    RETURNED = auto()
    STOPPED = auto()
    """A person pressed Stop."""
    INTERRUPTED = auto()
    """The server is shutting down."""
    MERGED = auto()
    """The sender went on writing, so the turn starts again."""


StepOutcome = ChatterResult | Fault | Ending


class ChatterRun:
    def __init__(self, chatter: BaseChatter) -> None:
        self._chatter = chatter
        self._generator: AsyncGenerator[Any, Any] | None = None
        self._steps: asyncio.Queue[tuple[Caller, WaitResumeEvent | None, asyncio.Future[StepOutcome]]]
        self._steps = asyncio.Queue()
        self._outcome: asyncio.Future[StepOutcome] | None = None
        self._steps_begun = 0
        self._task = asyncio.create_task(self._serve(), context=Context())

    @property
    def generator(self) -> AsyncGenerator[Any, Any] | None:
        return self._generator

    @property
    def is_in_first_step(self) -> bool:
        return self._steps_begun == 1 and self._outcome is not None and not self._outcome.done()

    async def step(self, caller: Caller, event: WaitResumeEvent | None) -> StepOutcome:
        """Advance to the next result. The time limit does not count calls and model requests."""
        outcome: asyncio.Future[StepOutcome] = asyncio.Future()
        self._outcome = outcome
        self._steps_begun += 1
        self._steps.put_nowait((caller, event, outcome))
        limit = settings.LIMITS.step_seconds
        while not outcome.done():
            if self._task.done():
                return Ending.RETURNED
            if (remaining := limit - caller.turn.stopwatch.elapsed) <= 0:
                return Fault.timeout(limit)
            either: list[asyncio.Future[Any]] = [outcome, self._task]
            await asyncio.wait(either, timeout=max(remaining, 0.05), return_when=asyncio.FIRST_COMPLETED)
        return outcome.result()

    def interrupt(self, ending: Ending) -> None:
        if self._outcome and not self._outcome.done():
            self._outcome.set_result(ending)

    def cancel(self) -> None:
        abandon(self._task)

    async def close(self) -> None:
        """A generator that ignores being cancelled is left behind."""
        self.cancel()
        await asyncio.wait([self._task], timeout=_SECONDS_TO_UNWIND)

    async def _serve(self) -> None:
        try:
            while not self._task.cancelling():
                caller, event, outcome = await self._steps.get()
                with caller.acting():
                    attempted = await attempt_here(partial(self._advance, event))
                if not outcome.done():
                    outcome.set_result(attempted if isinstance(attempted, Fault) else attempted.value)
        except asyncio.CancelledError:
            pass  # Its traceback would tie this run to its task, until the garbage collector came.
        finally:
            if self._generator:
                await attempt_here(self._generator.aclose)

    async def _advance(self, event: WaitResumeEvent | None) -> ChatterResult | Ending:
        if self._generator is None:
            made: Any = self._chatter.execute()
            made = await made if inspect.isawaitable(made) else made
            if not inspect.isasyncgen(made):
                raise TypeError("A chatter's execute() must yield Wait, Success, Failure or Stop.")
            self._generator, event = cast("AsyncGenerator[Any, Any]", made), None
        try:
            result = await self._generator.asend(event)
        except StopAsyncIteration:
            return Ending.RETURNED
        if not isinstance(result, Wait | Success | Failure | Stop):
            raise TypeError(f"A chatter must yield Wait, Success, Failure or Stop, not {result!r}.")
        if isinstance(result, Stop) and not isinstance(result.direct_message_wake_probability, int | float):
            raise TypeError("The direct_message_wake_probability of a Stop is a number from 0 to 1.")
        if isinstance(result, Wait | Stop) and not isinstance(result.time, int | float | None):
            raise TypeError(f"The time of a {type(result).__name__} is in seconds, not {result.time!r}.")
        return result
