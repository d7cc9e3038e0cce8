"""The first release, from the repository's history, to be measured beside today's console."""

import subprocess
import sys
import tempfile
from contextlib import contextmanager

from tests.benchmarks.runtime.console import UNLIMITED, Console
from tests.support.server import ROOT, Server

_COMMIT = "b8550d4"


@contextmanager
def running_release(base_url):
    """A new installation. It has no token, so only its pages and sockets can be used."""
    with tempfile.TemporaryDirectory() as source, tempfile.TemporaryDirectory() as home:
        archive = subprocess.run(["git", "archive", _COMMIT], cwd=ROOT, stdout=subprocess.PIPE, check=True)
        subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
        settings = {"OPENAI_BASE_URL": base_url, "MOFOX_MODEL": "scripted", "PYTHONPATH": None, **UNLIMITED}
        with Server(home, command=[sys.executable, f"{source}/manage.py"], **settings) as server:
            yield Console(server, token=None)
