"""Assertion: did the session keep the rules that the config declares over its whole path?

    the config says `order: {first: {tool: approve}, then: {tool: pay}}`
    the session calls pay with no approve before it          fail: out_of_order, in that turn

A session gets one verdict for each: `fail` in the turn that breaks it, or else whatever holds at the session's end.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

from msgspec import Struct, structs

from seamwatch.config.assertions import Assertion
from seamwatch.config.expressions import Bindings, cleaned
from seamwatch.config.patterns import is_named
from seamwatch.contracts.assertions import paths, usage
from seamwatch.contracts.assertions.progress import Broken, Progress, StepPlace
from seamwatch.contracts.assertions.steps import Step, steps_of
from seamwatch.contracts.declared import CONFIG, assertions_for
from seamwatch.grading.api import DecideContext, Grader, Nothing
from seamwatch.grading.step_quotes import quote_call
from seamwatch.grading.verdicts import Place, passed
from seamwatch.grading.view import TurnView
from seamwatch.lineage.quotes import quote
from seamwatch.model.dimension import ASSERTION
from seamwatch.model.observation import ModelCall, Visit
from seamwatch.model.verdict import Comparison, Outcome, Quote, Verdict
from seamwatch.primitives.codec import pack, unpack


class AssertionResult(Struct, array_like=True):
    assertion: str
    outcome: Outcome
    reason: str | None = None
    spot: StepPlace | None = None
    is_news: bool = True
    """False when the session's end repeats a violation."""
    seen: list[str] = []
    met_by: Quote | None = None
    """The step that fulfilled a requirement."""


class AssertionGrader(Grader[list[AssertionResult], dict[str, Progress], Nothing]):
    """It remembers each assertion's progress by its id."""

    name = "assertion"
    dimensions = (ASSERTION,)
    reasons: ClassVar = {
        "out_of_order": "the step that must come first had not succeeded",
        "forbidden": "this step is forbidden",
        "after_refusal": "it went ahead after a refusal",
        "not_retrieved": "no earlier result of its source holds this argument's value",
        "second_value": "a field that must have one value has a second",
        "never_happened": "the session ended without the required step",
        "start_unseen": "the session began before what was seen of it",
        "session_too_long": "the session outgrew what is remembered of it",
        "no_usage": "a model call reported no tokens",
        "no_price": "a model has no entry under `prices`",
    }

    def observe(self, view: TurnView, memory: dict[str, Progress]) -> list[AssertionResult] | None:
        if not (assertions := assertions_for(view.rules, view.pipeline.name)):
            return None
        if not (steps := steps_of(view.turn, view.visits)):
            return None
        earlier, findings = memory.copy(), []
        memory.clear()
        for assertion in assertions:
            progress = earlier.get(assertion.id)
            if not progress or progress.version != assertion.version:
                progress = Progress(
                    assertion.version, gap="" if not earlier and _is_the_start(view) else "start_unseen"
                )
            if not view.turn.whole:
                progress.gap = "spans_missing"
            memory[assertion.id] = progress
            progress.seen += _newly_seen(assertion, steps, progress)
            if not progress.violation and (broken := _advance(assertion, steps, progress, view)):
                progress.violation = (broken.reason, _spot(broken.step, view, broken.found, broken.around))
                findings.append(AssertionResult(assertion.id, "fail", *progress.violation))
            progress.trim(view.rules.limits.facts_per_session)
        return findings or None

    def conclude(self, view: TurnView, memory: dict[str, Progress]) -> list[AssertionResult] | None:
        findings = []
        for assertion in assertions_for(view.rules, view.pipeline.name):
            if not (progress := memory.get(assertion.id)) or progress.version != assertion.version:
                continue
            if violation := progress.violation or _unfulfilled(assertion, progress):
                findings.append(
                    AssertionResult(assertion.id, "fail", *violation, not progress.violation, progress.seen)
                )
            else:
                doubt = progress.doubt or (progress.gap if _gap_matters(assertion, progress) else "")
                outcome: Outcome = "unknown" if doubt else "pass"
                findings.append(
                    AssertionResult(assertion.id, outcome, doubt or None, seen=progress.seen, met_by=progress.met_by)
                )
        return findings or None

    def decide(self, evidence: list[AssertionResult], learned: Nothing, context: DecideContext) -> Iterator[Verdict]:
        """Provisional, because `incidents.breaches` opens their incidents and drift must not open another."""
        declared = {assertion.id: assertion for assertion in assertions_for(context.rules, context.pipeline.name)}
        for found in evidence:
            spot = found.spot
            at = Place(spot.agent, spot.span_id, spot.position) if spot else Place("", "", 0.0)
            if found.is_news:
                compared = _compared(declared.get(found.assertion), found)
                verdict = passed(ASSERTION.check(field=found.assertion), at, evidence=compared, provisional=True)
                yield structs.replace(verdict, outcome=found.outcome, reason=found.reason)

    def sample_key(self, evidence: list[AssertionResult]) -> object:
        """No two violations are alike, so that each can be reviewed."""
        return [(finding.assertion, finding.spot and finding.spot.span_id) for finding in evidence]

    def needs_sample(self, evidence: list[AssertionResult]) -> bool:
        return any(finding.spot and finding.is_news for finding in evidence)


