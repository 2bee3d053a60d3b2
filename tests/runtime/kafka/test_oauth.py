"""Logging in to the real broker with OAUTHBEARER."""

import base64
import json
import os
import sys
import time
from urllib.parse import parse_qsl, urlsplit

import pytest

from seamwatch.config.kafka import KafkaSettings
from seamwatch.metrics.health import Health
from seamwatch.primitives.errors import Unavailable, UnusableInput
from seamwatch.runtime.kafka.connection import Connection
from seamwatch.runtime.kafka.runtime import on_kafka
from tests.support import traffic
from tests.support.kafka import USER
from tests.support.live import eventually, send, settled
from tests.support.oauth import SECRET, running_endpoint, token_for, with_token_file
from tests.support.services import free_address


@pytest.fixture
def endpoint(broker, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with running_endpoint(broker.certificate, broker.key) as endpoint:
        yield endpoint


@pytest.fixture
def client(broker, endpoint):
    port = {"brokers": broker.sasl_address, "ca_file": broker.certificate, "sasl": "OAUTHBEARER"}
    asking = {"token_url": endpoint.url, "token_ca_file": broker.certificate, "token_scope": "kafka"}
    return port | asking | {"username": USER, "password": SECRET}


@pytest.fixture
def aws(monkeypatch, tmp_path):
    """Made-up static credentials, so that the signer asks nobody for any."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "MADEUPKEYID")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made-up-secret")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    return {"brokers": free_address(), "sasl": "OAUTHBEARER", "aws_region": "eu-west-1"}


def connect(settings, **changes):
    return Connection(KafkaSettings(**settings | changes))


def healthy(seed):
    return traffic.spans([traffic.HEALTHY] * 3, seed=seed)


def expiry(token):
    return json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))["exp"]


async def test_the_runtime_outlives_its_tokens_and_a_spell_without_any(broker, prefix, endpoint, client, caplog):
    caplog.set_level("INFO")
    endpoint.lifetime = 5
    async with on_kafka(broker.settings(prefix, client), Health()) as runtime:
        await send(runtime, healthy(1))
        await eventually(lambda: runtime.published.report().totals.spans, "the first spans")
        endpoint.secret = "another"
        await eventually(lambda: "invalid_client" in (runtime.why_not_ready() or ""), "the reason")
        assert time.time() > expiry(endpoint.issued[0])
        endpoint.secret, endpoint.lifetime = SECRET, 600
        await send(runtime, healthy(2))
        report = await settled(runtime)
    assert (report.totals.spans, report.totals.sessions) == (66, 6)
    assert [secret for secret in (SECRET, *endpoint.issued) if secret in caplog.text] == []


async def test_one_token_serves_many_connections_and_is_asked_for_as_configured(endpoint, client):
    connection = connect(client, token_audience="brokers", sasl_extensions={"logicalCluster": "lkc-1"})
    for _ in range(3):
        await connection.probe()
    assert endpoint.forms == [{"grant_type": "client_credentials", "scope": "kafka", "audience": "brokers"}]
    assert connection.tokens.extensions() == {"logicalCluster": "lkc-1"}


async def test_a_changed_secret_file_is_used_for_the_next_token(endpoint, client, tmp_path):
    endpoint.canned = 200, {"access_token": token_for(USER), "expires_in": "0.001"}
    (tmp_path / "secret").write_text("old")
    connection = connect(client, password=None, password_file=tmp_path / "secret")
    await connection.probe()
    (tmp_path / "secret").write_text(SECRET, encoding="utf-8")
    endpoint.canned = None
    await connection.probe()
    assert len(endpoint.issued) == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"password": "hunter2"}, rf"refused the client '{USER}' \(invalid_client: \*\*\* is wrong\)"),
        ({"token_scope": ""}, rf"broker at .* refused the token that https://\S+ gave the client '{USER}'.*scope"),
        ({"token_ca_file": None}, r"endpoint .* not trusted.*kafka\.token_ca_file"),
        ({"token_ca_file": "absent.pem"}, r"cannot read certificates in PEM from absent\.pem"),
        ({"token_url": "https://127.0.0.1:port/token"}, r"kafka\.token_url is not a usable URL"),
    ],
)
async def test_a_wrong_setting_stops_the_start_and_is_named(broker, prefix, client, changes, message):
    with pytest.raises(UnusableInput, match=message):
        async with on_kafka(broker.settings(prefix, client | changes | {"role": "receiver"}), Health()):
            pass


@pytest.mark.parametrize(
    ("status", "body", "kind", "message"),
    [
        (200, b"<html>Sign in \xff", UnusableInput, "status 200 and no access token"),
        (200, {"access_token": "two words"}, UnusableInput, "status 200 and no access token"),
        (307, b"", UnusableInput, "status 307 and no access token"),
        (404, b"", UnusableInput, "status 404 and no access token"),
        (403, b"", UnusableInput, r"refused the client .*status 403"),
        (400, {"error": "invalid_scope"}, UnusableInput, "invalid_scope"),
        (429, b"", Unavailable, "status 429"),
        (503, b"", Unavailable, "status 503"),
    ],
)
async def test_an_endpoint_in_trouble_is_told_from_a_wrong_one(endpoint, client, status, body, kind, message):
    endpoint.canned = status, body
    with pytest.raises(kind, match=message):
        await connect(client).probe()
    assert len(endpoint.forms) == 1


async def test_an_endpoint_out_of_reach_is_waited_for(client):
    with pytest.raises(Unavailable, match=r"cannot reach the token endpoint .*Connection refused"):
        await connect(client, token_url=f"https://{free_address()}/token").probe()


async def test_a_token_file_is_read_for_each_connection(broker, tmp_path):
    file, expired = tmp_path / "token", token_for(USER, lifetime=-60)
    connection = connect(with_token_file(broker, file, expired))
    with pytest.raises(UnusableInput, match=f"refused the token in {file} .*invalid_token"):
        await connection.probe()
    file.write_bytes(f"\ufeff {token_for(USER)}\r\n\r\n".encode())
    await connection.probe()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot read kafka.token_file"),
        (b"\n", "is empty"),
        ("hunter2".encode("utf-16"), "is not in UTF-8"),
        (b"Bearer hunter2", "the token alone"),
        (b'{"access_token":"hunter2"}', "the token alone"),
    ],
)
async def test_an_unusable_token_file_is_named_and_not_shown(content, message, tmp_path):
    if content:
        (tmp_path / "token").write_bytes(content)
    with pytest.raises(UnusableInput, match=f"{message}.*{tmp_path}") as refusal:
        await connect({"brokers": free_address(), "sasl": "OAUTHBEARER", "token_file": tmp_path / "token"}).probe()
    assert "hunter2" not in str(refusal.value)


async def test_msk_gets_a_signed_request_to_connect_over_tls(aws):
    connection = connect(aws)
    url = urlsplit(base64.urlsafe_b64decode(await connection.tokens.token() + "==").decode())
    query = dict(parse_qsl(url.query))
    assert (connection.security["security_protocol"], query["Action"]) == ("SASL_SSL", "kafka-cluster:Connect")
    key, _, region, service, _ = query["X-Amz-Credential"].split("/")
    assert (key, region, service) == ("MADEUPKEYID", "eu-west-1", "kafka-cluster")


async def test_a_broker_that_refuses_aws_credentials_is_named(broker, aws):
    with pytest.raises(UnusableInput, match="refused the AWS credentials, signed for eu-west-1"):
        await connect(aws, brokers=broker.sasl_address, ca_file=broker.certificate).probe()


async def test_what_msk_lacks_is_named(aws, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "")
    with pytest.raises(UnusableInput, match=r"cannot get AWS credentials.*AWS_SECRET_ACCESS_KEY"):
        await connect(aws).probe()
    monkeypatch.setattr("botocore.session.Session.get_credentials", lambda _: None)
    with pytest.raises(UnusableInput, match="found no AWS credentials"):
        await connect(aws).probe()
    monkeypatch.setitem(sys.modules, "aws_msk_iam_sasl_signer", None)
    with pytest.raises(UnusableInput, match=r"pip install '\.\[msk\]'"):
        await connect(aws).probe()
