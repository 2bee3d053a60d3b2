"""Grading one field as if a contract needed it, so that nothing has to be learned about it first."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from seamwatch.config.contracts import Contract, EdgeContract
from seamwatch.config.rules import GraderRules, Rules
from seamwatch.graders.payload.fields import FieldsGrader
from seamwatch.graders.registry import graders
from seamwatch.lab.frozen_grading import FrozenGrading
from seamwatch.lab.recordings import Recording
from seamwatch.model.verdict import Check, Verdict

AT_SOURCE = "missing_at_source"


class NeededFields:
    """The `teachers` teach only the names by which the user's values go."""

    def __init__(self, rules: Rules, pipeline: str, teachers: Sequence[Recording]) -> None:
        others = {name: GraderRules(enabled=False) for name in graders() if name != FieldsGrader.name}
        self._rules = rules.model_copy(update={"graders": others})
        self._pipeline, self._teachers = pipeline, teachers

    @cached_property
    def _frozen(self) -> FrozenGrading:
        return FrozenGrading(self._rules, self._pipeline, self._teachers)

    def verdicts(self, check: Check, recording: Recording) -> list[Verdict]:
        if not (check.sender and check.receiver and check.field):
            return []
        edge = EdgeContract(sender=check.sender, receiver=check.receiver, needs=(check.field,))
        run = self._frozen.grade(recording, contracts=(Contract(edges=(edge,)),))
        return [verdict for verdict in run.verdicts if verdict.check == check]

    def is_in_a_source(self, check: Check, recordings: Iterable[Recording]) -> bool:
        """Whether the sender had the field in any of these runs, whatever became of it."""
        verdicts = (verdict for recording in recordings for verdict in self.verdicts(check, recording))
        return any(verdict.outcome != "unknown" and verdict.reason != AT_SOURCE for verdict in verdicts)
