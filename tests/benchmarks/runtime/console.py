"""The console under test: the real server in a scratch home."""

import asyncio
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from functools import cached_property

import psutil

from components.packing import unpack
from tests.benchmarks.runtime.load import drive, new_chats
from tests.benchmarks.runtime.standard import ANSWER, FORECAST, TOOL, TOOL_DESCRIPTION, other_tools
from tests.support.server import Server, eventually, write_plugin
from tests.web.support import Login

UNLIMITED = {"MOFOX_MESSAGES_PER_MINUTE": 10**6, "MOFOX_REQUESTS_PER_MINUTE": 10**6}

_TOOL_SOURCE = """
class {name}(BaseTool):
    name = {name!r}
    description = {description!r}

    async def execute(self, {parameter}: str):
        return True, {result!r}
"""
_SET_UP = """
from components.host.server.home import migrate
from components.models import Token
migrate()
print(Token.issue("benchmark", "admin"))
"""
_STORED = (
    "SELECT count(*) FROM components_message WHERE role = 'user' AND state = 'read'",
    "SELECT count(*) FROM components_message WHERE role = 'bot' AND text = :answer",
    "SELECT count(*) FROM components_call WHERE status = 'succeeded' AND instr(observation, :forecast)",
    "SELECT count(*) FROM components_turn WHERE status = 'succeeded' AND offer_id IS NOT NULL"
    " AND (SELECT count(*) FROM json_each(unpack(spans)) WHERE value ->> 'kind' = 'model') = 2",
)
_NOT_INDEXED = (
    "SELECT 1 FROM components_message WHERE recallable IS NULL"
    " UNION ALL SELECT 1 FROM components_turn WHERE searchable IS NULL LIMIT 1"
)


def write_tools(plugins_folder, count=5):
    """Install the standard turn's tool, among `count` in all."""
    tools = [(TOOL, TOOL_DESCRIPTION, "city"), *((*tool, "query") for tool in other_tools(count - 1))]
    source = (_TOOL_SOURCE.format(name=n, description=d, parameter=p, result=FORECAST) for n, d, p in tools)
    write_plugin(plugins_folder, "shop", "".join(source))


def wait_for_the_index(server, timeout=300):
    eventually(lambda: not server.query(_NOT_INDEXED), timeout=timeout)


class Console:
    name = "MoFox Console"

    def __init__(self, server, token):
        self.server = server
        self.token = token
        self._cpu_after_run = None
        self._cpu_between_runs = 0

    @property
    def process(self):
        return psutil.Process(self.server.process.pid)

    @property
    def cpu_seconds(self):
        return sum(self.process.cpu_times()[:2])

    @property
    def megabytes(self):
        return self.process.memory_info().rss / 10**6

    @cached_property
    def login(self):
        return Login(self.server)

    @property
    def cookie(self):
        return "; ".join(f"{name}={value}" for name, value in self.login.http.cookies.items())

    def run(self, conversations, turns, watched=False):
        """Returns the seconds that it took, and the server's CPU seconds."""
        self._note_pause()
        cookie, chats, before = self.cookie if watched else None, new_chats(conversations), []
        run = drive(
            [self.server.url], self.token, chats, turns, cookie, lambda: before.append(self.cpu_seconds)
        )
        seconds, self._cpu_after_run = asyncio.run(run), self.cpu_seconds
        return seconds, self._cpu_after_run - before[0]

    def wait_for_the_index(self):
        wait_for_the_index(self.server)

    def cpu_seconds_left_over(self):
        """What it has spent outside its runs, once all that they stored is in the search index."""
        self.wait_for_the_index()
        self._note_pause()
        return self._cpu_between_runs

    def _note_pause(self):
        if self._cpu_after_run is not None:
            self._cpu_between_runs += self.cpu_seconds - self._cpu_after_run

    def check_stored(self, turns):
        """Each turn has left its message, its answer, its call and its trace."""
        with closing(sqlite3.connect(self.server.home / "console.sqlite3")) as database:
            database.create_function("unpack", 1, unpack)
            values = {"answer": ANSWER, "forecast": FORECAST}
            counts = [database.execute(query, values).fetchone()[0] for query in _STORED]
        assert counts == [turns] * len(_STORED), f"{turns} turns left {counts} rows."


@contextmanager
def running_console(base_url, tools=5, prepare=""):
    """A new installation as it comes, with a plugin of so many tools. `prepare` is ORM code to run first."""
    with tempfile.TemporaryDirectory() as home:
        server = Server(home, OPENAI_BASE_URL=base_url, MOFOX_MODEL="scripted", cold=True, **UNLIMITED)
        server.env.pop("PYTHONDONTWRITEBYTECODE", None)
        if tools:
            write_tools(server.plugins, tools)
        made = server.run("shell", "-c", _SET_UP + prepare, timeout=300)
        assert made.returncode == 0, made.stderr
        with server:
            yield Console(server, made.stdout.split()[-1])
