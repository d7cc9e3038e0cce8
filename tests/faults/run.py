"""One run: people use a server while it is struck again and again, and then it is left to finish."""

import itertools
import math
import random
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.faults.blows import full_disk, locked_database
from tests.faults.errands import Leaver, Librarian, Monitor
from tests.faults.evidence import PLUGIN, Evidence, read_runs
from tests.faults.model import Model
from tests.faults.people import Admin, Approver, Talker, Watcher, wait_until
from tests.faults.platforms import Platforms, QqTalker, TelegramTalker
from tests.faults.records import Records, unfinished
from tests.support.provider import ScriptedProvider
from tests.support.server import Server, write_plugin
from tests.web.support import Login

_PEOPLE = (*[Talker] * 4, QqTalker, TelegramTalker, Approver, Approver, Admin, Watcher)
_PEOPLE += (Monitor, Librarian, Leaver)
_SETTINGS = {"MOFOX_RETRY_SECONDS": 0.05, "MOFOX_MODEL_SECONDS": 3, "MOFOX_FAILURES_BEFORE_REST": 10_000}
_SETTINGS |= {"MOFOX_WEBHOOK_GAP_SECONDS": 1, "MOFOX_REMINDERS_PER_PERSON": 1000, "NO_PROXY": "127.0.0.1"}
_PAST_SQLITES_PATIENCE_SECONDS = 22
_KILLS_TO_A_LONG_LOCK = 50
_SECONDS_FOR_A_STEP = 4
_KILLS_TO_A_LONG_LIFE = 10
_SECONDS_FOR_AN_ERRAND = 40
SECONDS_TO_SETTLE = 180


class Run:
    """The seed fixes the choices of each actor. How they interleave is left to the machine."""

    def __init__(self, home, seed, **settings):
        self.evidence, self.tally = Evidence(), Counter()
        self.numbers, self.over = itertools.count(), threading.Event()
        self.latest_stream = None
        self._seed, self._chance = seed, random.Random(seed)
        self._model = Model(self.evidence, random.Random(f"{seed} model"), self.tally)
        self.server = Server(home, ScriptedProvider(), **_SETTINGS | settings)
        self.server.provider.responder = self._model
        write_plugin(self.server.plugins, "noting", PLUGIN)
        self.platforms = Platforms(self.server)

    @property
    def output(self):
        return self.server.output

    def play(self, kills, on_kill=lambda: None):
        """Returns what the server has stored in the end."""
        server = self.server
        with server.provider, self.platforms, self._serving(), ThreadPoolExecutor(len(_PEOPLE)) as threads:
            self.login = Login(server)
            server.set_policy("noting:action:banned", "off")
            self.evidence.off["banned"].append((0, math.inf))
            people = [kind(self, random.Random(f"{self._seed} {n}")) for n, kind in enumerate(_PEOPLE)]
            lives = [threads.submit(person.live) for person in people]
            try:
                while self.tally["kills"] < kills:
                    self._trouble()
                    self._let_an_errand_end()
                    self._kill_one()
                    on_kill()
                self._last_troubles()
                wait_until(lambda: read_runs(server.home), SECONDS_TO_SETTLE, every=0.1)
            finally:
                self._model.is_faulty = False
                self.over.set()
            for life in lives:
                life.result()
            wait_until(self._has_settled, SECONDS_TO_SETTLE, every=0.2)
            records = Records.of(server, self.evidence)
            self.evidence.runs, self.evidence.arrived = read_runs(server.home), self.platforms.arrived()
        return records

    def _serving(self):
        return self.server

    def _has_settled(self):
        self.platforms.connected_qq()
        return not self.platforms.telegram.updates and not unfinished(self.server)

    def _last_troubles(self):
        """No start follows these, which would tidy up after them."""
        self._hold(locked_database, "locks", 0.5)
        self._hold(full_disk, "full disks", 0.5)

    def _trouble(self):
        roll, kills = self._chance.random(), self.tally["kills"]
        if kills // _KILLS_TO_A_LONG_LOCK > self.tally["long locks"]:
            self._hold(locked_database, "long locks", _PAST_SQLITES_PATIENCE_SECONDS)
        elif roll < 0.2:
            self._hold(locked_database, "locks", self._chance.uniform(0.1, 1))
        elif roll < 0.4:
            self._hold(full_disk, "full disks", self._chance.uniform(0.05, 0.5))
        self._wait_for_work()

    def _hold(self, blow, name, seconds):
        self._wait_for_work()
        with blow(self.server):
            time.sleep(seconds)
        self.tally[name] += 1

    def _wait_for_work(self):
        """Until just after a step at which a crash is most likely to do harm."""
        evidence, runs = self.evidence, self.server.home / "runs.jsonl"
        count = self._chance.choice(
            [
                lambda: len(evidence.acknowledged),
                lambda: len(evidence.called_at),
                lambda: len(evidence.decided),
                lambda: runs.read_bytes().count(b"\n") if runs.exists() else 0,
            ]
        )
        goal = count() + self._chance.randint(1, 2)
        wait_until(lambda: count() >= goal, _SECONDS_FOR_A_STEP, every=0.005)
        time.sleep(self._chance.choice([0, 0.002, 0.01, 0.05]))

    def _let_an_errand_end(self):
        """Now and then. On a busy machine, an erasure or a document takes longer than a server lives."""
        if (self.tally["kills"] + 1) % _KILLS_TO_A_LONG_LIFE == 0:
            rarer = min(self.evidence.unshelved, self.evidence.erased, key=len)
            before = len(rarer)
            wait_until(lambda: len(rarer) > before, _SECONDS_FOR_AN_ERRAND, every=0.005)

    def _kill_one(self):
        server, roll = self.server, self._chance.random()
        server.provider.reset()
        if roll < 0.05:
            assert server.stop() == 0, server.output
            self.tally["clean stops"] += 1
        else:
            assert server.process.poll() is None, server.output
            server.kill()
            self.tally["kills"] += 1
        if roll > 0.9:
            with tempfile.TemporaryFile() as nowhere:
                server.process = server.spawn(["start", "--port", str(server.port)], nowhere, nowhere)
            time.sleep(self._chance.uniform(0.3, 1.5))
            server.kill()
            self.tally["more kills during a start"] += 1
        server.start()
