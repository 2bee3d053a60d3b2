"""Memory, disk and CPU over a long run at a steady rate, with default settings. Linux only.

    python -m benchmarks.soak [--kafka] [--spans 1000000] [--rate 1000]

It ends `sessions.idle` after the last span, and fails unless the totals are exact. With --kafka, a receiver and a
worker take the embedded server's place, and half-way the broker answers nothing for half a minute.
"""

import argparse
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from itertools import count
from pathlib import Path

from benchmarks import load
from benchmarks.serving import Measured, Traffic, hardware
from tests.support.kafka import running_broker

_ROWS = 20
_SENDERS = 10
"""As many as a Collector's exporter has by default."""
_OUTAGE_SECONDS = 30


def _requests(spans, rate):
    for request in load.requests(spans, spans_per_second=rate):
        yield request
        if (spans := spans - request.spans) <= 0:
            return


def _outage(broker, after):
    time.sleep(after)
    with broker.frozen():
        time.sleep(_OUTAGE_SECONDS)


def _watch(servers, traffic, sending, every):
    """Prints a row now and then, until all is sent."""
    used = {role: server.cpu_seconds() for role, server in servers.items()}
    for row in count():
        cells = [f"{row * every:5.0f} s {traffic.totals()['spans']:9,} spans"]
        for role, server in servers.items():
            before, used[role] = used[role], server.cpu_seconds()
            disk = f", {server.disk_megabytes():3} MB on disk" if role == "embedded" else ""
            cells.append(f"{role}: {(used[role] - before) / every:.2f} cores, {server.megabytes():3} MB{disk}")
        print(" | ".join(cells), flush=True)
        if wait([sending], timeout=every).done:
            return


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kafka", action="store_true")
    parser.add_argument("--spans", type=int, default=1_000_000)
    parser.add_argument("--rate", type=float, default=1_000, help="spans a second")
    args = parser.parse_args()
    seconds = args.spans / args.rate
    print(hardware())
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        roles = {"embedded": []}
        if args.kafka:
            broker = stack.enter_context(running_broker(folder))
            roles = {role: ["--kafka", broker.address, "--role", role] for role in ("receiver", "worker")}
        servers = {role: stack.enter_context(Measured(folder / role, *flags)) for role, flags in roles.items()}
        front = next(iter(servers.values()))
        traffic, threads = Traffic(front, senders=_SENDERS, retry=True), stack.enter_context(ThreadPoolExecutor())
        sending = threads.submit(traffic.offer, _requests(args.spans, args.rate), args.rate)
        if args.kafka:
            threads.submit(_outage, broker, after=seconds / 2)
        _watch(servers, traffic, sending, every=seconds / _ROWS)
        rate, sent = sending.result(), traffic.totals()
        totals = front.totals_after(sent["sessions"])
        peaks = ", ".join(f"{role} {server.megabytes(peak=True)} MB" for role, server in servers.items())
        print(f"sent {rate:.0f} spans a second of {traffic.span_bytes()} bytes; refusals: {traffic.refused() or 0}")
        print(f"most memory: {peaks}; incidents: {len(front.report()['incidents'])}")
        print(f"soak: {totals}, {'exact' if totals == sent else f'NOT {sent}'}")
    return totals != sent


if __name__ == "__main__":
    sys.exit(main())
