"""Running ORM code from the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache, partial
from typing import Any, ParamSpec, TypeVar

from django.db import OperationalError, connection, transaction
from django.db.models import QuerySet

from components.models.database.threads import Threads
from components.models.database.threads import on_failure as on_failure

P = ParamSpec("P")
T = TypeVar("T")

_SECONDS_IN_LINE = 10
# PostgreSQL does by default. Its other levels wait for the disk too, and some for a standby.
_WAIT_FOR_THE_DISK = """
    SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'
"""

_threads = cache(Threads)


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
    any of it raises, each is run again alone, unless the database was locked.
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
