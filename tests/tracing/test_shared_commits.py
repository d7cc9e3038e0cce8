"""Turns that share a commit do not share their failures."""

import asyncio
import sqlite3
from contextlib import closing
from functools import partial

import pytest
from django.db import IntegrityError, OperationalError, connection

from components.conversation.inbound.receive import Chat
from components.models import Turn, database

pytestmark = pytest.mark.django_db(transaction=True)


def add_turn(stream_id, prompt):
    Turn.objects.create(stream_id=stream_id, level=2, prompt=prompt)
    if prompt == "refused":
        raise ValueError(prompt)
    return prompt


@pytest.mark.parametrize(
    ("erased", "prompt", "outcome"),
    [(False, "second", str), (False, "refused", ValueError), (True, "orphan", IntegrityError)],
)
def test_each_is_stored_once_unless_it_fails_itself(erased, prompt, outcome):
    """A foreign key is checked only at the commit, which does not say whose row it was."""
    stream = Chat("api", "web", "private", "shared").store()
    turns = [(stream.id, "first"), ("gone" if erased else stream.id, prompt), (stream.id, "last")]

    async def write_all():
        writes = [database.write_with_others(partial(add_turn, *turn)) for turn in turns]
        return await asyncio.gather(*writes, return_exceptions=True)

    first, middle, last = asyncio.run(write_all())
    assert (first, type(middle), last) == ("first", outcome, "last")
    stored = sorted(Turn.objects.values_list("prompt", flat=True))
    assert stored == ["first", "last", *([middle] if outcome is str else [])]


def test_a_lock_is_waited_out_once_for_all_who_share_the_commit():
    if connection.vendor != "sqlite":
        pytest.skip("Only SQLite's commits are shared.")
    stream, statements = Chat("api", "web", "private", "locked").store(), []

    def wait_briefly():
        connection.cursor().execute("PRAGMA busy_timeout = 1")
        connection.connection.set_trace_callback(statements.append)

    async def write_all():
        await database.read(wait_briefly)
        writes = [database.write_with_others(partial(add_turn, stream.id, one)) for one in "abc"]
        return await asyncio.gather(*writes, return_exceptions=True)

    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as other_program:
        other_program.execute("BEGIN IMMEDIATE")
        outcomes = asyncio.run(write_all())
    assert list(map(type, outcomes)) == [OperationalError] * 3
    assert statements == ["BEGIN IMMEDIATE"]
