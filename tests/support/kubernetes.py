"""Helm, a real Kubernetes API server on loopback, and a stand-in for the kubelet that it lacks."""

import os
import re
import ssl
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.request import HTTPSHandler, ProxyHandler, build_opener

import yaml

from tests.support.services import CACHE, free_address, require, until

ROOT = Path(__file__).parents[2]
CHART = ROOT / "helm" / "seamwatch"

_TOOLS = CACHE / "kubernetes-1.34" / "bin"


def tool(name):
    """From where .ci/run installs it, or else from the PATH."""
    return _TOOLS / name if (_TOOLS / name).exists() else require(name, ".ci/run shows how to install it")


def helm(*arguments, values=None, env=None):
    command = [tool("helm"), *arguments, *(["--values", "-"] if values is not None else [])]
    return subprocess.run(command, input=yaml.safe_dump(values), text=True, capture_output=True, env=env)


def render(values=None, *flags):
    """The objects of a release named `seamwatch` in the namespace `watch`, by kind and name."""
    done = helm("template", "seamwatch", CHART, "--namespace", "watch", *flags, values=values or {})
    assert (done.returncode, done.stderr) == (0, "")
    return objects(done.stdout)


def objects(manifest):
    return {(item["kind"], item["metadata"]["name"]): item for item in yaml.safe_load_all(manifest) if item}


@contextmanager
def running(command, log, **options):
    with log.open("ab") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


class Cluster:
    """It validates and stores objects, and runs no pod."""

    def __init__(self, folder):
        self.env = os.environ | {"KUBECONFIG": str(folder / "kubeconfig"), "HOME": str(folder), "NO_PROXY": "*"}

    def kubectl(self, *arguments, manifest=None):
        return subprocess.run(
            [tool("kubectl"), *arguments], input=manifest, text=True, capture_output=True, env=self.env
        )

    def helm(self, *arguments, values=None):
        return helm(*arguments, values=values, env=self.env)

    def apply(self, items, *flags):
        """Any warning is a failure, since a workload that breaks the Pod Security level gets no more than that."""
        return self.kubectl("apply", "--warnings-as-errors", *flags, "-f", "-", manifest=yaml.safe_dump_all(items))

    def restricted_namespace(self, name):
        labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}}
        account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default", "namespace": name}}
        self.apply([namespace, account]).check_returncode()
        return name


