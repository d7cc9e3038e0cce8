"""Reading a streamed reply several chunks at a time.

To wake for each costs more than to decode it. With 100 chunks that come 10 ms apart, this takes two fifths
off a watched turn's CPU. All replies are read on the same beat of the clock, so that the process wakes once
for all of them. With five at once, that takes off another sixth.

Between reads the socket is left alone, so the chunks wait in the operating system. To sleep would lose text:
aiohttp and asyncio's TLS both drop what they have buffered when a connection is cut.
"""

import asyncio
from typing import Any

import httpx2

_READS_WITHOUT_REST = 4
_TRICKLE_BYTES = 8192
# Once an answer is well ahead of its reader, finer steps show them nothing more.
_BEAT_SECONDS = 0.1


class GatheredReads:
    def __init__(self, response: httpx2.Response) -> None:
        self._stream = response.stream
        self._pieces = response.aiter_bytes()
        self._reads = 0
        self._latest = b""

    async def next(self) -> bytes | None:
        """None at the end."""
        socket = _socket_of(self._stream) if self._trickles() else None
        if socket and socket.is_reading():
            received = await self._after_a_rest(socket)
        else:
            received = await anext(self._pieces, None)
        self._reads, self._latest = self._reads + 1, received or b""
        return received

    def _trickles(self) -> bool:
        if self._reads < _READS_WITHOUT_REST or len(self._latest) >= _TRICKLE_BYTES:
            return False
        # Its reader now waits only briefly for the end, and without that drops the connection.
        return not self._latest.rstrip().endswith(b"[DONE]")

    async def _after_a_rest(self, socket: asyncio.Transport) -> bytes | None:
        # A short reply may end during its first rest, so that one is shorter.
        beat = _BEAT_SECONDS / 2 if self._reads == _READS_WITHOUT_REST else _BEAT_SECONDS
        loop = asyncio.get_running_loop()
        socket.pause_reading()
        resuming = loop.call_at((loop.time() // beat + 1) * beat, socket.resume_reading)
        try:
            return await anext(self._pieces, None)
        finally:
            # If the rest of the reply was buffered already, the socket is now back in the pool.
            resuming.cancel()
            socket.resume_reading()


def _socket_of(stream: Any) -> asyncio.Transport | None:
    """The one beneath any TLS. The way to it is private: if that changes, chunks are read singly."""
    try:
        layer = stream._stream._aiohttp_response.connection.transport
        while layer.get_extra_info("ssl_object"):
            layer = layer._ssl_protocol._transport
    except AttributeError:  # Also once the reply has ended.
        return None
    socket: asyncio.Transport = layer
    return socket
