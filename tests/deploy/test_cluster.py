"""The chart and the sidecars against a real API server, in namespaces that enforce the restricted level."""

import pytest
import yaml

from tests.support.kubernetes import CHART, ROOT, objects, render, running_cluster

EVERYTHING = yaml.safe_load("""
publicUrl: https://seamwatch.example.com
config: {privacy: {hash: [user.id]}}
kafka:
  brokers: a:9093,b:9093
  tls: {existingSecret: kafka-tls, mutual: true}
  sasl: {mechanism: SCRAM-SHA-512, existingSecret: kafka-login}
receiver: {autoscaling: {enabled: true}}
service: {type: LoadBalancer, annotations: {team: agents}}
tls: {existingSecret: otlp-tls, mutual: true, web: true}
access: {existingSecret: tokens}
privacy: {existingSecret: hashing}
judge: {existingSecret: judge}
networkPolicy:
  enabled: true
  webFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
  extraEgress: [{ports: [{port: 443}]}]
podDisruptionBudget: {maxUnavailable: 25%}
grafana: {dashboards: {enabled: true}, alerts: {enabled: true}}
podSecurityContext: {runAsUser: null, runAsGroup: null, fsGroup: null}
imagePullSecrets: [{name: registry}]
extraEnv: [{name: SEAMWATCH_SESSIONS__IDLE, value: 2m}]
podLabels: {team: agents}
podAnnotations: {team: agents}
nodeSelector: {pool: tools}
tolerations: [{key: tools, operator: Exists}]
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: Exists}]}]
""")
MODES = {
    "embedded": {},
    "no-volume": {"embedded": {"persistence": {"enabled": False}}},
    "kafka": {"kafka": {"brokers": "kafka:9092"}},
    "oauth": {
        "kafka": {
            "brokers": "kafka:9092",
            "sasl": {"mechanism": "OAUTHBEARER", "oauth": {"serviceAccountAudience": "kafka"}},
        },
        "serviceAccountName": "default",
    },
    "everything": EVERYTHING,
}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


def install(cluster, namespace, values):
    done = cluster.helm("upgrade", "--install", "seamwatch", CHART, "--namespace", namespace, values=values)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("mode", MODES)
def test_the_chart_installs_with_no_warning(cluster, mode):
    install(cluster, cluster.restricted_namespace(mode), MODES[mode])
    test_pod = objects(cluster.helm("get", "hooks", "seamwatch", "--namespace", mode).stdout)["Pod", "seamwatch-canary"]
    done = cluster.apply([test_pod])
    assert (done.returncode, done.stderr) == (0, "")


def test_the_namespace_does_warn_of_a_pod_that_breaks_the_level(cluster):
    rooted = render({"podSecurityContext": {"runAsUser": 0}})["Deployment", "seamwatch"]
    cluster.restricted_namespace("watch")
    assert "would violate PodSecurity" in cluster.apply([rooted], "--dry-run=server").stderr


def test_a_release_moves_to_kafka_and_back_and_keeps_its_volume(cluster):
    namespace = cluster.restricted_namespace("moving")

    def present():
        return set(cluster.kubectl("get", "deploy,pvc", "--namespace", namespace, "-o", "name").stdout.split())

    install(cluster, namespace, {})
    embedded = present()
    install(cluster, namespace, MODES["kafka"])
    assert present() == {
        "deployment.apps/seamwatch-receiver",
        "deployment.apps/seamwatch-worker",
        "persistentvolumeclaim/seamwatch",
    }
    install(cluster, namespace, {"kafka": {"brokers": ""}})
    assert present() == embedded


@pytest.mark.parametrize("sidecar", ["receiver", "self-contained"])
def test_a_sidecar_is_admitted_with_no_warning(cluster, sidecar):
    items = objects((ROOT / "deploy/sidecar" / f"{sidecar}.yaml").read_text())
    done = cluster.apply(items.values(), "--namespace", cluster.restricted_namespace(sidecar))
    assert (done.returncode, done.stderr) == (0, "")
