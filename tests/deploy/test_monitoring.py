"""A real Prometheus and Alertmanager watch two servers: the demo, and the Compose file's services on Kafka."""

import json
import re
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from string import Template
from urllib.parse import urlencode
from urllib.request import Request

import pytest
import yaml
from msgspec import structs

from deploy.generate.alerts import ALERTS
from tests.support.hunches import without_the_batch
from tests.support.kubernetes import ROOT, running, tool
from tests.support.server import HTTP
from tests.support.services import free_address, require, until
from tests.support.traffic import bodies

DEPLOY = ROOT / "deploy"
SERVICES = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
SEAMWATCH = Path(sys.executable).with_name("seamwatch")
CONFIG = yaml.safe_load((DEPLOY / "compose/seamwatch.yaml").read_text())

# The runtimes are told apart as two releases would be, by the label `namespace`.
RUNTIMES = {"embedded": "seamwatch_(kafka|lost|recreated|unpublished)_", "kafka": "seamwatch_backlog_"}
"""What each does not export."""


def addresses():
    names = ("RECEIVER__GRPC", "RECEIVER__HTTP", "WEB__ADDRESS")
    return {f"SEAMWATCH_{name}": free_address() for name in names}


def local(service, key, hosts):
    """A Compose service's command, with this machine's paths and addresses."""
    mounts = {
        target: str(DEPLOY / source) for source, target, _ in (v.split(":") for v in SERVICES[service]["volumes"])
    }
    known = mounts | hosts
    return [re.sub("|".join(map(re.escape, known)), lambda m: known[m[0]], word) for word in SERVICES[service][key]]


def send_a_broken_handoff(address):
    """The demo has no standing finding, so a second pipeline gives the dashboards one."""
    spans = [span for number in range(40) for span in without_the_batch(number).spans]
    shift = time.time_ns() - max(span.end for span in spans)
    for body in bodies([structs.replace(span, start=span.start + shift, end=span.end + shift) for span in spans]):
        request = Request(f"http://{address}/v1/traces", body, {"Content-Type": "application/x-protobuf"})
        until(lambda request=request: HTTP.open(request), "an acknowledgement")


class Monitoring:
    def __init__(self):
        self.prometheus, self.alertmanager = free_address(), free_address()

    def ask(self, query):
        return json.load(HTTP.open(f"http://{self.prometheus}/api/v1/query?{urlencode({'query': query})}"))["data"][
            "result"
        ]

    def alerts(self, namespace):
        alerts = json.load(HTTP.open(f"http://{self.alertmanager}/api/v2/alerts"))
        return [alert for alert in alerts if alert["labels"].get("namespace") == namespace]


