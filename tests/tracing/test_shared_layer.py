"""A cluster's channel layer, on a real Redis whose line is cut."""

import asyncio
import uuid
from urllib.parse import urlsplit

import pytest
from redis import RedisError
from redis.asyncio import Connection

from components.tracing.shared_layer import SharedLayer
from tests.support.relays import Line
from tests.support.services import running_redis


async def until_heard(layer, group, channel):
    """What is sent before a subscription is in place is lost, so it is sent until it comes."""
    news, heard = {"type": uuid.uuid4().hex}, None
    while heard != news:
        hearing = asyncio.ensure_future(layer.receive(channel))
        while not hearing.done():
            layer.post(group, news)
            await asyncio.wait([hearing], timeout=0.05)
        heard = hearing.result()


async def test_a_group_that_no_one_heard_loses_nothing_once_it_is_watched():
    with running_redis() as url:
        layer = SharedLayer(hosts=[url])
        async with asyncio.timeout(60):
            await layer.group_add("watched", first := await layer.new_channel())
            layer.post("unwatched", {"type": "lost"})
            await until_heard(layer, "watched", first)
            await layer.group_add("unwatched", second := await layer.new_channel())
            await until_heard(layer, "watched", first)  # By then the second subscription is in place too.
            for number in range(3):
                layer.post("unwatched", {"type": "news", "number": number})
            assert [(await layer.receive(second))["number"] for _ in range(3)] == [0, 1, 2]
        await layer.flush()


async def test_only_the_task_that_receives_connects_again():
    """If a page that comes or goes did, both tasks would read the handshake, and publishing would stall."""
    connecting, has_tried = [], asyncio.Event()

    class Watched(Connection):
        async def _connect(self):
            connecting.append(asyncio.current_task())
            has_tried.set()
            await super()._connect()

    with running_redis() as url, Line(urlsplit(url).port) as line:
        host = {"address": f"redis://127.0.0.1:{line.port}", "connection_class": Watched}
        layer = SharedLayer(hosts=[host])
        async with asyncio.timeout(60):
            channel = await layer.new_channel()
            for group in ("staying", "leaving"):
                await layer.group_add(group, channel)
            await until_heard(layer, "staying", channel)

            connecting.clear()
            has_tried.clear()
            line.cut()
            await has_tried.wait()
            with pytest.raises(RedisError):
                await layer.new_channel()
            await layer.group_discard("leaving", channel)
            assert asyncio.current_task() not in connecting

            line.mend()
            await until_heard(layer, "staying", channel)
            await layer.group_add("new", newcomer := await layer.new_channel())
            await until_heard(layer, "new", newcomer)
        await layer.flush()
