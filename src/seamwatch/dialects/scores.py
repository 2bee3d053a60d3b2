"""Outside evaluators' results: `gen_ai.evaluation.result`, as a span event or a log record."""

from collections.abc import Iterator

from seamwatch.dialects import values
from seamwatch.dialects.tree import Node, as_event
from seamwatch.model.observation import Score
from seamwatch.model.span import Event, LogRecord

_EVENT = "gen_ai.evaluation.result"
_SESSION_KEYS = ("seamwatch.session", "gen_ai.conversation.id", "session.id")
_LABELS = {
    **dict.fromkeys(("pass", "passed", "correct", "true", "yes", "success", "ok", "good", "relevant"), True),
    **dict.fromkeys(("fail", "failed", "incorrect", "false", "no", "failure", "bad", "not_relevant"), False),
}


def read_scores(nodes: list[Node], logs: list[LogRecord]) -> list[Score]:
    found = [score for node in nodes if node.events for score in _scores_of(node)]
    if logs:
        known = {node.span.span_id for node in nodes}
        alone = [_score(as_event(log), log.span_id, log.time) for log in logs if log.span_id not in known]
        found += sorted(filter(None, alone), key=repr)
    return found


def scored_session(log: LogRecord) -> str:
    """The session that a score without a trace names, if any."""
    attributes = as_event(log).attributes
    return next((str(attributes[key]) for key in _SESSION_KEYS if attributes.get(key)), "")


def as_record(score: Score, trace_id: str, session_id: str = "") -> LogRecord:
    """The log record that `read_scores` would read as this score."""
    label = score.label if score.passed is None else "pass" if score.passed else "fail"
    attributes = {
        "gen_ai.evaluation.name": score.name,
        "gen_ai.evaluation.score.value": score.value,
        "gen_ai.evaluation.score.label": label,
        "gen_ai.response.id": score.response_id,
        "session.id": session_id,
        "seamwatch.score.agent": score.agent,
        "error.type": "" if label or score.value is not None else "no_opinion",
    }
    given = {key: value for key, value in attributes.items() if value not in (None, "")}
    return LogRecord(trace_id=trace_id, span_id=score.span_id, time=score.start, event_name=_EVENT, attributes=given)


def _scores_of(node: Node) -> Iterator[Score]:
    for event in node.events:
        if score := _score(event, node.span.span_id, node.end):
            score.visit = node.visit.span_id if node.visit else ""
            yield score


def _score(event: Event, span_id: str, time: int) -> Score | None:
    if event.name != _EVENT or not (name := event.attributes.get("gen_ai.evaluation.name")):
        return None
    given = event.attributes.get("gen_ai.evaluation.score.value")
    label = str(event.attributes.get("gen_ai.evaluation.score.label", "")).strip().lower()
    value, passed = values.number(given), _LABELS.get(label, given if isinstance(given, bool) else None)
    if value is None and passed is None and not label and "error.type" not in event.attributes:
        return None
    return Score(
        span_id=span_id,
        start=time,
        end=time,
        name=str(name),
        value=value,
        passed=passed,
        label=label,
        agent=str(event.attributes.get("seamwatch.score.agent", "")),
        response_id=str(event.attributes.get("gen_ai.response.id", "")),
    )
