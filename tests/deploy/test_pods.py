"""The rendered commands, environments and configs start the real program, and `helm test`'s pod finds its handoff."""

import subprocess
import sys
from urllib.request import Request

import pytest

from tests.support import kafka
from tests.support.kubernetes import ROOT, Node, objects, render
from tests.support.oauth import SECRET, running_endpoint
from tests.support.server import HTTP
from tests.support.services import until

QUICK = {"sessions": {"turn_grace": "500ms"}, "embedded": {"checkpoint_every": "200ms"}}
INGEST, READ = "ingest-0123456789abcdef", "read-0123456789abcdef"


def sidecar(name, brokers="", prefix=""):
    text = (ROOT / "deploy/sidecar" / f"{name}.yaml").read_text()
    return objects(text.replace("kafka:9092", brokers).replace("value: seamwatch}", f"value: {prefix}}}"))


def assert_found(done):
    assert done.returncode == 0, done.stderr
    assert "Found after" in done.stdout


def test_the_embedded_pod_starts_and_passes_its_test(tmp_path):
    with Node(tmp_path, render({"config": QUICK, "publicUrl": "https://seamwatch.example.com/"})) as node:
        pod = node.start("seamwatch").pass_probes()
        assert_found(node.run("seamwatch-canary"))
        metrics = HTTP.open(f"http://{pod.address('web')}/metrics").read().decode()
        assert 'public_url="https://seamwatch.example.com"' in metrics
        pod.process.terminate()
        assert pod.process.wait(60) == 0
    assert (pod.folder / "data" / "seamwatch.sqlite").exists()


def test_receivers_and_workers_start_with_every_secret_and_pass_their_test(tmp_path, broker):
    certificate = broker.certificate.read_text()
    secrets = {
        "tls": {"ca.crt": certificate, "tls.crt": certificate, "tls.key": broker.key.read_text()},
        "login": {"username": kafka.USER, "password": kafka.PASSWORD},
        "tokens": {
            "ingest-tokens": f"ops {INGEST}",
            "read-tokens": f"* {READ}",
            "canary-token": INGEST,
            "metrics-token": READ,
        },
        "keys": {"hash-key": "0123456789abcdef" * 2, "api-key": "unused"},
    }
    values = {
        "config": QUICK | {"kafka": {"checkpoint_every": "200ms"}, "privacy": {"hash": ["user.id"]}},
        "kafka": {
            "brokers": broker.sasl_address,
            "prefix": kafka.new_prefix(),
            "partitions": 1,
            "tls": {"existingSecret": "tls", "mutual": True},
            "sasl": {"mechanism": "SCRAM-SHA-512", "existingSecret": "login"},
        },
        "tls": {"existingSecret": "tls", "mutual": True, "web": True},
        "access": {"existingSecret": "tokens"},
        "privacy": {"existingSecret": "keys"},
        "judge": {"existingSecret": "keys"},
    }
    with Node(tmp_path, render(values), secrets) as node:
        for pod in [node.start("seamwatch-receiver"), node.start("seamwatch-worker")]:
            pod.pass_probes()
        assert_found(node.run("seamwatch-canary"))
        secrets["tokens"]["canary-token"] = READ
        assert "401" in node.run("seamwatch-canary").stderr


def test_a_receiver_logs_in_with_client_credentials_and_logs_none_of_them(tmp_path, broker):
    secrets = {"ca": {"ca.crt": broker.certificate.read_text()}, "login": {"username": kafka.USER, "password": SECRET}}
    with running_endpoint(broker.certificate, broker.key) as issuer:
        oauth = {"tokenUrl": issuer.url, "scope": "kafka", "audience": "brokers", "caSecret": "ca"}
        sasl = {"mechanism": "OAUTHBEARER", "existingSecret": "login", "oauth": oauth}
        values = {"brokers": broker.sasl_address, "prefix": kafka.new_prefix(), "tls": {"existingSecret": "ca"}}
        with Node(tmp_path, render({"kafka": values | {"sasl": sasl}}), secrets) as node:
            log = node.start("seamwatch-receiver").pass_probes().log
    assert issuer.forms == [{"grant_type": "client_credentials", "scope": "kafka", "audience": "brokers"}]
    assert [secret for secret in (SECRET, *issuer.issued) if secret in log.read_text()] == []


def test_a_receiver_sidecar_feeds_the_workers_of_a_release(tmp_path, broker):
    prefix = kafka.new_prefix()
    values = {"config": {"sessions": {"turn_grace": "500ms"}, "kafka": {"checkpoint_every": "200ms"}}}
    items = render(values | {"kafka": {"brokers": broker.address, "prefix": prefix}})
    with Node(tmp_path, items | sidecar("receiver", broker.address, prefix)) as node:
        worker = node.start("seamwatch-worker").pass_probes()
        agent = node.start("agent").pass_probes()
        canary = [sys.executable, "-m", "seamwatch", "canary", "--server", worker.address("web")]
        until(lambda: HTTP.open(f"http://{agent.address(19464)}/readyz"), "the sidecar")
        assert_found(subprocess.run([*canary, "--endpoint", endpoint(agent)], text=True, capture_output=True))


def endpoint(pod):
    """Where the agent's own environment sends its spans."""
    env = {entry["name"]: entry["value"] for entry in pod.spec["containers"][0]["env"]}
    return f"http://{pod.address(int(env['OTEL_EXPORTER_OTLP_ENDPOINT'].rpartition(':')[2]))}"


def test_the_self_contained_sidecar_takes_its_agents_spans(tmp_path):
    with Node(tmp_path, sidecar("self-contained")) as node:
        agent = node.start("agent").pass_probes()
        request = Request(f"{endpoint(agent)}/v1/traces", b"{}", {"Content-Type": "application/json"})
        assert until(lambda: HTTP.open(request).status, "the OTLP port") == 200
    assert (agent.folder / "seamwatch-data" / "seamwatch.sqlite").exists()


@pytest.mark.parametrize("name", ["receiver", "self-contained"])
def test_a_sidecar_leaves_a_collectors_ports_free(name):
    [container] = sidecar(name)["Deployment", "agent"]["spec"]["template"]["spec"]["initContainers"]
    flags = dict(argument.split("=") for argument in container["args"])
    ports = {int(flags[flag].rpartition(":")[2]) for flag in ("--otlp-grpc", "--otlp-http", "--web")}
    assert container["restartPolicy"] == "Always"
    assert ports.isdisjoint({4317, 4318, 8888, 8889, 9464, 13133, 55679})
