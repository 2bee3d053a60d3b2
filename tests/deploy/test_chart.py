"""What the chart renders, and what it refuses to."""

import pytest
import yaml

from seamwatch import __version__
from seamwatch.config.settings import Settings, load_settings
from tests.support.kubernetes import CHART, ROOT, helm, render

KAFKA = {"brokers": "kafka:9092"}


def pod(items, name="seamwatch"):
    return items["Deployment", name]["spec"]["template"]


def test_it_lints_and_has_the_programs_version():
    assert helm("lint", "--strict", CHART).returncode == 0
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == __version__


def test_with_no_values_there_is_one_pod_with_a_volume_that_outlives_it():
    items = render()
    assert [name for kind, name in items if kind == "Deployment"] == ["seamwatch"]
    spec = items["Deployment", "seamwatch"]["spec"]
    assert (spec["replicas"], spec["strategy"]) == (1, {"type": "Recreate"})
    assert {"name": "data", "persistentVolumeClaim": {"claimName": "seamwatch"}} in pod(items)["spec"]["volumes"]
    assert items["PersistentVolumeClaim", "seamwatch"]["metadata"]["annotations"]["helm.sh/resource-policy"] == "keep"


def test_with_kafka_receivers_and_workers_scale_apart():
    items = render({"kafka": KAFKA, "receiver": {"autoscaling": {"enabled": True}}, "worker": {"replicas": 3}})
    assert "replicas" not in items["Deployment", "seamwatch-receiver"]["spec"]
    assert items["Deployment", "seamwatch-worker"]["spec"]["replicas"] == 3
    scaled = items["HorizontalPodAutoscaler", "seamwatch-receiver"]["spec"]["scaleTargetRef"]
    assert (scaled["kind"], scaled["name"]) in items
    assert not [name for kind, name in items if kind == "PersistentVolumeClaim"]


@pytest.mark.parametrize(
    ("limit", "config", "is_told"),
    [("1Gi", {}, False), (None, {}, True), (None, {"memory": {"limit_bytes": 9}}, False)],
)
def test_a_process_is_told_its_memory_only_if_nothing_else_tells_it(limit, config, is_told):
    items = render({"embedded": {"resources": {"limits": {"memory": limit}}}, "config": config})
    env = {entry["name"]: entry.get("valueFrom") for entry in pod(items)["spec"]["containers"][0].get("env", [])}
    request = {"resourceFieldRef": {"resource": "requests.memory"}}
    assert env.get("SEAMWATCH_MEMORY__LIMIT_BYTES") == (request if is_told else None)


def test_each_selector_picks_the_pods_that_it_is_meant_for():
    items = render({"kafka": KAFKA, "networkPolicy": {"enabled": True}, "serviceMonitor": {"enabled": True}})
    pods = {role: pod(items, f"seamwatch-{role}") for role in ("receiver", "worker")}
    pods["canary"] = items["Pod", "seamwatch-canary"]

    def picked(selector, among=pods):
        return {name for name, item in among.items() if selector.items() <= item["metadata"]["labels"].items()}

    assert picked(items["Service", "seamwatch"]["spec"]["selector"]) == {"receiver"}
    assert picked(items["Service", "seamwatch-metrics"]["spec"]["selector"]) == {"receiver", "worker"}
    assert picked(items["PodDisruptionBudget", "seamwatch-worker"]["spec"]["selector"]["matchLabels"]) == {"worker"}
    assert picked(items["NetworkPolicy", "seamwatch"]["spec"]["podSelector"]["matchLabels"]) == {"receiver", "worker"}
    watch = items["ServiceMonitor", "seamwatch"]["spec"]
    services = {name: item for (kind, name), item in items.items() if kind == "Service"}
    assert picked(watch["selector"]["matchLabels"], services) == {"seamwatch-metrics"}
    assert services["seamwatch-metrics"]["metadata"]["labels"][watch["jobLabel"]] == "seamwatch"


def test_the_network_policy_opens_the_brokers_ports():
    items = render({"kafka": {"brokers": "a:9092, [fd00::7]:9094,b:9092"}, "networkPolicy": {"enabled": True}})
    egress = items["NetworkPolicy", "seamwatch"]["spec"]["egress"]
    assert {port["port"] for rule in egress for port in rule["ports"]} == {53, 9092, 9094}


