"""The console as one process of a cluster: joining, following the others, clearing up after them."""

import asyncio
import logging
import os
from contextlib import AsyncExitStack
from typing import Any

import psycopg
from django.conf import settings
from django.utils.translation import gettext_noop
from procrastinate.exceptions import ConnectorException
from redis import RedisError

from components.host.cluster.following import Following
from components.host.cluster.job_runner import JobRunner
from components.host.cluster.membership import Membership, clear_up, home_digest
from components.host.cluster.placement import Placement
from components.host.cluster.rejoining import postgres_is_away, start_again
from components.host.cluster.relay import Relay
from components.host.cluster.traffic import connect_traffic
from components.host.console import Console
from components.host.deployment import CannotRun, resume
from components.models import Process, database
from components.sdk.schedules import duty
from components.tracing.background import Background, Round

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_BEATS = 1
_SECONDS_BETWEEN_NUDGES = 10


class Member:
    def __init__(self, console: Console, role: Process.Role) -> None:
        self.runs_turns = role == Process.Role.WORKER
        self.runner = JobRunner(console.hub)
        self.must_stop = asyncio.Event()
        self.reason_to_stop = ""
        self._console, self._peers = console, console.hub.peers
        self._membership = Membership(role)
        self._following = Following(console.gate, self._peers, console.reload_preferences)
        relay = Relay(console.live, self._peers, console.mounts)
        self._placement = Placement(
            console.hub, console.adapters, console.mounts, relay, self._membership, not self.runs_turns
        )
        self._loop = asyncio.get_event_loop()
        self._has_cleared_up = False
        self._is_lost = False
        self._same_port: list[str] = []
        self.pass_on, self.answer_with = relay.pass_on, relay.answer_with
        self.policy_changed = self._following.announce_policy
        self.preferences_changed = self._following.announce_preferences

    async def join(self, undo: AsyncExitStack) -> None:
        try:
            await self._peers.connect()
        except (RedisError, OSError) as error:
            raise CannotRun(f"REDIS_URL: Redis cannot be reached. {error}") from None
        undo.callback(self._peers.close)
        await self._membership.join()
        undo.push_async_callback(self._membership.leave)
        await self._membership.beat()
        _repeat(undo, gettext_noop("keeping a place in the cluster"), self._beat)
        if reason := await self._reason_to_stand_back():
            raise CannotRun(reason)
        for stranger in (one for one in await self._peers.others() if one.home != home_digest()):
            logger.warning("The %s has another home folder, so it sees other files and secrets.", stranger)
        await self.runner.open()
        undo.push_async_callback(self.runner.disconnect)
        await self._following.before_loading()
        duty.is_ours = self._membership.leads
        running = self._console.registry.running
        running.opens = self._placement.opens
        running.starters.append(self._placement.start)
        connect_traffic(self._console, self.runs_turns)

    async def begin(self, undo: AsyncExitStack) -> None:
        registry = self._console.registry
        self._following.after_loading()
        registry.tell_others = self._following.announce_plugins
        registry.on_change.append(self._plugins_changed)
        self._peers.tell_others("plugins_saved")
        await self._membership.expect_beats()
        await self._following.follow_settings()
        await self._follow_plugins()
        _repeat(undo, gettext_noop("following changes of settings"), self._following.follow_settings)
        _repeat(undo, gettext_noop("following changes of plugins"), self._follow_plugins)
        _repeat(undo, gettext_noop("looking for missed answers"), self._console.hub.answers.catch_up)
        _repeat(undo, gettext_noop("looking for unsent replies"), self._nudge_outbox, _SECONDS_BETWEEN_NUDGES)
        if self.runs_turns:
            await self._clear_up()
            self.runner.work().add_done_callback(self._worker_ended)
            _repeat(undo, gettext_noop("clearing up after other processes"), self._clear_up)
            _repeat(undo, gettext_noop("finding the address of the dashboard"), self._find_public_url)
        undo.callback(self.must_stop.set)  # One that is being stopped must not start again.

    def listening_at(self, url: str, port: int) -> None:
        self._same_port = ["--port", str(port)]
        noting = Background(gettext_noop("storing the address of the dashboard"))
        self._loop.call_soon(noting.spawn, self._membership.note(url=url))

    async def _beat(self) -> None:
        if not self._is_lost:
            try:
                await asyncio.wait_for(self._membership.beat(), settings.LIMITS.silent_seconds)
                return
            except (psycopg.Error, TimeoutError) as error:
                logger.critical("This process has lost its session with PostgreSQL. %s", error)
                self._is_lost = True
        # A worker must end at once, since the others may already be doing its work.
        # A web process can store nothing now, and stays to say so with a 503.
        if self.runs_turns or not await asyncio.to_thread(postgres_is_away):
            self._start_again()

    def _start_again(self) -> None:
        if self.must_stop.is_set():
            os._exit(1)
        start_again(*self._same_port)

    async def _nudge_outbox(self) -> None:
        """Word of a new reply may have been lost with Redis."""
        self._console.hub.outbox.nudge()

    async def _follow_plugins(self) -> None:
        if self._membership.leads and not duty.is_ours:
            logger.info("This worker now leads.")
            await self._placement.take_the_lead()
        await self._following.follow_plugins()

    async def _plugins_changed(self) -> None:
        self._peers.tell_others("plugins_saved")
        if reason := await self._reason_to_stand_back():
            self._stop(reason)

    async def _reason_to_stand_back(self) -> str:
        if not self.runs_turns or self._membership.leads:
            return ""
        if not (names := await self._placement.needing_one_worker()):
            return ""
        return (
            f"Another worker is running, and these plugins work on only one: {', '.join(names)}. "
            'Disable them, or set "cluster_safe": true in the manifest of each that keeps no state in memory.'
        )

    async def _clear_up(self) -> None:
        # If this round fails, the next cannot know whether a process had died, and so assumes it.
        is_owed, self._has_cleared_up = not self._has_cleared_up, False
        census = await database.write(clear_up, is_owed)
        if census.recovered:
            resume(self._console.hub, census.recovered)
            self._peers.tell("nudge_outbox", stream_id="")
        await self.runner.free_jobs(census.dead_workers, census.living)
        self._has_cleared_up = True

    async def _find_public_url(self) -> None:
        """For the links that a worker writes, where no public address is set."""
        if not (webhook := self._console.webhook).base_url:
            webhook.base_url = next((one.url for one in await self._peers.others() if one.url), "")

    def _worker_ended(self, task: asyncio.Task[Any]) -> None:
        error = None if task.cancelled() else task.exception()
        if isinstance(error, ConnectorException):
            logger.critical("This worker has lost its connection to PostgreSQL. %s", error.__cause__)
            self._start_again()
        self._stop(f"The worker can no longer fetch jobs. {error or ''}")

    def _stop(self, reason: str) -> None:
        if not self.must_stop.is_set():
            self.reason_to_stop = reason
            self.must_stop.set()


def _repeat(undo: AsyncExitStack, name: str, work: Round, seconds: float = _SECONDS_BETWEEN_BEATS) -> None:
    job = Background(name)
    job.repeat(work, seconds)
    undo.callback(job.cancel)
