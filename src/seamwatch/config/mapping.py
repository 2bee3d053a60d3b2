"""How to read spans that follow no known convention."""

from typing import Literal, Self

from pydantic import ConfigDict, Field, model_validator

from seamwatch.config.types import Section


class SpanRule(Section):
    """From `agent` on, `${key}` stands for an attribute of the span or its events, and `${a|b}` for the first set."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    named: str = "*"
    """The span names that the rule is for. `*` stands for any text."""
    having: dict[str, str | bool | int | float] = Field(default={})
    """Attributes that the span must have, with their values. `*` stands for any text."""
    kind: Literal["agent", "model", "tool", "handoff", "other"]
    """What such a span is. `other` overrules a convention that takes it for one of the rest."""
    agent: str = ""
    """The agent's name. On a model or tool call, the agent that made it; on a handoff, the receiver."""
    name: str = ""
    """The name of the tool or model."""
    system: str = ""
    """A model call's system prompt."""
    input: str = ""
    """What it was given: text, a tool's arguments, or a list of chat messages."""
    output: str = ""
    """What it gave back."""
    partial: bool = False
    """`input` is only a part of what was sent, so that a fact that is not in it gives `unknown`."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.named == "*" and not self.having:
            raise ValueError("say which spans the rule is for, with `named` or `having`")
        if self.kind == "agent" and not self.agent:
            raise ValueError("a rule of kind `agent` needs `agent`: a name, or an attribute such as ${my.role}")
        return self


class Mapping(Section):
    session: str = ""
    """The attribute that holds the session id."""
    spans: tuple[SpanRule, ...] = ()
    """Rules for spans. The first that fits a span is used."""
