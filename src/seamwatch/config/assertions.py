"""Rules over the whole path of a session."""

import re
from functools import cached_property, partial
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from seamwatch.config.expressions import check_expression
from seamwatch.config.patterns import Name, Names, Pattern, listed
from seamwatch.config.types import Duration, Section, written
from seamwatch.model.assertion import Action, Severity
from seamwatch.primitives.digest import digest

KINDS = ("order", "require", "forbid", "stop", "retrieved", "single", "no_leak", "limits", "cel")

_StepRule = Annotated[str, AfterValidator(partial(check_expression, scope="step"))]
_SessionRule = Annotated[str, AfterValidator(partial(check_expression, scope="session"))]


class Steps(Section):
    """Picks tool calls or, without `tool`, runs of agents."""

    tool: Names = ()
    """The tools' names. `*` stands for any text."""
    agent: Names = ()
    """The agents' names. With `tool`, those that made the call."""
    where: _StepRule | None = None
    """CEL over `tool`, `agent`, `failed`, `args`, `result`, `input` and `output`."""

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not self.tool and not self.agent:
            raise ValueError('name a `tool` or an `agent`; "*" stands for any')
        return self


class Order(Section):
    first: Steps
    """What must have succeeded before."""
    then: Steps
    """What must wait for it."""
    same: Names = ()
    """Fields in which the two must agree."""


class Stop(Section):
    after: Steps
    """The refusal."""
    forbid: Steps = Steps(tool=("*",))
    """What must not start afterwards. By default, any tool call."""
    until: Steps | None = None
    """What lifts the refusal."""
    same: Names = ()
    """Fields that say what was refused. A step with other values in them may go ahead."""


class Retrieved(Section):
    call: Steps
    """The calls to check."""
    argument: Name
    """Their argument."""
    source: Annotated[Names, Field(min_length=1)]
    """The fields that it may come from, as `tool.field` or just `field`."""


class NoLeak(Section):
    kinds: tuple[Literal["secret", "card", "email"], ...] = ("secret", "card")
    """What no agent may write."""
    patterns: tuple[Pattern, ...] = ()
    """Further RE2 patterns."""
    allowed_tools: Names = ()
    """Tools that may be given such values."""


class SessionLimits(Section):
    steps: PositiveInt | None = None
    """Model calls and tool calls."""
    retries: NonNegativeInt | None = None
    """Calls of a tool or model whose previous call by that agent raised."""
    repeats: PositiveInt | None = None
    """Calls of one tool with the same arguments."""
    tokens: PositiveInt | None = None
    """Input and output tokens."""
    cost: PositiveFloat | None = None
    """In the currency of `prices`."""
    latency: Duration | None = None
    """The length of any one turn."""

    @model_validator(mode="after")
    def _limits_something(self) -> Self:
        if all(value is None for _, value in self):
            raise ValueError(f"give at least one of {', '.join(type(self).model_fields)}")
        return self


class Price(Section):
    input: NonNegativeFloat
    """For a million input tokens."""
    output: NonNegativeFloat
    """For a million output tokens."""


def _share(value: object) -> object:
    if isinstance(value, str) and (number := re.fullmatch(r"(\d*\.?\d+) ?(%?)", value)):
        value = float(number[1]) / (100 if number[2] else 1)
    if not (isinstance(value, int | float) and 0 < value <= 1):
        raise ValueError("expected a pass rate such as 0.98 or 98%")
    return value


class Assertion(Section):
    id: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,79}$")]
    """Its name in verdicts, incidents and metrics: letters, digits, `-` and `_`."""
    description: str = ""
    """What it demands, in words, for whoever is paged."""
    pipelines: Annotated[Names, Field(min_length=1)] = ("*",)
    """The pipelines that it applies to. `*` stands for any text."""
    severity: Severity = "warning"
    """A label on its incident."""
    owner: str = ""
    """A label on its incident."""
    target: Annotated[float, BeforeValidator(_share, json_schema_input_type=float | str)] = 1.0
    """The share of sessions that must pass. At 1, the first violation is a breach."""
    action: Annotated[tuple[Action, ...], BeforeValidator(listed, json_schema_input_type=Action | list[Action])] = (
        "incident",
    )
    """What follows from it: one action or a list."""
    resolve_after: Duration = written("1h")
    """With no tolerance, how long must pass without a violation before a breach can end."""

    order: Order | None = None
    """One step must come before another."""
    require: Steps | None = None
    """Such a step must have succeeded by the session's end."""
    when: Steps | None = None
    """Limits `require` to sessions that have such a step."""
    forbid: Steps | None = None
    """No such step may start."""
    stop: Stop | None = None
    """After a refusal, nothing may go ahead."""
    retrieved: Retrieved | None = None
    """An argument must equal a value that a tool returned earlier."""
    single: Annotated[Names, Field(min_length=1)] | None = None
    """These fields, such as a tenant's id, must have one value across all arguments and results."""
    no_leak: NoLeak | None = None
    """No agent may write a secret or a card number."""
    limits: SessionLimits | None = None
    """The most that one session may use."""
    cel: _SessionRule | None = None
    """CEL over `steps` that must be true at the session's end."""

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        given = [kind for kind in KINDS if getattr(self, kind) is not None]
        if len(given) > 1:
            raise ValueError(f"`{given[0]}` and `{given[1]}` need an assertion each")
        if not given:
            raise ValueError(f"say what it asserts, with one of {', '.join(KINDS)}")
        if self.when and not self.require:
            raise ValueError("`when` goes with `require`; elsewhere use `where`")
        return self

    @cached_property
    def kind(self) -> str:
        return next(kind for kind in KINDS if getattr(self, kind) is not None)

    @cached_property
    def version(self) -> str:
        """Changes when what it demands does."""
        return digest(self.model_dump_json(include={*KINDS, "when"}))

    @cached_property
    def names(self) -> list[tuple[Literal["tool", "agent"], str]]:
        """The tools and agents that it speaks of."""
        parts = [part for _, value in self for part in (value, *(dict(value).values() if _nests(value) else ()))]
        picked = [part for part in parts if isinstance(part, Steps)]
        tools = {name for steps in picked for name in steps.tool}
        if self.retrieved:
            tools |= {source.partition(".")[0] for source in self.retrieved.source if "." in source}
        agents = {name for steps in picked for name in steps.agent}
        return [*(("tool", name) for name in sorted(tools - {"*"})), *(("agent", n) for n in sorted(agents - {"*"}))]


def _nests(value: object) -> bool:
    return isinstance(value, Order | Stop | Retrieved)


def _have_own_ids(assertions: tuple[Assertion, ...]) -> tuple[Assertion, ...]:
    ids = [assertion.id for assertion in assertions]
    if twice := next((name for name in ids if ids.count(name) > 1), None):
        raise ValueError(f"two assertions have the id `{twice}`")
    return assertions


Assertions = Annotated[tuple[Assertion, ...], AfterValidator(_have_own_ids)]
