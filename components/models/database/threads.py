"""The threads that run ORM code, and the line of jobs that waits for them."""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from django.db import Error, InterfaceError, OperationalError, connection, transaction

from components.models.database.checkpoints import Checkpoints

T = TypeVar("T")

# They compete for the interpreter's lock. With eight, a busy worker's turn took a sixth more CPU.
_THREADS_FOR_POSTGRESQL = 3
_SECONDS_OF_A_SHORT_JOB = 0.02
_MOST_MOMENTS_OF_STANDING_STILL = 5

_job = threading.local()


@dataclass
class _Batch:
    work: list[Callable[[], Any]] = field(default_factory=list)
    jobs: list[Future[Any]] = field(default_factory=list)
    sharing_a_commit: list[Callable[[], Any]] = field(default_factory=list)


class Threads:
    def __init__(self) -> None:
        self._is_sqlite = connection.vendor == "sqlite"
        # SQLite has one writer, and a queue is faster than its sleep-and-retry lock.
        threads = 1 if self._is_sqlite else _THREADS_FOR_POSTGRESQL
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="database")
        self._busy_since: float | None = None
        self._checkpoints = Checkpoints()
        self._gathering: dict[asyncio.AbstractEventLoop, _Batch] = {}

    async def submit(self, work: Callable[[], T]) -> Future[T]:
        """Queue a job. On SQLite, those of one pass of the event loop go to the thread together.

        With 50 conversations at once, that saves a tenth of a turn's CPU.
        """
        if not self._is_sqlite:
            return self._pool.submit(self._run, work)
        batch = self._batch()
        place = len(batch.work)
        batch.work.append(work)
        await asyncio.sleep(0)  # The hand-over comes first.
        return batch.jobs[place]

    async def write_together(self, work: Callable[[], T], alone: Callable[[], Awaitable[T]]) -> T:
        if not self._is_sqlite:  # PostgreSQL's transactions would hold each other's locks.
            return await alone()
        batch = self._batch()
        place = len(batch.sharing_a_commit)
        batch.sharing_a_commit.append(work)
        await asyncio.sleep(0)
        shared = batch.jobs[-1]
        if not shared.done():
            await asyncio.gather(asyncio.shield(asyncio.wrap_future(shared)), return_exceptions=True)
        error = shared.exception()
        if error and len(batch.sharing_a_commit) > 1 and not _is_a_lock(error):
            return await alone()  # The fault may be another's.
        result: T = shared.result()[place]
        return result

    def _batch(self) -> _Batch:
        loop = asyncio.get_running_loop()
        if (batch := self._gathering.get(loop)) is None:
            batch = self._gathering[loop] = _Batch()
            loop.call_soon(self._hand_over, loop)
        return batch

    def _hand_over(self, loop: asyncio.AbstractEventLoop) -> None:
        """The event loop stands still for a moment, unless a long job is under way.

        SQLite lets go of the interpreter's lock at every step. If the loop ran meanwhile, the two threads
        would pass the lock back and forth, which makes a turn cost half as much again.
        """
        batch = self._gathering.pop(loop)
        if batch.sharing_a_commit:
            batch.work.append(partial(self._in_one_transaction, batch.sharing_a_commit))
        batch.jobs = [self._pool.submit(self._run, work) for work in batch.work]
        for _ in range(_MOST_MOMENTS_OF_STANDING_STILL):
            since = self._busy_since
            if since is not None and time.monotonic() - since >= _SECONDS_OF_A_SHORT_JOB:
                return
            with suppress(TimeoutError):
                batch.jobs[-1].exception(_SECONDS_OF_A_SHORT_JOB)
                return

    def _in_one_transaction(self, works: list[Callable[[], T]]) -> list[T]:
        results = []
        with transaction.atomic():
            for work in works:
                self._busy_since = time.monotonic()  # Many short jobs make no long one.
                results.append(work())
        return results

    def _run(self, work: Callable[[], T]) -> T:
        self._busy_since = time.monotonic()
        _job.tidy_ups = tidy_ups = list[Callable[[], None]]()
        has_failed = True
        try:
            result = work()
            has_failed = False
            return result
        except (InterfaceError, OperationalError):
            connection.close()  # The next job connects anew.
            raise
        finally:
            for tidy_up in tidy_ups if has_failed else ():
                with suppress(Error, OSError):  # The job's own error matters more.
                    tidy_up()
            if self._is_sqlite:
                self._checkpoints.start_if_due()
            self._busy_since = None


def _is_a_lock(error: BaseException) -> bool:
    """It is no one's fault, and each that tried again alone would wait it out anew."""
    return getattr(error.__cause__, "sqlite_errorname", "") == "SQLITE_BUSY"


def on_failure(tidy_up: Callable[[], None]) -> None:
    """Have this run if the current job raises, once its transaction is over. Other threads have no job."""
    getattr(_job, "tidy_ups", []).append(tidy_up)
