"""Faults on a real Kafka broker must change no total and no incident.

    python -m benchmarks.chaos [--seeds 1 2 3] [--sessions 2000]

A receiver and two workers take the same scripted traffic once undisturbed, and then once for each seed while, in the
seed's order, workers and the receiver are killed, a worker joins, one is frozen past its session timeout, one is
restarted with other settings, and the broker is killed and started again.
"""

import argparse
import asyncio
import signal
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from random import Random

from prometheus_client.parser import text_string_to_metric_families

from tests.support import traffic
from tests.support.kafka import PARTITIONS, new_prefix, running_broker
from tests.support.services import until

SESSION_TIMEOUT = 4
FAULTS = ("kill_worker", "kill_worker", "kill_worker", "kill_receiver", "join", "freeze", "reconfigure", "kill_broker")
_SECONDS_PER_SHARE = 2


class Fleet(ExitStack):
    def __init__(self, broker, dice):
        super().__init__()
        self.broker, self.dice, self.prefix = broker, dice, new_prefix()
        self.receiver = self._add("receiver")
        self.workers = [self._add("worker"), self._add("worker")]

    def _add(self, role):
        return self.broker.server(
            self.prefix,
            role,
            sessions__turn_grace="3s",
            kafka__checkpoint_every="1s",
            kafka__session_timeout=f"{SESSION_TIMEOUT}s",
        )

    def start(self):
        with ThreadPoolExecutor() as threads:
            list(threads.map(self.enter_context, [self.receiver, *self.workers]))

    def kill_worker(self):
        worker = self.dice.choice(self.workers)
        worker.stop(signal.SIGKILL)
        worker.start()

    def kill_receiver(self):
        self.receiver.stop(signal.SIGKILL)
        self.receiver.start()

    def join(self):
        self.workers.append(self.enter_context(self._add("worker")))

    def freeze(self):
        """Long enough for the others to take its partitions and write to them."""
        process = self.dice.choice(self.workers).process
        process.send_signal(signal.SIGSTOP)
        time.sleep(SESSION_TIMEOUT * 2.5)
        process.send_signal(signal.SIGCONT)

    def reconfigure(self):
        worker = self.dice.choice(self.workers)
        assert worker.stop() == 0
        worker.env["SEAMWATCH_SESSIONS__IDLE"] = "2s"
        worker.start()

    def kill_broker(self):
        self.broker.kill()
        time.sleep(self.dice.uniform(0, 3))
        self.broker.start()

    def suffer(self, fault):
        time.sleep(self.dice.uniform(0, _SECONDS_PER_SHARE / 2))
        getattr(self, fault)()

    def send(self, body, suffering):
        """On a busy machine, a restart may take longer than one send waits."""
        while suffering and not suffering.done():
            with suppress(AssertionError):
                return self.receiver.send(body)
        return self.receiver.send(body)

    def exported(self, name):
        """The sum of a counter over all workers."""
        families = (f for worker in self.workers for f in text_string_to_metric_families(worker.get("/metrics")))
        return sum(sample.value for family in families for sample in family.samples if sample.name == name)


def scripted(sessions):
    """One pipeline whose prompt is edited, and a healthy one beside it."""
    edited = traffic.prompt_edit(before=sessions // 2, after=sessions // 4)
    healthy = traffic.spans([traffic.HEALTHY] * (sessions - sessions // 2 - sessions // 4), seed=2, service="second")
    return sorted(edited + healthy, key=lambda span: span.end)


def _in_order(faults, dice):
    """Settings that changed together with the prompt would rightly be a second suspect, so they change well before."""
    order = dice.sample(faults, len(faults))
    if "reconfigure" in order:
        order.insert(order.index("reconfigure") % (len(order) // 2), order.pop(order.index("reconfigure")))
    return order


def run(broker, spans, sessions, seed=None, faults=FAULTS):
    """What the fleet ends up showing. Without a seed nothing is disturbed."""
    dice, bodies = Random(seed), traffic.bodies(spans)
    shares = len(faults)
    with Fleet(broker, dice) as fleet, ThreadPoolExecutor(1) as saboteur:
        fleet.start()
        for number, fault in enumerate(_in_order(faults, dice)):
            suffering = saboteur.submit(fleet.suffer, fault) if seed is not None else None
            share = bodies[len(bodies) * number // shares : len(bodies) * (number + 1) // shares]
            for index, body in enumerate(share):
                for _ in range(2 if suffering and index % 5 == 0 else 1):  # as if the acknowledgement was missed
                    fleet.send(body, suffering)
                time.sleep(_SECONDS_PER_SHARE / len(share))
            if suffering:
                suffering.result()
        return _outcome(fleet, sessions)


def _outcome(fleet, sessions):
    def all_ended():
        time.sleep(1)  # a report takes the workers' time
        return all(worker.report()["totals"]["sessions"] >= sessions for worker in fleet.workers)

    until(all_ended, "every session", patience=600)
    time.sleep(3)  # for anything that is counted twice to show
    report, *others = [worker.report() for worker in fleet.workers]
    assert all(other["totals"] == report["totals"] for other in others), "the workers' reports differ"
    until(lambda: fleet.exported("seamwatch_spans_total") == report["totals"]["spans"], "each span exported once")
    until(lambda: fleet.exported("seamwatch_sessions_total") == report["totals"]["sessions"], "each session once")
    published = asyncio.run(fleet.broker.published(f"{fleet.prefix}.verdicts", PARTITIONS))
    named = ("id", "pipeline", "dimension", "sender", "receiver", "field", "onset", "detected_at", "before", "after")
    return {
        "totals": report["totals"],
        "incidents": [
            {key: incident[key] for key in named} | {key: incident["cause"][key] for key in ("kind", "agent")}
            for incident in report["incidents"]
        ],
        "verdicts": sum(len(record["turn"]["verdicts"]) for record in published),
        "ends": sum(record["turn"]["final"] for record in published),
        "dead_letters": asyncio.run(fleet.broker.published(f"{fleet.prefix}.dead-letters")),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(1, 11))
    parser.add_argument("--sessions", type=int, default=2000)
    args = parser.parse_args()
    spans, same = scripted(args.sessions), 0
    with tempfile.TemporaryDirectory() as folder, running_broker(Path(folder)) as broker:
        calm = run(broker, spans, args.sessions)
        print(f"undisturbed: {calm}", flush=True)
        assert calm["totals"]["spans"] == len(spans)
        for seed in args.seeds:
            began, outcome = time.monotonic(), run(broker, spans, args.sessions, seed)
            differences = {key: value for key, value in outcome.items() if value != calm[key]}
            same += not differences
            print(f"seed {seed}: {differences or 'the same'} ({time.monotonic() - began:.0f} s)", flush=True)
    print(f"chaos: {same} of {len(args.seeds)} seeds gave the undisturbed totals and incidents, on {len(spans)} spans")
    return same != len(args.seeds)


if __name__ == "__main__":
    sys.exit(main())
