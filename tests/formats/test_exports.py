"""Captures that went through other tools' own code, by `tests/data/exports/export.py`, against the same in OTLP."""

from collections import Counter
from functools import cache
from pathlib import Path

import pytest

from seamwatch.config.rules import Rules
from seamwatch.formats import files
from seamwatch.model.span import Span
from seamwatch.runtime.batch import Batch
from tests.support.captures import capture

FOLDER = Path(__file__).parents[1] / "data" / "exports"
EXPORTS = sorted(f"{path.parent.name}/{path.name}" for path in FOLDER.glob("*/*@*"))
LOSSY = [name for name in EXPORTS if name.startswith(("aws/strands_graph", "aws/openai-agents-openinference"))]
"""AWS's distro keeps only the last event of each name, and does not say which numbered messages had a text."""


def graded(items):
    sessions = Batch(Rules()).report(items).sessions
    verdicts = (verdict for session in sessions for verdict in session.verdicts)
    return (
        [(session.id, session.handoffs) for session in sessions],
        Counter((v.dimension, v.sender, v.receiver, v.field, v.outcome, v.reason) for v in verdicts),
    )


@cache
def through_otlp(framework, run):
    return graded(item for item in capture(f"{framework}/{run}") if isinstance(item, Span))


def original(name):
    return through_otlp(*Path(name).name.split("@")[:2])


def exported(name):
    return list(files.read([FOLDER / name], pytest.fail))


@pytest.mark.parametrize("name", [name for name in EXPORTS if name not in LOSSY])
def test_it_gives_the_same_sessions_handoffs_and_verdicts(name):
    sessions, verdicts = graded(exported(name))
    assert (sessions, verdicts) == original(name)
    assert verdicts


@pytest.mark.parametrize("name", LOSSY)
def test_what_aws_loses_costs_some_verdicts_and_fails_none(name):
    (sessions, verdicts), (expected_sessions, expected) = graded(exported(name)), original(name)
    assert sessions == expected_sessions
    assert (verdicts & expected).total() > expected.total() / 2
    assert {outcome for *_, outcome, _ in verdicts - expected} <= {"unknown"}


@pytest.mark.parametrize("name", [name for name in EXPORTS if name.endswith("split.json.xz")])
def test_aws_spans_without_their_content_records_fail_nothing_more(name):
    _, verdicts = graded(item for item in exported(name) if isinstance(item, Span))
    assert "fail" not in {outcome for *_, outcome, _ in verdicts - original(name)[1]}
