"""The rows that `export` writes, and their two formats."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime

import click
import msgspec
from msgspec import Struct, structs

from seamwatch.cli.output.terminal import warn
from seamwatch.lineage.turns import entries, user_text
from seamwatch.model.incident import Counts, Incident
from seamwatch.model.observation import Handoff, Message, ModelCall, Visit
from seamwatch.model.regression import RegressionCase
from seamwatch.model.review import PipelineReviews, regression_reviews
from seamwatch.model.session import PipelineKey, Turn
from seamwatch.model.verdict import Sample
from seamwatch.primitives.errors import UnusableInput
from seamwatch.primitives.phrases import many, printable
from seamwatch.web.incident_view import excerpt

_FORMULA = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
"""What a spreadsheet takes for the start of a formula, at either width."""


class AffectedSession(Struct, kw_only=True):
    incident: str
    pipeline: str
    session_id: str
    trace_id: str
    at: datetime
    request: str | None = None
    received: str | None = None
    """These two only where the session's text is kept."""


class AgentInput(Struct, kw_only=True):
    pipeline: str
    agent: str
    session_id: str
    trace_id: str
    span_id: str
    sender: str | None
    system: str | None
    input: str
    messages: list[Message] | None
    output: str | None
    complete: bool
    failed: list[str]
    """The checks that failed on the way to the agent, or within it."""


class AuditEntry(Struct, kw_only=True):
    at: datetime
    by: str
    tenant: str
    pipeline: str
    environment: str
    subject: str
    answer: str
    note: str
    finding: str
    effect: str
    contract: str
    session_id: str


def write(rows: Iterable[Struct], kind: type[Struct], form: str) -> None:
    if form == "jsonl":
        for row in rows:
            click.echo(msgspec.json.encode(row))
        return
    sheet = io.StringIO()
    writer = csv.writer(sheet, quoting=csv.QUOTE_ALL)
    writer.writerow(kind.__struct_fields__)
    writer.writerows(map(_cell, msgspec.to_builtins(row).values()) for row in rows)
    # Without the mark, Excel does not read it as UTF-8.
    click.echo(sheet.getvalue().encode("utf-8-sig"), nl=False)


def _cell(value: object) -> str:
    text = "" if value is None else value if isinstance(value, str) else msgspec.json.encode(value).decode()
    text = "\n".join(map(printable, text.replace("\r\n", "\n").split("\n")))
    return f"'{text}" if text.lstrip().startswith(_FORMULA) else text


def affected_sessions(incident: Incident, samples: list[Sample]) -> Iterator[AffectedSession]:
    key = PipelineKey(incident.tenant, incident.pipeline, incident.environment)
    kept = {sample.session.id: sample for sample in samples if sample.session.pipeline == key}
    affected = incident.affected or []
    if len(affected) < incident.after.failed:
        warn(f"{len(affected):,} of its {many(incident.after.failed, 'failing session')} are still known by name")
    for hit in affected:
        row = AffectedSession(incident=incident.id, pipeline=incident.pipeline, **structs.asdict(hit))
        if sample := kept.get(hit.session_id):
            turn = sample.session.turns[0]
            row.request = next((user_text(visit, _first_call(visit, turn)) for visit in entries(turn)), None)
            handoff = excerpt(sample, incident.graded).handoff
            row.received = handoff.received if handoff else None
        yield row


def agent_inputs(agent: str, samples: list[Sample], sessions: int) -> list[AgentInput]:
    visits = [(s, turn, visit) for s in samples for turn in s.session.turns for visit in turn.all(Visit)]
    if not (own := [(sample, turn, visit) for sample, turn, visit in visits if visit.agent == agent]):
        known = ", ".join(sorted({printable(visit.agent) for *_, visit in visits})) or "none"
        raise UnusableInput(f"no agent {agent!r} in these sessions, which have: {known}")
    if not (rows := [row for each in own if (row := _agent_input(*each))]):
        raise UnusableInput(f"what {agent!r} received was not captured. `seamwatch doctor` says how to turn that on.")
    if len(samples) < sessions:
        warn(f"these are from {len(samples):,} of {many(sessions, 'session')}")
    return rows


def _agent_input(sample: Sample, turn: Turn, visit: Visit) -> AgentInput | None:
    first = _first_call(visit, turn)
    messages = first.inputs if first else None
    if not (text := "\n".join(message.text for message in messages) if messages else visit.input):
        return None
    senders = (h.sender for h in turn.all(Handoff) if h.receiver_visit == visit.span_id and h.kind != "return")
    failures = (v for v in sample.verdicts if v.outcome == "fail" and v.receiver == visit.agent)
    return AgentInput(
        pipeline=sample.session.pipeline.name,
        agent=visit.agent,
        session_id=sample.session.id,
        trace_id=turn.trace_id,
        span_id=visit.span_id,
        sender=next(senders, None),
        system=first.system if first else None,
        input=text,
        messages=messages,
        output=visit.output,
        complete=not (first.partial if first and messages else visit.partial),
        failed=list(dict.fromkeys(" ".join(filter(None, (v.dimension, v.field))) for v in failures)),
    )


def _first_call(visit: Visit, turn: Turn) -> ModelCall | None:
    return next((call for call in turn.all(ModelCall) if call.visit == visit.span_id), None)


def regression_cases(
    pipelines: list[PipelineReviews], samples: Callable[[str], list[Sample]]
) -> Iterator[RegressionCase]:
    """`samples` gives those whose session id begins so."""
    if not (real := [entry for reviews in pipelines for entry in regression_reviews(reviews.log)]):
        warn("no incident has been reviewed as real")
    for entry in real:
        alike = samples(entry.session_id) if entry.session_id else []
        kept = (s for s in alike if (s.session.pipeline, s.session.id) == (entry.pipeline, entry.session_id))
        if not (sample := next(kept, None)):
            warn(f"no failing session of incident {entry.subject} is kept, so its case holds only the earlier rate")
        yield RegressionCase(
            incident=entry.subject,
            pipeline=entry.pipeline.name,
            check=entry.check,
            before=entry.before or Counts(),
            sample=sample,
        )


def audit_log(pipelines: list[PipelineReviews]) -> Iterator[AuditEntry]:
    for entry in sorted((entry for reviews in pipelines for entry in reviews.log), key=lambda entry: entry.at):
        tenant, pipeline, environment = structs.astuple(entry.pipeline)
        values = structs.asdict(entry) | {"tenant": tenant, "pipeline": pipeline, "environment": environment}
        yield AuditEntry(**{name: values[name] for name in AuditEntry.__struct_fields__})
