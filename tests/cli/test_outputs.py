"""No command writes over what it reads, nor one output over another."""

import gzip
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from seamwatch.cli import main
from tests.support.recordings import invoice_spans, save


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("traces/deep").mkdir(parents=True)
    for name in ("a.json", "b.json", "c.json", "traces/deep/d.json"):
        save(invoice_spans(count=3), Path(name))
    for name in ("config.json", "working-on"):
        Path(name).write_text("{}")
    for name in ("cases.json", "answers.json", "token", "old.md"):
        Path(name).touch()
    Path("soft.json").symlink_to("a.json")
    Path("hard.json").hardlink_to("a.json")
    Path("outside.json").hardlink_to("traces/deep/d.json")
    Path("traces/link.json").symlink_to("../c.json")
    Path("alias").symlink_to("traces")
    Path("dangling.md").symlink_to("new.md")
    Path("traces/cut.json").write_text('{"resourceSpans": [{"resource": ')
    Path("traces/packed.json").write_bytes(gzip.compress(Path("a.json").read_bytes()))


def run(command):
    return CliRunner().invoke(main, command.split())


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("analyze a.json --html a.json", "a.json, which this command reads"),
        ("analyze a.json --html traces/../a.json", "a.json"),
        ("analyze a.json --html soft.json", "a.json"),
        ("analyze soft.json --html a.json", "soft.json"),
        ("analyze a.json --html hard.json", "a.json"),
        ("analyze traces --html traces/deep/d.json", "the traces in traces/deep/d.json"),
        ("analyze traces --html alias/deep/d.json", "the traces in traces/deep/d.json"),
        ("analyze traces --html outside.json", "the traces in traces/deep/d.json"),
        ("analyze traces --html c.json", "the traces in traces/link.json"),
        ("analyze traces --html traces/cut.json", "the traces in traces/cut.json"),
        ("analyze traces --html traces/packed.json", "the traces in traces/packed.json"),
        ("analyze traces --judge-requests outside.json", "the traces in traces/deep/d.json"),
        ("analyze a.json --config config.json --html config.json", "config.json"),
        ("analyze a.json --judge-answers answers.json --html answers.json", "answers.json"),
        ("analyze a.json --html new.md --judge-requests new.md", "new.md, which --html writes"),
        ("gate a.json --save a.json", "a.json"),
        ("gate a.json --save unmade/../hard.json", "a.json"),
        ("gate a.json --baseline b.json --save b.json", "b.json"),
        ("gate a.json --baseline traces --save outside.json", "the traces in traces/deep/d.json"),
        ("gate a.json --cases cases.json --save cases.json", "cases.json"),
        ("gate a.json --config config.json --save config.json", "config.json"),
        ("gate a.json --save new.md --save dangling.md", "new.md, which --save writes"),
        ("gate a.json --save old.md --judge-requests old.md", "old.md, which --save writes"),
        ("pull braintrust --once --ca-file token --cursor token", "token"),
        ("serve --config working-on --data-dir .", "working-on"),
    ],
)
def test_it_is_refused_before_any_work(command, cause):
    before = contents()
    result = run(command)
    assert (result.exit_code, result.stdout) == (2, "")
    assert f"would be written over {cause}" in result.stderr
    assert contents() == before


@pytest.mark.parametrize(
    ("arguments", "cause"), [("- --html a.json", "on standard input"), ("b.json --html old.md", "standard output")]
)
def test_a_redirected_file_counts_too(arguments, cause):
    before, command = contents(), [sys.executable, "-m", "seamwatch", "analyze", *arguments.split()]
    with Path("a.json").open("rb") as given, Path("old.md").open("ab") as printed:
        done = subprocess.run(command, stdin=given, stdout=printed, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, cause in done.stderr) == (2, True)
    assert contents() == before


@pytest.mark.parametrize(
    "command",
    [
        "analyze traces --html traces/r.html",
        *(f"gate traces --save traces/r.{ending}" for ending in ("json", "md", "xml")),
    ],
)
def test_a_report_may_go_among_the_traces_and_over_the_last_one(command):
    report = Path(command.split()[-1])
    assert run(command).exit_code == 0
    os.utime(report, (0, 0))
    assert run(command).exit_code == 0
    assert report.stat().st_mtime > 0


def test_outputs_may_share_a_device():
    assert run(f"analyze a.json --html {os.devnull} --judge-requests {os.devnull}").exit_code == 0
