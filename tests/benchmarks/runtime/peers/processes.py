"""Starting the peers, in an environment of their own."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.benchmarks.runtime.load import drive, new_chats
from tests.support.server import ROOT, eventually
from tests.support.services import free_port

PEERS = {"OpenAI Agents SDK": "agents_sdk", "LangGraph": "lang_graph"}
FLOOR = "Bare HTTP client"
_MODULES = PEERS | {FLOOR: "bare"}
_ENVIRONMENT = ROOT / ".scratch" / "peers"
_PYTHON = _ENVIRONMENT / "bin" / "python"
_PINS = Path(__file__).with_name("requirements.txt")
# With these, a peer would send its traces away, or use a real key.
_LEFT_OUT = ("LANGCHAIN_", "LANGSMITH_", "OPENAI_", "OTEL_", "PYTHONDONTWRITEBYTECODE")


def install_peers():
    installed = _ENVIRONMENT / _PINS.name
    if not installed.exists() or installed.read_bytes() != _PINS.read_bytes():
        print(f"Installing the peers in {_ENVIRONMENT}", flush=True)
        venv.create(_ENVIRONMENT, with_pip=True, symlinks=True)
        subprocess.run([_PYTHON, "-m", "pip", "install", "--quiet", "--requirement", _PINS], check=True)
        shutil.copy(_PINS, installed)


@dataclass(frozen=True)
class Peer:
    name: str
    process: subprocess.Popen

    def run(self, conversations, turns, watched=False):
        """Returns the seconds that it took, and its CPU seconds. It has no server, and so no socket."""
        print(json.dumps([conversations, turns]), file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        assert line, f"{self.name} has failed."
        return json.loads(line)


def _environment():
    return {key: value for key, value in os.environ.items() if not key.startswith(_LEFT_OUT)}


@contextmanager
def running_peer(name, base_url):
    with tempfile.TemporaryDirectory() as folder:
        command = [_PYTHON, "-m", f"{__package__}.{_MODULES[name]}", base_url, f"{folder}/peer.sqlite3"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, cwd=ROOT, env=_environment(), text=True, **pipes) as process:
            yield Peer(name, process)


@dataclass(frozen=True)
class Stack:
    process: psutil.Process
    url: str
    name = "Daphne, openai and SQLite alone"

    def run(self, conversations, turns, watched=False):
        """As a peer's, but the messages come by HTTP, as the console's do."""
        before = sum(self.process.cpu_times()[:2])
        seconds = asyncio.run(drive([self.url], "unused", new_chats(conversations), turns))
        return seconds, sum(self.process.cpu_times()[:2]) - before


@contextmanager
def running_stack(base_url):
    port = free_port()
    command = [sys.executable, "-m", "daphne", "-v0", "-p", str(port), f"{__package__}.stack:application"]
    with tempfile.TemporaryDirectory() as folder:
        environment = _environment() | {"OPENAI_BASE_URL": base_url, "DATABASE": f"{folder}/stack.sqlite3"}
        with psutil.Popen(command, cwd=ROOT, env=environment) as process:
            try:
                eventually(lambda: any(one.status == "LISTEN" for one in process.net_connections()))
                yield Stack(process, f"http://127.0.0.1:{port}")
            finally:
                process.kill()
