"""What every grader and every dialect must do. A check raises `AssertionError` with what is wrong."""

import copy
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from seamwatch.config.mapping import Mapping
from seamwatch.config.rules import Rules
from seamwatch.dialects import read_trace
from seamwatch.dialects.dialect import Dialect
from seamwatch.dialects.registry import recognise
from seamwatch.formats import files
from seamwatch.graders.registry import graders
from seamwatch.grading.api import AnyGrader, DecideContext
from seamwatch.grading.learned_states import LearnedStates
from seamwatch.grading.runner import GraderRunner
from seamwatch.model.grading import Grading
from seamwatch.model.observation import Observation, Visit
from seamwatch.model.span import Span
from seamwatch.model.verdict import Verdict
from seamwatch.primitives.codec import pack, unpack
from seamwatch.redaction import redact_grading
from seamwatch.testing.chats import Chat
from seamwatch.testing.grading import grade_spans
from seamwatch.wording.sentences import meaning

_TEXTS = ("messages", "arguments", "result", "instructions")
_CONTENT = (*_TEXTS, "error.type")
_MESSAGE_MARKUP = ("role", "type", "id", "name")
_SECRETS = {"zqxjkvwy@example.com": "zqxjk", f"sk-{'qzjxwvky' * 3}": "qzjxw", "4929 7316 5082 4469": "49297316"}
"""Each with a start that is enough to tell it by."""
_PADDINGS = (0, 50)
"""Words before the secrets. With the second, they lie about where a quote is cut."""
_ODD_TEXTS = ("", "\x00", "[" * 500, "1e999 $1e99 0/0 Feb 30, 0 days ²", "9" * 400, '{"a": 1e999}')
_ODD_VALUES: tuple[Any, ...] = (None, "", "{", "[]", "{}", '[{"role": 1, "parts": 2}]', 7, True, ["a", 1], {"a": {}})


def check_grader(kind: type[AnyGrader], chats: Sequence[Chat], settings: dict[str, Any] | None = None) -> None:
    """Give chats that it passes and chats that it fails, after as many sound ones as it needs to learn from."""
    others = {name: {"enabled": False} for name in graders() if name != kind.name}
    rules = Rules.model_validate({**(settings or {}), "graders": others | (settings or {}).get("graders", {})})
    spans = [span for chat in chats for span in chat.spans]
    with installed(kind):
        sessions = grade_spans(spans, rules)
        verdicts = [verdict for session in sessions.values() for verdict in session.verdicts]
        _require(bool(verdicts), "it gave no verdict on these chats")
        _check_verdicts(verdicts, {span.span_id for span in spans})
        reordered = grade_spans(spans[::-1], rules)
        same = all(reordered[name].verdicts == session.verdicts for name, session in sessions.items())
        _require(same, "its verdicts depend on the order in which spans arrive, or on an earlier run")
        gradings = [grading for session in sessions.values() for grading in session.gradings]
        same = _decided(kind, gradings, rules, restarting=True) == _decided(kind, gradings, rules, restarting=False)
        _require(same, "a restart between two turns changes its verdicts")
        _check_without_content(spans, rules)
        _check_secrets(spans, rules)
        grade_spans([span for text in _ODD_TEXTS for span in _odd_chat(text).spans], rules)


def check_dialect(kind: type[Dialect], capture: Path | str) -> None:
    """The dialect must be installed, and `capture` a file of spans from a run of its framework."""
    spans = [item for item in files.read([Path(capture)], lambda warning: None) if isinstance(item, Span)]
    _require(any(type(dialect) is kind for span in spans for dialect in recognise(span)), "it recognises no span")
    observations = _read(spans)
    _require(any(isinstance(seen, Visit) for seen in observations), "no agent was found")
    _require(_read(spans[::-1]) == observations, "what is read depends on the order of the spans")
    for key in sorted({key for span in spans for key in span.attributes}):
        for odd in _ODD_VALUES:
            damaged = copy.deepcopy(spans)
            for span in (span for span in damaged if key in span.attributes):
                span.attributes[key] = odd
            try:
                unpack(pack(_read(damaged)), list[Observation])
            except Exception as error:
                raise AssertionError(f"{odd!r} under `{key}` made it raise {error!r}") from error


