"""`impact`, on diffs that git made."""

import json
import os
import subprocess
from difflib import unified_diff

import pytest
from click.testing import CliRunner

from seamwatch.cli import main
from tests.support.recordings import refund_spans, save
from tests.support.services import require

SOURCE = """\
intake_tail = "Pass on: order_id, customer_id, amount, currency."
prompts = {
    "intake": f"You are the intake agent of a refund desk. Look the order up. {intake_tail}",
    "policy": "You are the policy agent of a refund desk. Deny customers whose id ends in 9 and "
    "approve the others. Pass on: order_id, amount, currency, decision.",
}
"""
BRIEF = ("Pass on: order_id, customer_id, amount, currency.", "Keep it brief. Pass on: order_id, customer_id, amount.")


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    wanted = sorted({span.trace_id for span in refund_spans("healthy")})[:10]
    spans = [span for span in refund_spans("healthy") if span.trace_id in wanted]
    return save(spans, tmp_path_factory.mktemp("traces") / "spans.binpb")


@pytest.fixture
def diff(tmp_path):
    def git(*arguments):
        alone = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
        command = [require("git", "apt-get install git"), "-C", tmp_path, *arguments]
        return subprocess.run(command, env=alone, check=True, capture_output=True).stdout

    def diff(old, new, newline="\n"):
        git("init")
        for text, logo in ((SOURCE, b"\0a"), (SOURCE.replace(old, new), b"\0b")):
            git("add", ".")
            (tmp_path / "desk.py").write_text(text, newline=newline)
            (tmp_path / "logo.png").write_bytes(logo)
        return git("diff")

    return diff


def impact(traces, diff, *more):
    return CliRunner().invoke(main, ["impact", traces, *map(str, more)], input=diff)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_prompt_edit_names_the_field_and_the_edge(traces, diff, newline):
    result = impact(traces, diff(*BRIEF, newline))
    assert result.exit_code == 0
    assert result.output.splitlines()[:5] == [
        "refund-desk: this change touches intake",
        "  intake's prompt no longer mentions `currency`, which intake → policy needs.",
        "  intake's prompt: `desk.py:1`",
        "  Downstream: policy, payout",
        "  Handoffs: intake → policy, policy → payout",
    ]
    assert "could not be tied to an agent: `logo.png`" in result.output


def test_a_harmless_edit_loses_no_field_and_touches_nothing_upstream(traces, diff):
    result = impact(traces, diff("approve the others", "approve all of the others"), "--format", "json")
    (pipeline,) = json.loads(result.stdout)["pipelines"]
    assert (pipeline["unmentioned"], pipeline["downstream"]) == ([], ["payout"])
    assert pipeline["handoffs"] == [{"sender": "policy", "receiver": "payout"}]
    edges = {(check["sender"], check["receiver"]) for check in pipeline["checks"] if check["dimension"] == "payload"}
    assert ("policy", "payout") in edges and ("intake", "policy") not in edges


def test_a_contract_says_which_fields_are_needed(traces, diff, tmp_path_factory):
    config = tmp_path_factory.mktemp("config") / "seamwatch.yaml"
    config.write_text(
        "contracts: [{edges: [{sender: intake, receiver: policy, needs: [amount]}]}]\n"
        "impact: {paths: {'*.png': [], 'web/*': frontend}}"
    )
    output = impact(traces, diff(*BRIEF), "--config", config, "--format", "markdown").output
    assert output.startswith("### refund-desk: this change touches intake")
    assert "no longer mentions" not in output and "logo.png" not in output
    assert "gives `web/*` to agents that are not in these traces" in output


def test_an_empty_diff_touches_nothing(traces):
    result = impact(traces, b"")
    assert (result.exit_code, result.output) == (0, "No prompt, tool or model that these traces show is touched\n")


def test_neighbouring_lines_are_each_held_against_their_own_prompt(traces):
    intake = "You are the intake agent of a refund desk. Look the order up. Pass on: order_id, customer_id, amount"
    policy = "Deny customers whose id ends in 9 and approve the others. Pass on: order_id, amount, currency"
    old = [f'intake: "{intake}, currency."\n', f'policy: "{policy}, decision."\n']
    new = [f'intake: "{intake}."\n', f'policy: "{policy}."\n']
    result = impact(traces, "".join(unified_diff(old, new, "a/desk.yaml", "b/desk.yaml")), "--format", "json")
    (pipeline,) = json.loads(result.stdout)["pipelines"]
    assert [(lost["sender"], lost["field"]) for lost in pipeline["unmentioned"]] == [
        ("intake", "lookup_order.currency"),
        ("policy", "policy.decision"),
    ]
    assert [(touch["agent"], touch["line"]) for touch in pipeline["touched"]] == [("intake", 1), ("policy", 2)]
