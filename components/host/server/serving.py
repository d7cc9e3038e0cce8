"""Serving on Daphne, with the console on the same event loop."""

import asyncio
import ctypes
import gc
import platform
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from typing import Any

from django.conf import settings

from components.host.console import Console
from components.host.deployment import CannotRun
from components.models import Process

# With the usual 700, the objects of turns in flight are walked over and over.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGE_BLOCK_BYTES = 1 << 20
_OPEN_FILES = 16_384
_SOCKET_MESSAGE_BYTES = 16 * 1024 * 1024


def console_as(role: Process.Role) -> Console:
    """The console of a process with this role in a cluster, or else of the only process."""
    if not settings.IN_CLUSTER:
        return Console()
    from components.host.cluster.member import Member  # Its packages are an extra.

    return Console(partial(Member, role=role))


def services_reached() -> AbstractContextManager[None]:
    """In a cluster, what it wraps waits for PostgreSQL."""
    if not settings.IN_CLUSTER:
        return nullcontext()
    from components.host.cluster.rejoining import once_it_can_join

    return once_it_can_join()


def serve(
    build_application: Callable[[Console], Any],
    host: str,
    port: int,
    on_listening: Callable[[Console, int], None],
    watch: bool = False,
) -> None:
    """Run until SIGINT or SIGTERM. Raises CannotRun."""
    # Importing this installs Twisted's reactor, which no other command should pay for.
    with _without_tls():
        from daphne.endpoints import build_endpoint_description_strings
        from daphne.server import twisted_loop

        from components.host.server.connection_limits import BoundedServer

    asyncio.set_event_loop(twisted_loop)
    console = console_as(Process.Role.WEB)
    application = build_application(console)

    def announce() -> None:
        on_listening(console, server.listening_addresses[0][1])

    with suppress(OSError):
        tempfile.gettempdir()  # It is chosen by a trial write, so on a full disk there would seem to be none.
    allow_many_sockets()
    tune_memory()
    # A shell starts background jobs with SIGINT ignored, and Twisted would leave it so.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    forwarded = settings.TRUST_PROXY_HEADERS
    server: Any = BoundedServer(
        application,
        endpoints=build_endpoint_description_strings(host=host, port=port),
        # Daphne would close a day-old socket in a way that tells browsers not to reconnect.
        websocket_timeout=-1,
        # Over Daphne's 1 MiB, a large QQ group's member list would drop the client's socket.
        websocket_max_message_size=_SOCKET_MESSAGE_BYTES,
        websocket_max_frame_size=_SOCKET_MESSAGE_BYTES,
        proxy_forwarded_address_header="X-Forwarded-For" if forwarded else None,
        proxy_forwarded_proto_header="X-Forwarded-Proto" if forwarded else None,
        # Not before the reactor runs, since only then does a signal stop it cleanly.
        ready_callable=lambda: twisted_loop.call_soon(announce),
    )
    # Daphne has no ASGI lifespan, so the console starts before its loop runs and stops after.
    try:
        twisted_loop.run_until_complete(console.start())
        if watch:
            twisted_loop.run_until_complete(console.watch())
        server.run()
    finally:
        twisted_loop.run_until_complete(console.stop())
    if server.abort_start:
        raise CannotRun(f"Cannot listen on {host}:{port}.")


@contextmanager
def _without_tls() -> Iterator[None]:
    """Twisted loads its TLS if it finds pyOpenSSL, which takes 0.1 s. We serve only plain HTTP with it."""
    is_hidden = "OpenSSL" not in sys.modules
    if is_hidden:
        sys.modules["OpenSSL"] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        if is_hidden:
            del sys.modules["OpenSSL"]


def tune_memory() -> None:
    """Set Python's garbage collector and the C allocator up for a server.

    Call it once the libraries are imported and before plugins are, since it never frees what exists now.
    """
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS, 5, 5)
    # Left alone, glibc keeps blocks as large as a photo in its heaps once it has freed the first.
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, _LARGE_BLOCK_BYTES)
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 4 * _LARGE_BLOCK_BYTES)


def allow_many_sockets() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
