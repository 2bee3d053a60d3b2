"""The CPU that each page takes with many sessions kept, and the disk that they take.

    python -m benchmarks.pages [--sessions N] [--budget MIB]

The demo's scripted sessions are graded once, and filed again and again under new ids, as a week of one pipeline's
traffic. Each request goes through the web port, and its CPU includes the client's.
"""

import argparse
import tempfile
import time
from pathlib import Path
from random import Random
from statistics import median

import requests
from msgspec import structs

from seamwatch.archive.database import Database
from seamwatch.archive.reader import Wanted
from seamwatch.archive.writer import ArchiveWriter
from seamwatch.config.rules import Retention, Rules
from seamwatch.model.kept import Kept
from seamwatch.model.span import SECOND
from seamwatch.runtime.batch import Batch
from seamwatch.runtime.published_state import PublishedState
from seamwatch.web.links import Links
from tests.support import traffic
from tests.support.sites import site_of

WEEK = 7 * 86_400 * SECOND
MIB = 2**20


def fill(folder, originals, sessions, retention):
    """Gives the archive, the most disk that it took, and the milliseconds of CPU for a session."""
    writer, dice, most = ArchiveWriter(Database(folder)), Random(1), 0
    first, began = min(kept.began for kept in originals), time.process_time()
    by_session = {}
    for kept in originals:
        by_session.setdefault(kept.judged.session_id, []).append(kept)
    records = list(by_session.values())
    for number in range(sessions):
        start, ids = first - WEEK + number * WEEK // sessions, dice.randbytes(22).hex()
        own = records[number - sessions] if number >= sessions - len(records) else dice.choice(records)
        for part, kept in enumerate(own):
            if number < sessions - len(records):
                judged = structs.replace(kept.judged, session_id=f"session-{ids[:12]}", trace_id=ids[12:])
                kept = structs.replace(kept, judged=judged, began=start, end=start + SECOND, is_in_an_incident=False)
            writer.take(kept, 10 * number + part, start / SECOND, retention)
        if number % 500 == 0:
            writer.flush(retention, start / SECOND)
            most = max(most, sum(path.stat().st_size for path in folder.iterdir()))
    writer.flush(retention)
    return writer.database, most, 1000 * (time.process_time() - began) / sessions


def addresses(published):
    [pipeline], to = published.pipelines(), Links("/", "")
    key, [incident] = pipeline.key, pipeline.incidents
    some = published.archive.find(Wanted(has_text=True), 1_000).sessions[0]
    return {
        "Overview": "/",
        "Search, for part of a trace id": to.sessions(q=some.trace_ids[0][9:21]),
        "Search that fits every session": to.sessions(q="session"),
        "Search that fits none": to.sessions(q="nothing"),
        "Session": to.session(key, some.id),
        "All sessions": to.sessions(),
        "Failed sessions, page 100": to.sessions(key, outcome="fail", page=100),
        "Edge": to.edge(key, "intake", "approval"),
        "Edge, by reason, over 30 days": to.edge(key, "intake", "approval", reason="missing", range="30d"),
        "Incident": to.incident(incident.id),
        "Its sessions": to.sessions(incident=incident.id),
        "Change": to.change(key, pipeline.changes[-1].id),
        "Review": "/review",
    }


def cpu_of(address):
    began = time.process_time()
    requests.get(address, timeout=60).raise_for_status()
    return time.process_time() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sessions", type=int, default=100_000)
    parser.add_argument("--budget", type=int, default=512)
    options = parser.parse_args()
    batch = Batch(Rules(), keeps_sessions=True)
    originals = [message for message in batch.run(traffic.prompt_edit()) if isinstance(message, Kept)]
    with tempfile.TemporaryDirectory() as folder:
        retention = Retention(session_bytes=options.budget * MIB)
        database, most, cost = fill(Path(folder), originals, options.sessions, retention)
        published = PublishedState(database)
        published._posted = batch.published()._posted
        status = published.archive.status()
        print(f"{status.sessions:,} sessions are kept, {status.with_text:,} with text. Filing one took {cost:.2f} ms.")
        print(f"The files took at most {most / MIB:.0f} of {options.budget} MiB.\n")
        print("| Page | Seconds of CPU, median of 5 |\n|---|---|")
        with site_of(published) as site:
            for name, address in addresses(published).items():
                print(f"| {name} | {median(cpu_of(site + address) for _ in range(5)):.3f} |", flush=True)
        database.close()


if __name__ == "__main__":
    main()