@contextmanager
def running_cluster(folder):
    store, peer, address = f"http://{free_address()}", f"http://{free_address()}", free_address()
    etcd = [tool("etcd"), "--unsafe-no-fsync", f"--listen-client-urls={store}", f"--advertise-client-urls={store}"]
    etcd += [f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}", f"--initial-cluster=default={peer}"]
    flags = {
        "etcd-servers": store,
        "cert-dir": "certs",
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "secure-port": address.split(":")[1],
        "endpoint-reconciler-type": "none",
        "service-account-key-file": "accounts.key",
        "service-account-signing-key-file": "accounts.key",
        "service-account-issuer": "https://127.0.0.1",
        "service-cluster-ip-range": "10.96.0.0/24",
        "token-auth-file": "tokens.csv",
    }
    server = [tool("kube-apiserver"), *(f"--{flag}={value}" for flag, value in flags.items())]
    openssl = require("openssl", "to make the API server's key")
    subprocess.run([openssl, "genrsa", "-out", folder / "accounts.key"], check=True, capture_output=True)
    (folder / "tokens.csv").write_text("test,admin,1,system:masters\n")
    where = {"server": f"https://{address}", "certificate-authority": "certs/apiserver.crt"}
    kubeconfig = {
        "clusters": [{"name": "test", "cluster": where}],
        "users": [{"name": "test", "user": {"token": "test"}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    (folder / "kubeconfig").touch(0o600)
    (folder / "kubeconfig").write_text(yaml.safe_dump(kubeconfig))
    with running(etcd, folder / "etcd.log", cwd=folder), running(server, folder / "server.log", cwd=folder):
        cluster = Cluster(folder)
        until(lambda: cluster.kubectl("get", "--raw=/readyz").stdout == "ok", "the API server")
        yield cluster


class Ports(dict):
    """A free loopback address for each port that a pod names."""

    def __missing__(self, port):
        self[port] = free_address()
        return self[port]


class Node(ExitStack):
    """Runs seamwatch's containers as local processes, from their own command, environment and volumes.

    Only mount paths and addresses are rewritten: the first to folders, the second to free ports on loopback.
    """

    def __init__(self, folder, items, secrets=None):
        super().__init__()
        self._folder, self._items, self._secrets = folder, items, secrets or {}
        self.services = {}
        """`Ports` by host name."""

    def start(self, name):
        """A Deployment's pod. The Services that select it lead to it from now on."""
        template = self._items["Deployment", name]["spec"]["template"]
        pod = Pod(self._folder / name, template["spec"])
        for (kind, service), item in self._items.items():
            if kind == "Service" and item["spec"]["selector"].items() <= template["metadata"]["labels"].items():
                routes = {port["port"]: pod.address(port["targetPort"]) for port in item["spec"]["ports"]}
                self.services[f"{service}.{item['metadata']['namespace']}.svc"] = routes
        command, env = self._launch(pod)
        pod.process = self.enter_context(running(command, pod.log, env=env))
        return pod

    def run(self, name):
        """A bare Pod, to its end."""
        command, env = self._launch(Pod(self._folder / name, self._items["Pod", name]["spec"]))
        return subprocess.run(command, env=env, text=True, capture_output=True)

    def _launch(self, pod):
        container = pod.container
        volumes = {volume["name"]: volume for volume in pod.spec.get("volumes", [])}
        mounts = {mount["mountPath"]: pod.folder / mount["name"] for mount in container.get("volumeMounts", [])}
        for folder in mounts.values():
            folder.mkdir(exist_ok=True)
            for file, text in self._files(volumes[folder.name]).items():
                (folder / file).write_text(text)

        def local(text):
            text = re.sub(r"^(--(?:web|otlp-\w+)=)[\d.]+:(\d+)$", lambda m: m[1] + pod.address(int(m[2])), text)
            text = re.sub(r"([\w.-]+\.svc):(\d+)", lambda m: self.services[m[1]][int(m[2])], text)
            paths = "|".join(map(re.escape, mounts))
            return re.sub(rf"(?<![^=])({paths})(?=/|$)", lambda m: str(mounts[m[1]]), text) if mounts else text

        env = {entry["name"]: local(self._value(entry)) for entry in container.get("env", [])}
        program, *arguments = container["command"] + container["args"]
        return [Path(sys.executable).with_name(program), *map(local, arguments)], env

    def _files(self, volume):
        if source := volume.get("configMap"):
            return self._items["ConfigMap", source["name"]]["data"]
        if source := volume.get("secret"):
            return {item["path"]: self._secrets[source["secretName"]][item["key"]] for item in source["items"]}
        return {}

    def _value(self, entry):
        source = entry.get("valueFrom", {}).get("secretKeyRef")
        return self._secrets[source["name"]][source["key"]] if source else entry["value"]


class Pod:
    def __init__(self, folder, spec):
        folder.mkdir(exist_ok=True)
        self.folder, self.spec, self.log = folder, spec, folder / "log"
        containers = spec.get("initContainers", []) + spec["containers"]
        [self.container] = [container for container in containers if container["image"].startswith("seamwatch:")]
        self.process = None
        self._ports = Ports()

    def address(self, port):
        named = {entry["name"]: entry["containerPort"] for entry in self.container.get("ports", [])}
        return self._ports[named.get(port, port)]

    def pass_probes(self):
        for kind in ("startupProbe", "livenessProbe", "readinessProbe"):
            if probe := self.container.get(kind):
                until(lambda probe=probe: self.process.poll() is not None or self._passes(probe), kind)
                assert self.process.poll() is None, self.log.read_text()
        return self

    def _passes(self, probe):
        if get := probe.get("httpGet"):
            # Like the kubelet, it shows no token and checks no certificate.
            opener = build_opener(ProxyHandler({}), HTTPSHandler(context=ssl._create_unverified_context()))
            url = f"{get.get('scheme', 'HTTP').lower()}://{self.address(get['port'])}{get['path']}"
            return opener.open(url, timeout=10).read()
        program, *arguments = (
            re.sub(r"127\.0\.0\.1:(\d+)", lambda m: self.address(int(m[1])), word) for word in probe["exec"]["command"]
        )
        command = [Path(sys.executable).with_name(program), *arguments]
        return subprocess.run(command, env={}, capture_output=True).returncode == 0
