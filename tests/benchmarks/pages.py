"""How long every page of the dashboard takes, with 100,000 turns and 1,000 components.

    python -m tests.benchmarks.pages

The time is that of a whole request to a real server over the loopback. Exits with 1 if any page's median
breaks the promise. With --home the installation is kept, and a second run need not fill it again.
"""

import argparse
import math
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import django

from tests.benchmarks.runtime.console import wait_for_the_index
from tests.support.provider import ScriptedProvider
from tests.support.server import Server
from tests.web.every_page import every_page, fill, take_real_turns, write_departments
from tests.web.support import Login

PROMISED_MS = 150
_TEAM = 20


def processor_seconds(process):
    """Linux numbers a process's CPU clock like this. Python has no clock_getcpuclockid."""
    return time.clock_gettime(~process.pid << 3 | 2) if sys.platform == "linux" else math.nan


def milliseconds(login, address):
    """By the wall clock, and of the server's processor time, which other work on the machine affects less."""
    started, used = time.perf_counter(), processor_seconds(login.server.process)
    login.get(address).raise_for_status()
    return (time.perf_counter() - started) * 1000, (processor_seconds(login.server.process) - used) * 1000


def measure(server, rounds):
    """Round by round, so that a busy moment of the machine does not fall on one page alone."""
    login = Login(server)
    pages = every_page(server, login)
    times = {route: [] for route in pages}
    for _ in range(rounds):
        for route, address in pages.items():
            times[route].append(milliseconds(login, address))
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=100_000)
    parser.add_argument("--components", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--home", type=Path)
    options = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    with tempfile.TemporaryDirectory() as scratch, ScriptedProvider() as provider:
        server = Server(options.home or scratch, provider, MOFOX_RETRY_SECONDS=0.01)
        if not any(server.plugins.iterdir()):
            write_departments(server, options.components)
            with server:
                take_real_turns(server)
            fill(server, options.turns, _TEAM)
        with server:
            # Or the pages would be timed beside the indexing of the whole history.
            wait_for_the_index(server, timeout=1800)
            times = measure(server, options.rounds)
    print(f"{'median':>7} {'most':>7} {'CPU':>7}  ms; load average {os.getloadavg()[0]:.1f}")
    rows = []
    for route, taken in times.items():
        waited, worked = zip(*taken, strict=True)
        rows.append((statistics.median(waited), max(waited), statistics.median(worked), route))
    for median, most, worked, route in sorted(rows, reverse=True):
        print(f"{median:7.0f} {most:7.0f} {worked:7.0f}  {route}")
    return int(max(rows)[0] >= PROMISED_MS)


if __name__ == "__main__":
    sys.exit(main())
