"""The embedded server at three times its capacity, with default settings. Linux only.

    python -m benchmarks.overload [--seconds 180]

Capacity is measured first: the spans that one second of CPU takes all the way. A refused request is not sent again.
It fails unless some are refused, each retryably, every scrape of /metrics is answered, and the totals at the end,
`sessions.idle` later, are exactly what was acknowledged.
"""

import argparse
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import takewhile
from pathlib import Path
from statistics import median

from benchmarks import load, speed
from benchmarks.serving import Measured, Traffic, hardware

_TIMES_CAPACITY = 3
_SENDERS = 64


def _capacity():
    requests = list(load.requests(1_500, per_request=25))
    return sum(request.spans for request in requests) / speed.cost(requests).cpu_seconds


def _scrape_seconds(server):
    began = time.monotonic()
    assert "seamwatch_spans_total" in server.get("/metrics")
    return time.monotonic() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=180)
    seconds = parser.parse_args().seconds
    rate = _TIMES_CAPACITY * (capacity := _capacity())
    print(f"{hardware()}\ncapacity: {capacity:.0f} spans a second", flush=True)
    with tempfile.TemporaryDirectory() as folder, Measured(Path(folder)) as server, ThreadPoolExecutor() as threads:
        traffic, end = Traffic(server, senders=_SENDERS, retry=False), time.monotonic() + seconds
        requests = load.requests(sys.maxsize, spans_per_second=rate, per_request=25)
        sending = threads.submit(traffic.offer, takewhile(lambda _: time.monotonic() < end, requests), rate)
        scrapes, disk = [], 0
        while not wait([sending], timeout=1).done:
            scrapes.append(_scrape_seconds(server))
            disk = max(disk, server.disk_megabytes())
        offered, taken, refused = sending.result(), traffic.totals(), traffic.refused()
        print(f"offered {offered:.0f} spans a second of {traffic.span_bytes()} bytes, for {seconds:.0f} s")
        print(f"requests: {len(traffic.acknowledged)} acknowledged, refused: {refused}")
        print(f"/metrics: {len(scrapes)} scrapes, median {median(scrapes):.2f} s, slowest {max(scrapes):.2f} s")
        totals = server.totals_after(taken["sessions"])
        print(f"most memory: {server.megabytes(peak=True)} MB; most disk: {disk} MB")
        print(f"limits met: {server.report()['limit_hits']}")
        print(f"overload: {totals}, {'exactly what was acknowledged' if totals == taken else f'NOT {taken}'}")
    return totals != taken or list(refused) != ["503 with Retry-After"]


if __name__ == "__main__":
    sys.exit(main())
