"""An example plugin: a grader with a dimension of its own, and a dialect."""

from collections.abc import Iterator
from typing import ClassVar

from msgspec import Struct

from seamwatch.plugins import (
    AgentClaim,
    Dialect,
    Dimension,
    Node,
    StatelessGrader,
    TurnView,
    Verdict,
    Visit,
    failed,
    passed,
    unknown,
)

STYLE = Dimension("style")


class LengthGrader(StatelessGrader):
    """Fails an agent whose answer is too long."""

    name = "length"
    dimensions = (STYLE,)
    reasons: ClassVar = {"too_long": "its answer has more words than are allowed"}

    class Options(Struct):
        most_words: int = 200

    def grade(self, view: TurnView) -> Iterator[Verdict]:
        for visit in view.turn.all(Visit):
            check, at = STYLE.check(receiver=visit.agent, field="length"), view.place(visit)
            if visit.output is None:
                yield unknown(check, at, reason="content_missing")
            elif len(visit.output.split()) > self.options.most_words:
                yield failed(check, at, reason="too_long")
            else:
                yield passed(check, at)


class Acme(Dialect):
    """Acme follows the GenAI convention, but names its agents and sessions under attributes of its own."""

    name = "Acme"
    keys = ("acme.worker",)
    session_keys: ClassVar = {"acme.thread": 3}

    def classify(self, node: Node) -> None:
        node.name_agent(node.word("acme.worker"), AgentClaim.STATED)