@contextmanager
def installed(*kinds: type[AnyGrader]) -> Iterator[None]:
    """As if entry points named these, each in place of any grader of its name."""
    known, before = graders(), dict(graders())
    known.update({kind.name: kind for kind in kinds})
    try:
        yield
    finally:
        known.clear()
        known.update(before)


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise AssertionError(otherwise)


def _check_verdicts(verdicts: list[Verdict], span_ids: set[str]) -> None:
    for verdict in verdicts:
        if verdict.outcome != "pass":
            _require(bool(meaning(verdict.reason or "")), f"`{verdict.reason}` is not among its `reasons`")
        if verdict.outcome == "fail":
            _require(verdict.span_id in span_ids, f"{verdict} names no span of its session")


def _decided(kind: type[AnyGrader], gradings: list[Grading], rules: Rules, *, restarting: bool) -> list[Verdict]:
    def fail(name: str, error: Exception) -> None:
        raise AssertionError(f"what it stores cannot be read back: {error!r}") from error

    runner, verdicts = GraderRunner([kind], rules, fail), []
    packed: dict[str, bytes] = {}
    versions: dict[str, int] = {}
    learned = LearnedStates(packed, versions)
    for grading in gradings:
        verdicts += runner.decide(grading, learned, DecideContext(rules, grading.pipeline, Counter()))
        if restarting:
            learned.save(fail)
            learned = LearnedStates(packed, versions)
    return verdicts


def _check_without_content(spans: list[Span], rules: Rules) -> None:
    """Only what the spans themselves say, such as an exception, can fail when no text was recorded."""
    blind = copy.deepcopy(spans)
    for span in blind:
        span.attributes = {key: value for key, value in span.attributes.items() if not key.endswith(_CONTENT)}
        span.failed = False
    for session in grade_spans(blind, rules).values():
        failures = [verdict for verdict in session.verdicts if verdict.outcome == "fail" and verdict.reason]
        _require(not failures, f"with no content recorded it still fails: {failures[:1]}")


def _check_secrets(spans: list[Span], rules: Rules) -> None:
    """A whole secret in evidence is masked before it is kept. One that a grader has cut or respelled is not."""
    for padding in _PADDINGS:
        planted = copy.deepcopy(spans)
        for span in planted:
            _plant(span, f"{'so ' * padding}{' and '.join(_SECRETS)}")
        for session in grade_spans(planted, rules).values():
            kept = [packed for grading in session.gradings for packed in redact_grading(grading).evidence.values()]
            written = b"".join([*kept, pack(session.verdicts)]).lower().replace(b" ", b"")
            for secret, start in _SECRETS.items():
                _require(start.encode() not in written, f"its evidence shows part of `{secret}` unmasked: use `quote`")


def _plant(span: Span, secrets: str) -> None:
    """Add the secrets to every message, argument, result and error, leaving each structure as it is."""

    def within(node: Any, key: str) -> Any:
        if isinstance(node, dict):
            return {name: within(child, name) for name, child in node.items()}
        if isinstance(node, list):
            return [within(child, key) for child in node]
        if not isinstance(node, str) or key in _MESSAGE_MARKUP:
            return node
        if node.startswith(("{", "[")):
            with suppress(ValueError):
                return json.dumps(within(json.loads(node), key))
        return f"{node} {secrets}"

    for key in [key for key in span.attributes if key.endswith(_TEXTS)]:
        span.attributes[key] = within(span.attributes[key], key)
    if span.failed:
        span.status_message += f" {secrets}"


def _odd_chat(odd: str) -> Chat:
    chat = Chat()
    for _ in range(2):
        front = chat.user(odd).call("send", odd, odd).call("send", {"n": odd}, RuntimeError(odd))
        front.ask("helper", odd).call("send", {"n": 10**30, "d": "2027-02-30"}, {"n": odd}).say(odd)
        front.say(f"{odd} $5")
    return chat


def _read(spans: list[Span]) -> list[Observation]:
    traces = sorted({span.trace_id for span in spans})
    return [seen for trace in traces for seen in read_trace([s for s in spans if s.trace_id == trace], [], Mapping())]
