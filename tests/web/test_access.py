"""Every route of a real server with two tenants, whose sessions have the same ids."""

import asyncio
import json
import re

import aiohttp
import pytest
import requests
from click.testing import CliRunner

from seamwatch.access.tls import Certificate
from seamwatch.cli import main
from seamwatch.cli.wiring.client import fetch
from seamwatch.config.types import HostPort
from seamwatch.metrics.health import Health
from seamwatch.model.report import Report
from seamwatch.primitives.errors import UnusableInput
from seamwatch.web.app import WebServer
from tests.support import traffic
from tests.support.certificates import Authority
from tests.support.routes import ROUTES, addresses
from tests.support.server import Server
from tests.support.services import until

PROBES = {"/healthz", "/readyz"}
GUARDED = [(method, path) for method, path in ROUTES if path not in PROBES]
READING = [path for method, path in GUARDED if method == "GET"]
WRITING = [(method, path) for method, path in GUARDED if method not in ("GET", "HEAD")]
SEND = {tenant: f"send-as-{tenant}-0123456789" for tenant in ("north", "south")}
READ = {tenant: f"read-as-{tenant}-0123456789".replace("*", "all") for tenant in ("north", "south", "*")}
SESSIONS = {"north": 200 + 80, "south": 7}
SPANS = {
    "north": lambda: traffic.prompt_edit(200, 80, service="north-desk"),
    "south": lambda: traffic.spans([traffic.HEALTHY] * 7, service="south-desk"),
}


def call(server, method, address, token=None, headers=None, **options):
    headers = (headers or {}) | ({"Authorization": f"Bearer {token}"} if token else {})
    return requests.request(
        method, f"http://{server.web}{address}", headers=headers, timeout=60, allow_redirects=False, **options
    )


def report(server, tenant):
    return call(server, "GET", "/api/report", READ[tenant]).json()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder, env = tmp_path_factory.mktemp("tenants"), {}
    for name, tokens in (("INGEST", SEND), ("READ", READ)):
        (folder / name).write_text("".join(f"{tenant} {token}\n" for tenant, token in tokens.items()))
        env[f"SEAMWATCH_ACCESS__{name}_TOKENS_FILE"] = str(folder / name)
    with Server(folder / "data", env=env) as server:
        for tenant, spans in SPANS.items():
            headers = {"Content-Type": "application/x-protobuf", "Authorization": f"Bearer {SEND[tenant]}"}
            [body] = traffic.bodies(spans(), per_body=10**6)
            requests.post(f"http://{server.http}/v1/traces", body, headers=headers, timeout=60).raise_for_status()
        until(lambda: report(server, "*")["totals"]["sessions"] == sum(SESSIONS.values()), "all sessions")
        yield server


@pytest.fixture(scope="module")
def norths(server):
    """The names by which a route could be asked for something of north's."""
    [incident] = report(server, "north")["incidents"]
    example = next(example for example in incident["examples"] if example["sampled"] and example["failed"])
    return ["north", "north-desk", incident["id"], example["session_id"], example["trace_id"]]


@pytest.mark.parametrize(("method", "path"), GUARDED)
def test_a_route_refuses_a_missing_or_wrong_token_and_one_of_the_other_side(server, method, path):
    address = next(addresses(path, ["any"]))
    statuses = {
        token: call(server, method, address, token).status_code
        for token in (None, "wrong", SEND["north"], READ["north"])
    }
    admitted = [token for token, status in statuses.items() if status != 401]
    assert admitted == [READ["north"]] if method in ("GET", "HEAD") else admitted in ([SEND["north"]], [READ["north"]])


@pytest.mark.parametrize("path", sorted(PROBES))
def test_a_probe_needs_no_token(server, path):
    assert call(server, "GET", path).text == "ok\n"


@pytest.mark.parametrize("path", READING)
def test_no_route_shows_one_tenant_anything_of_another(server, norths, path):
    for address in addresses(path, norths):
        shown = call(server, "GET", address, READ["south"])
        assert shown.status_code < 500
        assert [name for name in norths if name in shown.text and name not in address] == [], address


@pytest.mark.parametrize(("method", "path"), [route for route in GUARDED if "{" in route[1]])
def test_no_route_finds_another_tenants_things_by_name(server, norths, method, path):
    for address in addresses(path, norths):
        assert call(server, method, address, READ["south"]).status_code in range(400, 500), address


def test_each_tenant_has_its_own_totals_samples_and_metrics_though_the_ids_are_the_same(server):
    assert {span.trace_id for span in SPANS["south"]()} < {span.trace_id for span in SPANS["north"]()}
    for tenant, sessions in SESSIONS.items():
        own = report(server, tenant)
        assert own["totals"] == {"spans": len(SPANS[tenant]()), "sessions": sessions, "handoffs": 2 * sessions}
        assert own["events"] == {}
        samples = call(server, "GET", "/api/samples", READ[tenant]).json()
        assert {turn["tenant"] for sample in samples for turn in sample["session"]["turns"]} == {tenant}
        series = [line for line in call(server, "GET", "/metrics", READ[tenant]).text.splitlines() if line[0] != "#"]
        assert series and all(f'tenant="{tenant}"' in line for line in series)


