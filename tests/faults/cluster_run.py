"""A run against a cluster, which loses workers, its web process, Redis and PostgreSQL."""

import os
import signal
import time
from contextlib import ExitStack, contextmanager

from tests.faults.blows import locked_database
from tests.faults.evidence import PLUGIN
from tests.faults.people import wait_until
from tests.faults.run import SECONDS_TO_SETTLE, Run
from tests.host.cluster.support import Worker, write_safe_plugin
from tests.support.relays import Line
from tests.support.services import free_port, running_redis

_WORKERS = 2
_KILLS_TO_A_DECK = 10


class ClusterRun(Run):
    def __init__(self, home, seed, postgres):
        self._line, self._redis_port = Line(postgres.port), free_port()
        self._redis, self._logs, self._workers = ExitStack(), ExitStack(), []
        url = postgres.new_database().replace(f":{postgres.port}/", f":{self._line.port}/")
        super().__init__(home, seed, DATABASE_URL=url, REDIS_URL=f"redis://127.0.0.1:{self._redis_port}")
        write_safe_plugin(self.server.plugins, "noting", PLUGIN)
        self._workers_said, self._losses = "", self._deal_losses()

    @property
    def output(self):
        return super().output + self._workers_said

    @contextmanager
    def _serving(self):
        with self._line, self._redis, self._logs:
            self._redis.enter_context(running_redis(self._redis_port))
            with self.server:
                self._workers = [Worker(self.server, self._logs).ready() for _ in range(_WORKERS)]
                try:
                    yield
                finally:
                    self._workers_said += "".join(worker.output for worker in self._workers)

    def _trouble(self):
        if loss := next(self._losses):
            self._hold(*loss)
        self._wait_for_work()

    def _deal_losses(self):
        """Dealt from a deck and not rolled, so that no run of ten kills misses a kind."""
        while True:
            deck = [
                (locked_database, "locks", self._chance.uniform(0.1, 1)),
                (self._without_redis, "losses of Redis", self._chance.uniform(0.1, 3)),
                (self._cut_off, "lines to PostgreSQL cut", self._chance.uniform(0.1, 3)),
                (self._crashed, "crashes of PostgreSQL", 0),
            ]
            deck += [None] * (_KILLS_TO_A_DECK - len(deck))
            self._chance.shuffle(deck)
            yield from deck

    def _last_troubles(self):
        self._hold(self._without_redis, "losses of Redis", 1)

    def _kill_one(self):
        if self._chance.random() < 0.3:
            super()._kill_one()
            return
        worker = self._workers.pop(self._chance.randrange(_WORKERS))
        assert worker.is_running, worker.output
        worker.kill()
        self._workers_said += worker.output
        self.tally["kills"] += 1
        self._workers.append(Worker(self.server, self._logs).ready())

    @contextmanager
    def _without_redis(self, server):
        self._redis.close()
        yield
        self._redis.enter_context(running_redis(self._redis_port))

    @contextmanager
    def _cut_off(self, server):
        with self._until_all_are_back():
            self._line.cut()
            yield
            self._line.mend()

    @contextmanager
    def _crashed(self, server):
        """When one of its processes is killed, PostgreSQL ends all sessions and recovers from its log."""
        with self._until_all_are_back():
            [(pid,)] = server.query("SELECT pid FROM pg_stat_activity WHERE backend_type = 'walwriter'")
            os.kill(pid, signal.SIGKILL)
            yield

    @contextmanager
    def _until_all_are_back(self):
        def starts():
            workers = [worker.output.count("Working as") for worker in self._workers]
            return [self.server.output.count("Serving on"), *workers]

        def are_back():
            return all(now > then for now, then in zip(starts(), before, strict=True))

        before, began = starts(), time.monotonic()
        yield
        wait_until(are_back, SECONDS_TO_SETTLE, every=0.1)
        assert are_back(), f"Not every process was back after {time.monotonic() - began:.0f} s."
