"""Running the stages over recorded telemetry, with log time taken from the spans."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import groupby
from operator import itemgetter
from typing import Protocol

from msgspec import structs

from seamwatch.archive.database import Database
from seamwatch.archive.writer import ArchiveWriter
from seamwatch.config.rules import Rules
from seamwatch.model.judge import Answer, Question
from seamwatch.model.kept import Kept, Pinned
from seamwatch.model.report import Report, SessionReport
from seamwatch.model.session import DEFAULT_TENANT, PipelineKey
from seamwatch.model.span import EARLIEST_DATE, SECOND, LogRecord, Span, Telemetry
from seamwatch.model.verdict import Judged
from seamwatch.primitives.codec import pack, unpack
from seamwatch.runtime.answers import as_exports
from seamwatch.runtime.chain import Chain
from seamwatch.runtime.memory import DiskShelf
from seamwatch.runtime.memory import budget as budget_of_memory
from seamwatch.runtime.published_state import PublishedState
from seamwatch.stages.core.records import Configure, Decoded, Message, Record, Tick

OnProgress = Callable[[int, int | None], None]
"""Called with the number of items done, and their total, which is None while they are still being read."""

_FOREVER = 1e9
_CHUNK = 1_000
_ROUND, _LONGEST_ROUND = 8, 120
"""Questions are put to the judge together once there are this many, or the first has waited so many seconds."""

# A span arrives when it ends, and a root after its whole trace. One with a wrong date arrives with the rest of it.
# An undated trace arrives with what stands before it in the input.
# A log record arrives with its trace's last span, so that a score counts however much later it was given.
_IN_ORDER_OF_ARRIVAL = """
WITH ranked AS (
    SELECT trace, time, neighbour, row_number() OVER (PARTITION BY trace ORDER BY time) AS rank,
           count(*) OVER (PARTITION BY trace) AS size
    FROM arrivals WHERE is_span),
middles AS MATERIALIZED (
    SELECT trace, iif(time < :earliest, max(time, neighbour), time) AS middle
    FROM ranked WHERE rank = size / 2 + 1),
mended AS (
    SELECT id, trace, is_span, is_root, iif(abs(time - middle) > :reach, middle, time) AS time
    FROM arrivals LEFT JOIN middles USING (trace))
SELECT iif(is_span AND NOT is_root, time, coalesce(max(time) FILTER (WHERE is_span) OVER (PARTITION BY trace), time))
       AS arrival, id, is_span, count(*) OVER (PARTITION BY trace)
FROM mended ORDER BY arrival, id
"""


class Judge(Protocol):
    is_by_file: bool

    def answer(self, questions: Sequence[Question]) -> list[Answer]:
        """One answer for each, in their order."""


class Batch:
    """The batch runtime: runs the stages in this process over a finite set of spans."""

    def __init__(
        self,
        rules: Rules,
        on_progress: OnProgress = lambda done, total: None,
        *,
        with_trends: bool = True,
        judge: Judge | None = None,
        keeps_sessions: bool = False,
        on_message: Callable[[Message], None] = lambda message: None,
    ) -> None:
        # Here a gap between spans is real quiet, not downtime.
        sessions = rules.sessions.model_copy(update={"max_step": _FOREVER})
        budget = rules.retention.session_bytes * keeps_sessions
        retention = rules.retention.model_copy(
            update={"samples": _FOREVER, "history": _FOREVER, "session_bytes": budget}
        )
        self._rules = _for_judge(rules, judge).model_copy(update={"sessions": sessions, "retention": retention})
        self._judge = judge
        self._questions: list[Question] = []
        self._asked_at = 0.0
        self._chain = Chain(with_trends=with_trends)
        self._chain.stages["turns"].shelf = DiskShelf(budget_of_memory(None))
        self._on_progress, self._on_message = on_progress, on_message
        self._time = 1.0
        self._archive = ArchiveWriter(Database()) if budget else None
        self._published = PublishedState(self._archive.database if self._archive else None)

    def run(self, items: Iterable[Telemetry]) -> Iterator[Message]:
        """Everything that the stages emit, until every session has ended."""
        is_by_file = bool(self._judge and self._judge.is_by_file)
        yield from self._apply(self._time, Configure(0, self._rules.model_dump_json(), is_by_file))
        for second, decoded in _by_arrival(items, self._rules.sessions.max_age, self._on_progress):
            yield from self._wait_until(second + 1.0)
            yield from self._apply(second + 1.0, decoded)  # type: ignore[arg-type]
        yield from self._wait_until(self._time + _FOREVER)
        yield from self._hear_judge()

    def report(self, items: Iterable[Telemetry], *, with_sessions: bool = True) -> Report:
        sessions: list[SessionReport] = []
        latest: dict[tuple[PipelineKey, str], SessionReport] = {}
        for message in self.run(items):
            if with_sessions and isinstance(message, Judged):
                key = pipeline, session_id = message.pipeline, message.session_id
                if message.opens or key not in latest:
                    latest[key] = SessionReport(id=session_id, pipeline=pipeline.name, environment=pipeline.environment)
                    sessions.append(latest[key])
                latest[key].add(message)
        report = self.published().report()
        return structs.replace(report, sessions=sessions) if with_sessions else report

    def published(self) -> PublishedState:
        """The stages' results. Call it after `run` has been exhausted."""
        for name, stage in self._chain.stages.items():
            self._published.post(name, 0, stage.snapshot().parts)
        if self._archive:
            self._archive.flush(self._rules.retention)
        return self._published

    def _wait_until(self, time: float) -> Iterator[Message]:
        """Advance log time. Ticks at growing intervals close things about when they would live, and are cheap."""
        start, quiet = self._time, self._rules.sessions.turn_grace
        while start + quiet < time and any(map(len, self._chain.stages.values())):
            yield from self._apply(start + quiet, Tick())
            quiet *= 1.3

    def _apply(self, time: float, message: Message) -> Iterator[Message]:
        self._time = max(self._time, time)
        for output in self._chain.apply(Record(time, message)):
            if type(emitted := output.record.message) is Question:
                self._asked_at = self._asked_at if self._questions else self._time
                self._questions.append(emitted)
            elif self._archive and isinstance(emitted, Kept | Pinned):
                self._archive.take(emitted, output.record.sequence, self._time, self._rules.retention)
            self._on_message(emitted)
            yield emitted
        if len(self._questions) >= _ROUND or (self._questions and self._time - self._asked_at >= _LONGEST_ROUND):
            yield from self._hear_judge()

    def _hear_judge(self) -> Iterator[Message]:
        """Log time stands still while the judge answers, so how long that takes changes nothing."""
        questions, self._questions = self._questions, []
        for answer in self._judge.answer(questions) if self._judge and questions else ():
            for export in as_exports(answer):
                yield from self._apply(self._time, export)


