"""What the scorers have in common: a healthy day's faults, and the way from recorded sessions to a report."""

from collections.abc import Iterator
from datetime import UTC, datetime
from random import Random
from types import ModuleType

from benchmarks.workflows.recorder import Json, Run, attribute
from seamwatch.config.rules import Rules
from seamwatch.formats import otlp_json
from seamwatch.model.report import Report
from seamwatch.model.span import SECOND
from seamwatch.runtime.batch import Batch

START = int(datetime(2026, 12, 1, 13, 30, tzinfo=UTC).timestamp()) * SECOND
SPACING = 3 * SECOND
BACKGROUND = 0.03
"""The share of sessions with some fault on a healthy day."""
_EXPORT_EVERY = 5 * SECOND


def by_chance(flow: ModuleType, rng: Random) -> str | None:
    return rng.choice(sorted(flow.FAULTS)) if rng.random() < BACKGROUND else None


def resource_spans(flow: ModuleType, version: str, spans: list[Json]) -> Json:
    resource = {"attributes": [attribute("service.name", flow.PIPELINE), attribute("service.version", version)]}
    return {"resource": resource, "scopeSpans": [{"scope": {"name": "agents"}, "spans": spans}]}


def _end(span: Json) -> int:
    return int(span["endTimeUnixNano"])


def requests(flow: ModuleType, runs: list[Run], deploy_at: int = 0) -> Iterator[Json]:
    """OTLP/JSON requests, with the spans grouped by when they ended, as a batch span processor sends them.

    The service has a new version from the run at `deploy_at` on.
    """
    batches: dict[int, dict[str, list[Json]]] = {}
    for index, run in enumerate(runs):
        version = "1.1.0" if index >= deploy_at else "1.0.0"
        for span in run.spans:
            batches.setdefault(_end(span) // _EXPORT_EVERY, {}).setdefault(version, []).append(span)
    for _, batch in sorted(batches.items()):
        entries = [resource_spans(flow, version, sorted(spans, key=_end)) for version, spans in batch.items()]
        yield {"resourceSpans": entries}


def analyze(flow: ModuleType, runs: list[Run], deploy_at: int = 0) -> Report:
    """What `seamwatch analyze` reports, with no configuration."""
    spans = (span for request in requests(flow, runs, deploy_at) for span in otlp_json.spans(request, print))
    return Batch(Rules()).report(spans)
