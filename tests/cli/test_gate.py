"""`gate`, as a CI job meets it."""

import json
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from msgspec import structs

from seamwatch.cli import main
from seamwatch.testing import Chat
from tests.support.recordings import refund_spans, save


@pytest.fixture
def gate(tmp_path):
    def sessions(scenario, wanted):
        traces = sorted({span.trace_id for span in refund_spans(scenario)})[wanted]
        return [span for span in refund_spans(scenario) if span.trace_id in traces]

    def gate(scenario, *more, runs=12, change=lambda span: span):
        candidate = save(map(change, sessions(scenario, slice(runs))), tmp_path / "candidate.binpb")
        baseline = save(map(change, sessions("healthy", slice(-20, None))), tmp_path / "baseline.binpb")
        return CliRunner().invoke(main, ["gate", candidate, "--baseline", baseline, *map(str, more)])

    return gate


def test_a_healthy_candidate_exits_0(gate):
    result = gate("healthy")
    assert (result.exit_code, result.output.splitlines()[0]) == (0, "refund-desk: passed")


def test_it_says_what_was_checked_on_each_edge(gate):
    assert "intake → policy: content is checked in 12 of 12 handoffs (100%)" in gate("healthy").output
    (pipeline,) = json.loads(gate("healthy", "--format", "json").stdout)["pipelines"]
    assert {"dimension": "payload", "field": "lookup_order.currency", "handoffs": 12, "is_on_content": True} in (
        pipeline["edges"][0]["checks"]
    )


@pytest.mark.parametrize(
    ("config", "status"), [("{}", "inconclusive"), ("assertions: [{id: no-fax, forbid: {tool: fax}}]", "passed")]
)
def test_a_team_on_which_nothing_is_checked_passes_only_by_what_is_declared(tmp_path, config, status):
    def side(name):
        chats = [Chat() for _ in range(30)]
        for chat in chats:
            chat.user("Write me a poem.").pass_to("poet", "Something sad, please.").say("Rain falls.")
        return save([span for chat in chats for span in chat.spans], tmp_path / f"{name}.binpb")

    (file := tmp_path / "config.yaml").write_text(config)
    result = CliRunner().invoke(main, ["gate", side("new"), "--baseline", side("old"), "--config", str(file)])
    assert (result.exit_code, result.stdout.splitlines()[0]) == (0, f"desk: {status}")
    assert "front → poet: nothing useful is checked in 30 handoffs" in result.output


def test_a_regression_exits_1_and_says_what_broke_and_what_changed(gate):
    result = gate("dropped_field")
    assert result.exit_code == 1
    assert "Fail: payload `lookup_order.currency` on intake → policy fails in 12 of 12 runs (missing)" in result.output
    assert 'Changed: intake\'s prompt changed; "currency" was removed from "Pass on: order_id,' in result.output
    assert "12 at payload `lookup_order.currency` on intake → policy" in result.output


def test_too_small_a_sample_says_so_and_does_not_block(gate):
    result = gate("healthy", "--format", "junit", runs=1)
    assert result.exit_code == 0
    assert ElementTree.fromstring(result.stdout).find(".//skipped").get("message").startswith("Too few runs to tell")


def test_one_run_writes_every_format(gate, tmp_path):
    files = [tmp_path / "new" / name for name in ("gate.json", "gate.md", "gate.xml")]
    result = gate("model_swap", "--format", "json", *(word for file in files for word in ("--save", file)))
    assert json.loads(result.stdout) == json.loads(files[0].read_text())
    (pipeline,) = json.loads(result.stdout)["pipelines"]
    assert "| payload `lookup_order.amount` on policy → payout | 20/20 pass | 0/12 pass |" in files[1].read_text()
    suites = ElementTree.parse(files[2]).getroot()
    assert suites.find(".//testcase[failure]").get("name").endswith("on policy → payout")
    assert int(suites.get("failures")) == sum(finding["status"] == "fail" for finding in pipeline["findings"])
    assert int(suites.get("tests")) == len(pipeline["checks"])


def test_odd_characters_in_a_name_stay_text(gate, tmp_path):
    def rename(span):
        return structs.replace(span, resource=span.resource | {"service.name": "[red]<desk>\x1b[2J\uffff"})

    result = gate("dropped_field", "--save", tmp_path / "gate.xml", change=rename)
    assert result.output.startswith(r"[red]<desk>\x1b[2J")
    assert ElementTree.parse(tmp_path / "gate.xml").find("testsuite").get("name") == r"[red]<desk>\x1b[2J"


def test_mistakes_exit_2_and_name_their_cause(gate, tmp_path):
    mistakes = {
        "must end in one of .json": ("--save", tmp_path / "gate.html"),
        "cannot read the regression cases": ("--cases", tmp_path / "absent.jsonl"),
        "both the candidate and the baseline": ("--baseline", tmp_path / "candidate.binpb"),
    }
    for cause, flags in mistakes.items():
        result = gate("healthy", *flags)
        assert result.exit_code == 2 and cause in result.output
