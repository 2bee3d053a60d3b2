"""Taking scripted sessions through the real stages."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from seamwatch.config.rules import Rules
from seamwatch.model.grading import Grading
from seamwatch.model.session import Session
from seamwatch.model.span import Telemetry
from seamwatch.model.verdict import Judged, Origin, Verdict
from seamwatch.runtime.batch import Batch
from seamwatch.stages.core.records import SetAside
from seamwatch.testing.chats import Chat


@dataclass
class GradedSession:
    verdicts: list[Verdict] = field(default_factory=list)
    gradings: list[Grading] = field(default_factory=list)
    origin: Origin | None = None
    sample: Session | None = None

    def of(self, dimension: str, outcome: str) -> list[Verdict]:
        return [v for v in self.verdicts if (v.dimension, v.outcome) == (dimension, outcome)]

    def failures(self, dimension: str) -> list[tuple[str | None, str | None, str]]:
        """The field, the reason and the agent of each."""
        return [(verdict.field, verdict.reason, verdict.agent) for verdict in self.of(dimension, "fail")]

    @property
    def failed(self) -> set[str]:
        """The dimensions in which it failed, but for plain errors."""
        return {verdict.dimension for verdict in self.verdicts if verdict.outcome == "fail"} - {"error"}


def grade(*chats: Chat, settings: dict[str, Any] | None = None) -> GradedSession:
    """What every installed grader makes of the last chat, having learned from the others. It fails if one raises."""
    spans = [span for chat in chats for span in chat.spans]
    return grade_spans(spans, Rules.model_validate(settings or {}))[chats[-1].id]


def grade_spans(spans: Iterable[Telemetry], rules: Rules) -> dict[str, GradedSession]:
    """By session id."""
    sessions: dict[str, GradedSession] = {}
    for message in Batch(rules).run(spans):
        if isinstance(message, Grading):
            graded = sessions.setdefault(message.session_id, GradedSession())
            graded.gradings.append(message)
            graded.sample = message.sample or graded.sample
        elif isinstance(message, Judged):
            graded = sessions.setdefault(message.session_id, GradedSession())
            graded.verdicts += message.verdicts
            graded.origin = graded.origin or message.origin
        elif isinstance(message, SetAside):
            raise AssertionError(f"{message.key} was set aside: {message.reason}")
    return sessions
