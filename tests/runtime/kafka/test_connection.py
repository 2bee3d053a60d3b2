import pytest

from seamwatch.config.kafka import KafkaSettings
from seamwatch.metrics.health import Health
from seamwatch.primitives.errors import Unavailable, UnusableInput
from seamwatch.runtime.kafka.connection import Connection
from seamwatch.runtime.kafka.runtime import on_kafka
from tests.support import traffic
from tests.support.kafka import PASSWORD, USER
from tests.support.live import send, settled
from tests.support.services import free_address


def login(broker, **changes):
    usual = {"brokers": broker.sasl_address, "ca_file": broker.certificate, "sasl": "PLAIN", "username": USER}
    return usual | {"password": PASSWORD} | changes


def mutual_tls(broker):
    files = {"ca_file": broker.certificate, "cert_file": broker.certificate, "key_file": broker.key}
    return {"brokers": broker.tls_address, **files}


async def probe(**settings):
    await Connection(KafkaSettings(**settings)).probe()


@pytest.mark.parametrize("way", [mutual_tls, lambda broker: login(broker, sasl="SCRAM-SHA-512")], ids=["tls", "scram"])
async def test_the_whole_runtime_works_over_a_secured_port(broker, prefix, way):
    async with on_kafka(broker.settings(prefix, way(broker)), Health()) as runtime:
        await send(runtime, traffic.spans([traffic.HEALTHY] * 3))
        assert (await settled(runtime)).totals.sessions == 3


@pytest.mark.parametrize("sasl", ["PLAIN", "scram-sha-256", "SCRAM-SHA-512"])
async def test_the_right_password_gets_in_from_a_file_and_a_wrong_one_is_named(broker, sasl, tmp_path):
    (tmp_path / "password").write_bytes(f"\ufeff{PASSWORD}\r\n".encode())
    await probe(**login(broker, sasl=sasl, password=None, password_file=tmp_path / "password"))
    with pytest.raises(UnusableInput, match=f"refused the user name '{USER}' or its password"):
        await probe(**login(broker, sasl=sasl, password="wrong"))


async def test_a_wrong_password_stops_the_start(broker, prefix):
    with pytest.raises(UnusableInput, match="password"):
        async with on_kafka(broker.settings(prefix, login(broker, password="wrong", role="receiver")), Health()):
            pass


async def test_other_wrong_settings_are_told_apart(broker):
    with pytest.raises(UnusableInput, match="certificate that is not trusted"):
        await probe(**login(broker, ca_file=None, tls=True))
    with pytest.raises(UnusableInput, match="does not use SASL"):
        await probe(**login(broker, ca_file=None, brokers=broker.address))
    for incomplete in (
        {"brokers": broker.tls_address},
        {"brokers": broker.sasl_address, "ca_file": broker.certificate},
    ):
        with pytest.raises(Unavailable, match=r"hung up.*kafka\.tls"):
            await probe(**incomplete)


async def test_one_broker_that_answers_is_enough(broker):
    nobody = free_address()
    await probe(brokers=f"{nobody}, {broker.address}")
    with pytest.raises(Unavailable, match=rf"cannot reach Kafka at {nobody} \(connection refused\)"):
        await probe(brokers=nobody)


@pytest.mark.parametrize("setting", ["ca_file", "cert_file", "password_file"])
@pytest.mark.parametrize("exists", [False, True])
def test_a_missing_or_empty_secret_file_is_named(setting, exists, tmp_path):
    if exists:
        (tmp_path / "secret").touch()
    user = {"sasl": "PLAIN", "username": USER} if setting == "password_file" else {}
    with pytest.raises(UnusableInput, match=str(tmp_path / "secret")):
        Connection(KafkaSettings(brokers="kafka:9092", **user, **{setting: tmp_path / "secret"}))
