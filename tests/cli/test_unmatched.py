"""Rules that match nothing in the traffic."""

import asyncio
import json
from types import SimpleNamespace

import pytest
import yaml
from click.testing import CliRunner

from seamwatch.cli import main
from seamwatch.cli.wiring import unmatched as watch
from seamwatch.config.rules import Rules
from seamwatch.diagnostics.unmatched import Traffic, unmatched, unmatched_on_server
from seamwatch.runtime.batch import Batch
from tests.support import traffic
from tests.support.captures import capture
from tests.support.telemetry import as_json

SOUND = """
contracts: [{routes: [{sender: intake, receivers: "*"}], edges: [{sender: in*, receiver: approval}]}]
assertions: [{id: paid, require: {tool: fetch_invoice, agent: intake}}]
scores: {invoice_settled: {end_to_end: true}}
"""
MISSPELLED = {
    "contracts: [{edges: [{sender: INTAKE, receiver: approval}]}]": "contracts[0] names the edge `INTAKE → approval`, "
    "which matched nothing; the nearest is `intake → approval`",
    "contracts: [{routes: [{sender: intak, receivers: a}]}]": "the nearest is `intake`",
    "contracts: [{pipeline: nope, edges: [{sender: a, receiver: b}]}]": "contracts[0] names the pipeline `nope`",
    "assertions: [{id: x, pipelines: nope, forbid: {tool: a}}]": "the assertion `x` names the pipeline `nope`",
    "assertions: [{id: x, forbid: {tool: FetchInvoice}}]": "the nearest is `fetch_invoice`",
    "assertions: [{id: x, forbid: {agent: Approval}}]": "the nearest is `approval`",
    "scores: {Invoice settled: {at_least: 1}}": "the nearest is `invoice_settled`",
}


@pytest.fixture
def run(tmp_path):
    def run(command, config):
        (tmp_path / "spans").write_text(json.dumps(as_json(*traffic.spans([traffic.HEALTHY] * 2))))
        (tmp_path / "config").write_text(config)
        return CliRunner().invoke(main, [command, str(tmp_path / "spans"), "--config", str(tmp_path / "config")])

    return run


@pytest.mark.parametrize("config", MISSPELLED)
def test_each_kind_of_name_gives_one_warning_with_the_nearest(config, run):
    result = run("analyze", config)
    [warning] = result.stderr.splitlines()
    assert result.exit_code == 0
    assert MISSPELLED[config] in warning


@pytest.mark.parametrize("command", ["analyze", "gate", "doctor"])
def test_each_command_warns_only_of_what_matched_nothing(command, run):
    assert run(command, SOUND).stderr == ""
    assert (
        run(command, SOUND.replace("receiver: approval", "receiver: aproval")).stderr.count("`intake → approval`") == 1
    )


def test_a_tool_that_is_offered_and_never_called_has_matched():
    rules = Rules.model_validate({"assertions": [{"id": "x", "forbid": {"tool": "issue_refund"}}]})
    seen = Traffic()
    Batch(rules, on_message=seen.see).report(
        s for s in capture("pydantic-ai-builtin/healthy") if "issue_refund" not in s.name
    )
    assert "issue_refund" in seen.names["tool"]
    assert unmatched(rules, seen) == []


async def test_a_server_says_it_once_and_only_after_enough_sessions(monkeypatch, caplog):
    rules = Rules.model_validate(yaml.safe_load(next(iter(MISSPELLED))) | {"learning": {"sessions": 3}})
    early, later = (Batch(rules).report(traffic.spans([traffic.HEALTHY] * count)).pipelines for count in (2, 3))
    assert unmatched_on_server(rules, early) == []
    looks, loop = asyncio.Queue(), asyncio.get_running_loop()

    def pipelines():
        loop.call_soon_threadsafe(looks.put_nowait, None)
        return later

    monkeypatch.setattr(watch, "LOOK_EVERY", 0)
    async with watch.warning_of_unmatched(
        lambda: rules, SimpleNamespace(published=SimpleNamespace(pipelines=pipelines))
    ):
        for _ in range(3):
            await looks.get()
    assert caplog.messages == [next(iter(MISSPELLED.values()))]
