"""The queries in docs/kafka.md, evaluated by Prometheus on series such as a moving partition leaves."""

import re
import subprocess
from pathlib import Path

import yaml

from tests.support.services import require

PAGE = Path(__file__).parents[3] / "docs" / "kafka.md"
RATE, TOTAL, LOST = re.findall(r"```promql\n#.*?\n(.*?)```", PAGE.read_text(), re.DOTALL)

# Sixty a minute. a freezes at minute 4; b takes over at 6; a wakes at 9 with its old total, as b misses a scrape.
MOVING = {"a": "0+60x3 stale _x4 180 stale", "b": "_x6 360+60x2 stale 600+60x20"}


def check(folder, series, query, expected):
    """`expected` maps minutes to the samples then, as labels and value."""
    cases = [
        {"expr": query, "eval_time": f"{minute}m", "exp_samples": [{"labels": k, "value": v} for k, v in want.items()]}
        for minute, want in expected.items()
    ]
    inputs = [{"series": name, "values": values} for name, values in series.items()]
    test = {"tests": [{"interval": "1m", "input_series": inputs, "promql_expr_test": cases}]}
    (folder / "test.yaml").write_text(yaml.safe_dump(test))
    promtool = require("promtool", "it comes with Prometheus")
    result = subprocess.run([promtool, "test", "rules", folder / "test.yaml"], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_rate_does_not_jump_when_a_partition_moves(tmp_path):
    series = {f'seamwatch_sessions_total{{pipeline="p",instance="{name}"}}': run for name, run in MOVING.items()}
    check(tmp_path, series, f"round({RATE}, 0.5)", {minute: {'{pipeline="p"}': 1} for minute in range(10, 20)})


def test_the_total_neither_doubles_nor_steps_back(tmp_path):
    series = {f'seamwatch_spans_total{{partition="0",instance="{name}"}}': run for name, run in MOVING.items()}
    series['seamwatch_spans_total{partition="1",instance="b"}'] = "1000x30"
    check(tmp_path, series, TOTAL, {5: {"{}": 1180}, 7: {"{}": 1420}, 9: {"{}": 1480}, 10: {"{}": 1600}})


def test_a_gap_that_opened_while_no_worker_ran_is_alerted_on_for_an_hour(tmp_path):
    name = 'seamwatch_lost_records_total{{step="turns",partition="0",instance="{}"}}'
    series = {name.format("a"): "0x9 stale", name.format("b"): "_x200 7x100"}
    check(tmp_path, series, LOST, {5: {}, 201: {'{step="turns",partition="0"}': 7}, 270: {}})