def test_the_operator_sees_all_tenants_and_the_servers_health(server):
    metrics = call(server, "GET", "/metrics", READ["*"]).text
    assert set(re.findall(r'tenant="(\w+)"', metrics)) == {"north", "south"}
    assert "seamwatch_receiver_accepted_total" in metrics


def test_what_is_posted_goes_to_the_tenant_of_the_token(server):
    def arrived(tenant):
        """Whether the change has, and how many scores."""
        shown = report(server, tenant)
        tallies = [tally for pipeline in shown["pipelines"] for tally in pipeline["verdicts"]]
        return "posted by south" in json.dumps(shown), sum(t["count"] for t in tallies if t["dimension"] == "score")

    scores = {tenant: arrived(tenant)[1] for tenant in SEND}
    score = {"name": "politeness", "passed": False, "trace_id": SPANS["south"]()[0].trace_id}
    change = {"pipeline": "north-desk", "summary": "posted by south"}
    for address, body in (("/api/scores", score), ("/api/changes", change)):
        assert call(server, "POST", address, READ["south"], json=body).status_code == 401
        assert call(server, "POST", address, SEND["south"], json=body).status_code == 202

    until(lambda: arrived("south") == (True, scores["south"] + 1), "south's posts")
    assert arrived("north") == (False, scores["north"])


def test_a_tenant_cannot_review_anothers_incident(server, norths):
    review = {"subject": norths[2], "answer": "false_alarm"}
    assert call(server, "POST", "/review", READ["south"], data=review).status_code == 404
    assert call(server, "POST", "/api/reviews", READ["south"], json=review).status_code == 404
    assert call(server, "GET", f"/incidents/{norths[2]}", READ["north"]).status_code == 200


def test_a_browser_is_asked_for_a_password_and_gets_in_with_the_token(server):
    assert call(server, "GET", "/api/report").headers["WWW-Authenticate"].startswith("Basic ")
    page = call(server, "GET", "/api/report", auth=("anybody", READ["south"]))
    assert (page.status_code, page.headers["X-Frame-Options"], page.headers["Cache-Control"]) == (
        200,
        "DENY",
        "no-store",
    )


@pytest.mark.parametrize(("method", "path"), WRITING)
def test_another_site_cannot_post_with_a_remembered_password(server, method, path):
    def statuses(headers):
        tokens = (SEND["south"], READ["south"])
        return {call(server, method, next(addresses(path, ["any"])), token, headers).status_code for token in tokens}

    for origin in ("http://elsewhere.example", "null", "http://127.0.0.1:1"):
        assert statuses({"Origin": origin}) == {403}
    assert statuses({"Sec-Fetch-Site": "cross-site"}) == statuses({"Sec-Fetch-Site": "same-site"}) == {403}
    assert 403 not in statuses({"Origin": f"http://{server.web}"})
    assert 403 not in statuses({"Origin": "https://proxy.example", "Sec-Fetch-Site": "same-origin"})


def test_explain_shows_a_token_and_finds_only_that_tenants_sessions(server, norths):
    def explain(token):
        return CliRunner().invoke(main, ["explain", norths[-1], "--server", server.web], env={"SEAMWATCH_TOKEN": token})

    assert explain(READ["north"]).exit_code == 0
    assert "no session or trace" in explain(READ["south"]).output
    assert "not a read token" in explain(SEND["north"]).output
    assert "--token-file or SEAMWATCH_TOKEN" in explain(None).output


async def test_the_web_port_speaks_tls(tmp_path):
    authority = Authority(tmp_path)
    async with WebServer(Health()).listening(
        HostPort("127.0.0.1", 0), Certificate(*authority.issue("web"), None)
    ) as address:
        async with aiohttp.request("GET", f"https://{address}/healthz", ssl=authority.trusted()) as response:
            assert response.status == 200
        with pytest.raises(UnusableInput, match="need --ca"):
            await asyncio.to_thread(fetch, f"https://{address}", "/api/report", Report)
        with pytest.raises(UnusableInput, match="begin with https"):
            await asyncio.to_thread(fetch, str(address), "/api/report", Report)


async def test_a_web_port_in_use_is_named_with_its_flag():
    async with WebServer(Health()).listening(HostPort("127.0.0.1", 0)) as taken:
        with pytest.raises(UnusableInput, match=f"{taken}: address already in use. Change it with --web"):
            await WebServer(Health()).listening(taken).__aenter__()


def test_the_header_names_the_tenant(server):
    assert ["tenant south" in call(server, "GET", "/", READ[name]).text for name in ("south", "*")] == [True, False]
