"""`analyze`, `explain` and `demo`, as a person meets them."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from seamwatch.cli import main
from seamwatch.lab.scripted import agents
from seamwatch.lab.scripted.agents import Release
from tests.support import traffic
from tests.support.services import free_address
from tests.support.telemetry import as_json, record


@pytest.fixture
def run(tmp_path):
    def run(command, spans, *more):
        path = tmp_path / "spans.binpb"
        path.write_bytes(b"".join(len(body).to_bytes(4) + body for body in traffic.bodies(spans)))
        return CliRunner().invoke(main, [*command.split(), str(path), *more])

    return run


def test_the_summary_names_the_edge_the_field_and_the_edit_on_one_screen(run):
    result = run("analyze", traffic.prompt_edit())
    assert result.exit_code == 0
    assert "`fetch_invoice.currency` is missing from" in result.output
    assert "of intake → approval handoffs" in result.output
    sentence = "Fetch the invoice, and pass on its id, supplier, amount, currency and due date."
    cause = f'Cause (likely): intake\'s prompt changed; "currency" was removed from "{sentence}"'
    assert cause in " ".join(result.output.split())
    assert "[-amount, currency-] {+amount+}" in result.output
    assert len(result.output.splitlines()) <= 24


def test_json_is_the_report_and_nothing_else(run):
    report = json.loads(run("analyze", traffic.prompt_edit(), "--format", "json").stdout)
    assert (report["schema"], report["totals"]) == (1, {"spans": 4400, "sessions": 400, "handoffs": 800})
    [incident] = report["incidents"]
    assert incident["onset"].startswith("2026-11-30T01:05:50")
    assert incident["onset"] < incident["detected_at"]
    assert {"dimension": "score", "field": "invoice_settled"}.items() <= incident["symptoms"][-1].items()
    assert report["sessions"][0]["handoffs"][0] == {"kind": "transfer", "sender": "intake", "receiver": "approval"}
    assert report["sessions"][0].keys() >= {"id", "pipeline", "trace_ids", "verdicts", "origin"}


def test_five_traces_show_each_fate_and_what_is_still_to_learn(run, monkeypatch):
    monkeypatch.setattr(agents, "_UNASKED", 0)
    monkeypatch.setattr(agents, "_ROUNDS", 1)
    output = run("analyze", traffic.spans([Release(brief_intake=True, rounding_model=True)] * 5)).output
    assert "still learning, 25 more needed" in output
    assert "altered  amount 5/5" in output
    assert (
        "`fetch_invoice.currency` has arrived in 0 of 5 intake → approval handoffs, although a later tool call"
        in output
    )


def test_text_from_spans_stays_text(run, monkeypatch):
    monkeypatch.setattr(agents, "REVIEWERS", ("[bold]\x1b[2J[/nope]",))
    spans = traffic.spans([traffic.HEALTHY])
    for command in ("analyze", f"explain {spans[0].trace_id}"):
        output = run(command, spans).output
        assert "[bold]" in output
        assert "\x1b" not in output


def test_explain_shows_no_address_and_still_follows_it(run, monkeypatch):
    monkeypatch.setattr(agents, "_SUPPLIERS", ("ada@example.com",))
    spans = traffic.spans([traffic.HEALTHY])
    output = run(f"explain {spans[0].trace_id[:8]}", spans).output
    assert "example" not in output.lower()
    assert next(line for line in output.splitlines() if "fetch_invoice.supplier" in line).split()[0] == "pass"


def test_explain_shows_a_session_that_is_too_large_for_a_sample(run, monkeypatch):
    monkeypatch.setenv("SEAMWATCH_LIMITS__SAMPLE_BYTES", "100")
    spans = traffic.spans([traffic.HEALTHY])
    assert "fetch_invoice.supplier" in run(f"explain {spans[0].trace_id}", spans).output


@pytest.mark.parametrize(
    ("wanted", "message"), [("nope", "no session or trace 'nope'"), ("session-", "fits 2 sessions")]
)
def test_explain_needs_an_id_that_fits_one_session(run, wanted, message):
    result = run(f"explain {wanted}", traffic.spans([traffic.HEALTHY] * 2))
    assert result.exit_code == 2
    assert message in result.output


def test_explain_says_when_no_server_answers():
    result = CliRunner().invoke(main, ["explain", "abc", "--server", address := free_address()])
    assert result.exit_code == 2
    assert f"nothing answers at {address}" in result.output


def test_a_missing_file_is_exit_status_2(tmp_path):
    result = CliRunner().invoke(main, ["analyze", str(tmp_path / "gone.jsonl")])
    assert result.exit_code == 2
    assert "gone.jsonl" in result.output


def test_the_demo_prints_what_the_readme_shows():
    done = subprocess.run([sys.executable, "-m", "seamwatch", "demo"], capture_output=True, text=True, timeout=240)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("Open incident") == 1
    readme = " ".join((Path(__file__).parents[2] / "README.md").read_text().split())
    for start in ("Cause (likely): intake's prompt changed", "Also hit:"):
        assert next(line.strip() for line in done.stdout.splitlines() if start in line) in readme


def test_log_records_without_their_spans_are_exit_status_2(tmp_path):
    (tmp_path / "logs").write_text(json.dumps(as_json(record(1))))
    result = CliRunner().invoke(main, ["analyze", str(tmp_path / "logs")])
    assert result.exit_code == 2
    assert "logs holds only log records or scores" in result.stderr
