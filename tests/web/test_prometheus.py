"""The main job, from OTLP to a real Prometheus."""

import json
import subprocess
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request

import pytest
from click.testing import CliRunner
from prometheus_client.openmetrics.parser import text_string_to_metric_families

from seamwatch.cli import main
from seamwatch.metrics.catalogue import CATALOGUE, UNARCHIVED
from seamwatch.metrics.health import Health
from tests.support import traffic
from tests.support.server import HTTP, Server
from tests.support.services import free_address, require, until


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data")) as server:
        for body in traffic.bodies(traffic.prompt_edit()):
            server.send(body)
        server.report_after(400)
        yield server


@pytest.fixture(scope="module")
def prometheus(server, tmp_path_factory):
    program, folder = require("prometheus", "apt-get install prometheus"), tmp_path_factory.mktemp("prometheus")
    job = {"job_name": "seamwatch", "scrape_interval": "1s", "static_configs": [{"targets": [server.web]}]}
    (folder / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    address = free_address()
    flags = [f"--web.listen-address={address}", "--enable-feature=exemplar-storage"]
    process = subprocess.Popen([program, *flags, "--config.file=prometheus.yml"], cwd=folder)

    def ask(query, route="query"):
        def answer():
            data = json.load(HTTP.open(f"http://{address}/api/v1/{route}?{urlencode({'query': query})}"))["data"]
            return data["result"] if route == "query" else data

        return until(answer, query)

    yield ask
    process.terminate()
    process.wait()


def test_prometheus_shows_one_incident_with_its_edge_field_and_cause(prometheus):
    [cause] = prometheus("seamwatch_incident_cause_info")
    assert (
        cause["metric"].items()
        >= {
            "pipeline": "invoice-desk",
            "sender": "intake",
            "receiver": "approval",
            "field": "fetch_invoice.currency",
            "kind": "prompt",
            "agent": "intake",
            "confidence": "likely",
        }.items()
    )
    assert prometheus("sum(seamwatch_incidents_open)")[0]["value"][1] == "1"


def test_a_failure_counter_leads_to_a_failing_trace(prometheus):
    failures = 'seamwatch_verdicts_total{dimension="payload",sender="intake",outcome="fail"}'
    trace_id = prometheus(failures, "query_exemplars")[0]["exemplars"][-1]["labels"]["trace_id"]
    [session] = [s for s in traffic.analyze(traffic.prompt_edit()).sessions if trace_id in s.trace_ids]
    assert session.origin.agent == "intake"


def test_the_metrics_pass_promtool(server):
    promtool = require("promtool", "apt-get install prometheus")
    checked = subprocess.run(
        [promtool, "check", "metrics"], input=server.get("/metrics"), text=True, capture_output=True
    )
    assert (checked.returncode, checked.stderr) == (0, "")


def test_every_series_is_in_the_catalogue(server):
    declared = {metric.name: set(metric.labels) for metric in CATALOGUE}
    families = text_string_to_metric_families(server.get("/metrics", Accept="application/openmetrics-text"))
    samples = [sample for family in families for sample in family.samples]
    assert {sample.name: set(sample.labels) for sample in samples}.items() <= declared.items()
    assert sum(s.value for s in samples if s.name == "seamwatch_receiver_accepted_total") == len(traffic.prompt_edit())


def test_a_limit_has_a_series_before_its_first_hit(server):
    series = 'seamwatch_limit_hits_total{limit="pipelines",partition="0",step="trends"} 0.0'
    assert series in server.get("/metrics")


def test_the_report_has_no_sessions_and_the_probes_are_green(server):
    assert "sessions" not in server.report()
    assert server.get("/healthz") == server.get("/readyz") == "ok\n"


def test_an_incidents_examples_can_be_explained(server):
    failing, *_, passing = server.report()["incidents"][0]["examples"]
    shown = [CliRunner().invoke(main, ["explain", e["trace_id"], "--server", server.web]) for e in (failing, passing)]
    assert [result.exit_code for result in shown] == [0, 0]
    assert "fail     fetch_invoice.currency" in shown[0].output
    assert "pass     fetch_invoice.currency" in shown[1].output


def post_change(server, **change):
    request = Request(
        f"http://{server.web}/api/changes", json.dumps(change).encode(), {"Content-Type": "application/json"}
    )
    return HTTP.open(request, timeout=30)


def test_a_change_that_ci_posts_is_listed_once(server):
    change = {"pipeline": "invoice-desk", "summary": "rebuilt the index", "time": "2026-11-01T10:00:00Z"}
    assert [post_change(server, **change).status for _ in range(2)] == [202, 202]
    until(lambda: 'kind="deploy"' in server.get("/metrics"), "the change")
    assert [c["summary"] for c in server.report()["pipelines"][0]["changes"]].count("rebuilt the index") == 1


def test_a_bad_change_is_refused_with_the_reason(server):
    with pytest.raises(HTTPError) as refusal:
        post_change(server, pipeline="invoice-desk", summary="?", kind="weather")
    assert refusal.value.code == 400
    assert "$.kind" in refusal.value.read().decode()


def test_a_count_that_is_kept_elsewhere_never_steps_back():
    health = Health()
    for total in (2, 2, 5, 0, 1):
        health.count_up_to(UNARCHIVED, total)
    assert health.registry.get_sample_value("seamwatch_unarchived_records_total") == 6
