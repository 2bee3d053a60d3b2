"""Standing findings as a person meets them: in the summary, the metrics, the overview and `review`."""

import json

import pytest
import requests
from click.testing import CliRunner

from seamwatch.cli import main
from seamwatch.testing.conformance import installed
from tests.support import hunches, traffic
from tests.support.hunches import CURT, POLITE, Manners
from tests.support.recordings import save
from tests.support.server import Server


def run(*words):
    result = CliRunner().invoke(main, list(map(str, words)))
    assert result.exit_code == 0, result.output
    return result.stdout


def test_analyze_shows_a_finding_with_its_evidence_in_every_form(tmp_path):
    save(hunches.spans([CURT, POLITE] * 20), traces := tmp_path / "traces.binpb")
    with installed(Manners):
        summary = run("analyze", traces, "--html", tmp_path / "report.html")
        [finding] = json.loads(run("analyze", traces, "--format", "json"))["pipelines"][0]["standing"]
    assert "in 50% of sessions (20 of 40): the answer seems curt" in summary and f"“{CURT}” (front)" in summary
    assert "No incidents, but 1 standing finding." in summary
    assert (finding["rate"], finding["examples"][0]["evidence"]["found"]["text"]) == (0.5, CURT)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "1 standing finding to review" in page and "&lt;b&gt;help" in page and "<form" not in page


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path) as server:
        for body in traffic.bodies([span for number in range(40) for span in hunches.without_the_batch(number).spans]):
            server.send(body)
        [server.finding] = server.report_after(40)["pipelines"][0]["standing"]
        yield server


def test_a_finding_is_confirmed_by_the_command_and_dismissed_on_the_page(server):
    name, at = server.finding["id"], ("--server", server.web)

    def measured():
        [line] = [line for line in server.get("/metrics").splitlines() if line.startswith("seamwatch_standing_")]
        return line

    assert f"{name}  standing finding" in run("review", *at)
    assert f'finding="{name}"' in measured() and 'state="open"' in measured() and measured().endswith(" 1.0")
    assert "1 standing finding to review" in server.get("/") and "badge steady" not in server.get("/")
    assert "1 standing finding to review" in server.get("/review")

    assert "- export.batch_id" in run("review", name, "real", *at)
    assert name not in run("review", *at) and 'state="confirmed"' in measured()
    assert "badge steady" not in server.get("/")

    page = requests.post(f"http://{server.web}/review", {"subject": name, "answer": "false_alarm"}, timeout=60).text
    assert "is taken as not needed" in page and "badge steady" in page and "to review</h1>" not in page
    assert 'state="dismissed"' in measured()
