"""Once a reply streams, its chunks are read in groups."""

import asyncio
import socket
import struct
from contextlib import aclosing, asynccontextmanager

import pytest

from components.llm.endpoint import Endpoint
from components.llm.failures import Failure
from components.llm.transport import Transport

# More would wait in the sender for an acknowledgement, and a reset drops those.
PIECES = [b"%d," % number for number in range(9)]


async def let_the_client_read():
    """It is on the same loop, and this is enough for it if it wants to."""
    for _ in range(20):
        await asyncio.sleep(0)


async def trickle(reader, writer, pieces, after_each=let_the_client_read):
    await reader.readuntil(b"{}")
    writer.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
    for piece in pieces:
        writer.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        await after_each()


@asynccontextmanager
async def reads_from(serve, tls=None):
    transport = Transport()
    async with await asyncio.start_server(serve, "127.0.0.1", 0, ssl=tls) as server:
        address = f"{'https' if tls else 'http'}://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        try:
            yield transport.request(Endpoint(address, "", "m", 60), "/chat/completions", {})
        finally:
            await transport.close()


@pytest.mark.parametrize("has_tls", [False, True])
@pytest.mark.parametrize("is_reset", [False, True])
async def test_a_cut_connection_loses_none_of_what_was_gathering(certified, has_tls, is_reset):
    async def trickle_and_hang_up(reader, writer):
        await trickle(reader, writer, PIECES)
        if is_reset:
            at_once = struct.pack("ii", 1, 0)
            writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, at_once)
        writer.transport.abort()

    received, failure = [], None
    async with reads_from(trickle_and_hang_up, certified("127.0.0.1") if has_tls else None) as reads:
        try:
            async for read in reads:
                received.append(read)
        except Failure as error:
            failure = error
    assert "closed before" in failure.cause
    assert b"".join(received) == b"".join(PIECES)
    assert len(received) < len(PIECES)


async def test_the_end_of_a_reply_is_read_without_a_rest():
    """Its reader would give up first, and the next request need a new connection."""
    has_read_all = asyncio.Event()

    async def end_a_moment_later(reader, writer):
        await trickle(reader, writer, [*PIECES, b"data: [DONE]\n\n"])
        await has_read_all.wait()
        writer.write(b"0\r\n\r\n")
        writer.close()

    async with reads_from(end_a_moment_later) as reads:
        while b"[DONE]" not in await anext(reads):
            pass
        has_read_all.set()
        end = asyncio.ensure_future(anext(reads, None))
        await let_the_client_read()
        assert end.result() is None


async def test_replies_are_read_on_one_beat_whenever_they_began(monkeypatch):
    loop, rests = asyncio.get_running_loop(), []
    call_at = loop.call_at

    def noting_rests(when, callback, *arguments, **options):
        if getattr(callback, "__name__", "") == "resume_reading":
            rests.append((loop.time(), when))
        return call_at(when, callback, *arguments, **options)

    async def answer_each_read(reader, writer):
        await trickle(reader, writer, PIECES, after_each=was_read.get)
        writer.close()

    monkeypatch.setattr(loop, "call_at", noting_rests)
    for _ in range(2):
        was_read = asyncio.Queue()
        async with reads_from(answer_each_read) as reads, aclosing(reads):
            for piece in PIECES:
                assert await anext(reads) == piece
                was_read.put_nowait(piece)
    for (began, first_end), *later in (rests[:5], rests[5:]):
        assert first_end - began <= 0.05
        beats = [end / 0.1 for _, end in later]
        assert len(beats) == 4
        assert beats == pytest.approx([round(beat) for beat in beats], abs=0.001)
