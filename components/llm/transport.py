"""Sends HTTP requests to providers. It is slow to import, so only the client does that, in a thread."""

import errno
from collections.abc import AsyncGenerator, Iterator
from functools import lru_cache
from typing import Any
from urllib.request import getproxies

import aiohttp
import httpx2
import socksio
from openai import (
    APIConnectionError,
    APIStatusError,
    AsyncOpenAI,
    DefaultAioHttpClient,
    Omit,
    RequestOptions,
    omit,
)

from components.llm import wire_json
from components.llm.endpoint import Endpoint, Form
from components.llm.failures import Failure, fell_silent, http_failure
from components.llm.gathering import GatheredReads
from components.llm.presets import ANTHROPIC
from components.sdk.llm import LLMConfigurationError, LLMTimeoutError

_CONNECT_SECONDS = 5
_POOL = httpx2.Limits(max_connections=1000, keepalive_expiry=30)
_NETWORK_ERRORS = (
    APIConnectionError,
    httpx2.HTTPError,
    httpx2.InvalidURL,
    aiohttp.ClientError,
    socksio.SOCKSError,
)
# The package would make each anew for every request. It sends no idempotency key, and we add the API key.
_USUAL_OPTIONS: RequestOptions = {"max_retries": 0, "idempotency_key": "unused", "security": {}}
_THIS_MACHINE = ("*localhost", "127.0.0.0/8", "0.0.0.0", "[::1]")


class _NeutralClient(AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, str | Omit]:
        """Leaves out what the package takes from OPENAI_* variables: it is not for other providers."""
        return {
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": self.user_agent,
        }


class Transport:
    """One connection pool for all providers. Each request brings its own URL and key."""

    def __init__(self, only_proxy: str | None = None) -> None:
        try:
            # Without `only_proxy`, it reads the system's proxies and NO_PROXY now.
            routes = {} if only_proxy else _special_routes()
            http = DefaultAioHttpClient(limits=_POOL, follow_redirects=False, proxy=only_proxy, mounts=routes)
        except (ValueError, httpx2.InvalidURL):
            raise Failure(
                "A proxy variable holds no http:// or socks5:// URL.", LLMConfigurationError
            ) from None
        for name in ("Accept", "User-Agent"):  # Each request has its own, and replacing them takes time.
            del http.headers[name]
        self._client = _NeutralClient(api_key="unused", base_url="unused:", max_retries=0, http_client=http)

    async def request(
        self, endpoint: Endpoint, path: str, body: Any = None, minds_silence: bool = True
    ) -> AsyncGenerator[bytes, None]:
        """POST the body, or GET if there is none, and yield each read. Raises Failure.

        Without `minds_silence` the caller keeps that time, which spares aiohttp three timers for each read.
        """
        url = endpoint.base_url + path
        timeout = _timeout(endpoint.silence_seconds if minds_silence else None)
        content, content_type = _encoded(body)
        options = _USUAL_OPTIONS | {"headers": _credentials(endpoint) | content_type, "timeout": timeout}
        try:
            if body is None:
                response = await self._client.get(url, cast_to=httpx2.Response, options=options)
            else:
                response = await self._client.post(
                    url, cast_to=httpx2.Response, options=options, stream=True, **content
                )
            try:
                reads = GatheredReads(response)
                while (received := await reads.next()) is not None:
                    yield received
            finally:
                await response.aclose()
        except APIStatusError as error:
            raise http_failure(error.status_code, error.response.text, error.response.headers) from None
        except _NETWORK_ERRORS as error:
            raise _network_failure(error, endpoint) from None

    async def close(self) -> None:
        await self._client.close()


@lru_cache(16)  # Making one takes as long as decoding a short reply.
def _timeout(silence_seconds: float | None) -> httpx2.Timeout:
    return httpx2.Timeout(silence_seconds, connect=_CONNECT_SECONDS)


def _encoded(body: Any) -> tuple[dict[str, Any], dict[str, str]]:
    """The client's arguments for a body, and its header unless it is JSON."""
    if isinstance(body, Form):
        return {"body": body.fields, "files": {"file": body.file}}, {"Content-Type": "multipart/form-data"}
    return {"content": wire_json.encode(body)}, {}


def _special_routes() -> dict[str, httpx2.AsyncBaseTransport | None]:
    """The routes that differ from what the client makes of the proxy variables."""
    if not (proxies := getproxies()):
        return {}
    # A proxy's own localhost is not ours, so a local model is always reached directly.
    routes: dict[str, httpx2.AsyncBaseTransport | None] = {f"all://{host}": None for host in _THIS_MACHINE}
    for scheme, proxy in proxies.items():
        if scheme in ("http", "https", "all") and proxy.lower().startswith("socks"):
            # aiohttp, which is otherwise used for its speed, does not speak SOCKS.
            routes[f"{scheme}://"] = httpx2.AsyncHTTPTransport(proxy=proxy, limits=_POOL)
    return routes


def _credentials(endpoint: Endpoint) -> dict[str, str | Omit]:
    key = endpoint.api_key
    headers: dict[str, str | Omit] = {"Authorization": f"Bearer {key}" if key else omit}
    if endpoint.base_url == ANTHROPIC.base_url:  # Its list of models belongs to its native API.
        headers |= {"x-api-key": key, "anthropic-version": "2023-06-01"}
    return headers


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _network_failure(error: Exception, endpoint: Endpoint) -> Failure:
    # The package reports a refused connection as a time-out, so go by what aiohttp raised.
    causes = list(_chain(error))
    from_aiohttp = [cause for cause in causes if isinstance(cause, aiohttp.ClientError)]
    through_socks = [cause for cause in causes if isinstance(cause, httpx2.HTTPError | socksio.SOCKSError)]
    origin = [*from_aiohttp, *through_socks, error][0]
    host = endpoint.host
    match origin:
        case aiohttp.ClientProxyConnectionError() | aiohttp.ClientHttpProxyError():
            # Its text is left out, since it may quote the proxy's password.
            return Failure("The proxy is down or refused the request. Check HTTPS_PROXY.", transient=True)
        case httpx2.ProxyError() | httpx2.ConnectError() | socksio.SOCKSError():
            failure = Failure(f"The SOCKS proxy is down, or gave no connection to {host}.", transient=True)
        case aiohttp.ClientConnectorDNSError():
            failure = Failure(f"The host {host} was not found. Check the base URL.", transient=True)
        case aiohttp.ClientConnectorCertificateError():
            failure = Failure(
                f"The TLS certificate on the way to {host} is not trusted. "
                "For a private authority, set SSL_CERT_FILE."
            )
        case aiohttp.ClientSSLError():
            failure = Failure(f"No secure connection to {host} could be made (TLS error).")
        case aiohttp.ClientConnectorError():
            failure = Failure(f"Cannot connect to {host}.", transient=True)
            if origin.errno == errno.ECONNREFUSED or isinstance(origin.os_error, ConnectionRefusedError):
                failure.cause = f"Connection refused at {host}. Is it running?"
        case aiohttp.ConnectionTimeoutError() | httpx2.ConnectTimeout():
            failure = Failure(f"Connecting to {host} timed out.", LLMTimeoutError, transient=True)
        case aiohttp.ServerTimeoutError() | httpx2.TimeoutException():
            failure = fell_silent(endpoint.silence_seconds)
        case aiohttp.InvalidURL() | httpx2.InvalidURL():
            failure = Failure("The base URL is invalid.", LLMConfigurationError)
        case _:
            failure = Failure("The connection closed before the reply was complete.", transient=True)
    failure.body = f"{type(origin).__name__}: {origin}"
    return failure
