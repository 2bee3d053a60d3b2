"""`review` and `export`, against a real server and on files."""

import csv
import io
import json

import pytest
import requests
from click.testing import CliRunner

from seamwatch.cli import main
from tests.support import traffic
from tests.support.recordings import save
from tests.support.server import Server

CURRENCY = "fetch_invoice.currency"


def run(*words, status=0):
    result = CliRunner().invoke(main, list(map(str, words)))
    assert result.exit_code == status, result.output
    return result


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def sheet(result):
    return list(csv.DictReader(io.StringIO(result.stdout_bytes.decode("utf-8-sig"), newline="")))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data")) as server:
        for body in traffic.bodies(traffic.prompt_edit(), per_body=1000):
            server.send(body)
        [server.incident] = server.report_after(400)["incidents"]
        yield server


def test_an_incident_reviewed_as_real_becomes_a_case_that_the_gate_enforces(server, tmp_path):
    name, at = server.incident["id"], ("--server", server.web)
    assert f"{name}  open incident" in run("review", *at).output
    said = run("review", name, "real", "--by", "sam", "--note", '=HYPERLINK("x")', *at).output
    assert "is pinned" in said and f"- {CURRENCY}" in said
    listed = run("review", *at).output
    assert name not in listed and "payload grader: right in 1 of 1" in listed

    [entry] = [row for row in sheet(run("export", "reviews", "--format", "csv", *at)) if row["subject"] == name]
    assert (entry["by"], entry["answer"], entry["note"]) == ("sam", "real", '\'=HYPERLINK("x")')

    (cases := tmp_path / "cases.jsonl").write_bytes(run("export", "cases", *at).stdout_bytes)
    for release, status in ((traffic.HEALTHY, 0), (traffic.EDITED, 1)):
        save(traffic.spans([release] * 80, seed=5), tmp_path / "candidate.binpb")
        save(traffic.spans([release] * 80, seed=6), tmp_path / "baseline.binpb")
        gate = ("gate", tmp_path / "candidate.binpb", "--baseline", tmp_path / "baseline.binpb", "--cases", cases)
        assert (f"Incident {name}" in run(*gate, status=status).output) == bool(status)


def test_a_queued_verdict_is_answered_once(server):
    [reviews] = json.loads(server.get("/api/reviews"))
    name, at = next(item["id"] for item in reviews["queue"] if item["offer"] == "pass"), ("--server", server.web)
    assert "real or fine" in run("review", name, "expected", *at, status=2).output
    assert "Counted for" in run("review", name, "fine", *at).output
    assert "reviewed already" in run("review", name, "real", *at, status=2).output


def test_a_mistaken_review_is_refused_with_its_cause(server):
    name, at = server.incident["id"], ("--server", server.web)
    assert "no incident or queued verdict" in run("review", "nothing", "real", *at, status=2).output
    assert "real, expected or a false alarm" in run("review", name, "fine", *at, status=2).output
    assert "give an answer" in run("review", name, *at, status=2).output
    assert "note" in run("review", name, "real", "--note", "x" * 2000, *at, status=2).output
    assert requests.post(f"http://{server.web}/review", {"subject": name}, timeout=60).status_code == 400


def test_a_page_forbids_scripts_and_an_unknown_incident_leads_back(server):
    page = requests.get(f"http://{server.web}/incidents/<b>", timeout=60)
    assert page.status_code == 404 and "&lt;b&gt;" in page.text and 'href="../"' in page.text
    assert page.headers["Content-Security-Policy"].startswith("default-src 'none'; style-src 'sha256-")


def test_the_affected_sessions_are_the_same_from_a_server_and_from_files(server, tmp_path):
    save(traffic.prompt_edit(), path := tmp_path / "spans.binpb")
    live = lines(run("export", "sessions", server.incident["id"], "--server", server.web))
    assert len(live) == server.incident["after"]["failed"]
    assert any(row["received"] and row["request"] for row in live)
    [incident] = json.loads(run("analyze", path, "--format", "json").stdout)["incidents"]
    assert "affected" not in incident
    recorded = sheet(run("export", "sessions", incident["id"], path, "--format", "csv"))
    assert {row["trace_id"] for row in recorded} == {row["trace_id"] for row in live}
    assert incident["id"] in run("export", "sessions", "nothing", path, status=2).output


@pytest.mark.parametrize("start", ["=", "+", "-", "@", " ="])
def test_an_agents_inputs_are_redacted_and_no_cell_is_a_formula(tmp_path, start):
    spans = traffic.spans([traffic.HEALTHY] * 4)
    for span in spans:
        if messages := span.attributes.get("gen_ai.input.messages"):
            span.attributes["gen_ai.input.messages"] = messages.replace(
                '"content": "', f'"content": "{start}1+1 é ops@example.com \\u001b[2J '
            )
    save(spans, path := tmp_path / "spans.binpb")
    rows = lines(run("export", "inputs", "approval", path))
    assert [(row["agent"], row["sender"], row["input"][:2].strip()[0]) for row in rows] == [
        ("approval", "intake", start.strip())
    ] * 4
    assert all("INV-" in row["input"] and row["output"] and row["system"] for row in rows)
    as_csv = run("export", "inputs", "approval", path, "--format", "csv")
    assert all(row["input"].startswith(f"'{start}1+1 é") for row in sheet(as_csv))
    assert "\x1b" not in as_csv.stdout and "ops@example.com" not in as_csv.stdout + json.dumps(rows)


def test_an_unknown_agent_is_answered_with_the_known_ones(tmp_path):
    save(traffic.spans([traffic.HEALTHY]), path := tmp_path / "spans.binpb")
    assert "approval, intake, payment" in run("export", "inputs", "nobody", path, status=2).output


def test_html_into_a_missing_folder_is_refused_before_any_work(tmp_path):
    assert "no folder" in run("analyze", "-", "--html", tmp_path / "absent" / "out.html", status=2).output
