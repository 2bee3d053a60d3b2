import pytest

from seamwatch.access import exposure
from seamwatch.access.exposure import exposures
from seamwatch.cli.wiring.server import running
from seamwatch.config.settings import Settings, load_settings

TLS = {"cert_file": "cert", "key_file": "key"}
TOKENS = {"ingest_tokens_file": "ingest", "read_tokens_file": "read"}


def advice(host, receiver=None, web=None, **sections):
    """The settings that the warnings ask for."""
    receiver, web = {"grpc": f"{host}:4317"} | (receiver or {}), {"address": f"{host}:9464"} | (web or {})
    return {line.rpartition("set ")[2] for line in exposures(Settings(receiver=receiver, web=web, **sections))}


@pytest.mark.parametrize("host", ["127.0.0.1", "127.8.0.1", "[::1]", "localhost"])
def test_loopback_needs_nothing(host):
    assert advice(host) == set()


@pytest.mark.parametrize("host", ["0.0.0.0", "[::]", "192.0.2.7", "localhost.example"])
def test_any_other_address_is_warned_of(host):
    assert advice(host) == {"access.ingest_tokens_file", "access.read_tokens_file", "receiver.tls"}


def test_tokens_in_the_clear_are_warned_of_until_there_is_tls():
    assert advice("0.0.0.0", access=TOKENS) == {"receiver.tls", "web.tls"}
    assert advice("0.0.0.0", {"tls": TLS}, {"tls": TLS}, access=TOKENS) == set()


def test_client_certificates_stand_in_for_ingest_tokens_and_a_worker_takes_no_spans():
    loopback = {"address": "127.0.0.1:9464"}
    assert advice("0.0.0.0", {"tls": TLS | {"client_ca_file": "ca"}}, loopback) == set()
    assert advice("0.0.0.0", None, loopback, kafka={"brokers": "kafka:9092", "role": "worker"}) == set()


async def test_the_server_logs_the_warnings_as_it_starts(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(exposure, "is_loopback", lambda _: False)
    ports = dict.fromkeys(("receiver.grpc", "receiver.http", "web.address"), "127.0.0.1:0")
    async with running(load_settings(None, {"embedded.data_dir": tmp_path, **ports})):
        assert "can read prompts and sessions: set access.read_tokens_file" in caplog.text
