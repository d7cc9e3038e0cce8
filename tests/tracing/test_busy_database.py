"""New work is refused while the line for the database is stuck, but only if none of it has run."""

import asyncio
import threading

import pytest
from django.db import OperationalError

from components.models import database
from components.models.database.threads import _THREADS_FOR_POSTGRESQL as MOST_THREADS

pytestmark = pytest.mark.django_db(transaction=True)


async def test_work_that_waits_too_long_is_refused_and_never_runs(monkeypatch):
    monkeypatch.setattr(database, "_SECONDS_IN_LINE", 0)
    may_go_on, ran = threading.Event(), []
    stuck = asyncio.gather(*(database.read(may_go_on.wait, 10) for _ in range(MOST_THREADS)))
    await asyncio.sleep(0)
    with pytest.raises(OperationalError, match="busy"):
        await database.unless_busy(lambda: ran.append("refused"))
    may_go_on.set()
    await stuck
    await database.read(ran.append, "later")
    assert ran == ["later"]


async def test_work_that_has_begun_is_waited_for(monkeypatch):
    loop, may_go_on, has_begun = asyncio.get_running_loop(), threading.Event(), threading.Event()
    call_later = loop.call_later

    def run_out_of_patience(refuse):
        has_begun.wait(10)
        refuse()
        may_go_on.set()

    def work():
        has_begun.set()
        return may_go_on.wait(10)

    monkeypatch.setattr(loop, "call_later", lambda _, refuse: call_later(0, run_out_of_patience, refuse))
    assert await database.unless_busy(work)
