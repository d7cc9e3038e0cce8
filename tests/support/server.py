"""The real console in a process of its own, and a client for its API."""

import atexit
import json
import os
import queue
import re
import signal
import ssl
import subprocess
import sys
import tempfile
import textwrap
import threading
import time
import uuid
import warnings
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import httpx2

from tests.support.databases import PostgresDatabase, SqliteDatabase
from tests.support.forking import INSTALLATION_VARIABLES, Fork, can_fork

ROOT = Path(__file__).resolve().parents[2]
MANAGE = [sys.executable, str(ROOT / "manage.py")]
PASSWORD = "correct horse battery"
# Plain HTTP needs no certificates, which are slow to load.
LOCAL_CLIENT = {"timeout": 60, "trust_env": False, "verify": False}
# A message that no turn has ended on, a turn that is running or will be tried again, or a call that is due.
_UNFINISHED = """
    SELECT 1 FROM components_message m JOIN components_stream s ON s.id = m.stream_id
    WHERE m.id > ? AND NOT s.paused AND (
        m.state IN ('received', 'unread') AND NOT EXISTS (
            SELECT 1 FROM components_turn
            WHERE stream_id = s.id AND status != 'failed' AND ended_at >= m.created_at
        )
        OR EXISTS (SELECT 1 FROM components_progress WHERE stream_id = s.id AND pause -> 'tries' IS NOT NULL)
        OR EXISTS (SELECT 1 FROM components_turn WHERE stream_id = s.id AND status = 'running')
        OR EXISTS (SELECT 1 FROM components_call WHERE stream_id = s.id AND status IN ('approved', 'running'))
    )
"""
_SECONDS_TO_FINISH = 30
_INSTALL = """
from components.operations.accounts import COMMAND_LINE, issue_token
from components.host.server.home import migrate, prepare_first_admin
migrate()
prepare_first_admin()
print(issue_token("tests", "admin", "", COMMAND_LINE))
"""


