"""The least that the console's stack can do for a standard turn: Daphne, the openai package and SQLite.

It stores the message before it asks, and then the answer with what was sent. It has no Django, sign-in,
policy, plugins, history fitting, search index or pages, so no host on this stack can be faster.
"""

import os
import sqlite3
from collections import defaultdict
from functools import cache

import httpx2
import openai
import orjson

from tests.benchmarks.runtime.peers.bare import converse

_histories = defaultdict(list)


@cache
def _database():
    database = sqlite3.connect(os.environ["DATABASE"], isolation_level=None)
    database.executescript(
        "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
        "CREATE TABLE said (chat, text, trace); CREATE INDEX by_chat ON said (chat)"
    )
    return database


@cache
def _client():
    return openai.AsyncOpenAI(api_key="unused", http_client=openai.DefaultAioHttpClient())


async def _lines_of_reply(body):
    reply = await _client().post("/chat/completions", cast_to=httpx2.Response, content=body, stream=True)
    return (await reply.aread()).splitlines()


async def application(scope, receive, send):
    given = orjson.loads((await receive())["body"])
    chat, store = given["chat_id"], "INSERT INTO said VALUES (?, ?, ?)"
    _database().execute(store, (chat, given["text"], None))
    answer = await converse(_histories[chat], _lines_of_reply)
    _database().execute(store, (chat, answer, orjson.dumps(_histories[chat][-4:])))
    await send(
        {"type": "http.response.start", "status": 200, "headers": [(b"content-type", b"application/json")]}
    )
    await send({"type": "http.response.body", "body": orjson.dumps({"replies": [{"text": answer}]})})
