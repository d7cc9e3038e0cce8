"""The runner of a cluster: a stream's drains are Procrastinate jobs, with its id as their lock."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from contextvars import Context
from datetime import UTC, datetime
from functools import partial
from typing import Any

from django.conf import settings
from django.utils.translation import gettext_noop
from procrastinate import App, PsycopgConnector
from procrastinate.contrib.django.utils import connector_params
from procrastinate.exceptions import AlreadyEnqueued, ConnectorException
from procrastinate.jobs import Job, Status
from procrastinate.manager import JobManager
from procrastinate.worker import Worker
from psycopg import AsyncConnection
from psycopg.errors import RaiseException
from psycopg_pool import AsyncConnectionPool

from components.conversation.hub import Hub
from components.conversation.runner import Crashes
from components.conversation.streams.bookmarks import claim
from components.conversation.turns.drain import drain
from components.models import Process, database
from components.tracing.background import Background
from components.tracing.health import Source

logger = logging.getLogger(__name__)

_SECONDS_AFTER_AN_ERROR = 1
_ANY_WORKER = "streams"
_STREAMS_AT_ONCE = 200
# Freeing a lock wakes no worker, so a job that waits for one is found only by looking.
_SECONDS_BETWEEN_LOOKS = 0.1
_SECONDS_BETWEEN_HEARTBEATS = 2
_DRAINS_IN_A_JOB = 20
_TIMERS_A_SECOND = 20


async def _until_stored(write: Callable[[], Awaitable[object]], what: str) -> None:
    while True:
        try:
            await write()
            return
        except ConnectorException as error:
            if isinstance(error.__cause__, RaiseException):  # The job is gone already.
                return
            logger.warning("Could not %s, and will try again: %s", what, error.__cause__)
            await asyncio.sleep(_SECONDS_AFTER_AN_ERROR)


class _JobStore(JobManager):
    """Procrastinate's jobs, as the streams need them kept."""

    async def register_worker(self) -> int:
        """The id is stored before any job is taken, so that the jobs can be freed the moment it dies."""
        worker_id = await super().register_worker()
        await database.write(Process.objects.filter(pk=settings.PROCESS_ID).update, worker_id=worker_id)
        return worker_id

    async def finish_job(self, job: Job, status: Status, delete_job: bool) -> None:
        """Until this is stored the job keeps its lock, and its stream stands still."""
        finish = super().finish_job
        await _until_stored(lambda: finish(job, status, delete_job), f"end job {job.id}")


async def _autocommit(connection: AsyncConnection[Any]) -> None:
    """Each of Procrastinate's queries is one statement, so BEGIN and COMMIT would only add round trips."""
    await connection.set_autocommit(True)


async def _check_quietly(connection: AsyncConnection[Any]) -> None:
    """Raises if the server has closed it. Procrastinate's own check would double its round trips."""
    connection.pgconn.consume_input()  # The server's last words, if there are any.
    connection.pgconn.consume_input()


def _pool(**options: Any) -> AsyncConnectionPool[Any]:
    options.update(configure=_autocommit, check=_check_quietly)
    return AsyncConnectionPool(**options)


def _queue_of(process_id: int) -> str:
    return f"process-{process_id}"


