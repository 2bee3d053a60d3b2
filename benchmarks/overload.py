"""A server at three times its capacity, first with sampling and then without. Linux only.

    python -m benchmarks.overload [--kafka] [--times 3] [--seconds 180] [--capacity SPANS] [--only sampling|refusing]

Capacity is the spans that one second of CPU takes all the way. Unless given, it is measured first. If other work
shares the cores, lower --times. A refused request is not sent again.
On Kafka there is one receiver and one worker, with `kafka.retention` at 2m and `sessions.overload_after` at 12s.

sampling: a hot pipeline beside a quiet one, with short waits. It fails unless nothing is refused, the quiet one keeps
every session, each of the hot one's is graded in full or counted as left out, no incident opens, and nothing more is
left out once the load is over.

refusing, not on Kafka: one pipeline, with default settings but for `sessions.sample_overload`. It fails unless some
are refused, each retryably, every scrape of /metrics is answered, and the totals at the end, `sessions.idle` later,
are exactly what was acknowledged.
"""

import argparse
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from itertools import takewhile
from pathlib import Path
from statistics import median
from threading import Event
from typing import NamedTuple

from benchmarks import load, speed
from benchmarks.serving import Measured, Traffic, hardware
from tests.support.kafka import new_prefix, running_broker
from tests.support.services import until

_SENDERS = 64
_QUIET = "adk"
_QUIET_SHARE = 1 / 25
"""Of the hot pipeline's rate."""
_SAMPLING_LINGERS = 12
"""Seconds: a checkpoint, a few ticks, and the three `sessions.max_step` for which the last `Overload` holds."""
_SHORT_WAITS = {"SEAMWATCH_SESSIONS__TURN_GRACE": "2s", "SEAMWATCH_SESSIONS__IDLE": "5s"}
_SHORT_RETENTION = {"SEAMWATCH_KAFKA__RETENTION": "2m", "SEAMWATCH_SESSIONS__OVERLOAD_AFTER": "12s"}


class _Count(NamedTuple):
    graded: int = 0
    left_out: int = 0


def _capacity(flags):
    requests = list(load.requests(1_500, per_request=25))
    return sum(request.spans for request in requests) / speed.cost(requests, *flags).cpu_seconds


@contextmanager
def _serving(flags, settings):
    """The server that takes spans, and the one that grades them."""
    with tempfile.TemporaryDirectory() as folder:
        if not flags:
            with Measured(Path(folder), env=settings) as server:
                yield server, server
            return
        settings = settings | _SHORT_RETENTION | {"SEAMWATCH_KAFKA__PREFIX": new_prefix()}
        receiver, worker = (Measured(Path(folder), *flags, "--role", r, env=settings) for r in ("receiver", "worker"))
        with receiver, worker:
            yield receiver, worker


def _offer(traffic, rate, goes_on, **kind):
    requests = load.requests(sys.maxsize, spans_per_second=rate, **({"per_request": 25} | kind))
    return traffic.offer(takewhile(lambda _: goes_on(), requests), rate)


def _for(seconds):
    end = time.monotonic() + seconds
    return lambda: time.monotonic() < end


def _counts(server):
    time.sleep(1)  # a report costs the server time too
    return {p["name"]: _Count(p["sessions"], p["uncounted"]["sampled_out"]) for p in server.report()["pipelines"]}


def _accounted_for(server, name, traffic):
    def count():
        found = _counts(server).get(name, _Count())
        return sum(found) >= traffic.totals()["sessions"] and found

    return until(count, f"the sessions of {name}", patience=600)


