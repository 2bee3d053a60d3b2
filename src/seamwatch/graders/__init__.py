"""One file per question. A grader that is listed here is run, and inherits the conformance tests."""

from typing import Any

from seamwatch.graders import assertion, conflict, contention, error, routing, score
from seamwatch.graders.payload import arguments, declared, fields, invented_values
from seamwatch.graders.state import quoted_amounts, settled_values
from seamwatch.graders.termination import progress, success_claims
from seamwatch.grading.api import Grader

GRADERS: tuple[Grader[Any, Any], ...] = (
    fields.GRADER,
    error.GRADER,
    score.GRADER,
    declared.GRADER,
    assertion.GRADER,
    invented_values.GRADER,
    arguments.GRADER,
    settled_values.GRADER,
    quoted_amounts.GRADER,
    success_claims.GRADER,
    progress.GRADER,
    conflict.GRADER,
    routing.GRADER,
    contention.GRADER,
)
