"""Running ORM code from the event loop."""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, ParamSpec, TypeVar

from django.db import (
    DEFAULT_DB_ALIAS,
    Error,
    InterfaceError,
    OperationalError,
    connection,
    connections,
    transaction,
)
from django.db.models import QuerySet

P = ParamSpec("P")
T = TypeVar("T")

# They compete for the interpreter's lock. With eight, a busy worker's turn took a sixth more CPU.
_THREADS_FOR_POSTGRESQL = 3
_SECONDS_IN_LINE = 10
_SECONDS_OF_A_SHORT_JOB = 0.02
_MOST_MOMENTS_OF_STANDING_STILL = 5
_CHANGED_ROWS_BETWEEN_CHECKPOINTS = 500
# PostgreSQL does by default. Its other levels wait for the disk too, and some for a standby.
_WAIT_FOR_THE_DISK = """
    SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'
"""

_job = threading.local()


class _Checkpoints:
    """Moves SQLite's log into its main file, on a thread of its own.

    Left to SQLite, a commit does that and waits for the disk, and all others wait in line behind it. That
    took a sixth of a busy console's time. SQLite still steps in if the log grows large.
    """

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="checkpoints")
        self._latest: Future[None] | None = None
        self._changed_rows = 0

    def start_if_due(self) -> None:
        """For the database thread, after a job."""
        opened = connections[DEFAULT_DB_ALIAS].connection
        changed_rows = opened.total_changes if opened else 0
        # A new connection counts from zero.
        is_due = abs(changed_rows - self._changed_rows) >= _CHANGED_ROWS_BETWEEN_CHECKPOINTS
        if is_due and (self._latest is None or self._latest.done()):
            self._changed_rows = changed_rows
            with suppress(RuntimeError):  # The process is ending.
                self._latest = self._thread.submit(self._run)

    @staticmethod
    def _run() -> None:
        # If the disk is full, the log keeps everything, and the next write reports it.
        with suppress(OperationalError), closing(connection):
            connection.cursor().execute("PRAGMA wal_checkpoint(PASSIVE)")


@dataclass
class _Batch:
    work: list[Callable[[], Any]] = field(default_factory=list)
    jobs: list[Future[Any]] = field(default_factory=list)
    sharing_a_commit: list[Callable[[], Any]] = field(default_factory=list)


class _Threads:
    def __init__(self) -> None:
        self._is_sqlite = connection.vendor == "sqlite"
        # SQLite has one writer, and a queue is faster than its sleep-and-retry lock.
        threads = 1 if self._is_sqlite else _THREADS_FOR_POSTGRESQL
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="database")
        self._busy_since: float | None = None
        self._checkpoints = _Checkpoints()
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

    @property
    def is_idle(self) -> bool:
        return self._busy_since is None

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


_threads = cache(_Threads)


def _is_a_lock(error: BaseException) -> bool:
    """It is no one's fault, and each that tried again alone would wait it out anew."""
    return getattr(error.__cause__, "sqlite_errorname", "") == "SQLITE_BUSY"


def on_failure(tidy_up: Callable[[], None]) -> None:
    """Have this run if the current job raises, once its transaction is over. Other threads have no job."""
    getattr(_job, "tidy_ups", []).append(tidy_up)


@transaction.atomic(savepoint=False)
def delete(rows: QuerySet[Any]) -> int:
    """Delete rows that another transaction may be adding to, as the indexer does. Counts what cascades too.

    Django looks for what refers to them before it locks them, and would miss what is added meanwhile.
    """
    list(rows.select_for_update(of=("self",)).order_by("pk").values_list("pk"))
    return rows.only("pk").delete()[0]


async def _outcome(job: Future[T]) -> T:
    return job.result() if job.done() else await asyncio.wrap_future(job)


async def read(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    return await _outcome(await _threads().submit(partial(work, *args, **kwargs)))


async def write(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run `work` as one transaction.

    It may commit although its caller is cancelled. If anything must follow it, mark the caller with
    `tracing.background.uninterruptible`.
    """
    return await read(transaction.atomic(work), *args, **kwargs)


async def write_with_others(work: Callable[[], T]) -> T:
    """Like `write`, for work that can be run again once it has been rolled back.

    On SQLite, all such work of one pass of the event loop shares a commit, which writes each page once. If
    any of it raises, each is run again alone.
    """
    return await _threads().write_together(work, partial(write, work))


async def write_durably(work: Callable[[], T]) -> T:
    """Like `write`, but the commit is on the disk when it returns, so that a power cut cannot undo it."""
    return await read(_commit_durably, work)


def _commit_durably(work: Callable[[], T]) -> T:
    with connection.cursor() as cursor:
        if connection.vendor != "sqlite":
            with transaction.atomic():
                cursor.execute(_WAIT_FOR_THE_DISK)
                return work()
        cursor.execute("PRAGMA synchronous=FULL")
        try:
            with transaction.atomic():
                return work()
        finally:
            connection.cursor().execute("PRAGMA synchronous=NORMAL")


async def unless_busy(work: Callable[[], T]) -> T:
    """For new work that can be refused. Raises OperationalError, having run nothing, if the line is stuck."""
    job = await _threads().submit(work)
    if job.done():
        return job.result()
    timer = asyncio.get_running_loop().call_later(_SECONDS_IN_LINE, job.cancel)
    try:
        return await _outcome(job)
    except asyncio.CancelledError:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        raise OperationalError("the database is busy") from None
    finally:
        timer.cancel()


async def write_with_others_unless_busy(work: Callable[[], T]) -> T:
    """Both at once. A shared commit cannot be called off, so it is joined only while the line is empty."""

    async def alone() -> T:
        return await unless_busy(transaction.atomic(work))

    return await (_threads().write_together(work, alone) if _threads().is_idle else alone())
