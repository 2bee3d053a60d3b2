"""Assertions about which steps a session takes, in what order, and with which values.

Each function takes one turn's steps, and gives the first that breaks the rule. What it cannot tell goes into
`progress.doubt`. A key that comes from data starts with `#`, and may be forgotten in a very long session.
"""

from seamwatch.config.assertions import Order, Retrieved, Steps, Stop
from seamwatch.config.patterns import is_named
from seamwatch.contracts.assertions.progress import Broken, Mark, Progress
from seamwatch.contracts.assertions.steps import Step, values_of
from seamwatch.primitives.digest import digest
from seamwatch.text.mentions import Mentions
from seamwatch.text.structures import MAX_LEAVES

_ANY, _UNREADABLE = "any", "unreadable"


def order(rule: Order, steps: list[Step], progress: Progress) -> Broken | None:
    for step in steps:
        if (fits := step.fits(rule.then)) is not False:
            for key in step.keys(rule.same) or [""]:
                if progress.has(f"#{key}", step):
                    continue
                maybes = (f"#maybe {key}", _UNREADABLE) if key else (_ANY,)
                if fits and not progress.gap and not any(progress.has(maybe, step) for maybe in maybes):
                    return Broken(step, "out_of_order")
                progress.doubt = progress.gap or step.doubt
        if (achieved := step.achieves(rule.first)) is not False:
            names = [f"#{key}" if achieved else f"#maybe {key}" for key in step.keys(rule.same)]
            for name in [_ANY, *(names or [_UNREADABLE])]:
                progress.mark(name, step)
    return None


def forbid(rule: Steps, steps: list[Step], progress: Progress) -> Broken | None:
    for step in steps:
        if fits := step.fits(rule):
            return Broken(step, "forbidden")
        if fits is None:
            progress.doubt = step.doubt
    return None


def stop(rule: Stop, steps: list[Step], progress: Progress) -> Broken | None:
    for step in steps:
        lifts, refuses = step.achieves(rule.until) if rule.until else False, step.fits(rule.after)
        if lifts is False and refuses is False and not progress.marks:
            continue
        names = [f"#{key}" for key in step.keys(rule.same)]
        if lifts is not False:
            progress.marks = {name: mark for name, mark in progress.marks.items() if names and name not in names}
        elif progress.marks and (forbidden := step.fits(rule.forbid)) is not False:
            # An agent's refusal is its answer, so what it called on the way there came before.
            refused = any(
                progress.has(name, step) and progress.marks[name].span_id not in step.within for name in names
            )
            if refused and forbidden and not (rule.until and progress.gap == "spans_missing"):
                return Broken(step, "after_refusal")
            if refused or (not names and step.input is None):
                progress.doubt = progress.gap or step.doubt
        for name in names if refuses else ():
            progress.mark(name, step)
        if refuses is None or lifts is None or (refuses and not names):
            progress.doubt = step.doubt
    return None


def retrieved(rule: Retrieved, steps: list[Step], progress: Progress) -> Broken | None:
    for step in steps:
        if (fits := step.fits(rule.call)) is not False:
            given = values_of(step.arguments, (rule.argument,))
            unfounded = any(not progress.has(f"#{digest(value)}", step) for value in given)
            if unfounded and fits and not progress.gap and not progress.has(_UNREADABLE, step):
                return Broken(step, "not_retrieved", around=rule.argument.rpartition(".")[2])
            if unfounded or step.input is None:
                progress.doubt = progress.gap or ("content_missing" if fits else step.doubt)
        if step.kind == "tool" and not step.failed and _may_give(step, rule.source):
            for value in _returned(step, rule.source):
                progress.mark(f"#{digest(value)}", step)
            if step.output is None or len(step.results) >= MAX_LEAVES:
                progress.mark(_UNREADABLE, step)
    return None


def _may_give(step: Step, sources: tuple[str, ...]) -> bool:
    """Whether a tool call can be one of `sources`. One that only relays an agent's words must be named."""
    return any(
        is_named(step.tool, source.partition(".")[0]) if "." in source else not step.is_control for source in sources
    )


def _returned(step: Step, sources: tuple[str, ...]) -> list[str]:
    if step.results:
        fields = tuple(source.partition(".")[2] or source for source in sources if _may_give(step, (source,)))
        return values_of(step.results, fields)
    # Prose names no fields, so any value in it will do.
    text = step.output or ""
    return [*sorted(Mentions(text).readings), *values_of([("text", text.strip('"\n '))], ("text",))]


def single(fields: tuple[str, ...], steps: list[Step], progress: Progress) -> Broken | None:
    for step in steps:
        if step.kind != "tool":
            continue
        if step.input is None or step.output is None:
            progress.doubt = step.doubt
        for value in values_of([*step.arguments, *step.results], fields, prefix=f"{step.tool}."):
            progress.marks[digest(value)] = Mark.of(step)
            if len(progress.marks) > 1:
                return Broken(step, "second_value", around=value)
    return None
