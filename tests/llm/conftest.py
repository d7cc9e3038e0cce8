import os
import ssl

import pytest
import trustme

from components.llm.client import ModelClient
from components.tracing.spans import SpanSink, current_sink
from tests.llm.helpers import Chat
from tests.support.provider import ScriptedProvider


@pytest.fixture
def provider():
    with ScriptedProvider() as provider:
        yield provider


@pytest.fixture
def other_provider():
    with ScriptedProvider() as provider:
        yield provider


@pytest.fixture
async def client():
    client = ModelClient()
    yield client
    await client.close()


@pytest.fixture
def chat(client, provider):
    return Chat(client, provider)


@pytest.fixture(params=["streamed", "whole"])
def either(request, client, provider):
    """A chat, once with streamed replies and once without."""
    return Chat(client, provider, stream=request.param == "streamed")


@pytest.fixture
def spans():
    sink = SpanSink([], lambda: None)
    token = current_sink.set(sink)
    yield sink.spans
    current_sink.reset(token)


@pytest.fixture
def certified(tmp_path, monkeypatch):
    """Makes a server's TLS context for a name, by an authority that SSL_CERT_FILE names."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)

    def context_for(name, issuer=authority):
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        issuer.issue_cert(name).configure_cert(context)
        return context

    return context_for