def _compared(assertion: Assertion | None, result: AssertionResult) -> Comparison | None:
    """The rule, and the step that broke or fulfilled it. A rule that was simply never broken has no such step."""
    found = result.spot.quote if result.spot else result.met_by
    if result.spot and result.reason == "never_happened":
        found = Quote("", result.spot.agent, result.spot.span_id)
    if not (assertion and found):
        return None
    rule = assertion.model_dump_json(include={assertion.kind, "when"}, exclude_defaults=True)
    return Comparison(quote(rule, CONFIG, ""), found)


def _gap_matters(assertion: Assertion, progress: Progress) -> bool:
    """What an earlier part of the session did wrong was that part's failure."""
    if assertion.require:
        return not progress.met
    return bool(assertion.cel) or progress.gap != "start_unseen"


def _is_the_start(view: TurnView) -> bool:
    """Tool results in the very first request are from turns that we did not see."""
    if view.is_resumed or view.lineage.turns > 1 or view.turn.late:
        return False
    calls = view.turn.all(ModelCall)
    if not calls or any(step.end <= calls[0].start for step in view.turn.observations if step.end > step.start):
        return True
    return not any(message.kind == "result" for message in calls[0].inputs or ())


def _newly_seen(assertion: Assertion, steps: list[Step], progress: Progress) -> list[str]:
    """A tool that is offered to a model is alive, even if it is rightly never called."""
    if len(progress.seen) == len(assertion.names):
        return []
    offered = (tool.name for step in steps if isinstance(step.source, ModelCall) for tool in step.source.tools or ())
    shown = {"agent": {step.agent for step in steps}, "tool": {*offered, *(step.tool for step in steps)}}
    return [
        f"{kind} {pattern}"
        for kind, pattern in assertion.names
        if f"{kind} {pattern}" not in progress.seen and any(is_named(name, pattern) for name in shown[kind])
    ]


def _advance(assertion: Assertion, steps: list[Step], progress: Progress, view: TurnView) -> Broken | None:
    if assertion.require:
        _note_requirement(assertion, steps, progress, view)
    elif assertion.cel:
        _keep_steps(steps, progress, view)
    elif assertion.limits:
        return usage.limits(assertion.limits, steps, progress, view.rules.prices)
    else:
        return _STEP_BY_STEP[assertion.kind](getattr(assertion, assertion.kind), steps, progress)
    return None


_STEP_BY_STEP: dict[str, Callable[[Any, list[Step], Progress], Broken | None]] = {
    "order": paths.order,
    "forbid": paths.forbid,
    "stop": paths.stop,
    "retrieved": paths.retrieved,
    "single": paths.single,
    "no_leak": usage.no_leak,
}


def _note_requirement(assertion: Assertion, steps: list[Step], progress: Progress, view: TurnView) -> None:
    """The step that made it necessary answers for it or, without `when`, the agent that had the last word."""
    assert assertion.require
    if progress.met:
        return
    for step in steps:
        if achieved := step.achieves(assertion.require):
            progress.met, progress.doubt, progress.answerable = True, "", None
            progress.met_by = _quote_step(step)
            return
        obliges = step.fits(assertion.when) if assertion.when else step.kind == "agent" and not step.within
        if obliges and not (assertion.when and progress.answerable):
            progress.answerable = _spot(step, view)
        if achieved is None or obliges is None:
            progress.doubt = step.doubt
    progress.paused = any(isinstance(step.source, Visit) and step.source.paused for step in steps)


def _keep_steps(steps: list[Step], progress: Progress, view: TurnView) -> None:
    if progress.doubt:
        return
    progress.kept += [(_spot(step, view), pack(cleaned(step.variables))) for step in steps if step.kind != "model"]
    if sum(len(packed) for _, packed in progress.kept) > view.rules.limits.sample_bytes:
        progress.kept, progress.doubt = [], "session_too_long"


def _unfulfilled(assertion: Assertion, progress: Progress) -> tuple[str, StepPlace] | None:
    """What can only be told at the session's end."""
    if progress.doubt or progress.gap:
        return None
    if progress.answerable and progress.paused:
        progress.doubt = "paused"
    elif progress.answerable:
        return "never_happened", progress.answerable
    elif assertion.cel and progress.kept:
        return _evaluate(assertion.cel, progress)
    return None


def _evaluate(expression: str, progress: Progress) -> tuple[str, StepPlace] | None:
    steps = [unpack(packed, dict[str, Any]) for _, packed in progress.kept]

    def holds(count: int) -> bool | None:
        return Bindings("session", {"steps": steps[:count]}).holds(expression)

    if (outcome := holds(len(steps))) is None:
        progress.doubt = (
            "rule_error" if all("args" in step and "result" in step for step in steps) else "content_missing"
        )
    if outcome is not False:
        return None
    # The step that turned it false, or the last if it never was true.
    turning = len(steps) if holds(0) is False else bisect_left(range(len(steps)), True, key=lambda n: holds(n) is False)
    return "rule_false", progress.kept[turning - 1][0]


def _spot(step: Step, view: TurnView, found: str = "", around: str = "") -> StepPlace:
    span_id, start = step.source.span_id, step.source.start
    quoted = quote(found, step.agent, span_id, around=around) if found else _quote_step(step, around)
    return StepPlace(view.turn.trace_id, span_id, step.agent, step.tool, start, view.position(start), quoted)


def _quote_step(step: Step, around: str = "") -> Quote:
    """A tool's name and arguments, or an agent's name and task."""
    return quote_call(step.tool or step.agent, step.input, step.agent, step.source.span_id, around=around)
