"""One file per question. A grader that is listed here is run, and inherits the conformance tests."""

from typing import Any

from seamwatch.graders import (
    arguments,
    assertion,
    claims,
    conflict,
    contention,
    contract,
    error,
    grounding,
    payload,
    progress,
    quotes,
    routing,
    score,
    state,
)
from seamwatch.graders.base import Grader

GRADERS: tuple[Grader[Any, Any], ...] = (
    payload.GRADER,
    error.GRADER,
    score.GRADER,
    contract.GRADER,
    assertion.GRADER,
    grounding.GRADER,
    arguments.GRADER,
    state.GRADER,
    quotes.GRADER,
    claims.GRADER,
    progress.GRADER,
    conflict.GRADER,
    routing.GRADER,
    contention.GRADER,
)
