"""The GitHub Actions example in docs/gate.md."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support import traffic
from tests.support.recordings import invoice_spans, save
from tests.support.services import CACHE, require

ROOT = Path(__file__).parents[3]


@pytest.fixture
def workflow():
    return re.search(r"```yaml\n(name: .*?)```", (ROOT / "docs" / "gate.md").read_text(), re.DOTALL)[1]


def test_actionlint_accepts_it(workflow):
    folder = CACHE / "actionlint"
    actionlint = require(folder / "bin" / "actionlint", f"micromamba create -p {folder} -c conda-forge actionlint")
    result = subprocess.run([actionlint, "-"], input=workflow, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout) == (0, "")


def test_its_steps_stop_a_harmful_prompt_edit(workflow, tmp_path):
    repository, summary = tmp_path / "repository", tmp_path / "summary.md"
    repository.mkdir()
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "GIT_CONFIG_GLOBAL": os.devnull,
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_STEP_SUMMARY": str(summary),
        "BASE": "base",
    }

    def shell(script):
        return subprocess.run(["bash", "-ec", script], cwd=repository, env=environment, check=False).returncode

    require("git", "apt-get install git")
    (repository / "run-evals").write_text('#!/bin/sh\nmkdir "$1" && cp spans.binpb "$1"\n')
    shell("git init -q; git config user.name test; git config user.email test@example.com; chmod +x run-evals")
    for tag, release, fields in (("base", traffic.HEALTHY, "amount, currency"), ("head", traffic.EDITED, "amount")):
        (repository / "intake.txt").write_text(
            f"Fetch the invoice, and pass on its id, supplier, {fields} and due date."
        )
        save(invoice_spans(release), repository / "spans.binpb")
        assert shell(f"git add .; git commit -qm {tag}; git tag {tag}") == 0

    steps = yaml.safe_load(workflow)["jobs"]["gate"]["steps"]
    failed = [step["name"] for step in steps if "name" in step and shell(step["run"])]
    assert failed == ["Gate"]
    assert "intake's prompt no longer mentions `currency`, which intake → approval needs" in summary.read_text()
    assert "Fail: payload `fetch_invoice.currency` on intake → approval" in summary.read_text()