def oauth(existing_secret="", **values):
    return {"kafka": KAFKA | {"sasl": {"mechanism": "OAUTHBEARER", "existingSecret": existing_secret, "oauth": values}}}


@pytest.mark.parametrize(
    ("values", "ports"),
    [
        (oauth("login", tokenUrl="https://login.example/a:1"), {443}),
        (oauth("login", tokenUrl="http://[fd00::7]/token"), {80}),
        (oauth("login", tokenUrl="https://login.example:8443/token"), {8443}),
        (oauth(awsRegion="eu-west-1"), {443}),
        (oauth(tokenSecret="token"), set()),
    ],
)
def test_the_network_policy_opens_the_way_to_tokens(values, ports):
    egress = render(values | {"networkPolicy": {"enabled": True}})["NetworkPolicy", "seamwatch"]["spec"]["egress"]
    assert {port["port"] for rule in egress for port in rule["ports"]} == {53, 9092, *ports}


def settings_of(spec, monkeypatch):
    for entry in spec["containers"][0]["env"]:
        monkeypatch.setenv(entry["name"], entry["value"])
    return load_settings(None, {}).kafka


def test_msk_gets_its_region_and_the_service_account_with_the_role(monkeypatch):
    spec = pod(render(oauth(awsRegion="eu-west-1") | {"serviceAccountName": "msk"}), "seamwatch-worker")["spec"]
    assert (spec["serviceAccountName"], settings_of(spec, monkeypatch).aws_region) == ("msk", "eu-west-1")


@pytest.mark.parametrize(
    ("source", "volume"),
    [
        ("tokenSecret", "{secret: {secretName: mine, items: [{key: token, path: token}]}}"),
        ("serviceAccountAudience", "{projected: {sources: [{serviceAccountToken: {audience: mine, path: token}}]}}"),
    ],
)
def test_a_token_is_mounted_where_the_settings_look_for_it(source, volume, monkeypatch):
    extensions = {"logicalCluster": "lkc-1"}
    spec = pod(render(oauth(**{source: "mine"}, extensions=extensions)), "seamwatch-worker")["spec"]
    settings = settings_of(spec, monkeypatch)
    mounts = {f"{mount['mountPath']}/token": mount["name"] for mount in spec["containers"][0]["volumeMounts"]}
    assert {"name": mounts[str(settings.token_file)], **yaml.safe_load(volume)} in spec["volumes"]
    assert settings.sasl_extensions == extensions


def test_a_changed_contract_rolls_the_pods():
    def needing(field):
        return render({"config": {"contracts": [{"edges": [{"sender": "a", "receiver": "b", "needs": [field]}]}]}})

    assert pod(needing("amount")) == pod(needing("amount")) != pod(needing("currency"))


def test_a_config_map_loads_as_it_was_given():
    config = {"limits": {"open_trace_bytes": 2**30}, "contracts": [{"intent": "Keep {{ braces }}: and 'quotes'"}]}
    written = render({"config": config})["ConfigMap", "seamwatch"]["data"]["seamwatch.yaml"]
    assert Settings.model_validate(yaml.safe_load(written)) == Settings.model_validate(config)


def test_a_config_file_keeps_its_order_even_as_windows_saves_it(tmp_path):
    text = "\ufeffprices:\r\n  small: {input: 1, output: 2}\r\n  '*': {input: 3, output: 4}\r\n"
    (tmp_path / "seamwatch.yaml").write_bytes(text.encode())
    items = render({}, f"--set-file=config={tmp_path / 'seamwatch.yaml'}")
    assert list(yaml.safe_load(items["ConfigMap", "seamwatch"]["data"]["seamwatch.yaml"])["prices"]) == ["small", "*"]


def test_rules_and_dashboards_pass_through_helm_untouched():
    items = render({"prometheusRule": {"enabled": True}, "grafana": {"dashboards": {"enabled": True}}})
    deploy = ROOT / "deploy"
    assert items["PrometheusRule", "seamwatch"]["spec"] == yaml.safe_load(
        (deploy / "prometheus/rules.yaml").read_text()
    )
    boards = {file.name: file.read_text() for file in (deploy / "grafana/dashboards").iterdir()}
    assert items["ConfigMap", "seamwatch-dashboards"]["data"] == boards


