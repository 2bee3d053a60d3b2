"""Outside evaluators' results: `gen_ai.evaluation.result` events and log records, and OpenInference's feedback."""

from collections.abc import Iterator

from seamwatch.dialects import values
from seamwatch.dialects.tree import Node, as_event, walk
from seamwatch.model.observation import Score
from seamwatch.model.span import Event, LogRecord

_EVENT = "gen_ai.evaluation.result"
_SESSION_KEYS = ("seamwatch.session", "gen_ai.conversation.id", "session.id")
_FEEDBACK = {
    f"{scope}{word}s.0.{word}.name": (f"{scope}{word}s.", f"{word}.", bool(scope))
    for scope in ("", "trace.", "session.")
    for word in ("evaluation", "annotation")
}
"""By its first key, each list's prefix, what follows the index, and whether it judges the whole run."""
_AS_IN_EVENT = {"name": "name", "score": "score.value", "label": "score.label"}
_LABELS = {
    **dict.fromkeys(("pass", "passed", "correct", "true", "yes", "success", "ok", "good", "relevant"), True),
    **dict.fromkeys(("fail", "failed", "incorrect", "false", "no", "failure", "bad", "not_relevant"), False),
}


def read_scores(nodes: list[Node], logs: list[LogRecord]) -> list[Score]:
    found = [score for node in nodes if node.events or _has_feedback(node) for score in _scores_of(node)]
    if logs:
        known = {node.span.span_id for node in nodes}
        alone = [_score(as_event(log), log.span_id, log.time) for log in logs if log.span_id not in known]
        found += sorted(filter(None, alone), key=repr)
    return found


def without_evaluators(nodes: list[Node]) -> list[Node]:
    """Leave out the work of an evaluator that scores another trace. Its model calls are no agent's."""
    carriers = [node for node in nodes if node.span.links and node.children and _target(node)]
    if not (left_out := set(walk([child for carrier in carriers for child in carrier.children]))):
        return nodes
    for carrier in carriers:
        carrier.children = []
    return [node for node in nodes if node not in left_out]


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
    target = _target(node)
    for event, is_on_run in (*((event, False) for event in node.events), *_feedback(node)):
        if score := _score(event, target or node.span.span_id, node.end):
            score.on_root = is_on_run
            score.visit = node.visit.span_id if node.visit and not (target or is_on_run) else ""
            yield score


def _has_feedback(node: Node) -> bool:
    return not node.attributes.keys().isdisjoint(_FEEDBACK)


def _feedback(node: Node) -> list[tuple[Event, bool]]:
    """OpenInference's results as GenAI events. One that is given as both evaluation and annotation counts once."""
    found = []
    for prefix, filler, is_on_run in (form for key, form in _FEEDBACK.items() if key in node.attributes):
        for keys in values.numbered(node.attributes, prefix, filler).values():
            given = {_AS_IN_EVENT[name]: node.attributes[key] for name, key in keys.items() if name in _AS_IN_EVENT}
            event = Event(_EVENT, node.end, {f"gen_ai.evaluation.{name}": value for name, value in given.items()})
            if (event, is_on_run) not in found:
                found.append((event, is_on_run))
    return found


def _target(node: Node) -> str:
    """The span that it scores, if it only carries feedback. A span cannot be added to once it has ended."""
    if len(node.span.links) != 1 or not (_has_feedback(node) or any(event.name == _EVENT for event in node.events)):
        return ""
    kind = node.word("openinference.span.kind").upper()
    is_bare = not (kind or node.children or "gen_ai.operation.name" in node.attributes)
    return node.span.links[0].span_id if kind == "EVALUATOR" or is_bare else ""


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
