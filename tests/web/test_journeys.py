"""What an on-call engineer does in Chromium, on a real server of each runtime and behind a proxy's path."""

import json
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import requests
from click.testing import CliRunner

from seamwatch.cli import main
from tests.support import traffic
from tests.support.browser import browser_page
from tests.support.kafka import running_broker
from tests.support.server import Server
from tests.support.services import until

PHONE = {"viewport": {"width": 390, "height": 800}}
SPILLS = "document.documentElement.scrollWidth > innerWidth"
SESSIONS = 120 + 80


@pytest.fixture(scope="module", params=["embedded", "kafka"])
def server(request, tmp_path_factory):
    env = {"SEAMWATCH_KAFKA__PARTITIONS": "2", "SEAMWATCH_KAFKA__CHECKPOINT_EVERY": "300ms"}
    with ExitStack() as stack:
        flags = []
        if request.param == "kafka":
            flags = ["--kafka", stack.enter_context(running_broker(tmp_path_factory.mktemp("kafka"))).address]
        yield stack.enter_context(Server(tmp_path_factory.mktemp("data"), *flags, env=env))


@pytest.fixture(scope="module")
def paged(server):
    for body in traffic.bodies(traffic.prompt_edit(120, 80), per_body=10**6):
        server.send(body)
    until(lambda: json.loads(server.get("/api/sessions?pipeline=invoice-desk"))["total"] == SESSIONS, "all sessions")
    until(lambda: server.report()["pipelines"][-1]["sessions"] == SESSIONS, "their ends")
    return server


@contextmanager
def proxy_to(server, path):
    class Handler(BaseHTTPRequestHandler):
        def forward(self):
            if not self.path.startswith(path):
                return self.send_error(404)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            url = f"http://{server.web}/{self.path.removeprefix(path)}"
            answer = requests.request(self.command, url, data=body, headers=dict(self.headers), allow_redirects=False)
            self.send_response(answer.status_code)
            for name, value in answer.headers.items():
                self.send_header(name, value)
            self.end_headers()
            return self.wfile.write(answer.content)

        do_GET = do_POST = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{proxy.server_port}{path}"
        proxy.shutdown()


def test_the_first_run_gives_the_real_ports_and_fills_in_by_itself(server):
    with browser_page(java_script_enabled=False) as page:
        page.goto(f"http://{server.web}/")
        assert f"ENDPOINT=http://{server.http}\n" in page.inner_text("main") and server.grpc in page.inner_text("main")
        for session in traffic.sessions([traffic.HEALTHY] * 5, seed=9, service="first-desk"):
            server.send(*traffic.bodies(session))
        page.get_by_role("link", name="5 handoffs").first.wait_for()
        assert "No handoffs" not in page.inner_text("main")


def from_search_to_session(page, server):
    entry = json.loads(server.get("/api/sessions?pipeline=invoice-desk&outcome=pass&page=2"))["sessions"][0]
    page.get_by_role("searchbox").fill(entry["trace_ids"][0][8:20])
    page.keyboard.press("Enter")
    page.get_by_role("heading", name=f"Session {entry['id']}").wait_for()
    assert "fetch_invoice" in page.locator(".had").first.inner_text()
    assert not page.evaluate(SPILLS)


def from_edge_to_failure(page):
    page.get_by_role("link", name="Overview").click()
    page.get_by_role("link", name="failed verdicts").first.click()
    page.get_by_role("heading", name="intake → approval").wait_for()
    assert set(page.locator(".sessions .badge").all_inner_texts()) == {"failed"}
    assert not page.evaluate(SPILLS)
    page.locator(".sessions a").first.click()
    assert page.locator(".had mark.lost").first.inner_text() not in page.locator(".got").first.inner_text()
    page.locator(".versions a").first.click()
    assert "currency" in page.inner_text(".diff del")


def answer_the_first_card(page, name):
    card = page.locator("form.sign").first
    card.get_by_label("Your name").fill(name)
    card.get_by_label("Note").fill("looked at it")
    page.keyboard.press("Enter")  # it must not answer
    card.get_by_role("button", name="No, nothing wrong").click()


def test_from_a_search_to_its_session_and_from_an_edge_to_a_failure(paged):
    with browser_page(**PHONE) as page:
        page.goto(f"http://{paged.web}/sessions")
        from_search_to_session(page, paged)
        from_edge_to_failure(page)
        assert page.complaints == []


def test_a_review_is_signed_and_the_second_to_answer_is_told_so(paged):
    with browser_page() as first:
        second = first.context.browser.new_page()
        for page in (first, second):
            page.goto(f"http://{paged.web}/review")
        session = first.locator("li.card details a[href*='session?']").first.inner_text()
        answer_the_first_card(first, "first shift")
        assert "Marked fine" in first.inner_text("[role=status]")
        entry = first.locator(".entry", has_text="by first shift").inner_text()
        assert "-desk · session" in entry and session in entry and "looked at it" in entry
        answer_the_first_card(second, "second shift")
        second.get_by_role("heading", name="Somebody else answered first").wait_for(timeout=90_000)
        assert "by first shift" in second.inner_text("main")


def test_explain_and_export_reach_every_kept_session(paged):
    oldest = json.loads(paged.get("/api/sessions?pipeline=invoice-desk&outcome=pass&page=3"))["sessions"][-1]
    assert "fetch_invoice" in CliRunner().invoke(main, ["explain", oldest["id"], "--server", paged.web]).stdout
    [incident] = paged.report()["incidents"]
    rows = CliRunner().invoke(main, ["export", "sessions", incident["id"], "--server", paged.web]).stdout.splitlines()
    assert [bool(json.loads(row)["received"]) for row in rows] == [True] * incident["after"]["failed"]


def test_it_all_works_behind_a_proxys_path(paged):
    with proxy_to(paged, "/tools/seamwatch/") as site, browser_page() as page:
        page.goto(f"{site}sessions")
        from_search_to_session(page, paged)
        from_edge_to_failure(page)
        page.get_by_role("link", name="Review", exact=True).click()
        answer_the_first_card(page, "third shift")
        assert "Marked fine" in page.inner_text("[role=status]")
        assert all(address.startswith(site) for address in page.fetched)


def test_an_answer_on_an_incident_does_not_overrule_one_that_was_not_seen(paged):
    [incident] = paged.report()["incidents"]
    form = {"subject": incident["id"], "after": ""}
    answers = [
        requests.post(f"http://{paged.web}/review", form | {"answer": a}, timeout=60)
        for a in ("real", "real", "expected")
    ]
    assert [answer.status_code for answer in answers] == [200, 200, 409]
    assert paged.report()["incidents"][0]["ruling"] == "real"


def test_the_sessions_are_there_after_the_server_is_killed(paged):
    paged.stop(9)
    paged.start()
    until(lambda: json.loads(paged.get("/api/sessions?pipeline=invoice-desk"))["total"] == SESSIONS, "all sessions")
    assert json.loads(paged.get("/api/sessions"))["archive"]["with_text"] >= SESSIONS