def eventually(check, timeout=90):
    """Poll until `check` returns something true, and return that."""
    deadline, pause = time.monotonic() + timeout, 0.03
    while not (value := check()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(pause)
        pause = min(pause * 1.4, 0.2)
    return value


def write_plugin(folder, name, source, version="1.0.0"):
    """Write a plugin whose components are the classes that `source` defines, but for `_private` ones."""
    root = Path(folder) / name
    root.mkdir(parents=True, exist_ok=True)
    manifest = {"name": name, "version": version, "description": name, "author": "tests"}
    manifest |= {"entry_point": "plugin.py", "dependencies": {}}
    (root / "manifest.json").write_text(json.dumps(manifest), encoding="utf-8")
    plugin = f"""
        @register_plugin
        class _Plugin(BasePlugin):
            plugin_name = {name!r}

            def get_components(self):
                own = (v for k, v in globals().items() if isinstance(v, type) and not k.startswith("_"))
                return [cls for cls in own if cls.__module__ == __name__ and hasattr(cls, "component_type")]
    """
    code = "\n".join(["from components.sdk import *", textwrap.dedent(source), textwrap.dedent(plugin)])
    (root / "plugin.py").write_text(code, encoding="utf-8")


@cache
def installation(postgres):
    """A database with the tables, the admin and an admin's token, and that token."""
    folder = tempfile.TemporaryDirectory(prefix="mofox-template-")
    atexit.register(folder.cleanup)
    server = Server(folder.name, DATABASE_URL=postgres and postgres.new_database())
    return server.database, server.shell(_INSTALL).split()[-1]


class Server:
    """`settings` are environment variables; None removes one. Without a provider the demo model answers.

    To save time its commands run in forks, and a first start gets a copy of an installed database.
    With `cold` there is neither. `DATABASE_URL=None` keeps it on SQLite even under `pytest --postgres`.
    """

    postgres = None
    """Where each home gets its database, under `pytest --postgres`."""

    def __init__(self, home, provider=None, command=MANAGE, cold=False, **settings):
        self.home = Path(home)
        self.plugins = self.home / "plugins"
        self.plugins.mkdir(parents=True, exist_ok=True)
        self.provider = provider
        self.command = command
        self.cold = cold or command != MANAGE
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(INSTALLATION_VARIABLES)}
        self.env |= {"MOFOX_HOME": str(home), "MOFOX_ADMIN_PASSWORD": PASSWORD, "PYTHONUTF8": "1"}
        self.env |= {"MOFOX_MESSAGES_PER_MINUTE": "100000"}
        # A probe or a late answer would take the next test's scripted reply.
        self.env |= {"MOFOX_PROBE_SECONDS": "0", "MOFOX_CATCH_UP_SECONDS": "0"}
        if not self.cold:
            # Loading every certificate takes a tenth of a start. From a folder, they are read only if needed.
            self.env |= {"SSL_CERT_FILE": None, "SSL_CERT_DIR": ssl.get_default_verify_paths().capath}
        if provider:
            self.env |= {"OPENAI_BASE_URL": provider.base_url, "MOFOX_MODEL": "scripted"}
        self._own_url = self.postgres and self.postgres.url(
            f"home_{uuid.uuid5(uuid.NAMESPACE_URL, str(home)).hex}"
        )
        self.env |= {"DATABASE_URL": self._own_url}
        self.env = {k: str(v) for k, v in (self.env | settings).items() if v is not None}
        self.port = 0
        self.output = ""
        self.process = None
        self._api = None
        self._making_api = threading.Lock()
        self._token = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.kill()
        if self._api:
            self._api.close()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def welcome_link(self):
        return re.findall(r"http\S+/welcome/\S+", self.output)[-1]

    @property
    def database(self):
        url = self.env.get("DATABASE_URL", "")
        return (
            PostgresDatabase(url)
            if url.startswith("postgres")
            else SqliteDatabase(self.home / "console.sqlite3")
        )

    def query(self, sql, *values):
        """The rows of one statement, on either database. `?` stands for a value, and JSON comes as text."""
        return self.database.query(sql, *values)

    def dump(self):
        """Every row of the database, as one text."""
        return str([*self.database.contents().values()])

    @contextmanager
    def finishing(self):
        """Afterwards, wait for the turns that were set off, or they would take the next test's script."""
        ((last,),) = self.query("SELECT coalesce(max(id), 0) FROM components_message")
        yield
        try:
            eventually(lambda: not self.query(_UNFINISHED, last), _SECONDS_TO_FINISH)
        except AssertionError:
            warnings.warn("The test left a turn unfinished.", stacklevel=1)

    def run(self, *arguments, timeout=60):
        """Run another command on the same home."""
        self._create_database()
        with (
            tempfile.TemporaryFile("w+", encoding="utf-8") as stdout,
            tempfile.TemporaryFile("w+", encoding="utf-8") as stderr,
        ):
            process = self.spawn(arguments, stdout, stderr)
            try:
                code = process.wait(timeout)
            finally:
                process.kill()
            stdout.seek(0)
            stderr.seek(0)
            return subprocess.CompletedProcess(process.args, code, stdout.read(), stderr.read())

    def shell(self, code, timeout=60):
        """Returns what it printed."""
        ran = self.run("shell", "-v0", "-c", textwrap.dedent(code), timeout=timeout)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout

    def spawn(self, arguments, stdout, stderr):
        """Start a command on the same home, with its output going to these files."""
        launch = Fork if not self.cold and can_fork(self.env) else subprocess.Popen
        return launch([*self.command, *arguments], env=self.env, cwd=self.home, stdout=stdout, stderr=stderr)

    def install(self):
        """Give a new home its tables, admin and token, as `start` does."""
        self._create_database(installed=True)

    def start(self, *options):
        """On the same port as before, so that open pages can reconnect."""
        self._create_database(installed=not self.cold and self.env.get("MOFOX_ADMIN_PASSWORD") == PASSWORD)
        reading, writing = os.pipe()
        with os.fdopen(writing, "wb") as output:
            self.process = self.spawn(["start", "--port", str(self.port), *options], output, output)
        ports = queue.SimpleQueue()
        self._reader = threading.Thread(target=self._read_output, args=(reading, ports), daemon=True)
        self._reader.start()
        self.port = ports.get(timeout=120)
        assert self.port, f"The server did not start:\n{self.output}"
        return self

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        code = self.process.wait(timeout=30)
        self._reader.join(timeout=5)
        return code

    def kill(self):
        if self.process and self.process.poll() is None:
            self.process.kill()
            self.process.wait()

    def restart(self):
        assert self.stop() == 0, self.output
        self.start()

    def client(self, *token_options):
        made = self.run("token", "create", "tests", *token_options)
        assert made.returncode == 0, made.stderr
        return self._client(made.stdout.splitlines()[-1])

    @property
    def api(self):
        """A client with an admin's token."""
        with self._making_api:
            self._api = self._api or (self._client(self._token) if self._token else self.client())
        return self._api

    def chat(self, platform="web", chat_type="private"):
        return Chat(self, platform, chat_type)

    def items(self, path, **query):
        return self.api.get(path, params={"limit": 1000, **query}).raise_for_status().json()["items"]

    def set_policy(self, signature, mode, platform="*", **narrower):
        body = {"signature": signature, "platform": platform, "mode": mode, **narrower}
        self.api.put("policies", json=body).raise_for_status()

    def _client(self, token):
        headers = {"Authorization": f"Bearer {token}"}
        return httpx2.Client(base_url=f"{self.url}/api/v1/", headers=headers, **LOCAL_CLIENT)

    def _create_database(self, installed=False):
        """A database that the test has named is left to the test."""
        url = self.env.get("DATABASE_URL")
        if url in (None, self._own_url):
            template, token = installation(url and self.postgres) if installed else (None, None)
            if self.database.create(template):
                self._token = token

    def _read_output(self, descriptor, ports):
        with os.fdopen(descriptor, encoding="utf-8") as output:
            for line in output:
                self.output += line
                if serving := re.match(r"Serving on http://\S+:(\d+)/", line):
                    ports.put(int(serving[1]))
        ports.put(0)


