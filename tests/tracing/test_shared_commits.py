"""Turns that share a commit do not share their failures."""

import asyncio
from functools import partial

import pytest
from django.db import IntegrityError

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
