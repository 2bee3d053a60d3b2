"""A real OpenTelemetry Collector, built once with the Go toolchain and cached."""

import fcntl
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import yaml

from tests.support.services import CACHE, require

VERSION = "v0.165.0"
_CORE = "go.opentelemetry.io/collector"
_CONTRIB = "github.com/open-telemetry/opentelemetry-collector-contrib"
_COMPONENTS = {
    "receivers": [f"{_CORE}/receiver/otlpreceiver"],
    "processors": [f"{_CORE}/processor/batchprocessor"],
    "exporters": [
        f"{_CORE}/exporter/otlpexporter",
        f"{_CORE}/exporter/otlphttpexporter",
        f"{_CONTRIB}/exporter/kafkaexporter",
        f"{_CONTRIB}/exporter/fileexporter",
    ],
}


def collector_binary() -> Path:
    """The first call takes minutes. Processes that call meanwhile wait for that one build."""
    home = CACHE / f"otelcol-{VERSION}"
    binary = home / "otelcol"
    if not binary.exists():
        go = require("go", "https://go.dev/dl, to build the OpenTelemetry Collector")
        home.mkdir(parents=True, exist_ok=True)
        with (home / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not binary.exists():
                _build(go, home).rename(binary)
    return binary


def _build(go, home):
    manifest = {kind: [{"gomod": f"{module} {VERSION}"} for module in modules] for kind, modules in _COMPONENTS.items()}
    (home / "builder.yaml").write_text(yaml.safe_dump({"dist": {"name": "otelcol", "output_path": "out"}, **manifest}))
    environment = {**os.environ, "GOBIN": str(home)}
    subprocess.run([go, "install", f"{_CORE}/cmd/builder@{VERSION}"], cwd=home, env=environment, check=True)
    subprocess.run([home / "builder", "--config", "builder.yaml"], cwd=home, env=environment, check=True)
    return home / "out" / "otelcol"


@contextmanager
def running_collector(config, folder):
    """Run the Collector with `config`, a dict. On exit it is told to stop, and flushes its exporters."""
    config["service"]["telemetry"] = {"metrics": {"level": "none"}}  # frees its fixed port
    (folder / "otelcol.yaml").write_text(yaml.safe_dump(config))
    with (folder / "otelcol.log").open("wb") as log:
        process = subprocess.Popen([collector_binary(), "--config", folder / "otelcol.yaml"], stderr=log)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(60)
        finally:
            process.kill()
