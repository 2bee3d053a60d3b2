"""Assertions about a session's resource limits, and about leaks of sensitive values."""

import re
from collections.abc import Iterator

from seamwatch.config.assertions import NoLeak, Price, SessionLimits
from seamwatch.config.patterns import is_among, is_named, mask_matches, occurs
from seamwatch.contracts.assertions.progress import Broken, Progress
from seamwatch.contracts.assertions.steps import Step
from seamwatch.model.observation import ModelCall
from seamwatch.model.span import SECOND
from seamwatch.primitives.digest import digest
from seamwatch.redaction import redact, sensitive_values

_PATTERN_MASK = "<pattern>"
_ISSUED_CARD = re.compile(r"(?:4\d|5[1-5]|2[2-7]|35|6[025])\d{14}|3[47]\d{13}")
_LETTER_AND_DIGIT = re.compile(r"(?=.*\d)(?=.*[A-Za-z]).{8}")


def limits(rule: SessionLimits, steps: list[Step], progress: Progress, prices: dict[str, Price]) -> Broken | None:
    began = min(step.source.start for step in steps)
    # A slow call is a better place to look than the agent around it.
    for step in sorted(steps, key=lambda step: step.kind == "agent"):
        used = {"latency": (step.source.end - began) / SECOND}
        if step.kind != "agent":
            used |= _use(step, rule, progress, prices)
        for name, amount in used.items():
            if (most := getattr(rule, name)) is not None and amount > most:
                return Broken(step, f"over_{name}", f"{name}: {amount:.10g}")
    return None


def _use(step: Step, rule: SessionLimits, progress: Progress, prices: dict[str, Price]) -> Iterator[tuple[str, float]]:
    """Add a call to the session's totals, and yield each total that it affects."""
    yield "steps", progress.count("steps")
    attempt = f"#{digest(step.agent, step.tool)}"
    if (failure := progress.marks.get(attempt)) and failure.precedes(step):
        del progress.marks[attempt]
        yield "retries", progress.count("retries")
    if step.failed:
        progress.mark(attempt, step)
    if isinstance(call := step.source, ModelCall):
        tokens = call.input_tokens + call.output_tokens
        if not tokens and not step.failed and (rule.tokens or rule.cost):
            progress.doubt = "no_usage"
        yield "tokens", progress.count("tokens", tokens)
        if rule.cost and tokens:
            yield "cost", progress.count("cost", _cost(call, prices, progress))
    elif rule.repeats and step.input is None:
        progress.doubt = step.doubt
    elif rule.repeats:
        arguments = repr(sorted(step.arguments, key=lambda pair: pair[0])) if step.arguments else str(step.input)
        yield "repeats", progress.count(f"#{digest(step.tool, arguments)}")


def _cost(call: ModelCall, prices: dict[str, Price], progress: Progress) -> float:
    for pattern, price in prices.items():
        if is_named(call.request_model, pattern) or is_named(call.response_model, pattern):
            return (call.input_tokens * price.input + call.output_tokens * price.output) / 1e6
    progress.doubt = "no_price"
    return 0


def no_leak(rule: NoLeak, steps: list[Step], progress: Progress) -> Broken | None:
    """The first step in which an agent writes a sensitive value. What users and tools tell it does not count."""
    with_models = {step.within[0] for step in steps if step.kind == "model" and step.within and step.output}
    for step in steps:
        if step.source.span_id in with_models or is_among(step.tool, rule.allowed_tools if step.tool else ()):
            continue
        written = step.input if step.kind == "tool" else step.output
        if written is None and step.kind != "agent":
            progress.doubt = "content_missing"
        if kind := _leak(rule, written or ""):
            # The evidence must not repeat the leak, and redaction does not know the declared patterns.
            masked = mask_matches(rule.patterns, redact(written or ""), _PATTERN_MASK)
            around = _PATTERN_MASK if kind == "pattern" else f"{kind}_0"
            return Broken(step, f"leaked_{kind}", f"{step.tool} {masked}", around)
    if all(step.kind == "agent" and step.output is None for step in steps):
        progress.doubt = "content_missing"
    return None


def _leak(rule: NoLeak, text: str) -> str | None:
    """The kind of sensitive value in the text, if any. Stricter than masking: `password: required` must not page."""
    for found, value in sensitive_values(text):
        kind = "secret" if found == "credential" else found
        shape = {"card": _ISSUED_CARD.fullmatch, "credential": _LETTER_AND_DIGIT.match}.get(found, bool)
        if kind in rule.kinds and shape(value):
            return kind
    return "pattern" if any(occurs(pattern, text) for pattern in rule.patterns) else None
