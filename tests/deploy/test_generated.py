"""The generated files, as far as they can be checked without a Grafana server."""

import re
import subprocess
from typing import Annotated, Literal

import msgspec
import pytest
import yaml

from deploy.generate import ROOT, files
from deploy.generate.alerts import ALERTS
from seamwatch.metrics.catalogue import CATALOGUE
from tests.support.services import require


class Strict(msgspec.Struct, forbid_unknown_fields=True, rename="camel"):
    """The keys are those of Grafana's parser of provisioning files."""


class Query(Strict):
    ref_id: str
    datasource_uid: str
    model: dict
    relative_time_range: dict[Literal["from", "to"], int] | None = None


class Rule(Strict):
    uid: Annotated[str, msgspec.Meta(pattern=r"^[\w-]{1,40}$")]
    title: str
    condition: str
    wait: Annotated[str, msgspec.Meta(pattern=r"^\d+[smh]$")] = msgspec.field(name="for")
    no_data_state: Literal["NoData", "Alerting", "OK", "KeepLast"]
    exec_err_state: Literal["Alerting", "Error", "OK", "KeepLast"]
    labels: dict[str, Annotated[str, msgspec.Meta(pattern=r"^[^$]*$")]]
    annotations: dict[str, str]
    data: list[Query]


class Group(Strict):
    org_id: int
    name: str
    folder: str
    interval: Annotated[str, msgspec.Meta(pattern=r"^(\d+0s|\d+m)$")]
    rules: list[Rule]


class RuleFile(Strict):
    api_version: Literal[1]
    groups: list[Group]


def test_they_are_current():
    assert [path for path, text in files().items() if path.read_text(encoding="utf-8") != text] == [], "run `make docs`"


def test_grafanas_rules_have_its_format_and_refer_only_to_their_own_queries():
    [group] = msgspec.convert(yaml.safe_load((ROOT / "deploy/grafana/alerts.yaml").read_text()), RuleFile).groups
    assert len({rule.uid for rule in group.rules}) == len(ALERTS)
    for rule in group.rules:
        queries = {query.ref_id: query.model for query in rule.data}
        used = {queries[rule.condition]["expression"], *re.findall(r"\$values\.(\w+)", rule.annotations["description"])}
        assert used | {rule.condition} == queries.keys()


def test_a_data_source_that_fails_or_gives_nothing_fires_one_of_grafanas_rules_after_a_wait():
    [group] = msgspec.convert(yaml.safe_load((ROOT / "deploy/grafana/alerts.yaml").read_text()), RuleFile).groups
    rules = {rule.title: rule for rule in group.rules}
    down = rules.pop("SeamwatchDown")
    assert (down.exec_err_state, down.no_data_state, down.wait) == ("Alerting", "Alerting", "10m")
    assert {(rule.exec_err_state, rule.no_data_state) for rule in rules.values()} == {("KeepLast", "OK")}


@pytest.mark.parametrize(("up", "value"), [(["1", "0"], 0), (["0", "0"], 1), ([], 1)])
def test_grafanas_query_for_down_always_has_one_value(up, value, tmp_path):
    [group] = yaml.safe_load((ROOT / "deploy/grafana/alerts.yaml").read_text())["groups"]
    [query] = [rule["data"][0]["model"]["expr"] for rule in group["rules"] if rule["title"] == "SeamwatchDown"]
    series = [{"series": f'up{{job="seamwatch", instance="{n}"}}', "values": values} for n, values in enumerate(up)]
    expected = {"expr": query, "eval_time": "0m", "exp_samples": [{"labels": "{}", "value": value}]}
    test = {"interval": "1m", "input_series": series, "promql_expr_test": [expected]}
    (tmp_path / "test.yaml").write_text(yaml.safe_dump({"tests": [test]}))
    command = [require("promtool", "it comes with Prometheus"), "test", "rules", tmp_path / "test.yaml"]
    done = subprocess.run(command, text=True, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("text", dict.fromkeys(files().values()), ids=lambda _: "")
def test_every_metric_and_matched_label_is_in_the_catalogue(text):
    labels = {metric.name: {*metric.labels, "namespace"} for metric in CATALOGUE}
    for name, matchers in re.findall(r"(seamwatch_\w+)(?:\{([^}]*)\})?", text):
        assert set(re.findall(r"(\w+)(?:=|!=|!~)", matchers)) <= labels[name]


def test_every_alert_has_a_runbook():
    headings = re.findall(r"^### (.*)", (ROOT / "docs/alerts.md").read_text(), re.MULTILINE)
    assert headings == [alert.name for alert in ALERTS]
