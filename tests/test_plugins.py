"""The example plugin, installed as a package and used through the command."""

import json
import os
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest

from seamwatch.formats import otlp
from seamwatch.testing import Chat

EXAMPLE = Path(__file__).parents[1] / "docs" / "example-plugin"


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    target = tmp_path_factory.mktemp("site")
    install = ["install", "-q", "--no-deps", "--no-index", "--no-build-isolation", "--target", target, EXAMPLE]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)

    def run(*arguments, path=(), **env):
        folders = [target, *path, *filter(None, [os.environ.get("PYTHONPATH")])]
        env = os.environ | env | {"PYTHONPATH": os.pathsep.join(map(str, folders))}
        return subprocess.run([sys.executable, *arguments], env=env, capture_output=True, text=True, cwd=target)

    return run


@pytest.fixture(scope="module")
def wordy_after_an_edit(tmp_path_factory):
    dice, spans = Random(1), []
    for number in range(260):
        is_edited = number >= 180
        chat = Chat(prompts={"front": "Answer the user at length." if is_edited else "Answer the user briefly."})
        chat.user("Where is my order?").say("soon. " * (300 if is_edited and dice.random() < 0.6 else 20))
        spans += chat.spans
    file = tmp_path_factory.mktemp("traces") / "spans.pb"
    file.write_bytes(otlp.encode(spans)[0][1])
    return file


def test_its_check_opens_an_incident_with_a_cause(python, wordy_after_an_edit):
    report = json.loads(python("-m", "seamwatch", "analyze", wordy_after_an_edit, "--format", "json").stdout)
    [incident] = report["incidents"]
    assert (incident["dimension"], incident["receiver"], incident["reason"]) == ("style", "front", "too_long")
    assert (incident["cause"]["kind"], incident["cause"]["agent"]) == ("prompt", "front")


@pytest.mark.parametrize("setting", [{"ENABLED": "false"}, {"OPTIONS__MOST_WORDS": "500"}])
def test_it_takes_options_and_can_be_turned_off(python, wordy_after_an_edit, setting):
    env = {f"SEAMWATCH_GRADERS__LENGTH__{key}": value for key, value in setting.items()}
    done = python("-m", "seamwatch", "analyze", wordy_after_an_edit, "--format", "json", **env)
    assert json.loads(done.stdout)["incidents"] == []


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("graders: {lenght: {enabled: false}}", "did you mean `length`?"),
        ("graders: {length: {options: {most_word: 5}}}", "did you mean `most_words`?"),
        ("graders: {length: {options: {most_words: many}}}", "Expected `int`"),
    ],
)
def test_a_mistake_in_its_settings_is_named(python, tmp_path, config, message):
    (tmp_path / "config.yaml").write_text(config)
    done = python("-m", "seamwatch", "check-config", tmp_path / "config.yaml")
    assert done.returncode == 2
    assert message in " ".join(done.stderr.split())


def test_its_dialect_finds_the_handoff(python):
    [session] = json.loads(python("-m", "seamwatch", "analyze", EXAMPLE / "run.json", "--format", "json").stdout)[
        "sessions"
    ]
    assert (session["id"], session["handoffs"]) == (
        "thread-1",
        [{"kind": "transfer", "sender": "front", "receiver": "depot"}],
    )


def test_its_own_tests_pass_with_the_conformance_checks(python):
    done = python("-m", "pytest", "-q", "-p", "no:cacheprovider", "-c", os.devnull, EXAMPLE / "test_acme.py")
    assert "3 passed" in done.stdout


def test_a_plugin_that_cannot_be_loaded_is_named(python, tmp_path):
    (tmp_path / "broken-1.dist-info").mkdir()
    (tmp_path / "broken-1.dist-info/METADATA").write_text("Name: broken\nVersion: 1\n")
    (tmp_path / "broken-1.dist-info/entry_points.txt").write_text("[seamwatch.graders]\nx = nowhere:Grader\n")
    done = python("-m", "seamwatch", "analyze", EXAMPLE / "run.json", path=[tmp_path])
    assert done.returncode == 2
    assert "nowhere:Grader" in done.stderr
