"""The server's resident memory, and the time that it takes to start."""

import asyncio
import resource
import time
from statistics import median

import httpx2

from tests.benchmarks.runtime.console import running_console
from tests.benchmarks.runtime.load import client_for, drive, new_chats, open_socket
from tests.benchmarks.runtime.results import Result

_SOCKETS = 2000
_SECONDS_TO_SETTLE = 5
_AT_ONCE = 50
_TURNS_A_CHAT = 10
_FLAT = 1.1
# A tenth more than the first release took.
_IDLE_MEGABYTES, _START_SECONDS = 163, 1.8


async def _megabytes_with_sockets(console):
    async def listen(socket):
        """Reading also answers the server's pings, without which it would hang up."""
        async for _ in socket:
            pass

    async def open_some(chats):
        for chat in chats:
            socket = await open_socket(client, console.server.url, console.cookie, chat)
            await socket.receive_json()
            listeners.append(asyncio.create_task(listen(socket)))

    listeners = []
    async with client_for(console.token) as client:
        await asyncio.gather(*(open_some(new_chats(_SOCKETS // 10)) for _ in range(10)))
        assert not any(listener.done() for listener in listeners), "The server has closed a socket."
        return console.megabytes


def memory(provider, quick):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 4 * _SOCKETS), most))
    with running_console(f"{provider}/direct/v1", tools=0) as console:
        # So that all which a page or a model request needs is loaded.
        console.login.get("/", follow_redirects=True).raise_for_status()
        console.run(1, 1)
        time.sleep(_SECONDS_TO_SETTLE)
        idle = console.megabytes
        yield Result("Memory, idle", f"{idle:.0f} MB", f"{_IDLE_MEGABYTES} MB", idle <= _IDLE_MEGABYTES)
        added = asyncio.run(_megabytes_with_sockets(console)) - idle
        yield Result("Memory added by 2,000 open sockets", f"{added:.0f} MB", "100 MB", added < 100)


def flat_memory(provider, quick):
    """Conversations come and go throughout."""
    turns, sizes = 2000 if quick else 20_000, []
    with running_console(f"{provider}/instant/v1") as console:
        for _ in range(turns // (_AT_ONCE * _TURNS_A_CHAT)):
            asyncio.run(drive([console.server.url], console.token, new_chats(_AT_ONCE), _TURNS_A_CHAT))
            sizes.append(console.megabytes)
        console.check_stored(turns)
    print("  MB:", *(f"{size:.0f}" for size in sizes))
    early, last = sizes[len(sizes) // 4 - 1], sizes[-1]
    found = f"{early:.0f} MB after a quarter, {last:.0f} MB at the end"
    yield Result(f"Memory over {turns:,} turns", found, "flat, within 10%", last <= early * _FLAT)


def start(provider, quick):
    with (
        running_console(f"{provider}/direct/v1", tools=0) as console,
        httpx2.Client(trust_env=False, timeout=60) as client,
    ):
        server, times, to_a_page = console.server, [], []
        for _ in range(2 if quick else 5):
            server.stop()
            started = time.perf_counter()
            server.start()
            client.get(f"{server.url}/healthz").raise_for_status()
            times.append(time.perf_counter() - started)
            client.get(f"{server.url}/sign-in/").raise_for_status()
            to_a_page.append(time.perf_counter() - started)
    took = median(times)
    found = f"{took:.1f} s ({median(to_a_page):.1f} s to a first page)"
    yield Result("Warm start to `/healthz`", found, f"{_START_SECONDS} s", took <= _START_SECONDS)
