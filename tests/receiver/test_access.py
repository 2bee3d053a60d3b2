"""Tokens, TLS and mutual TLS on both OTLP ports."""

import asyncio
from contextlib import asynccontextmanager

import aiohttp
import grpc
import pytest
from click.testing import CliRunner
from pydantic import ValidationError

from seamwatch.access import watched
from seamwatch.access.tls import Certificate
from seamwatch.access.tokens import OPEN, Tokens
from seamwatch.cli import main
from seamwatch.config.receiver import ReceiverSettings
from seamwatch.config.security import AccessSettings, MutualTls
from seamwatch.metrics.health import Health
from seamwatch.primitives.errors import UnusableInput
from seamwatch.receiver.grpc_server import SERVICES
from seamwatch.receiver.server import serving
from tests.support.certificates import Authority, openssl
from tests.support.receiver import PROTOBUF, Receiver
from tests.support.telemetry import MemoryIntake, protobuf, record, span

NORTH, SOUTH, READER = (f"{name}-0123456789abcdef" for name in ("north", "south", "reader"))
BODIES = {"traces": protobuf(span()), "logs": protobuf(record())}
BOTH = pytest.mark.parametrize("transport", ["grpc", "http"])


@pytest.fixture
def tokens(tmp_path):
    (ingest := tmp_path / "ingest").write_text(f"north {NORTH}\nsouth {SOUTH}\n")
    (read := tmp_path / "read").write_text(f"* {READER}\n")
    return Tokens(AccessSettings(ingest_tokens_file=ingest, read_tokens_file=read))


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path)


@asynccontextmanager
async def guarded(tokens=OPEN, pair=(), **tls):
    tls |= dict(zip(("cert_file", "key_file"), pair, strict=False))
    settings, intake, health = (
        ReceiverSettings(grpc="127.0.0.1:0", http="127.0.0.1:0", tls=tls),
        MemoryIntake(),
        Health(),
    )
    async with serving(settings, intake, health, tokens) as bound:
        yield Receiver(bound, intake, health)


async def attempt(receiver, transport, signal="traces", token=None, trust=None, client=None):
    """`taken`, `unauthenticated` or `no connection`."""
    headers = {"authorization": f"Bearer {token}"} if token else {}
    if transport == "http":
        url = f"{'https' if trust else 'http'}://{receiver.bound.http}/v1/{signal}"
        options = {"data": BODIES[signal], "headers": headers | {"Content-Type": PROTOBUF}}
        try:
            async with aiohttp.request(
                "POST", url, ssl=trust.trusted(client) if trust else True, **options
            ) as response:
                return {200: "taken", 401: "unauthenticated"}[response.status]
        except aiohttp.ClientError:
            return "no connection"
    target = str(receiver.bound.grpc)
    files = [file.read_bytes() for file in (trust.cert, *reversed(client or ()))] if trust else None
    secure = files and grpc.aio.secure_channel(target, grpc.ssl_channel_credentials(*files))
    async with secure or grpc.aio.insecure_channel(target) as channel:
        try:
            await channel.unary_unary(f"/{SERVICES[signal]}/Export")(
                BODIES[signal], timeout=60, metadata=[*headers.items()]
            )
        except grpc.aio.AioRpcError as error:
            return {"UNAUTHENTICATED": "unauthenticated", "UNAVAILABLE": "no connection"}[error.code().name]
    return "taken"


@BOTH
@pytest.mark.parametrize("signal", SERVICES)
async def test_only_an_ingest_token_is_taken_and_it_names_the_tenant(tokens, transport, signal):
    async with guarded(tokens) as receiver:
        answers = [await attempt(receiver, transport, signal, token) for token in (None, "wrong", READER, SOUTH, NORTH)]
    assert answers == ["unauthenticated"] * 3 + ["taken"] * 2
    assert [export.tenant for export in receiver.intake.exports] == ["south", "north"]
    assert receiver.counted("refused_requests", transport, signal, reason="unauthenticated") == 3