@pytest.fixture(scope="module")
def monitoring(broker, tmp_path_factory):
    prometheus = require("prometheus", "apt-get install prometheus")
    alertmanager = require("prometheus-alertmanager", "apt-get install prometheus-alertmanager")
    folder, monitoring = tmp_path_factory.mktemp("monitoring"), Monitoring()
    env = {name: addresses() for name in ("demo", "receiver", "worker")}
    web = {name: env[name]["SEAMWATCH_WEB__ADDRESS"] for name in env}
    hosts = {"kafka:9092": broker.address, "receiver:4318": env["receiver"]["SEAMWATCH_RECEIVER__HTTP"]}

    config = yaml.safe_load((DEPLOY / "prometheus/prometheus.yaml").read_text())
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]]
    config["alerting"]["alertmanagers"][0]["static_configs"] = [{"targets": [monitoring.alertmanager]}]
    [job] = config["scrape_configs"]
    job["static_configs"] = [
        {"targets": [web[name] for name in job.pop("dns_sd_configs")[0]["names"]], "labels": {"namespace": "kafka"}},
        {"targets": [web["demo"]], "labels": {"namespace": "embedded"}},
    ]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))

    with ExitStack() as stack:

        def start(name, *command, env=None):
            stack.enter_context(running(command, folder / f"{name}.log", cwd=folder, env=env))

        like_compose = {f"SEAMWATCH_{name.upper()}": json.dumps(CONFIG[name]) for name in ("assertions", "web")}
        start("demo", SEAMWATCH, "demo", "--keep-running", env=env["demo"] | like_compose | {"TMPDIR": str(folder)})
        for role in ("receiver", "worker"):
            start(role, SEAMWATCH, *local(role, "command", hosts), env=env[role])
        for role in ("receiver", "worker"):
            until(lambda role=role: HTTP.open(f"http://{web[role]}/readyz"), role)
        for name in ("demo", "receiver"):
            send_a_broken_handoff(env[name]["SEAMWATCH_RECEIVER__HTTP"])
        start("traffic", sys.executable, *local("traffic", "entrypoint", hosts)[1:], env={})
        flags = [f"--config.file={DEPLOY / 'compose/alertmanager.yaml'}", f"--storage.path={folder / 'alerts'}"]
        flags += [f"--web.listen-address={monitoring.alertmanager}", "--cluster.listen-address="]
        start("alertmanager", alertmanager, *flags)
        flags = ["--config.file=prometheus.yml", f"--storage.tsdb.path={folder / 'series'}"]
        flags += [f"--web.listen-address={monitoring.prometheus}", "--rules.alert.resend-delay=1s"]
        start("prometheus", prometheus, *flags)
        yield monitoring


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_one_alert_reaches_alertmanager_with_the_edge_field_rates_cause_and_link(monitoring, runtime):
    def with_a_cause():
        alerts = monitoring.alerts(runtime)
        return alerts if any("prompt change" in alert["annotations"]["description"] for alert in alerts) else None

    [alert] = until(with_a_cause, "the drift alert", patience=180)
    assert alert["labels"]["alertname"] == "SeamwatchHandoffDrift"
    assert re.fullmatch(
        r"invoice-desk: payload `fetch_invoice.currency` fails at intake → approval in [\d.]+% of sessions "
        r"\(was [\d.]+%\) since [-\d :+]+ UTC. Cause \(\w+\): prompt change in intake. "
        rf"http://127.0.0.1:9464/incidents/{alert['labels']['incident']}",
        alert["annotations"]["description"],
    )


def queries_of(published):
    yield from (annotation["expr"] for annotation in published["annotations"].get("list", []))
    yield from (target["expr"] for panel in published["panels"] for target in panel.get("targets", []))
    for variable in published["templating"]["list"]:
        if values := re.fullmatch(r"label_values\((.*), \w+\)", variable["query"]):
            yield values[1]


@pytest.mark.parametrize("runtime", RUNTIMES)
@pytest.mark.parametrize("file", sorted((DEPLOY / "grafana/dashboards").iterdir()), ids=lambda file: file.stem)
def test_every_dashboard_query_returns_data(monitoring, runtime, file):
    published = json.loads(file.read_text())
    chosen = {
        variable["name"]: variable.get("allValue", "invoice-desk") for variable in published["templating"]["list"]
    }
    chosen |= {"namespace": runtime, "__rate_interval": "1m", "__range": "3h"}
    for query in queries_of(published):
        if not re.search(RUNTIMES[runtime], query):
            values = chosen | {"pipeline": "desk"} if "seamwatch_standing_" in query else chosen
            query = Template(query).substitute(values)
            until(lambda query=query: [s for s in monitoring.ask(query) if s["value"][1] != "NaN"], query)


def test_grafana_can_pair_each_detail_with_its_alert(monitoring):
    """It pairs a query's series with the alert whose labels it includes."""
    drift = ALERTS[0]
    for alert in until(lambda: monitoring.ask(drift.query), "the drift alert"):
        for detail in drift.details.values():
            assert sum(alert["metric"].items() <= found["metric"].items() for found in monitoring.ask(detail(""))) == 1


def test_compose_accepts_the_file_and_everything_that_it_mounts_exists():
    command = [tool("docker-compose"), "--file", DEPLOY / "compose.yaml", "config", "--format", "json"]
    done = subprocess.run(command, text=True, capture_output=True)
    assert (done.returncode, done.stderr) == (0, "")
    services = json.loads(done.stdout)["services"].values()
    assert all(Path(volume["source"]).exists() for service in services for volume in service.get("volumes", []))
    assert {port["host_ip"] for service in services for port in service.get("ports", [])} == {"127.0.0.1"}


def test_prometheus_accepts_composes_config():
    promtool = require("promtool", "apt-get install prometheus")
    done = subprocess.run([promtool, "check", "config", DEPLOY / "prometheus/prometheus.yaml"], capture_output=True)
    assert done.returncode == 0, done.stderr