def test_grafanas_alerts_take_the_data_source_and_the_runbooks_address():
    values = {"runbookUrl": "https://wiki.example/a", "grafana": {"alerts": {"enabled": True, "datasourceUid": "123"}}}
    [text] = render(values)["ConfigMap", "seamwatch-alerts"]["data"].values()
    rules = yaml.safe_load(text)["groups"][0]["rules"]
    assert {query["datasourceUid"] for rule in rules for query in rule["data"]} == {"123", "__expr__"}
    assert rules[0]["annotations"]["runbook_url"] == "https://wiki.example/a#seamwatchhandoffdrift"


def test_a_long_release_name_gives_names_that_fit_and_differ():
    rendered = helm("template", "r" * 53, CHART, values={"kafka": KAFKA}).stdout
    names = [(item["kind"], item["metadata"]["name"]) for item in yaml.safe_load_all(rendered) if item]
    assert len(set(names)) == len(names) > 0
    assert max(len(name) for _, name in names) <= 63


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ("{kafak: {}}", "kafak"),
        ("{embedded: {resources: {request: {}}}}", "'request'"),
        ("{publicUrl: seamwatch.example.com}", "publicUrl"),
        ("{kafka: {brokers: 'kafka://kafka:9092'}}", "kafka.brokers takes HOST:PORT"),
        ("{kafka: {brokers: 'kafka:9092', partitions: 1}, worker: {replicas: 4}}", "at most 3 workers"),
        ("{kafka: {brokers: 'kafka:9092', sasl: {mechanism: PLAIN}}}", "kafka.sasl.existingSecret"),
        ("{kafka: {brokers: 'kafka:9092', tls: {mutual: true}}}", "needs kafka.tls.existingSecret"),
        ("{kafka: {brokers: 'k:1', sasl: {mechanism: OAUTHBEARER}}}", "exactly one of tokenUrl"),
        ("{kafka: {brokers: 'k:1', sasl: {mechanism: OAUTHBEARER, oauth: {tokenUrl: 'https://a'}}}}", "client's id"),
        (
            "{kafka: {brokers: 'k:1', sasl: {mechanism: OAUTHBEARER, oauth: {tokenSecret: a, scope: b}}}}",
            "need tokenUrl",
        ),
        ("{kafka: {brokers: 'k:1', sasl: {oauth: {awsRegion: eu-west-1}}}}", "mechanism to OAUTHBEARER"),
        ("{kafka: {tls: {enabled: true}}}", "need kafka.brokers"),
        ("{receiver: {autoscaling: {enabled: true}}}", "receiver.autoscaling needs kafka.brokers"),
        ("{kafka: {brokers: 'k:1'}, receiver: {autoscaling: {enabled: true, minReplicas: 9}}}", "above maxReplicas"),
        ("{kafka: {brokers: 'k:1'}, receiver: {autoscaling: {enabled: true}, resources: null}}", "requests.cpu"),
        ("{embedded: {persistence: {enabled: false, existingClaim: mine}}}", "would go unused"),
        ("{config: seamwatch.yaml}", "--set-file"),
        ("{config: {judge: {api_key: hunter2}}}", "set judge.existingSecret"),
        ("{config: 'kafka: {password: hunter2}'}", "set kafka.sasl.existingSecret"),
        ("{config: {privacy: {hash: [user.id]}}}", "set privacy.existingSecret"),
        ("{tls: {mutual: true}}", "need tls.existingSecret"),
        ("{service: {type: LoadBalancer}}", "set access.existingSecret"),
        ("{prometheusRule: {enabled: true}, grafana: {alerts: {enabled: true}}}", "page twice"),
    ],
)
def test_a_mistake_is_refused_by_name(values, message):
    done = helm("template", "seamwatch", CHART, values=yaml.safe_load(values))
    assert done.returncode != 0
    assert message in done.stderr
    assert "hunter2" not in done.stderr
