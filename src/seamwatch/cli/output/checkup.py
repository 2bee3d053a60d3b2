"""What `doctor` prints: one screen for a pipeline."""

from collections.abc import Iterable

from seamwatch.cli.output.summary import show_troubles
from seamwatch.cli.output.terminal import Piece, say
from seamwatch.diagnostics.coverage import EdgeCoverage, edge_coverage, undecided_checks
from seamwatch.diagnostics.coverage_wording import edge_details, edge_headline, undecided_line
from seamwatch.diagnostics.doctor import CAUSES, PER_SESSION, Diagnosis, FoundGap, hops_of
from seamwatch.dialects.dialect import Gap
from seamwatch.dialects.marks import Marks
from seamwatch.model.report import PipelineReport, Report
from seamwatch.model.session import PipelineKey
from seamwatch.model.status import EdgeStatus
from seamwatch.model.verdict import Sample
from seamwatch.primitives.phrases import many, some
from seamwatch.wording.sentences import pipeline_title

_PIPELINES, _NAMES, _EDGES, _UNDECIDED = 3, 6, 12, 3
_LABEL_WIDTH = 10

_COSTS = {
    Gap.CONTENT: "Messages are not recorded{}, so payloads cannot be graded",
    Gap.WHOLE_CONTENT: "Messages are cut or incomplete{}, so a missing fact gives unknown",
    Gap.PROVIDER_HISTORY: "The provider keeps history whose start was not seen{}, so a missing fact gives unknown",
    Gap.COMPACTED: "The history was compacted{}, so a missing fact gives unknown",
    Gap.UPLOADED: "Messages are only referred to by a `*_ref` attribute{}, so a missing fact gives unknown",
    Gap.MODEL_CALLS: "Model calls are not recorded{}, so no prompt or model can be named as a cause",
    Gap.SYSTEM_PROMPT: "No system prompt is recorded{}, so an edit to one leaves no record",
    Gap.RESPONSE_MODEL: "The model that answered is not recorded{}, so a provider's silent swap leaves no record",
    Gap.SESSION: "There is no session id, or only a scrubbed or shared one{}, so each trace stands alone and "
    "handoffs between traces are missed",
    Gap.AGENT_NAMES: "No agent is named{}, so all calls count as one agent with no handoffs",
    Gap.VERSION: "No version is recorded{}, so a deploy cannot be named as a cause",
    Gap.WHOLE_TRACES: "Spans are missing{}, so an absence there gives unknown",
    Gap.WHOLE_SESSIONS: "Whole traces are missing{}, and their handoffs with them",
}


def show_checkup(report: Report, samples: list[Sample]) -> None:
    totals = report.totals
    say(f"{many(totals.spans, 'span')}, {many(totals.sessions, 'session')} ended, {many(totals.handoffs, 'handoff')}")
    busiest = sorted(report.pipelines, key=lambda pipeline: -pipeline.sessions)
    for pipeline in busiest[:_PIPELINES]:
        key = PipelineKey(pipeline.tenant, pipeline.name, pipeline.environment)
        _show_pipeline(pipeline, [sample for sample in samples if sample.session.pipeline == key])
    if not busiest:
        _show_nothing_found(report)
    elif rest := busiest[_PIPELINES:]:
        say()
        say(f"Not shown: {_listed(pipeline.name for pipeline in rest)}")
    show_troubles(report)


def _show_nothing_found(report: Report) -> None:
    say()
    if passed_over := report.events.get("traces_without_agents"):
        say((f"No agent or model call was recognised in {many(passed_over, 'trace')}.", "yellow"))
        say("They have no OpenTelemetry GenAI, OpenInference, OpenLLMetry, LangSmith or AI SDK attributes.", indent=2)
        say(
            ("Fix: ", "bold"),
            f"turn on the framework's instrumentation, or {Marks.switches[Gap.AGENT_NAMES]}",
            indent=2,
        )
    elif report.totals.spans:
        say("Spans have arrived, and no turn has been graded yet. That follows a trace's root span by some seconds.")
    else:
        say(("No span has arrived.", "yellow"), " Point `OTEL_EXPORTER_OTLP_ENDPOINT` at the receiver.")


