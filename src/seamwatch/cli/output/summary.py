"""A report on one screen."""

from collections import Counter

from seamwatch.cli.output.standing import show_compared, show_standing
from seamwatch.cli.output.terminal import Piece, say
from seamwatch.model.assertion import AssertionStatus
from seamwatch.model.incident import Incident
from seamwatch.model.insight import Composition
from seamwatch.model.report import PipelineReport, Report
from seamwatch.model.standing import StandingFinding
from seamwatch.model.status import GRADER_ERRORS, EdgeStatus, FieldStatus
from seamwatch.model.verdict import Check
from seamwatch.primitives.phrases import many, percent
from seamwatch.wording.judge import judge_lines
from seamwatch.wording.limits import limit_line
from seamwatch.wording.sentences import (
    cause_line,
    closed,
    context_line,
    effect_line,
    finding,
    pipeline_title,
    subject,
    symptom_line,
    tolerated_line,
    uncounted_lines,
)

_PIPELINES, _EDGES, _FIELDS, _SYMPTOMS, _INCIDENTS, _STANDING = 5, 8, 6, 3, 5, 5
_CHANGES = 3
_ENOUGH_TO_COMPOSE = 100

_NOTEWORTHY = {
    "duplicates": "duplicate spans were dropped",
    "late": "spans came after their trace had closed; raise `sessions.turn_grace`",
    "overflowed": "spans were past `limits.spans_per_trace`",
    "unplaced": "log records or scores belong to no known trace",
    "set_aside": "traces or sessions could not be processed and were set aside",
}


def show_report(report: Report) -> None:
    totals = report.totals
    say(f"{many(totals.spans, 'span')}, {many(totals.sessions, 'session')}, {many(totals.handoffs, 'handoff')}")
    busiest = sorted(report.pipelines, key=lambda pipeline: -pipeline.sessions)
    for pipeline in busiest[:_PIPELINES]:
        _show_pipeline(pipeline)
    _more(len(busiest) - _PIPELINES, "pipeline")
    say()
    standing = _show_standing(busiest)
    for incident in report.incidents[-_INCIDENTS:]:
        _show_incident(incident)
        say()
    _more(len(report.incidents) - _INCIDENTS, "incident")
    if not totals.sessions:
        say("No agent was recognised in these spans. `seamwatch doctor` says why.")
    elif not report.incidents:
        young = "" if any(p.watched for p in report.pipelines) else " Finding a drop takes about a hundred sessions."
        calm = (f"No incidents, but {many(standing, 'standing finding')}.", "yellow")
        say(calm if standing else ("No incidents.", "green"), young)
    show_troubles(report)


def show_troubles(report: Report) -> None:
    for event, meaning in _NOTEWORTHY.items():
        if count := report.events.get(event):
            say((f"{count:,} {meaning}.", "yellow"))
    for event, count in report.events.items():
        if event.startswith(GRADER_ERRORS):
            say((f"The grader `{event.removeprefix(GRADER_ERRORS)}` raised on {many(count, 'turn')}.", "yellow"))
    for limit, count in report.limit_hits.items():
        say((limit_line(limit, count), "yellow"))


def _show_standing(pipelines: list[PipelineReport]) -> int:
    """Gives how many there are."""
    standing = [(found, pipeline) for pipeline in pipelines for found in pipeline.standing]
    standing.sort(key=lambda pair: -pair[0].failed)
    for found, pipeline in standing[:_STANDING]:
        show_standing(found, pipeline_title(pipeline.name, pipeline.environment), from_files=True)
    _more(len(standing) - _STANDING, "standing finding")
    if standing:
        say("A standing finding fails no further session until it is confirmed, with `seamwatch review` on a server.")
        say()
    return len(standing)


def _show_incident(incident: Incident) -> None:
    state = (f"Resolved {incident.resolved_at:%b %d %H:%M}", "green") if incident.resolved_at else ("Open", "bold red")
    say(state, f" incident {incident.id}, found {incident.detected_at:%b %d %H:%M} UTC")
    say((finding(incident), "bold"), indent=2)
    say(cause_line(incident.cause), indent=2)
    for suspect in incident.cause.suspects[:1]:
        if suspect.change.kind in ("prompt", "tool") and suspect.change.diff:
            say((suspect.change.diff[:400], "cyan"), indent=4)
        sides = [f"{side.failed:,} of {side.sessions:,}" for side in (suspect.exposed, suspect.unexposed)]
        say(f"{sides[0]} sessions failed with the change, and {sides[1]} without.", indent=4)
    if incident.earlier:
        say(f"It has happened before, as incident {incident.earlier}.", indent=2)
    if symptoms := [symptom_line(shift) for shift in incident.symptoms]:
        rest = f"; and {len(symptoms) - _SYMPTOMS} more" if len(symptoms) > _SYMPTOMS else ""
        say(f"Also hit: {'; '.join(symptoms[:_SYMPTOMS])}{rest}.", indent=2)
    if incident.context:
        say(f"At the same time: {'; '.join(map(context_line, incident.context[:_SYMPTOMS]))}.", indent=2)
    show_compared([kept.evidence for kept in incident.quotes], len(incident.quotes))
    if failing := [example.trace_id for example in incident.examples if example.failed]:
        say("Look at one: ", (f"seamwatch explain {failing[0]}", "bold"), indent=2)


