"""The running console: its long-lived parts, how they start and stop, and changes to its set-up."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from functools import partial
from typing import ParamSpec, TypeVar
from weakref import WeakSet

from django.conf import settings
from django.utils.translation import gettext_noop

from components import compat
from components.calls.offer.rank import Ranker
from components.calls.policy.gate import Gate
from components.compat.bridge import install_bridge
from components.conversation.approvals.alerts import Alerts
from components.conversation.approvals.decisions import cancel_stale_calls
from components.conversation.approvals.expiry import expire_calls
from components.conversation.controls import follow_configuration
from components.conversation.hub import Hub
from components.conversation.inbound.handler_policy import handler_is_on
from components.conversation.memory import indexing
from components.conversation.privacy import stores
from components.conversation.privacy.subjects import Subject
from components.conversation.replay.check_run import check_run
from components.conversation.streams.preferences import load_preferences
from components.conversation.turns import search
from components.conversation.turns.chatter_run import Ending
from components.conversation.turns.running import running_turns_here
from components.conversation.turns.stop import running_turn_here, stop_turn_here
from components.host import clock, retention
from components.host.adapters import Adapters
from components.host.bridge.embeddings import Embeddings
from components.host.bridge.host import SdkHost
from components.host.bridge.model_requests import ModelRequests
from components.host.bridge.neo_mofox import NeoMoFoxBridge
from components.host.deployment import Alone, Deployment
from components.host.health.probes import Probes
from components.host.health.watch import Watch
from components.host.history_upgrade import keep_released_figure
from components.host.mounts import Mounts
from components.host.plugins.sources import PluginSources
from components.host.plugins.watch import Watcher
from components.host.telemetry import otlp_export
from components.knowledge.bases import remove_base
from components.knowledge.library import Library
from components.llm.audio import AudioModels
from components.llm.client import ModelClient
from components.llm.tasks import ModelTasks
from components.models import AuditEntry, FormerId, KnowledgeBase, PolicyVersion, Site, database
from components.registry.registry import Registry
from components.sdk.host import install_host
from components.sdk.ids import former_ids
from components.tracing import health
from components.tracing.background import Background, Round, uninterruptible
from components.tracing.live import SETUP, Live, visitors_topic
from components.tracing.metrics import Metrics
from components.tracing.secrets import remember_secret

P = ParamSpec("P")
T = TypeVar("T")

_SECONDS_TO_FINISH_TURNS = 2
_SECONDS_TO_FINISH_ACTIONS = 5
_SECONDS_TO_FINISH_SENDS = 3
_SECONDS_BETWEEN_LOOKS = 5
# Loading the model client would slow the first request, which itself loads every page's code.
_SECONDS_BEFORE_WARMING = 1

_running: list["Console"] = []


def running_console() -> "Console":
    """The console of this process, for the documented functions that take none."""
    return _running[0]


class Console:
    def __init__(self, deployment: Callable[["Console"], Deployment] | None = None) -> None:
        """`deployment` makes it one process of a cluster. Without one it does everything itself."""
        self.live = Live()
        self.registry = Registry(settings.PLUGIN_DIRS)
        self.gate = Gate(self.registry)
        self.sources = PluginSources(self.registry, self.gate)
        self.tasks = ModelTasks()
        self.client = ModelClient()
        self.hub = Hub(self.gate, self.live)
        self.client.meter = self.hub.meter
        self.hub.audio = AudioModels(self.client, self.tasks)
        self.hub.peers.handlers |= {
            "stop_turn": partial(stop_turn_here, self.hub),
            "running_turn": partial(running_turn_here, self.hub),
            "running_turns": partial(running_turns_here, self.hub),
            "configured": partial(follow_configuration, self.hub),
            "check_run": check_run.progress,
            "look_at_the_clock": self.hub.clock_changed.set,
        }
        self.library = Library(self.hub.index, self.live)
        self.mounts = Mounts(self.gate)
        self.adapters = Adapters(self.hub, self.mounts)
        self._usable_classes: WeakSet[type] = WeakSet()
        self.metrics = Metrics()
        self.hub.alerts = alerts = Alerts(self.hub)
        self.webhook = alerts.webhook
        self._probes = Probes(self.client, self.tasks)
        self.health = Watch(self.hub, self.webhook, self._probes)
        self._retention_changed = asyncio.Event()
        self._reloading_preferences = asyncio.Lock()
        self._undo = AsyncExitStack()
        self.deployment: Deployment = (
            deployment(self) if deployment else Alone(self.hub, self.adapters, self.mounts)
        )
        self.hub.runner = self.deployment.runner

    async def start(self, serving: bool = True) -> None:
        """With `serving` false it runs only what it is asked to, so a server may be using the same home."""
        undo = self._undo
        remember_secret(settings.SECRET_KEY)
        compat.install()
        undo.callback(install_bridge(NeoMoFoxBridge(self.hub, self.tasks, self.adapters)))
        embeddings = Embeddings(self.tasks, self.client)
        self.hub.index.model = embeddings.model
        ranker = Ranker(self.registry, embeddings)
        undo.callback(
            install_host(
                SdkHost(self.hub, self.tasks, ModelRequests(self.hub, self.client, ranker), self.adapters)
            )
        )
        undo.push_async_callback(self.client.close)
        meter = self.hub.meter
        undo.push_async_callback(meter.store)
        self._repeat(gettext_noop("storing what requests cost"), meter.store, None, meter.is_due)
        if serving:
            await self.deployment.join(undo)
            self.health.share(undo)
        former_ids.update(
            await database.read(lambda: dict(FormerId.objects.values_list("digest", "stored_id")))
        )
        undo.callback(former_ids.clear)
        await self.reload_preferences()
        await self.gate.reload()
        if serving:
            self._start_exports()
        self.hub.events.allows = partial(handler_is_on, self.hub)
        await keep_released_figure(settings.HOME, self.hub.preferences.options)
        await self.registry.start()
        undo.push_async_callback(self.registry.stop)
        if serving:
            undo.push_async_callback(self.sources.stop)
            await self.sources.start()
        undo.push_async_callback(self._end_turns)
        if not serving:
            self.registry.on_change.append(self.gate.reload)
            await self.gate.reload()
            return
        await self._plugins_changed()
        self.registry.on_change.append(self._plugins_changed)
        if self.deployment.runs_turns:
            self._start_upkeep()
        self.library.start()
        undo.push_async_callback(self.library.stop)
        _running.append(self)
        await self.deployment.begin(undo)
        self.health.start(undo)

    async def watch(self) -> None:
        """From now on, reload a plugin when one of its files is saved."""
        watcher = Watcher(self.registry, self.live)
        await watcher.start()
        self._undo.push_async_callback(watcher.stop)

    async def stop(self) -> None:
        await self._undo.aclose()

    async def change_policy(self, change: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a function of `calls.policy.store` as one transaction. It holds from the next call."""
        after = (self.gate.reload, self.deployment.policy_changed)
        return await self._change(partial(change, *args, **kwargs), *after)

    async def change_models(self, change: Callable[[], T]) -> T:
        """Run ORM code that edits providers, tasks, personas, prices or options as one transaction."""
        after = (self.reload_preferences, self.deployment.preferences_changed)
        return await self._change(change, *after)

    @uninterruptible
    async def change_site(self, site: Site, change: Callable[[], T]) -> T:
        """A site is part of both policy and preferences. Its open chats reconnect, to be checked anew."""

        def counted() -> T:
            PolicyVersion.advance()
            return change()

        here = (self.gate.reload, self.reload_preferences)
        elsewhere = (self.deployment.policy_changed, self.deployment.preferences_changed)
        result = await self._change(counted, *here, *elsewhere)
        self.live.publish(visitors_topic(site.platform), "reconnect")
        return result

    @uninterruptible
    async def remove_knowledge_base(self, base: KnowledgeBase, actor: str) -> None:
        await self.change_models(partial(remove_base, base, actor))
        self.library.changed()

    @uninterruptible
    async def erase(self, subject: Subject, actor: str) -> AuditEntry:
        """Erase a person or a conversation. Returns the audit entry that holds the report."""
        try:
            return await stores.erase(self.hub, subject, actor)
        finally:
            # A conversation's own persona and model have gone with it.
            await self.reload_preferences()
            await self.deployment.preferences_changed()

    @uninterruptible
    async def set_plugin_enabled(self, name: str, enabled: bool, actor: str) -> None:
        """Raises LookupError for an unknown name, and InstallError if its library cannot be installed."""
        if enabled:
            await self.sources.installer.get_libraries(
                name, actor, partial(self.live.publish, SETUP, "setup")
            )
        await self.registry.set_enabled(name, enabled, actor)

    async def rescan_plugins(self) -> None:
        await self.registry.rescan()
        await self.registry.retry_reloads()

    @uninterruptible
    async def reload_plugin(self, name: str, actor: str) -> str:
        """Returns the plugin's error, or an empty string. Raises LookupError for an unknown name."""
        error = await self.registry.reload(name)
        await database.write(AuditEntry.objects.create, actor=actor, action="reloaded", subject=name)
        self.live.publish(SETUP, "setup", reloaded=name, error=error)
        return error

    @uninterruptible
    async def _change(self, change: Callable[[], T], *after: Callable[[], Awaitable[None]]) -> T:
        def alone() -> T:
            # Changes read and then write, and PostgreSQL would let two of them interleave.
            PolicyVersion.objects.select_for_update().get_or_create(pk=1)
            return change()

        result = await database.write(alone)
        for step in after:
            await step()
        self.live.publish(SETUP, "setup")
        return result

    async def reload_preferences(self) -> None:
        # With several database threads, an older reading could arrive last.
        async with self._reloading_preferences:
            await self.tasks.reload()
            days_before = self.hub.preferences.options.retention_days
            self.hub.preferences = await database.read(load_preferences)
        if self.hub.preferences.options.retention_days != days_before:
            self._retention_changed.set()
        self._probes.follow_settings()
        self.hub.index.changed.set()
        health.look_again()  # A budget may have changed.

    def _repeat(
        self, name: str, work: Round, seconds: float | None, sooner: asyncio.Event | None = None
    ) -> None:
        job = Background(name)
        job.repeat(work, seconds, sooner)
        self._undo.callback(job.cancel)

    def _start_upkeep(self) -> None:
        self._repeat(
            gettext_noop("expiring calls that wait for approval"), partial(expire_calls, self.hub), None
        )
        self._repeat(
            gettext_noop("deleting old conversations"),
            partial(retention.prune, self.hub),
            retention.SECONDS_BETWEEN_ROUNDS,
            self._retention_changed,
        )
        self._repeat(
            gettext_noop("running schedules"), partial(clock.tick, self.hub), None, self.hub.clock_changed
        )
        index = self.hub.index
        self._repeat(
            gettext_noop("embedding for the search"), index.keep_up, _SECONDS_BETWEEN_LOOKS, index.changed
        )
        self._repeat(
            gettext_noop("indexing turns for the search"), search.keep_up, search.SECONDS_BETWEEN_ROUNDS
        )
        self._repeat(
            gettext_noop("indexing messages"), partial(indexing.keep_up, self.hub), _SECONDS_BETWEEN_LOOKS
        )
        warming = Background(gettext_noop("preparing the model client"))
        warming.spawn(self.client.warm_up(_SECONDS_BEFORE_WARMING))
        self._undo.callback(warming.cancel)

    def _start_exports(self) -> None:
        self.hub.exports.append(self.metrics.count)
        if otlp := otlp_export():
            self.hub.exports.append(otlp.export)
            self._undo.callback(otlp.close)
        self._undo.callback(self.webhook.close)

    async def _plugins_changed(self) -> None:
        for signature, usable in self.registry.catalog.usables.items():
            if usable.cls not in self._usable_classes:  # New code starts with a clean record.
                self._usable_classes.add(usable.cls)
                self.gate.health.forgive(signature)
        for stream_id in {*self.hub.chatters, *self.hub.streams}:
            self.hub.release_if_unloaded(stream_id)
        await self.gate.reload()
        self.hub.outbox.nudge()
        self.hub.clock_changed.set()
        if self.deployment.runs_turns:
            await cancel_stale_calls(self.hub)
        health.look_again()
        self.live.publish(SETUP, "setup")

    async def _end_turns(self) -> None:
        """A turn that is cut short before any side effect runs again at the next start."""
        await self.hub.runner.close(_SECONDS_TO_FINISH_TURNS)
        for stream in self.hub.streams.values():
            if stream.run:
                stream.run.interrupt(Ending.INTERRUPTED)
        await self.hub.runner.close(_SECONDS_TO_FINISH_ACTIONS)
        for stream_id in list(self.hub.streams):
            self.hub.forget(stream_id)
        await self.hub.outbox.close(_SECONDS_TO_FINISH_SENDS)
