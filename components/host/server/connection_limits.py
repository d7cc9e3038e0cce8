"""What Daphne leaves unbounded: a request's body, a visitor's frames, and what waits for a slow browser."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from typing import Any
from urllib.parse import unquote_to_bytes

import orjson
from daphne.http_protocol import HTTPFactory, WebRequest
from daphne.server import Server
from daphne.ws_protocol import WebSocketProtocol
from django.conf import settings

from components.runtime.disk import DISK_IS_FULL, is_full_disk, log_full_disk

_PAGE_SOCKETS = b"/ws/"
_VISITOR_SOCKETS = b"/ws/chat/"
# A visitor sends only a pass or a token, of at most 4,000 characters.
_VISITOR_MESSAGE_BYTES = 16_384
_SECONDS_TO_READ_A_REFUSAL = 5


class _Request(WebRequest):  # type: ignore[misc]
    """Past the limit or on a full disk, it answers at once, and throws away whatever still comes."""

    _bytes = 0
    _refused = False
    content: Any

    def __init__(self, *arguments: Any) -> None:
        # Django parses forms. Twisted would do it first, on the event loop, and Daphne ignores the result.
        super().__init__(*arguments, parsePOSTFormSubmission=False)

    def gotLength(self, length: int | None) -> None:
        self._check(length or 0)
        with self._writing_the_body():
            super().gotLength(length)

    def handleContentChunk(self, data: bytes) -> None:
        self._bytes += len(data)
        self._check(self._bytes)
        if not self._refused:
            with self._writing_the_body():
                super().handleContentChunk(data)
                self.content.flush()

    def requestReceived(self, *request_line: bytes) -> None:
        if self._refused:
            self.channel.loseConnection()
        else:
            super().requestReceived(*request_line)

    def _check(self, size: int) -> None:
        limit = settings.LIMITS.request_bytes
        if size > limit:
            self._refuse(b"413 Content Too Large", f"The request is over the limit of {limit} bytes.")

    @contextmanager
    def _writing_the_body(self) -> Iterator[None]:
        """Twisted keeps one of 100 kB or more in a temporary file."""
        try:
            yield
        except OSError as error:
            if not is_full_disk(error):
                raise
            log_full_disk(error)
            unfinished, self.content = self.content, BytesIO()
            if unfinished:
                with suppress(OSError):  # Closing tries the write once more.
                    unfinished.close()
            self._refuse(b"503 Service Unavailable", DISK_IS_FULL)

    def _refuse(self, status: bytes, detail: str) -> None:
        if self._refused:
            return
        self._refused, transport = True, self.channel.transport
        body = orjson.dumps({"detail": detail})
        transport.write(
            b"HTTP/1.1 %s\r\nConnection: close\r\nContent-Type: application/json\r\n"
            b"Content-Length: %d\r\n\r\n%s" % (status, len(body), body)
        )
        # Closing with data unread would reset the connection, and the client would lose the answer.
        self.channel.callLater(_SECONDS_TO_READ_A_REFUSAL, transport.abortConnection)


class _Factory(HTTPFactory):  # type: ignore[misc]
    def buildProtocol(self, address: Any) -> Any:
        protocol = super().buildProtocol(address)
        protocol.requestFactory = _Request
        return protocol


class _Socket(WebSocketProtocol):  # type: ignore[misc]
    _backlog = 0
    """What was sent since the network's buffer was last empty, but for the frame that filled it."""

    def onMessageFrameBegin(self, length: int) -> None:
        """Refuses by the frame's header. Autobahn's own limit would also hold for what we send."""
        super().onMessageFrameBegin(length)
        is_too_long = self.message_data_total_length > _VISITOR_MESSAGE_BYTES and not self.failedByMe
        if is_too_long and unquote_to_bytes(self.path).startswith(_VISITOR_SOCKETS):
            self.failByDrop = False  # So that the client is told why.
            reason = f"The message is over the limit of {_VISITOR_MESSAGE_BYTES} bytes."
            self._fail_connection(self.CLOSE_STATUS_CODE_MESSAGE_TOO_BIG, reason)

    def sendData(self, data: bytes, sync: bool = False, chopsize: int | None = None) -> None:
        """Write at once if nothing waits to be written, which halves the cost of a small frame.

        Twisted would first have the event loop watch the socket, and write on its next pass. Its buffer is
        private, so Twisted has an upper bound.
        """
        line = self.transport
        waits = self.send_queue or line.dataBuffer or line._tempDataLen
        if self.state == self.STATE_OPEN and line.connected and not waits:
            written = line.writeSomeData(data)
            if isinstance(written, int):  # Or else it is an error, which the usual way meets too.
                data = data[written:]
        if data:
            super().sendData(data, sync, chopsize)

    def serverSend(self, content: str | bytes, binary: bool = False) -> None:
        if self.state != self.STATE_OPEN and self.path.startswith(_PAGE_SOCKETS):
            return  # The page has left, and its consumer hears of that only after this frame.
        self._backlog = self._backlog + len(content) if self.transport.producerPaused else 0
        # A page reconnects and gets the current state. An adapter's peer would lose what was dropped.
        if self._backlog > settings.LIMITS.socket_backlog_bytes and self.path.startswith(_PAGE_SOCKETS):
            self.transport.abortConnection()
        else:
            super().serverSend(content, binary)


class BoundedServer(Server):  # type: ignore[misc]
    def listen_success(self, port: Any) -> None:
        port.factory, self.ws_factory.protocol = _Factory(self), _Socket
        super().listen_success(port)