class JobRunner:
    """Any process can wake a stream. Only one that has called `work` drains any."""

    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        connector = PsycopgConnector(pool_factory=_pool, kwargs=connector_params(), min_size=2, max_size=4)
        self._app = App(connector=connector)
        self._app.job_manager = _JobStore(self._app.connector)
        self._drain_job = self._app.task(name="drain", queue=_ANY_WORKER)(self._drain)
        self._timer_job = self._app.task(name="wake", queue=_ANY_WORKER)(self._enqueue)
        self._crashes = Crashes(Source.CONVERSATION, hub.crashed)
        self._worker: Worker | None = None
        self._working: asyncio.Task[None] | None = None
        self._wakes = Background(gettext_noop("queueing a conversation for a worker"))
        self._closed = False

    async def open(self) -> None:
        await self._app.open_async()

    def work(self) -> asyncio.Task[None]:
        """The task ends if the worker does."""
        self._worker = Worker(
            self._app,
            queues=[_ANY_WORKER, _queue_of(settings.PROCESS_ID)],
            concurrency=_STREAMS_AT_ONCE,
            fetch_job_polling_interval=_SECONDS_BETWEEN_LOOKS,
            update_heartbeat_interval=_SECONDS_BETWEEN_HEARTBEATS,
            stalled_worker_timeout=_seconds_until_stalled(),
            delete_jobs="always",
            install_signal_handlers=False,
        )
        fetching = Background(gettext_noop("fetching jobs"))
        self._working = fetching.spawn(self._worker.run())  # type: ignore[no-untyped-call]
        return self._working

    def wake(self, stream_id: str) -> None:
        self._wakes.spawn(self._enqueue(stream_id))

    async def close(self, seconds: float) -> None:
        """Start nothing more, and give running drains some time to end."""
        self._closed = True
        if self._worker and self._working:
            self._worker.stop()  # type: ignore[no-untyped-call]
            await asyncio.wait([self._working], timeout=seconds)

    async def disconnect(self) -> None:
        """A wake that is lost here is made up for when the others clear up after this process."""
        self._wakes.cancel()
        await self._app.close_async()

    async def free_jobs(self, dead_workers: Collection[int], living_processes: Collection[int]) -> None:
        """Pass on the jobs of workers that are gone. What they were running must be recovered first."""
        jobs = self._app.job_manager
        for worker_id in dead_workers:
            await jobs.unregister_worker(worker_id)
        for job in await jobs.get_stalled_jobs(seconds_since_heartbeat=_seconds_until_stalled()):
            await self._enqueue(str(job.task_kwargs["stream_id"]))
            await jobs.finish_job(job, Status.FAILED, delete_job=True)
        served = {_ANY_WORKER, *map(_queue_of, living_processes)}
        for queue in await jobs.list_queues_async(status="todo"):
            if queue["name"] not in served:
                await self._empty(queue["name"])

    async def _empty(self, queue: str) -> None:
        jobs = self._app.job_manager
        for job in await jobs.list_jobs_async(queue=queue, status="todo"):
            assert job.id is not None
            await jobs.cancel_job_by_id_async(job.id, delete_job=True)  # Never one that has begun since.
            await self._enqueue(str(job.task_kwargs["stream_id"]))

    async def _enqueue(self, stream_id: str, queue: str = _ANY_WORKER) -> None:
        await self._defer(self._drain_job, stream_id, lock=stream_id, queueing_lock=stream_id, queue=queue)

    async def _enqueue_later(self, stream_id: str, seconds: float) -> None:
        """A job of its own, since one that waited with the stream's lock would hold up those behind it."""
        tick = math.ceil((time.time() + seconds) * _TIMERS_A_SECOND)
        due = datetime.fromtimestamp(tick / _TIMERS_A_SECOND, UTC)
        await self._defer(self._timer_job, stream_id, queueing_lock=f"{stream_id}@{tick}", schedule_at=due)

    async def _defer(self, job: Any, stream_id: str, **options: Any) -> None:
        defer = partial(job.configure(**options).defer_async, stream_id=stream_id)
        with suppress(AlreadyEnqueued):
            await _until_stored(defer, f"wake stream {stream_id}")

    async def _drain(self, stream_id: str) -> None:
        task = asyncio.create_task(self._drain_here(stream_id), context=Context())
        await asyncio.wait([task])
        delay = self._crashes.delay_after(stream_id, task)
        if delay == 0:
            await self._enqueue(stream_id)
        elif delay is not None:
            await self._enqueue_later(stream_id, delay)

    async def _drain_here(self, stream_id: str) -> float | None:
        claimed = await database.read(claim, stream_id)
        if claimed.is_kept and claimed.previous:
            await self._enqueue(stream_id, _queue_of(claimed.previous))
            return None
        if claimed.policy_version > self._hub.gate.policy.version:
            await self._hub.gate.reload()
        bookmark = self._hub.bookmarks.get(stream_id)
        if bookmark and bookmark.process == claimed.previous:
            bookmark.process = settings.PROCESS_ID
        else:
            self._hub.forget(stream_id)
        for _ in range(_DRAINS_IN_A_JOB):
            delay = await drain(self._hub, stream_id)
            if delay != 0 or self._closed:
                break
        return delay


def _seconds_until_stalled() -> float:
    """Long enough that such a worker has lost its place in the cluster, and so can write nothing more."""
    return settings.LIMITS.silent_seconds + 3 * _SECONDS_BETWEEN_HEARTBEATS