def _sampling(flags, capacity, times, seconds):
    with _serving(flags, _SHORT_WAITS) as (receiver, worker), ThreadPoolExecutor() as threads, ExitStack() as stack:
        hot, quiet = (Traffic(receiver, senders=_SENDERS, retry=False) for _ in range(2))
        calm, over = _QUIET_SHARE * times * capacity, Event()
        stack.callback(over.set)
        hot.offer(load.requests(10, seed=2), calm)
        [name] = until(lambda: _counts(receiver), "the hot pipeline")
        beside = threads.submit(_offer, quiet, calm, lambda: not over.is_set(), framework=_QUIET, per_request=5, seed=3)

        began, cpu, sampled_after = time.monotonic(), worker.cpu_seconds(), None
        sending = threads.submit(_offer, hot, times * capacity, _for(seconds))
        while not sending.done():
            if _counts(receiver)[name].left_out and not sampled_after:
                sampled_after = time.monotonic() - began
        ended, cores = time.monotonic(), (worker.cpu_seconds() - cpu) / (time.monotonic() - began)
        print(f"offered {sending.result():.0f} hot and {calm:.0f} quiet spans a second, for {seconds:.0f} s")
        print(
            f"grading had {cores:.2f} cores, so that was {sending.result() / capacity / cores:.1f} times its capacity"
        )
        print("the report showed sampling", f"after {sampled_after:.0f} s" if sampled_after else "after the load")
        during = _accounted_for(receiver, name, hot)
        print(f"the backlog was gone {time.monotonic() - ended:.0f} s after the load", flush=True)

        time.sleep(_SAMPLING_LINGERS)
        _offer(hot, 5 * calm, _for(5), seed=4)
        over.set()
        beside.result()
        after = _accounted_for(receiver, name, hot)
        [other] = _counts(receiver).keys() - {name}
        kept, report = _accounted_for(receiver, other, quiet), receiver.report()
    sent, sent_beside = hot.totals()["sessions"], quiet.totals()["sessions"]
    refusals = hot.refusals + quiet.refusals
    print(f"requests: {len(hot.acknowledged + quiet.acknowledged)} acknowledged, {len(refusals)} refused")
    print(f"hot: {sent} sessions acknowledged, {after.graded} graded, {after.left_out} sampled out")
    print(f"quiet: {sent_beside} sessions acknowledged, {kept.graded} graded, {kept.left_out} sampled out")
    print(f"after the load: {after.graded - during.graded} graded, {after.left_out - during.left_out} sampled out")
    print(f"incidents: {len(report['incidents'])}; limits met: {report['limit_hits']}")
    promises = {
        "nothing is refused": not refusals,
        "the hot pipeline is sampled": after.left_out > 0,
        "its sessions add up": sum(after) == sent,
        "graded sessions have all their handoffs": report["totals"]["handoffs"] == 2 * (after.graded + kept.graded),
        "the quiet pipeline keeps every session": kept == (sent_beside, 0),
        "no incident opens": not report["incidents"],
        "sampling ends": after.left_out == during.left_out,
    }
    broken = [promise for promise, holds in promises.items() if not holds]
    print(f"sampling: {'NOT true that ' + ', or that '.join(broken) if broken else 'all held'}", flush=True)
    return not broken


def _scrape_seconds(server):
    began = time.monotonic()
    assert "seamwatch_spans_total" in server.get("/metrics")
    return time.monotonic() - began


def _refusing(capacity, times, seconds):
    unsampled = {"SEAMWATCH_SESSIONS__SAMPLE_OVERLOAD": "false"}
    with _serving([], unsampled) as (server, _), ThreadPoolExecutor() as threads:
        traffic = Traffic(server, senders=_SENDERS, retry=False)
        sending = threads.submit(_offer, traffic, times * capacity, _for(seconds))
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
        print(f"refusing: {totals}, {'exactly what was acknowledged' if totals == taken else f'NOT {taken}'}")
    return totals == taken and list(refused) == ["503 with Retry-After"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kafka", action="store_true")
    parser.add_argument("--times", type=float, default=3)
    parser.add_argument("--seconds", type=float, default=180)
    parser.add_argument("--capacity", type=float)
    parser.add_argument("--only", choices=["sampling", "refusing"])
    args = parser.parse_args()
    if args.kafka and args.only == "refusing":
        parser.error("refusing runs only without Kafka")
    with ExitStack() as stack:
        flags = []
        if args.kafka:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            flags = ["--kafka", stack.enter_context(running_broker(folder)).address]
        capacity = args.capacity or _capacity(flags)
        print(f"{hardware()}\ncapacity: {capacity:.0f} spans a second", flush=True)
        sampled = args.only == "refusing" or _sampling(flags, capacity, args.times, args.seconds)
        refused = args.only == "sampling" or args.kafka or _refusing(capacity, args.times, args.seconds)
    return not (sampled and refused)


if __name__ == "__main__":
    sys.exit(main())
