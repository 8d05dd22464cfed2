"""The dev server has no TLS, so a loopback front ends it, as Temporal Cloud's does."""

import asyncio
import ssl
from contextlib import suppress

import pytest

from tests.support.certificates import Authority
from workflows.client import connect, is_reachable


@pytest.fixture
def authority(tmp_path, monkeypatch):
    authority = Authority(tmp_path)
    monkeypatch.setenv("TEMPORAL_TLS_SERVER_CA_CERT_PATH", str(authority.certificate))
    return authority


@pytest.fixture
def connect_through_front(authority, temporal_address, monkeypatch):
    async def copy(reader, writer):
        with suppress(OSError):
            while chunk := await reader.read(65536):
                writer.write(chunk)
        writer.close()

    async def relay(reader, writer):
        answers, requests = await asyncio.open_connection(*temporal_address.split(":"))
        await asyncio.gather(copy(reader, requests), copy(answers, writer))

    async def run(client_certificate):
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=authority.certificate)
        tls.load_cert_chain(*authority.issue("front"))
        tls.set_alpn_protocols(["h2"])
        tls.verify_mode = client_certificate
        front = await asyncio.start_server(relay, "127.0.0.1", 0, ssl=tls)
        monkeypatch.setenv("TEMPORAL_ADDRESS", f"127.0.0.1:{front.sockets[0].getsockname()[1]}")
        try:
            client = await connect()
            assert await is_reachable(client)
            return client
        finally:
            front.close()

    return lambda client_certificate: asyncio.run(run(client_certificate))


def test_the_worker_presents_its_certificate(authority, connect_through_front, monkeypatch):
    with pytest.raises(RuntimeError):
        connect_through_front(ssl.CERT_REQUIRED)

    certificate, key = authority.issue("worker")
    monkeypatch.setenv("TEMPORAL_TLS_CLIENT_CERT_PATH", str(certificate))
    monkeypatch.setenv("TEMPORAL_TLS_CLIENT_KEY_PATH", str(key))
    connect_through_front(ssl.CERT_REQUIRED)


def test_an_api_key_reaches_the_client_and_turns_tls_on(
    connect_through_front, temporal_address, monkeypatch
):
    monkeypatch.setenv("TEMPORAL_API_KEY", "loopback-key")
    assert connect_through_front(ssl.CERT_NONE).api_key == "loopback-key"

    monkeypatch.delenv("TEMPORAL_TLS_SERVER_CA_CERT_PATH")
    monkeypatch.setenv("TEMPORAL_ADDRESS", temporal_address)
    with pytest.raises(RuntimeError):  # The key is not sent in the clear.
        asyncio.run(connect())
