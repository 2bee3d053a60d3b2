"""Getting telemetry from files, and results from files or a running server."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import click
from rich.progress import BarColumn, Progress, TextColumn

from seamwatch.cli.output.terminal import err, warn
from seamwatch.cli.wiring.client import fetch
from seamwatch.config.rules import Rules
from seamwatch.diagnostics.unmatched import Traffic, unmatched
from seamwatch.formats import files
from seamwatch.model.grading import Grading
from seamwatch.model.incident import Incident
from seamwatch.model.report import Report
from seamwatch.model.session import PipelineKey
from seamwatch.model.span import Telemetry
from seamwatch.model.verdict import Judged, Sample
from seamwatch.primitives.errors import UnusableInput
from seamwatch.redaction import redact, redact_grading
from seamwatch.runtime.batch import Batch, Judge, OnProgress
from seamwatch.web import views
from seamwatch.web.incident_view import MAX_SAMPLES, IncidentView
from seamwatch.web.queries import Query
from seamwatch.web.session_lists import Listing
from seamwatch.wording.archive import WITHOUT_TEXT, why_not_kept

_WANTED_BYTES = 16 * 2**20
"""A command that is asked for a session must show it, also if a server would find it too large to keep."""


@contextmanager
def reading(paths: Sequence[Path]) -> Iterator[tuple[Iterator[Telemetry], OnProgress]]:
    """The files' content, and what shows a batch's progress through it if anyone is watching."""
    columns = (TextColumn("{task.description}"), BarColumn(), TextColumn("{task.completed:,.0f} spans"))
    with Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as progress:
        task = progress.add_task("Reading", total=None)

        def show(done: int, total: int | None) -> None:
            progress.update(task, completed=done, total=total, description="Grading" if total else "Reading")

        yield files.read(paths, warn, needs_spans=True), show


@contextmanager
def matching(rules: Rules) -> Iterator[Traffic]:
    """Warns at its end of each rule that named something which the traffic did not have."""
    yield (traffic := Traffic())
    for warning in unmatched(rules, traffic):
        warn(warning)


def sampled(
    paths: Sequence[Path],
    server: str | None,
    rules: Rules,
    wanted: str = "",
    judge: Judge | None = None,
    traffic: Traffic | None = None,
) -> tuple[Report, list[Sample]]:
    """The report, and redacted sessions whose session or trace id begins with `wanted`."""
    wanted = redact(wanted)
    if _asks_server(paths, server):
        return fetch(server, "/api/report", Report), fetch(server, "/api/samples", list[Sample], id=wanted)
    sessions = rules.sessions.model_copy(update={"sample_one_in": 1})
    room = max(rules.limits.sample_bytes, _WANTED_BYTES if wanted else 0)
    limits = rules.limits.model_copy(update={"sample_bytes": room})
    samples: dict[tuple[PipelineKey, str], Sample] = {}
    with reading(paths) as (items, on_progress):
        batch = Batch(rules.model_copy(update={"sessions": sessions, "limits": limits}), on_progress, judge=judge)
        for message in batch.run(items):
            if traffic:
                traffic.see(message)
            if isinstance(message, Grading):
                if (session := redact_grading(message).sample) and session.is_known_as(wanted):
                    key = (session.pipeline, session.id)
                    if key in samples or len(samples) < MAX_SAMPLES:
                        samples.setdefault(key, Sample(session, [])).session = session
            elif isinstance(message, Judged) and (sample := samples.get((message.pipeline, message.session_id))):
                sample.verdicts += message.verdicts
    return batch.published().report(), list(samples.values())


def incident_from(name: str, paths: Sequence[Path], server: str | None, rules: Rules) -> tuple[Incident, list[Sample]]:
    if _asks_server(paths, server):
        found = fetch(server, f"/api/incidents/{quote(name, '')}", IncidentView)
        return found.incident, fetch(server, "/api/samples", list[Sample], incident=name)
    with reading(paths) as (items, on_progress):
        batch = Batch(rules, on_progress, keeps_sessions=True)
        batch.report(items, with_sessions=False)
    published = batch.published()
    incidents = {incident.id: incident for pipeline in published.pipelines() for incident in pipeline.incidents}
    if name not in incidents:
        raise UnusableInput(f"no incident {name!r} in these files, which have {', '.join(incidents) or 'none'}")
    return incidents[name], views.samples(published, Query(incident=name))


def why_no_text(server: str | None, wanted: str) -> str:
    found = fetch(server, "/api/sessions", Listing, q=wanted[:300])
    named = (entry for entry in found.sessions if entry.text != "kept")
    return next((WITHOUT_TEXT[entry.text] for entry in named), None) or why_not_kept(found.archive)


def _asks_server(paths: Sequence[Path], server: str | None) -> bool:
    if paths and server:
        raise click.UsageError("give either files or --server")
    return not paths
