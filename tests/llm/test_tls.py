"""Reaching a provider over TLS, directly and through a proxy, with a certificate of a private authority."""

from base64 import b64encode

import pytest
import trustme

from components.sdk.llm import LLMAPIError
from tests.support.provider import say
from tests.support.relays import tls_in_front_of, tunnel_to


async def test_a_reply_streams_over_tls(chat, certified):
    chat.provider.script(say("word " * 200, chunks=200))
    async with tls_in_front_of(chat.provider.base_url, certified("127.0.0.1")) as url:
        assert (await chat.ask(base_url=url)).text.split() == ["word"] * 200
        await chat.client.close()


@pytest.mark.parametrize("fault", ["another name", "another authority"])
async def test_a_bad_certificate_is_named_and_gets_no_key(chat, certified, fault):
    tls = certified("llm.example") if fault == "another name" else certified("127.0.0.1", trustme.CA())
    async with tls_in_front_of(chat.provider.base_url, tls) as url:
        with pytest.raises(LLMAPIError, match=r"certificate.*SSL_CERT_FILE"):
            await chat.ask(base_url=url, api_key="sk-for-the-provider")
    assert not chat.provider.request_headers


@pytest.mark.parametrize("proxy_has_tls", [False, True])
async def test_a_proxy_tunnels_it_and_each_sees_only_its_own_secret(
    chat, certified, monkeypatch, proxy_has_tls
):
    chat.provider.script(say("word " * 200, chunks=200))
    async with (
        tls_in_front_of(chat.provider.base_url, certified("llm.example")) as front,
        tunnel_to(front, certified("127.0.0.1") if proxy_has_tls else None) as (proxy, heads),
    ):
        monkeypatch.setenv("https_proxy", proxy.replace("://", "://ann:p%40ss@"))
        reply = await chat.ask(base_url="https://llm.example/v1", api_key="sk-for-the-provider")
        await chat.client.close()
    assert reply.text.split() == ["word"] * 200
    (head,), (headers,) = heads, chat.provider.request_headers
    assert head.startswith("CONNECT llm.example:443 ")
    assert b64encode(b"ann:p@ss").decode() in head
    assert "sk-for" not in head
    assert (headers["authorization"], headers.get("proxy-authorization")) == (
        "Bearer sk-for-the-provider",
        None,
    )
