"""One file per dimension. A grader that is listed here is run, and inherits the conformance tests."""

from typing import Any

from seamwatch.graders import assertion, contract, error, payload, score
from seamwatch.graders.base import Grader

GRADERS: tuple[Grader[Any, Any], ...] = (payload.GRADER, error.GRADER, score.GRADER, contract.GRADER, assertion.GRADER)