def _show_pipeline(pipeline: PipelineReport, samples: list[Sample]) -> None:
    found = Diagnosis([sample.session for sample in samples])
    say()
    say((pipeline_title(pipeline.name, pipeline.environment), "bold"), f", from {many(found.sessions, 'session')}")
    if found.agents:
        _row("Read as", _listed(found.dialects))
        _row("Agents", _listed(found.agents))
    _row("Edges", _listed(_arrows(pipeline.edges)) or "none")
    if pipeline.edges:
        _row("Captured", _captured(pipeline))
    sessions = [(hops_of(sample.session), sample.verdicts) for sample in samples]
    learning = {(e.sender, e.receiver): e.still_needed for e in pipeline.edges if e.readable and e.still_needed}
    coverage = edge_coverage(sessions, learning)
    _show_coverage(coverage, learning)
    for number, check in enumerate(undecided_checks(sessions)[:_UNDECIDED]):
        _row("" if number else "Unknown", (undecided_line(check, len(sessions), "session"), "yellow"))
    _show_blind_spots(pipeline, coverage)
    if not found.agents:
        say("No session has been sampled yet, so its gaps are not known.", indent=2)
        return
    _row("Causes", _causes(found))
    cut = found.count(Gap.WHOLE_SESSIONS) or found.count(Gap.WHOLE_TRACES)
    _row("Sampling", ("sampling or loss seems to be cutting sessions", "yellow") if cut else "no sign of cut sessions")
    say()
    for lack in found.lacks:
        say(("Gap  ", "yellow"), _COSTS[lack.gap].format(_extent(lack, found)) + ".", indent=2)
        say(("Fix  ", "bold"), lack.switch, indent=2)
    if not found.lacks:
        say(("No gaps in the traces.", "green"), indent=2)


def _captured(pipeline: PipelineReport) -> str:
    handoffs, readable = sum(e.handoffs for e in pipeline.edges), sum(e.readable for e in pipeline.edges)
    return f"the receiver's input in {readable:,} of {many(handoffs, 'handoff')}"


def _show_coverage(edges: list[EdgeCoverage], learning: dict[tuple[str, str], int]) -> None:
    for number, edge in enumerate(edges[:_EDGES]):
        _row("" if number else "Checked", (edge_headline(edge), "" if edge.is_mostly_checked else "yellow"))
        details = list(edge_details(edge))
        if needed := learning.get((edge.sender, edge.receiver)):
            details.append(f"still learning: a missing value can fail after {many(needed, 'more handoff')}")
        for detail in details:
            say(detail, indent=_LABEL_WIDTH + 4)
    if rest := edges[_EDGES:]:
        weak = sum(not edge.is_mostly_checked for edge in rest)
        _row("", f"and {many(len(rest), 'more edge')}, with content checked in most handoffs on {len(rest) - weak:,}")


def _show_blind_spots(pipeline: PipelineReport, coverage: list[EdgeCoverage]) -> None:
    """A field that never arrived is not missed, since what is normal is learned. Only typed values are followed."""
    edges = [edge for edge in pipeline.edges if edge.readable]
    if not edges:
        return
    absent = [(f, edge) for edge in edges for f in edge.fields if f.seen and not (f.arrived or f.altered)]
    absent.sort(key=lambda pair: not pair[0].wanted)
    names = [f"{field.field.rpartition('.')[2]} (to {edge.receiver})" for field, edge in absent]
    _row("Contract", f"only a declared one could require {_listed(names, 4) or 'a fixed value, range or order'}")
    unchecked = {(edge.sender, edge.receiver) for edge in coverage if not edge.content_checked}
    wordy = _arrows([edge for edge in edges if (edge.sender, edge.receiver) in unchecked])
    unseen = f"anything on {_listed(wordy, 3)}, where no value is followed" if wordy else "reasoning and tone"
    _row("Judge", f"only a judge could grade {unseen}")


def _causes(found: Diagnosis) -> str:
    named = []
    for kind in CAUSES:
        if agents := found.evidence[kind]:
            # An agent without tools lacks nothing.
            some = kind != "tool" and len(agents) < len(found.agents)
            named.append(f"{kind} (of {len(agents)} in {many(len(found.agents), 'agent')})" if some else kind)
    unnamed = [kind for kind in CAUSES if not found.evidence[kind]]
    parts = {"can name": named, "cannot name": unnamed}
    return "; ".join(f"{verb} {', '.join(kinds)}" for verb, kinds in parts.items() if kinds)


def _extent(lack: FoundGap, found: Diagnosis) -> str:
    if lack.gap in PER_SESSION:
        return "" if lack.count == found.sessions else f" in {lack.count:,} of {many(found.sessions, 'session')}"
    runs = sum(found.agents[agent] for agent in lack.agents)
    who = "" if len(lack.agents) == len(found.agents) else f" for {_listed(lack.agents, 3)}"
    return who + ("" if lack.count == runs else f" in {lack.count:,} of {many(runs, 'run')}")


def _arrows(edges: list[EdgeStatus]) -> list[str]:
    pairs = [(edge.sender, edge.receiver) for edge in edges]
    return [f"{a} {'⇄' if (b, a) in pairs else '→'} {b}" for i, (a, b) in enumerate(pairs) if (b, a) not in pairs[:i]]


def _row(label: str, value: Piece) -> None:
    say((f"{label:{_LABEL_WIDTH}}", "dim"), value, indent=2)


def _listed(names: Iterable[str], most: int = _NAMES) -> str:
    return some(list(dict.fromkeys(names)), most)
