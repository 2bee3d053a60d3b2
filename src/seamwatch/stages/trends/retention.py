"""Deleting a pipeline's samples, texts and history when their retention is over."""

from collections.abc import Callable

from msgspec import Struct, structs

from seamwatch.causes.ledger import Ledger
from seamwatch.config.rules import Retention
from seamwatch.model.change import Change
from seamwatch.model.ids import change_digest
from seamwatch.model.span import SECOND, as_datetime
from seamwatch.reviews.queue import Queue
from seamwatch.reviews.standing import StandingFindings
from seamwatch.stages.trends.pipeline import Pipeline, PipelineState

_Expired = Callable[[str], bool]


class Ages(Struct):
    """When each of a pipeline's samples, incidents and versions was first seen, in log time: span dates may be wrong.

    An item that should age only while unused has its use count in its key, so each use restarts its age.
    """

    since: dict[str, float] = {}

    def idle_for(self, pipeline: Pipeline, now: float) -> float:
        return now - self.since.get(_activity(pipeline), now)

    def sweep(self, pipeline: Pipeline, retention: Retention, last_sweep: float, now: float) -> bool:
        """Delete what has expired. True if anything had. An item not seen before is dated at `last_sweep`."""
        known, self.since = self.since, {}
        forgotten = 0

        def is_older(thing: str, limit: float) -> bool:
            nonlocal forgotten
            since = known.get(thing, last_sweep)
            if now - since < limit:
                self.since[thing] = since
                return False
            forgotten += 1
            return True

        def expired(thing: str) -> bool:
            return is_older(thing, retention.history)

        state, activity = pipeline.state, _activity(pipeline)
        self.since[activity] = known.get(activity, last_sweep)
        _forget_samples(pipeline, state.reviews.queue, lambda thing: is_older(thing, retention.samples))
        _forget_questions(pipeline, lambda thing: is_older(thing, retention.samples), expired)
        _forget_standing(state.standing, lambda thing: is_older(thing, retention.samples), expired)
        _forget_quotes(pipeline, lambda thing: is_older(thing, retention.samples))
        for resolved in (state.monitor.tracker.resolved, state.assertions.resolved):
            resolved[:] = [incident for incident in resolved if not expired(f"incident {incident.id}")]
        _forget_texts(pipeline.monitor.ledger, expired)
        return _forget_sessions(state, retention.history - self.idle_for(pipeline, now)) or forgotten > 0


def _activity(pipeline: Pipeline) -> str:
    clock, posted = pipeline.monitor.clock, pipeline.monitor.ledger.posted
    return f"traffic {clock.sessions} {clock.latest} {[change.first_seen for change in posted[-1:]]}"


def _forget_samples(pipeline: Pipeline, queue: Queue, expired: _Expired) -> None:
    gone = [session_id for session_id in pipeline.samples.failed if expired(f"sample {session_id}")]
    for session_id in gone:
        pipeline.samples.drop(session_id)
    queue.items = [item for item in queue.items if item.session_id not in gone]
    for incident in pipeline.incidents if gone else ():
        incident.examples = [
            structs.replace(e, sampled=False) if e.session_id in gone else e for e in incident.examples
        ]


def _forget_questions(pipeline: Pipeline, is_too_old_to_quote: _Expired, expired: _Expired) -> None:
    for question in pipeline.questions.names():
        if is_too_old_to_quote(f"question {question}"):
            pipeline.give_up(question)
    if desk := pipeline.state.desk:
        desk.noted = {name: noted for name, noted in desk.noted.items() if not is_too_old_to_quote(f"noted {name}")}
        desk.precedents = [known for known in desk.precedents if not expired(f"precedent {known.verdict.span_id}")]


def _forget_standing(standing: StandingFindings, is_too_old_to_quote: _Expired, expired: _Expired) -> None:
    for check, known in standing.heuristic.often().items():
        if expired(f"standing {known.number} {known.probation.sessions}"):
            standing.forget(check)
    for examples in standing.examples.values():
        examples[:] = [example for example in examples if not is_too_old_to_quote(f"example {example.trace_id}")]


def _forget_quotes(pipeline: Pipeline, expired: _Expired) -> None:
    for quotes in (*pipeline.monitor.checks.quotes.values(), *(incident.quotes for incident in pipeline.incidents)):
        quotes[:] = [kept for kept in quotes if not expired(f"quote {kept.trace_id}")]


def _forget_texts(ledger: Ledger, expired: _Expired) -> None:
    ledger.posted = [change for change in ledger.posted if not expired(f"posted {change_digest(change)}")]
    for history in ledger.histories:
        history.versions = [
            v for v in history.versions if not expired(f"version {v.ids[0]} {v.sessions} {v.last_session}")
        ]
        for version in history.versions:
            if version.change and version.change.diff and expired(f"change {version.ids[0]}"):
                version.change = _without_quotes(version.change)


def _without_quotes(change: Change) -> Change:
    """The change without its diff and quoted words, which reveal the text of the version before it."""
    return structs.replace(change, summary=change.summary.partition(";")[0], diff="")


def _forget_sessions(state: PipelineState, seconds: float) -> bool:
    """Drop sessions more than `seconds` behind the pipeline's span clock. They are too many to date in `Ages`."""
    horizon = state.monitor.clock.now - int(seconds * SECOND)
    forgot = False
    history, judged, failed_sessions = state.monitor.history, state.monitor.judged, state.failed_sessions.sessions
    for kept, drop in (
        (history.rows, history.drop),
        (judged.rows, judged.drop),
        (failed_sessions, failed_sessions.pop),
    ):
        while kept and kept[oldest := next(iter(kept))].time < horizon:
            drop(oldest)
            forgot = True
    for incident in (*state.monitor.incidents, *state.assertions.incidents):
        while incident.affected and incident.affected[0].at < as_datetime(max(horizon, 0)):
            del incident.affected[0]
            forgot = True
    for totals in state.assertions.totals_by_id.values():
        while totals.violations and totals.violations[0].at < as_datetime(max(horizon, 0)):
            del totals.violations[0]
            forgot = True
    return forgot
