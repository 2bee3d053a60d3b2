"""Real `serve` processes for the benchmarks: starting them, offering them traffic, and reading what they use."""

import os
import platform
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from threading import BoundedSemaphore
from urllib.error import HTTPError

from tests.support.server import Server
from tests.support.services import until


class Measured(Server):
    """With default settings, but for those in `env` and in the environment. Linux only."""

    stdout = subprocess.DEVNULL

    def __init__(self, data_dir, *flags, env=None):
        super().__init__(data_dir, *flags, env=env, waits={})
        self._data_dir = data_dir

    def cpu_seconds(self):
        user, system = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def megabytes(self, *, peak=False):
        """Resident."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:" if peak else "VmRSS:")[2].split()[0]) * 1024 // 10**6

    def disk_megabytes(self):
        return sum(file.stat().st_size for file in self._data_dir.glob("*")) // 10**6

    def totals_after(self, sessions):
        """Asks twice a second, since a report costs the server time too."""

        def totals():
            time.sleep(0.4)
            found = self.report()["totals"]
            return found["sessions"] >= sessions and found

        return until(totals, f"{sessions} sessions to end", patience=1_800)


class Traffic:
    """Offers requests at a set rate for as long as one of its senders is free, as exporters do."""

    def __init__(self, server, *, senders, retry):
        self._server, self._senders, self._retry = server, senders, retry
        self.acknowledged = []
        """Each such request's number of bytes, spans and sessions."""
        self.refusals = []
        """Each one's status or error."""

    def offer(self, requests, spans_per_second):
        began, spans, free = time.monotonic(), 0, BoundedSemaphore(self._senders)
        with ThreadPoolExecutor(self._senders) as senders:
            for request in requests:
                time.sleep(max(0, began + spans / spans_per_second - time.monotonic()))
                free.acquire()
                senders.submit(self._deliver, request).add_done_callback(lambda _: free.release())
                spans += request.spans
        return spans / (time.monotonic() - began)

    def totals(self):
        """What the report must come to."""
        _, spans, sessions = map(sum, zip((0, 0, 0), *self.acknowledged, strict=True))
        return {"spans": spans, "sessions": sessions, "handoffs": 2 * sessions}

    def span_bytes(self):
        return sum(size for size, _, _ in self.acknowledged) // self.totals()["spans"]

    def refused(self):
        return dict(Counter(self.refusals))

    def _deliver(self, request):
        while not self._is_taken(request) and self._retry:
            time.sleep(1)

    def _is_taken(self, request):
        try:
            self._server.post(request.body)
        except HTTPError as error:
            self.refusals.append(f"{error.code}{' with Retry-After' if 'Retry-After' in error.headers else ''}")
            return False
        except OSError as error:
            self.refusals.append(type(error).__name__)
            return False
        self.acknowledged.append((len(request.body), request.spans, request.sessions))
        return True


def hardware():
    name = platform.machine()
    with suppress(IndexError):
        name = Path("/proc/cpuinfo").read_text().split("model name")[1].splitlines()[0].strip("\t: ")
    return f"{os.cpu_count()} cores of {name}, Python {platform.python_version()}"
