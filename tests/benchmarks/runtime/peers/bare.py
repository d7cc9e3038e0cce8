"""The floor: the same two requests from a bare HTTP client, with nothing checked or stored."""

from collections import defaultdict
from contextlib import asynccontextmanager

import aiohttp
import orjson

from tests.benchmarks.runtime.peers.tools import FUNCTIONS, get_weather
from tests.benchmarks.runtime.standard import QUESTION

_TOOLS = [{"type": "function", "function": {"name": f.__name__, "description": f.__doc__}} for f in FUNCTIONS]


async def converse(messages, lines_of_reply):
    """Add a standard turn to the messages, and return its answer. `lines_of_reply` sends one request."""

    async def ask():
        body = orjson.dumps({"model": "scripted", "messages": messages, "tools": _TOOLS, "stream": True})
        chunks = [
            orjson.loads(line[6:]) for line in await lines_of_reply(body) if line.startswith(b"data: {")
        ]
        return [choice["delta"] for chunk in chunks for choice in chunk["choices"]]

    messages.append({"role": "user", "content": QUESTION})
    asked, _ = await ask()
    (call,) = asked["tool_calls"]
    result = await get_weather(**orjson.loads(call["function"]["arguments"]))
    messages += [asked, {"role": "tool", "tool_call_id": call["id"], "content": result}]
    answer = "".join(delta.get("content", "") for delta in await ask())
    messages.append({"role": "assistant", "content": answer})
    return answer


@asynccontextmanager
async def open_peer(base_url, database):
    histories = defaultdict(list)

    async def lines_of_reply(body):
        async with client.post(f"{base_url}/chat/completions", data=body) as response:
            return [line async for line in response.content]

    async def take_turn(chat):
        return await converse(histories[chat], lines_of_reply)

    async with aiohttp.ClientSession() as client:
        yield take_turn, None


if __name__ == "__main__":
    from tests.benchmarks.runtime.peers.serving import serve  # It needs uvloop, which only the peers have.

    serve(open_peer)
