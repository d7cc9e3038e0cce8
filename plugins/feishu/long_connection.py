"""The library's long connection, run on the console's own event loop.

Its `start()` blocks on a loop of the module's, cannot be stopped, and acknowledges an event as soon as a
synchronous handler returns. So `run` takes its place, over the library's frames, timings and reassembly.
Those are private, which is why the manifest pins one version.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qs, urlsplit

import aiohttp
from lark_channel.core.enum import LogLevel
from lark_channel.ws import client as library
from lark_channel.ws.enum import FrameType, MessageType
from lark_channel.ws.model import ClientConfig
from lark_channel.ws.pb.google.protobuf.message import DecodeError
from lark_channel.ws.pb.pbbp2_pb2 import Frame

from components.sdk import get_logger, task_api
from components.sdk.platforms.connecting import CannotConnect
from components.sdk.platforms.request_errors import NETWORK_FAILED, describe_failure

from .api import Api, ApiError, Refused
from .config import ConnectionSettings

logger = get_logger("feishu")

Take = Callable[[dict[str, Any]], Awaitable[bool]]
"""Is given an event, and says whether it is dealt with."""
Socket = aiohttp.ClientWebSocketResponse

_OPEN_SECONDS, _CLOSE_SECONDS, _HEARTBEAT_SECONDS = 10, 1, 40
_MOST_WAITING = 1000
"""Further events are handed back, and Feishu sends them again later."""


class LongConnection(library.Client):  # type: ignore[misc]
    def __init__(self, settings: ConnectionSettings, api: Api, take: Take) -> None:
        super().__init__(settings.app_id, "", log_level=LogLevel.WARNING, domain=settings.address)
        self._api, self._take = api, take
        self._tasks: set[asyncio.Task[None]] = set()

    async def run(self, on_open: Callable[[], None]) -> None:
        """Until the connection ends, with CannotConnect, or until it is cancelled."""
        socket, service = await self._open()
        try:
            self._start(self._keep_pinging(socket, service))
            on_open()
            async for message in socket:
                if message.type is aiohttp.WSMsgType.BINARY:
                    await self._read(socket, message.data)
            raise CannotConnect(
                f"The connection to Feishu was lost, and is opened again: {socket.close_code}"
            )
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, socket.close(), return_exceptions=True)

    async def _open(self) -> tuple[Socket, int]:
        try:
            found = await self._api.ask_for_socket(library.GEN_ENDPOINT_URI)
            if timings := found.get("ClientConfig"):
                self._configure(ClientConfig(timings))
            url = found["URL"]  # It holds a ticket, so it is never shown.
            async with asyncio.timeout(_OPEN_SECONDS):
                socket = await self._api.http.ws_connect(
                    url,
                    heartbeat=_HEARTBEAT_SECONDS,
                    timeout=aiohttp.ClientWSTimeout(ws_close=_CLOSE_SECONDS),
                )
        except Refused as refusal:
            raise CannotConnect(f"Feishu refused the long connection: {refusal}") from None
        except aiohttp.WSServerHandshakeError as error:
            reason = error.headers.get(library.HEADER_HANDSHAKE_MSG) if error.headers else None
            reason = reason or describe_failure(error)
            raise CannotConnect(f"Feishu refused the long connection: {reason}") from None
        except (ApiError, *NETWORK_FAILED) as error:
            cause = str(error) if isinstance(error, ApiError) else describe_failure(error)
            raise CannotConnect(f"Feishu could not be reached, and is tried again: {cause}") from None
        return socket, int(parse_qs(urlsplit(url).query)[library.SERVICE_ID][0])

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        task = task_api.create_task(work, daemon=True).task
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _keep_pinging(self, socket: Socket, service: int) -> None:
        while True:
            await _send(socket, library._new_ping_frame(service))
            await asyncio.sleep(self._ping_interval)

    async def _read(self, socket: Socket, data: bytes) -> None:
        frame = Frame()
        try:
            frame.ParseFromString(data)
            if frame.method == FrameType.CONTROL.value:
                await self._handle_control_frame(frame)
            elif (event := self._event_in(frame)) is None:
                return
            elif len(self._tasks) > _MOST_WAITING:
                await _answer(socket, frame, is_taken=False)
            else:
                self._start(self._take_and_answer(socket, frame, event))
        except (DecodeError, library.HeaderNotFoundException, KeyError, TypeError, ValueError) as error:
            logger.warning(f"A frame was dropped, because it cannot be read: {error!r}")

    def _event_in(self, frame: Frame) -> dict[str, Any] | None:
        """None until the last part of a large one has come."""
        headers = {header.key: header.value for header in frame.headers}
        if headers["type"] != MessageType.EVENT.value:
            return None
        whole = self._combine(headers["message_id"], int(headers["sum"]), int(headers["seq"]), frame.payload)
        return None if whole is None else dict(json.loads(whole))

    async def _take_and_answer(self, socket: Socket, frame: Frame, event: dict[str, Any]) -> None:
        await _answer(socket, frame, await self._take(event))


async def _answer(socket: Socket, frame: Frame, is_taken: bool) -> None:
    status = HTTPStatus.OK if is_taken else HTTPStatus.INTERNAL_SERVER_ERROR
    frame.payload = json.dumps({"code": status}).encode()
    await _send(socket, frame)


async def _send(socket: Socket, frame: Frame) -> None:
    with suppress(*NETWORK_FAILED):  # `run` hears of it too.
        await socket.send_bytes(frame.SerializeToString())
