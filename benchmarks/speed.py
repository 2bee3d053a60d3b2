"""The CPU that `serve` spends on a span, in floors: what it costs in Python only to parse it. Linux only.

    python -m benchmarks.speed [--kafka] [--sessions 2000] [FRAMEWORK...]

Everything from readiness until the last session has ended is charged, also waiting and answering /api/report, but not
the broker. Every default grader is on. Only the waits are shortened. Kafka is fetched with Maven.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks import load
from benchmarks.floor import floor_seconds
from benchmarks.serving import Measured, hardware
from tests.support.kafka import new_prefix, running_broker

_WAITS = {"SEAMWATCH_SESSIONS__TURN_GRACE": "2s", "SEAMWATCH_SESSIONS__IDLE": "5s"}


class Cost(NamedTuple):
    seconds_to_start: float
    cpu_seconds: float


def cost(requests, *flags):
    settings = _WAITS | {"SEAMWATCH_KAFKA__PREFIX": new_prefix()}
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as folder, Measured(Path(folder), *flags, env=settings) as server:
        started, idle = time.monotonic() - began, server.cpu_seconds()
        for request in requests:
            server.send(request.body)
        totals = server.totals_after(sessions := sum(request.sessions for request in requests))
        assert (totals["spans"], totals["sessions"]) == (sum(request.spans for request in requests), sessions), totals
        return Cost(started, server.cpu_seconds() - idle)


def _help_seconds():
    began = time.monotonic()
    subprocess.run([sys.executable, "-m", "seamwatch", "--help"], check=True, capture_output=True)
    return time.monotonic() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("frameworks", nargs="*", metavar="FRAMEWORK", help=", ".join(load.RECORDINGS))
    parser.add_argument("--kafka", action="store_true")
    parser.add_argument("--sessions", type=int, default=2_000)
    args = parser.parse_args()
    if unknown := set(args.frameworks) - set(load.RECORDINGS):
        parser.error(f"there is no recording of {min(unknown)}")
    print(f"{hardware()}\n--help: {median(_help_seconds() for _ in range(5)):.2f} s")
    with ExitStack() as stack:
        flags = []
        if args.kafka:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            flags = ["--kafka", stack.enter_context(running_broker(folder)).address]
        for framework in args.frameworks or load.RECORDINGS:
            requests = list(load.requests(args.sessions, per_request=25, framework=framework))
            bodies, spans = [request.body for request in requests], sum(request.spans for request in requests)
            started, seconds = cost(requests, *flags)
            print(
                f"{framework}: {seconds / spans * 1e6:.0f} µs per span of {sum(map(len, bodies)) // spans} bytes, "
                f"{seconds / floor_seconds(bodies):.1f} floors; ready in {started:.1f} s",
                flush=True,
            )


if __name__ == "__main__":
    main()
