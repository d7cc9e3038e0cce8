"""Reading a file in a process of its own, so that no file can slow, fill or crash the console."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any

from .blocks import BROKEN, Remark, Unreadable, gettext_noop
from .cutting import Cut
from .limits import MOST_SECONDS

_PASSAGES_AT_ONCE = 20
_SOURCE_ROOT = Path(__file__).parents[3]
_TOO_MUCH = gettext_noop(
    "The file takes more than 2 GB of memory or ten minutes to read. Split it into parts."
)


@dataclass(frozen=True)
class Step:
    done: float
    """From 0 to 1. Reading is the first half, and handing over the passages the second."""
    passages: list[tuple[Cut, list[str]]]
    """The next few, each with its terms."""
    remark: Remark | None = None


async def read_apart(name: str, path: Path) -> AsyncGenerator[Step]:
    """Raises Unreadable. Closing the generator ends the process."""
    async with _started(str(__package__), name, str(path)) as (process, errors):
        news = await _next(process, 1)
        while news and "read" in news[0]:
            yield Step(news[0]["read"] / 2, [])
            news = await _next(process, 1)
        if not news:
            raise await asyncio.to_thread(_why_it_ended, process, errors)
        if refused := news[0].get("refused"):
            raise Unreadable(refused["template"], **refused["values"])
        count, remark = news[0]["count"], news[0]["remark"] and Remark(**news[0]["remark"])
        for before in range(0, count, _PASSAGES_AT_ONCE):
            wanted = min(_PASSAGES_AT_ONCE, count - before)
            if len(news := await _next(process, wanted)) < wanted:
                raise await asyncio.to_thread(_why_it_ended, process, errors)
            passages = [(Cut(**one["passage"]), one["terms"]) for one in news]
            yield Step((1 + (before + wanted) / count) / 2, passages, remark)


async def text_apart(name: str, data: bytes, address: str) -> str:
    """As `whole.whole_text`. Cancelling it ends the process."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "file")
        await asyncio.to_thread(path.write_bytes, data)
        async with _started(f"{__package__}.whole", name, str(path), address) as (process, errors):
            if not (news := await _next(process, 1)):
                raise await asyncio.to_thread(_why_it_ended, process, errors)
    if refused := news[0].get("refused"):
        raise Unreadable(refused["template"], **refused["values"])
    return str(news[0]["text"])


@asynccontextmanager
async def _started(module: str, *arguments: str) -> AsyncIterator[tuple[subprocess.Popen[bytes], IO[bytes]]]:
    """The process, and the file that takes its errors."""
    search_path = os.pathsep.join(filter(None, [str(_SOURCE_ROOT), os.environ.get("PYTHONPATH")]))
    with tempfile.TemporaryFile() as errors:
        # Threads, since on Windows Daphne's loop has no subprocesses.
        process = await asyncio.to_thread(
            subprocess.Popen,
            [sys.executable, "-P", "-m", module, *arguments],
            env=os.environ | {"PYTHONPATH": search_path, "OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
        )
        try:
            yield process, errors
        finally:
            process.kill()
            await asyncio.to_thread(_clear_up, process)


async def _next(process: subprocess.Popen[Any], count: int) -> list[dict[str, Any]]:
    def read() -> list[dict[str, Any]]:
        return [json.loads(line) for line in islice(process.stdout or (), count) if line.endswith(b"\n")]

    try:
        return await asyncio.wait_for(asyncio.to_thread(read), MOST_SECONDS)
    except TimeoutError:
        raise Unreadable(_TOO_MUCH) from None


def _why_it_ended(process: subprocess.Popen[Any], errors: IO[bytes]) -> Unreadable:
    code = process.wait()
    errors.seek(0)
    printed = errors.read().decode(errors="replace").strip()
    ran_too_long = sys.platform != "win32" and code == -signal.SIGXCPU
    if ran_too_long or "MemoryError" in printed or "memory allocation" in printed:
        return Unreadable(_TOO_MUCH)
    return Unreadable(BROKEN, error=printed.rpartition("\n")[2][:200] or f"exit code {code}")


def _clear_up(process: subprocess.Popen[Any]) -> None:
    with process:
        process.wait()