def _for_judge(rules: Rules, judge: Judge | None) -> Rules:
    """With no judge to ask, nothing is queued for one. With `one_in: 1`, no bound keeps a session from it."""
    if not judge:
        return rules.model_copy(update={"judge": rules.judge.model_copy(update={"endpoint": ""})})
    if rules.judge.one_in > 1:
        return rules
    budget = rules.judge.model_copy(update={"requests_per_hour": int(_FOREVER)})
    limits = rules.limits.model_copy(update={"questions_per_pipeline": int(_FOREVER)})
    return rules.model_copy(update={"judge": budget, "limits": limits})


def _by_arrival(items: Iterable[Telemetry], reach: float, on_progress: OnProgress) -> Iterator[tuple[int, Decoded]]:
    """The items in order of simulated arrival, each group with its second. Sorted on disk, to bound memory."""
    with closing(sqlite3.connect("")) as spool:
        spool.executescript(
            "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA cache_size = -32768;"
            "CREATE TABLE arrivals (id INTEGER PRIMARY KEY, trace, time, is_span, is_root, neighbour);"
            "CREATE TABLE bodies (id INTEGER PRIMARY KEY, body);"
        )
        total = done = neighbour = 0
        for total, item in enumerate(items, 1):
            time, is_root = (item.end, not item.parent_id) if isinstance(item, Span) else (item.time, False)
            neighbour = time // SECOND if time >= EARLIEST_DATE else neighbour
            arrival = (total, item.trace_id or total, max(time // SECOND, 0), isinstance(item, Span), is_root)
            spool.execute("INSERT INTO arrivals VALUES (?, ?, ?, ?, ?, ?)", (*arrival, neighbour))
            spool.execute("INSERT INTO bodies VALUES (?, ?)", (total, pack(item)))
            if total % _CHUNK == 0:
                on_progress(total, None)
        in_order = spool.execute(_IN_ORDER_OF_ARRIVAL, {"reach": reach, "earliest": EARLIEST_DATE // SECOND})
        to_come: dict[str, int] = {}
        for second, rows in groupby(in_order, key=itemgetter(0)):
            decoded = Decoded(DEFAULT_TENANT, [], 0)
            for _, number, is_span, in_trace in rows:
                (body,) = spool.execute("SELECT body FROM bodies WHERE id = ?", (number,)).fetchone()
                decoded.items.append(item := unpack(body, Span) if is_span else unpack(body, LogRecord))
                if left := to_come.pop(item.trace_id, in_trace) - 1:
                    to_come[item.trace_id] = left
                    decoded.unfinished.add(item.trace_id)
                else:
                    decoded.unfinished.discard(item.trace_id)
                decoded.size += len(body)
                if (done := done + 1) % _CHUNK == 0:
                    on_progress(done, total)
                    yield second, decoded
                    decoded = Decoded(DEFAULT_TENANT, [], 0)
            yield second, decoded
