"""Scripted sessions of the demo's invoice desk (intake → approval → payment), as spans and as OTLP bodies."""

from functools import cache

from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from seamwatch.config.rules import Rules
from seamwatch.formats import otlp
from seamwatch.lab.scripted.agents import Release
from seamwatch.lab.scripted.workflow import PIPELINE, Workflow
from seamwatch.model.span import SECOND
from seamwatch.runtime.batch import Batch

START = 1_796_000_000 * SECOND
SPACING = 3 * SECOND
HEALTHY = Release()
EDITED = Release(brief_intake=True)


def sessions(releases, seed=1, depth=3, service=PIPELINE, start=START, spacing=SPACING):
    """One session for each release, as its list of spans with the root last."""
    exporter = InMemorySpanExporter()
    workflow = Workflow(SimpleSpanProcessor(exporter), seed=seed, depth=depth, service=service)
    made = []
    for number, release in enumerate(releases):
        workflow.run(start + number * spacing, release)
        made.append(otlp.decode("traces", encode_spans(exporter.get_finished_spans()).SerializeToString()))
        exporter.clear()
    return made


def spans(releases, **options):
    """The same in order of ending, as an exporter sends them."""
    return sorted((span for session in sessions(releases, **options) for span in session), key=lambda span: span.end)


@cache
def prompt_edit(before=250, after=150, **options):
    """Intake's prompt is edited part-way: one incident, on `fetch_invoice.currency`. The spans are shared."""
    return spans([HEALTHY] * before + [EDITED] * after, **options)


def bodies(items, per_body=100):
    """OTLP protobuf trace requests."""
    chunks = [items[at : at + per_body] for at in range(0, len(items), per_body)]
    return [body for chunk in chunks for _, body in otlp.encode(chunk)]


def analyze(items, **rules):
    """The report of the batch runtime, with sections of the rules given as dicts."""
    return Batch(Rules.model_validate(rules)).report(items)
