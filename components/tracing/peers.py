"""Talking to the other processes of a cluster. Any of it may be lost, so the database has the last word."""

import asyncio
import inspect
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import orjson
from django.conf import settings
from django.db import Error
from django.utils.translation import gettext_noop

from components.models import Process, database
from components.models.fields import new_id
from components.models.processes import lock_holders
from components.tracing.background import Background
from components.tracing.live import Live

_EVERYONE = "processes"
_SECONDS_BETWEEN_CHECKS = 5
_SECONDS_BETWEEN_LOOKS_FOR_LIFE = 0.5


def _topic_of(process_id: int) -> str:
    return f"process.{process_id}"


async def _give_up_at_its_death(process: Process, answer: asyncio.Future[Any]) -> None:
    """Its lock ends with it, long before its silence would tell."""
    while not answer.done():
        await asyncio.sleep(_SECONDS_BETWEEN_LOOKS_FOR_LIFE)
        with suppress(Error):
            if process.id not in await database.read(lock_holders):
                answer.cancel()


def _has_come(answer: asyncio.Future[Any]) -> bool:
    return answer.done() and not answer.cancelled()


class Peers:
    """Tells and asks the other processes. Outside a cluster there are none, and it hears only itself."""

    def __init__(self, live: Live) -> None:
        self._answering: set[str] = set()
        self.handlers: dict[str, Callable[..., Any]] = {
            "is_working_on": lambda question: question in self._answering
        }
        """By name: plain or async functions that take and return JSON values."""
        self._live = live
        self._questions: dict[str, asyncio.Future[Any]] = {}
        self._listening = Background(gettext_noop("listening to other processes"))
        self._handling = Background(gettext_noop("acting on word from another process"))

    async def connect(self) -> None:
        channel = await self._live.layer.new_channel()
        for topic in (_EVERYONE, _topic_of(settings.PROCESS_ID)):
            await self._live.watch(topic, channel)
        self._listening.repeat(partial(self._take_next, channel), seconds=0)

    def close(self) -> None:
        self._listening.cancel()
        self._handling.cancel()

    def tell(self, name: str, **arguments: Any) -> None:
        """Call the handler of this name in every process, this one first. It must be a plain function."""
        if handler := self.handlers.get(name):
            handler(**arguments)
        self.tell_others(name, **arguments)

    def tell_others(self, name: str, **arguments: Any) -> None:
        if settings.IN_CLUSTER:
            self._post(_EVERYONE, "told", name, arguments)

    async def others(self, role: str = "") -> list[Process]:
        living = await database.read(Process.living) if settings.IN_CLUSTER else []
        return [one for one in living if one.id != settings.PROCESS_ID and role in ("", one.role)]

    async def lead(self) -> Process | None:
        return next((one for one in await self.others() if one.leads), None)

    async def ask(self, process: Process, seconds: float, name: str, /, **arguments: Any) -> Any:
        """What its handler of this name returns, as JSON. Raises TimeoutError.

        A long wait ends early if the process has died, or if the question or its answer was lost.
        """
        with self._asking(process, name, arguments) as (question, answer):
            async with asyncio.timeout(seconds):
                await asyncio.wait([answer], timeout=_SECONDS_BETWEEN_CHECKS)
                while not answer.done() and await self._is_working_on(process, question):
                    await asyncio.wait([answer], timeout=_SECONDS_BETWEEN_CHECKS)
        if not _has_come(answer):
            raise TimeoutError
        return answer.result()

    async def ask_each(
        self, processes: Collection[Process], seconds: float, name: str, /, **arguments: Any
    ) -> dict[Process, Any]:
        """The answers that came in time."""
        answers = {}

        async def ask(process: Process) -> None:
            with suppress(TimeoutError):
                answers[process] = await self.ask(process, seconds, name, **arguments)

        await asyncio.gather(*map(ask, processes))
        return answers

    async def _is_working_on(self, process: Process, question: str) -> bool:
        with self._asking(process, "is_working_on", {"question": question}) as (_, answer):
            await asyncio.wait([answer], timeout=settings.LIMITS.silent_seconds)
        return _has_come(answer) and answer.result()

    @contextmanager
    def _asking(
        self, process: Process, name: str, arguments: Any
    ) -> Iterator[tuple[str, asyncio.Future[Any]]]:
        question, answer = new_id(), asyncio.Future[Any]()
        self._questions[question] = answer
        self._post(_topic_of(process.id), "asked", name, arguments, question)
        watching = self._listening.spawn(_give_up_at_its_death(process, answer))
        try:
            yield question, answer
        finally:
            watching.cancel()
            del self._questions[question]

    def _post(self, topic: str, kind: str, name: str, content: Any, question: str = "") -> None:
        body = orjson.dumps(content, default=str, option=orjson.OPT_NON_STR_KEYS)
        self._live.publish(topic, kind, name=name, body=body, question=question, sender=settings.PROCESS_ID)

    async def _take_next(self, channel: str) -> None:
        event = await self._live.layer.receive(channel)
        if event["sender"] != settings.PROCESS_ID:
            self._handling.spawn(self._handle(event))

    async def _handle(self, event: dict[str, Any]) -> None:
        name, content = event["name"], orjson.loads(event["body"])
        if event["type"] == "live.answered":
            if (waiting := self._questions.get(event["question"])) and not waiting.done():
                waiting.set_result(content)
        elif handler := self.handlers.get(name):
            self._answering.add(event["question"])
            try:
                answer = handler(**content)
                if inspect.isawaitable(answer):
                    answer = await answer
            finally:
                self._answering.discard(event["question"])
            if event["type"] == "live.asked":
                self._post(_topic_of(event["sender"]), "answered", name, answer, event["question"])
