"""The memory and CPU of each kind of process at a steady load, with default settings. Linux only.

    python -m benchmarks.sizing [SESSIONS_PER_SECOND]

It runs for longer than `sessions.idle`, so that as many sessions are open as will ever be. Kafka is fetched with Maven.
"""

import os
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from tests.support import traffic
from tests.support.kafka import running_broker
from tests.support.server import Server

_WARM_SECONDS, _MEASURED_SECONDS = 420, 60


def _cpu_seconds(server: Server) -> float:
    user, system = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _peak_mebibytes(server: Server) -> int:
    return int(Path(f"/proc/{server.process.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) // 1024


def _with_defaults(server: Server) -> Server:
    server.env = dict(os.environ)
    return server


def main(rate: int) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        kafka = f"--kafka={stack.enter_context(running_broker(folder)).address}"
        roles = {"embedded": [], "receiver": [kafka, "--role=receiver"], "worker": [kafka, "--role=worker"]}
        servers = {role: stack.enter_context(_with_defaults(Server(folder / role, *roles[role]))) for role in roles}
        at_start = {role: _peak_mebibytes(server) for role, server in servers.items()}
        start = time.monotonic()
        for second in range(_WARM_SECONDS + _MEASURED_SECONDS):
            if second == _WARM_SECONDS:
                since, used = time.monotonic(), {role: _cpu_seconds(server) for role, server in servers.items()}
            spans = traffic.spans([traffic.HEALTHY] * rate, seed=second, start=time.time_ns(), spacing=10**9 // rate)
            [body] = traffic.bodies(spans, len(spans))
            servers["embedded"].send(body)
            servers["receiver"].send(body)
            time.sleep(max(0, start + second + 1 - time.monotonic()))
        elapsed = time.monotonic() - since
        print(f"{len(spans) * _MEASURED_SECONDS / elapsed:.0f} spans/s of {len(body) // len(spans)} bytes")
        for role, server in servers.items():
            cores = (_cpu_seconds(server) - used[role]) / elapsed
            print(
                f"{role}: {cores:.2f} cores; {at_start[role]} MiB at start, {_peak_mebibytes(server)} MiB at most; "
                f"{server.report()['totals']['sessions']} sessions ended"
            )
        print(f"embedded, on disk: {sum(file.stat().st_size for file in (folder / 'embedded').iterdir()) >> 20} MiB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10)
