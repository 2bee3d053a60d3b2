"""Phrases that the gate's findings share."""

from seamwatch.lab.gate.tally import Answers, counts
from seamwatch.model.incident import Counts
from seamwatch.primitives.phrases import many


def share(counted: Counts) -> str:
    return f"{counted.failed:,} of {many(counted.sessions, 'run')}"


def trouble(answers: Answers) -> str:
    """A phrase such as `fails in 3 of 40 runs (missing)`."""
    if answers.worse_than is not None:
        return f"is worse than {answers.worse_than:.3g} in {share(counts(answers.candidate))}"
    why = f" ({answers.reason.replace('_', ' ')})" if answers.reason else ""
    return f"fails in {share(counts(answers.candidate))}{why}"


def example(answers: Answers) -> str:
    if not answers.failures:
        return ""
    run, verdict = answers.failures[0]
    return f" See trace {run.trace_id}" + (f", span {verdict.span_id}." if verdict.span_id else ".")
