"""Recorded sessions for the gate, impact and inject: the demo's invoice desk, and a refund desk on Pydantic AI."""

import lzma
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

from seamwatch.config.rules import Rules
from seamwatch.formats.files import read
from seamwatch.lab.recordings import Recordings, record
from tests.support import traffic

REFUNDS = Path(__file__).parent.parent / "data" / "refunds"


@cache
def refund_spans(scenario):
    """Real spans of a scripted model: 80 sessions of `healthy`, and 12 of each faulty scenario."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "spans.jsonl")
        path.write_bytes(lzma.decompress((REFUNDS / f"{scenario}.jsonl.xz").read_bytes()))
        return tuple(read([path], print))


@cache
def refunds(scenario):
    return recorded(refund_spans(scenario))


@cache
def invoice_spans(release=traffic.HEALTHY, count=40, seed=1):
    return tuple(traffic.spans([release] * count, seed=seed))


@cache
def invoices(release=traffic.HEALTHY, count=40, seed=1):
    return recorded(invoice_spans(release, count, seed))


def recorded(spans, rules=None):
    (sessions,) = record(spans, rules or Rules()).by_pipeline.values()
    return sessions


def side(sessions, cases=None):
    """One side of the gate, with the sessions as runs of these cases."""
    if cases:
        sessions = [replace(session, case=str(case)) for session, case in zip(sessions, cases, strict=True)]
    return Recordings({sessions[0].pipeline: list(sessions)})


def save(spans, path):
    path.write_bytes(b"".join(len(body).to_bytes(4) + body for body in traffic.bodies(list(spans))))
    return str(path)