@BOTH
async def test_with_a_certificate_only_tls_is_spoken(authority, transport):
    async with guarded(pair=authority.issue("server")) as receiver:
        assert await attempt(receiver, transport) == "no connection"
        assert await attempt(receiver, transport, trust=authority) == "taken"


@BOTH
async def test_mutual_tls_takes_only_clients_of_the_named_authority(authority, tmp_path, transport):
    clients = [None, Authority(tmp_path, "other").issue("stranger"), authority.issue("agent")]
    async with guarded(pair=authority.issue("server"), client_ca_file=authority.cert) as receiver:
        answers = [await attempt(receiver, transport, trust=authority, client=client) for client in clients]
    assert answers == ["no connection", "no connection", "taken"]
    assert len(receiver.intake.exports) == 1


@BOTH
async def test_renewed_certificates_and_authorities_need_no_restart(authority, tmp_path, transport, monkeypatch):
    monkeypatch.setattr(watched, "LOOK_EVERY", 0)
    successor, (cert, key) = Authority(tmp_path, "successor"), authority.issue("server")
    old, new = authority.issue("old"), successor.issue("new")
    (client_ca := tmp_path / "clients.pem").write_bytes(authority.cert.read_bytes())
    async with guarded(pair=(cert, key), client_ca_file=client_ca) as receiver:
        cert.write_text("half written")
        assert await attempt(receiver, transport, trust=authority, client=old) == "taken"
        successor.issue("server")
        client_ca.write_bytes(successor.cert.read_bytes())
        assert await attempt(receiver, transport, trust=successor, client=new) == "taken"
        assert await attempt(receiver, transport, trust=successor, client=old) == "no connection"
        assert await attempt(receiver, transport, trust=successor) == "no connection"


def test_unusable_certificates_are_refused_by_their_cause(authority, tmp_path):
    (cert, key), (_, other_key) = authority.issue("server"), authority.issue("other")
    openssl("pkey", "-in", key, "-aes128", "-passout", "pass:word", "-out", locked := tmp_path / "locked.key")
    for files, cause in [
        ((cert, other_key, None), "is not the key of"),
        ((key, cert, None), "expected a certificate in"),
        ((cert, locked, None), "is encrypted"),
        ((cert, tmp_path / "absent", None), "cannot read"),
        ((cert, key, key), "holds no certificate"),
    ]:
        with pytest.raises(UnusableInput, match=cause):
            Certificate(*files)
    with pytest.raises(ValidationError, match="needs both"):
        MutualTls(client_ca_file=cert)


async def test_send_shows_a_token_and_certificates_and_says_what_it_lacks(tokens, authority, tmp_path):
    (spans := tmp_path / "spans.pb").write_bytes(BODIES["traces"])
    (token := tmp_path / "token").write_text(f"{NORTH}\n")
    cert, key = authority.issue("agent")
    mutual = ["--ca-file", authority.cert, "--cert-file", cert, "--key-file", key]
    async with guarded(tokens, authority.issue("server"), client_ca_file=authority.cert) as receiver:

        async def send(*flags, **env):
            command = ["send", spans, "--endpoint", f"https://{receiver.bound.http}", *flags]
            return (await asyncio.to_thread(CliRunner().invoke, main, list(map(str, command)), env=env)).output

        assert "does it need --ca" in await send()
        assert "needs an ingest token" in await send(*mutual)
        assert "--key-file needs --cert-file" in await send("--key-file", key)
        assert "both in PEM" in await send("--ca-file", authority.cert, "--cert-file", cert)
        assert "SEAMWATCH_TOKEN: a token has only" in await send(*mutual, SEAMWATCH_TOKEN=f"“{SOUTH}”")
        assert "Sent 1 span" in await send(*mutual, "--token-file", token, REQUESTS_CA_BUNDLE=str(cert))
        assert "Sent 1 span" in await send(*mutual, SEAMWATCH_TOKEN=SOUTH)
    assert [export.tenant for export in receiver.intake.exports] == ["north", "south"]
