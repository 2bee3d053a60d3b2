"""A script's sessions, to read or to give to `seamwatch`."""

import json
from pathlib import Path
from random import Random
from types import ModuleType

from benchmarks.workflows.recorder import Run, record
from benchmarks.workflows.scripts import name_of
from benchmarks.workflows.traffic import SPACING, START, resource_spans

Played = list[tuple[ModuleType, Run]]


def play(flows: list[ModuleType], count: int, seed: int, fault: str | None, change: str | None) -> Played:
    rng, changes = Random(seed), {change} if change else set()
    starts = [START + index * SPACING for index in range(count)]
    return [(flow, record(flow, rng, start, fault, changes)) for flow in flows for start in starts]


def print_transcripts(played: Played) -> None:
    for flow, run in played:
        heading = f"=== {name_of(flow)} {run.id} {run.fault or 'sound'} {run.tags}"
        print(heading, *run.transcript, sep="\n\n", end="\n\n")


def write_spans(played: Played, path: Path) -> None:
    """As OTLP/JSON, with a line for each session."""
    with path.open("w", encoding="utf-8") as out:
        for flow, run in played:
            request = {"resourceSpans": [resource_spans(flow, "1.0.0", run.spans)]}
            print(json.dumps(request, separators=(",", ":")), file=out)