def _show_pipeline(pipeline: PipelineReport) -> None:
    say()
    say((pipeline_title(pipeline.name, pipeline.environment), "bold"), f": {many(pipeline.sessions, 'session')}")
    failures: Counter[Check] = Counter()
    for counted in pipeline.verdicts:
        if counted.outcome == "fail" and counted.count and counted.dimension != "assertion":
            failures[Check(counted.dimension, counted.sender, counted.receiver, None)] += counted.count
    for edge in pipeline.edges[:_EDGES]:
        _show_edge(edge, pipeline.standing)
    _more(len(pipeline.edges) - _EDGES, "edge")
    if not pipeline.edges:
        say("No handoffs: each session has one agent.", indent=2)
    if failures:
        listed = ", ".join(f"{subject(check)} ({count:,})" for check, count in failures.most_common(_FIELDS))
        say(("Failed: ", "red"), listed, indent=2)
    troubled = [a for a in pipeline.assertions if a.failed or a.unknown or a.stale]
    for assertion in troubled:
        _show_assertion(assertion)
    if held := len(pipeline.assertions) - len(troubled):
        say((f"{many(held, 'assertion')} held in every session.", "green"), indent=2)
    for line in judge_lines(pipeline.judge) if pipeline.judge else ():
        say(line, indent=2)
    if pipeline.composition:
        _show_composition(pipeline.composition)
    _show_watching(pipeline)


def _show_watching(pipeline: PipelineReport) -> None:
    """What is not watched as usual, and what the latest changes did, unless an incident says that."""
    for line in (*map(tolerated_line, pipeline.tolerated[:_SYMPTOMS]), *uncounted_lines(pipeline.uncounted)):
        say((line, "yellow"), indent=2)
    _more(len(pipeline.tolerated) - _SYMPTOMS, "loosened check")
    changes = [change for change in pipeline.changes if not (change.effect and change.effect.incident)]
    _more(len(changes) - _CHANGES, "change")
    for change in changes[-_CHANGES:]:
        verdict = f" {effect_line(change.effect)}" if change.effect else ""
        say((f"{change.first_seen:%b %d %H:%M}  ", "dim"), closed(change.summary.partition(";")[0]), verdict, indent=2)


def _show_assertion(assertion: AssertionStatus) -> None:
    notes = [f"broken in {assertion.failed:,} of {many(assertion.passed + assertion.failed, 'session')}"]
    notes += [f"{assertion.unknown:,} unknown"] if assertion.unknown else []
    notes += [f"detected in {assertion.time_to_detection:,.1f} s"] if assertion.time_to_detection is not None else []
    notes += ["blocks the gate"] if assertion.blocks_gate else []
    notes += [f"flags {tool} for quarantine" for tool in assertion.quarantined]
    say((f"Assertion {assertion.id}: ", "red" if assertion.breached else ""), ", ".join(notes), indent=2)
    if assertion.stale:
        say((f"It may be stale: {', '.join(assertion.stale)} not seen lately.", "yellow"), indent=4)


def _show_composition(composition: Composition) -> None:
    if composition.observed is not None and len(composition.stages) > 1 and composition.sessions >= _ENOUGH_TO_COMPOSE:
        # An agent that fails only after another has is not the one to fix.
        best = max(composition.stages, key=lambda s: min(s.gain or 0, s.first_to_fail / composition.sessions))
        advice = f" Fixing {best.agent} could add about {best.gain * 100:.0f} points." if best.gain else ""
        rates = f"{percent(composition.observed)}; the agents' pass rates multiply to {percent(composition.product)}"
        say(f"End to end: {rates}.{advice}", indent=2)


def _show_edge(edge: EdgeStatus, standing: list[StandingFinding]) -> None:
    notes = [many(edge.handoffs, "handoff")]
    if edge.readable < edge.handoffs:
        notes.append(f"{edge.handoffs - edge.readable:,} without content")
    if edge.still_needed:
        notes.append(f"still learning, {edge.still_needed} more needed")
    say((f"{edge.sender} → {edge.receiver}", "bold"), f"  {', '.join(notes)}", indent=2)
    shown = [field for field in edge.fields if field.expected or (edge.still_needed and field.arrived)]
    _show_fields("arrives", sorted(shown, key=lambda field: field.arrived / field.seen), edge)
    _show_fields("altered", [field for field in edge.fields if field.altered], edge)
    if edge.still_needed:
        _show_fields("dropped", [field for field in edge.fields if not field.arrived and not field.altered], edge)
    listed = {found.field for found in standing if (found.sender, found.receiver) == (edge.sender, edge.receiver)}
    for field in [field for field in edge.fields if field.wanted and field.field not in listed][:_SYMPTOMS]:
        say((f"`{field.field}` never arrives, although a later tool call takes it as an argument.", "yellow"), indent=4)


def _show_fields(fate: str, fields: list[FieldStatus], edge: EdgeStatus) -> None:
    names = [field.field.rpartition(".")[2] for field in edge.fields]
    pieces: list[Piece] = []
    for field in fields[:_FIELDS]:
        name = field.field.rpartition(".")[2]
        count = {"arrives": field.arrived, "altered": field.altered}.get(fate, field.seen)
        share = f"{count}/{field.seen}" if edge.still_needed else percent(count / field.seen)
        pieces += [", " if pieces else "", name if names.count(name) == 1 else field.field, (f" {share}", "dim")]
    if pieces:
        rest = f", and {len(fields) - _FIELDS} more" if len(fields) > _FIELDS else ""
        say((f"{fate}  ", "red" if fate == "altered" else "dim"), *pieces, rest, indent=4)


def _more(count: int, noun: str) -> None:
    if count > 0:
        say((f"… and {many(count, 'more ' + noun)}, in --format json", "dim"))