class Chat:
    """A new conversation, through the API."""

    def __init__(self, server, platform, chat_type):
        self.server = server
        self.address = {"platform": platform, "chat_type": chat_type, "chat_id": uuid.uuid4().hex}
        self.stream_id = None

    def body(self, text, sender="1", **fields):
        return {**self.address, "sender": {"id": sender, "name": f"Sender {sender}"}, "text": text, **fields}

    def post(self, text, **fields):
        """Send without waiting for the turn."""
        answer = self.server.api.post("messages", json=self.body(text, **fields)).raise_for_status().json()
        self.stream_id = answer["stream_id"]
        return answer

    def say(self, text, **fields):
        """Send, and return the turn that took the message, with the texts of its `replies`."""
        answer = self.post(text, wait=True, **fields)
        return self.turn(answer["turn_id"]) | {"replies": [reply["text"] for reply in answer["replies"]]}

    def turn(self, turn_id):
        return self.server.api.get(f"turns/{turn_id}").raise_for_status().json()

    def messages(self, role=None):
        return [
            m for m in self.server.items(f"streams/{self.stream_id}/messages") if role in (None, m["role"])
        ]

    def texts(self, role="bot"):
        return [message["text"] for message in self.messages(role)]

    def calls(self, **query):
        return self.server.items("calls", stream_id=self.stream_id, **query)

    def set_policy(self, signature, mode, **narrower):
        self.server.set_policy(signature, mode, self.address["platform"], **narrower)

    def statuses(self):
        return [call["status"] for call in self.calls()]
