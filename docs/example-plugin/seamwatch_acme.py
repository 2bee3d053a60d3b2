"""An example plugin: a grader with a dimension of its own, and a dialect."""

from collections.abc import Iterator
from typing import ClassVar

from msgspec import Struct

from seamwatch.plugins import (
    AgentClaim,
    Comparison,
    Dialect,
    Dimension,
    Node,
    StatelessGrader,
    TurnView,
    Verdict,
    Visit,
    failed,
    passed,
    quote,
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
                continue
            limit = quote(f"at most {self.options.most_words} words", "config", "")
            evidence = Comparison(limit, quote(visit.output, visit.agent, visit.span_id))
            if len(visit.output.split()) > self.options.most_words:
                yield failed(check, at, reason="too_long", evidence=evidence)
            else:
                yield passed(check, at, evidence=evidence)


class Acme(Dialect):
    """Acme follows the GenAI convention, but names its agents and sessions under attributes of its own."""

    name = "Acme"
    keys = ("acme.worker",)
    session_keys: ClassVar = {"acme.thread": 3}

    def classify(self, node: Node) -> None:
        node.name_agent(node.word("acme.worker"), AgentClaim.STATED)
