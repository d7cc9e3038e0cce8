"""How much later than from the provider alone the playground's first token arrives."""

import asyncio
import time
from contextlib import AsyncExitStack, asynccontextmanager
from statistics import median

import aiohttp

from components.sdk import ChatStream
from tests.benchmarks.runtime.console import running_console
from tests.benchmarks.runtime.release import running_release
from tests.benchmarks.runtime.results import Result

_WARM_UP_ROUNDS = 3
_WHERE = {"chat": "benchmark", "platform": "web", "chat_type": "private"}
_STREAM_ID = ChatStream.generate_stream_id("web", user_id="playground:benchmark")
_SECONDS_TO_GO_IDLE = 0.05


async def _frame_where(socket, wanted):
    while not wanted(await socket.receive_json(timeout=30)):
        pass


async def _through_the_playground(browser, socket):
    """As the page sends it: a form, while the socket is being read."""
    started = time.perf_counter()
    sent = asyncio.ensure_future(browser.post("/playground/send/", data={"text": "Tell me more.", **_WHERE}))
    await _frame_where(socket, lambda frame: frame.get("draft"))
    elapsed = time.perf_counter() - started
    assert (await sent).status == 204
    await _frame_where(socket, lambda frame: frame.get("changed") == "turns")
    return elapsed


async def _provider_alone(client):
    """The very request that the console has just made."""
    body = await (await client.get("/last")).read()
    started = time.perf_counter()
    async with client.post("/direct/v1/chat/completions", data=body) as response:
        await response.content.readline()
        elapsed = time.perf_counter() - started
        await response.read()
    return elapsed


@asynccontextmanager
async def _playground_of(console):
    url = console.server.url
    headers = {"Cookie": console.cookie, "X-CSRFToken": console.login.http.cookies["mofox_csrf"]}
    async with (
        aiohttp.ClientSession(url, headers=headers) as browser,
        browser.ws_connect(f"/ws/playground/{_STREAM_ID}/", origin=url) as socket,
    ):
        yield browser, socket


async def _added_milliseconds(consoles, provider, rounds):
    """For each console. They take turns."""
    async with aiohttp.ClientSession(provider) as client, AsyncExitStack() as stack:
        added = {await stack.enter_async_context(_playground_of(console)): [] for console in consoles}
        for _ in range(_WARM_UP_ROUNDS + rounds):
            for playground, times in added.items():
                ours = await _through_the_playground(*playground)
                await asyncio.sleep(_SECONDS_TO_GO_IDLE)
                times.append(1000 * (ours - await _provider_alone(client)))
    return [times[_WARM_UP_ROUNDS:] for times in added.values()]


def first_token(provider, quick):
    base_url = f"{provider}/direct/v1"
    with running_console(base_url, tools=0) as console, running_release(base_url) as release:
        added, at_first = asyncio.run(_added_milliseconds([console, release], provider, 20 if quick else 60))
    ratio = median(added) / median(at_first)
    found = f"{median(added):.1f} ms, {ratio:.2f} times the first release's {median(at_first):.1f}"
    yield Result("Delay added before the first token, median", found, "1.1 times", ratio <= 1.1)
