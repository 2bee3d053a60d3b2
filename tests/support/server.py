"""The real `seamwatch serve`, as a process of its own."""

import json
import os
import signal
import subprocess
import sys
from urllib.request import ProxyHandler, Request, build_opener

from tests.support.services import free_address, until

HTTP = build_opener(ProxyHandler({}))
QUICK = {
    "SEAMWATCH_SESSIONS__TURN_GRACE": "1s",
    "SEAMWATCH_SESSIONS__IDLE": "1s",
    "SEAMWATCH_EMBEDDED__CHECKPOINT_EVERY": "200ms",
}


class Server:
    stdout = None

    def __init__(self, data_dir, *flags, env=None, waits=QUICK):
        self.grpc, self.http, self.web = free_address(), free_address(), free_address()
        self.command = [sys.executable, "-m", "seamwatch", "serve", "--data-dir", str(data_dir), *flags]
        self.command += ["--otlp-grpc", self.grpc, "--otlp-http", self.http, "--web", self.web]
        self.env = os.environ | waits | (env or {})

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop(signal.SIGKILL)

    def start(self):
        self.process = subprocess.Popen(self.command, env=self.env, stdout=self.stdout)
        until(lambda: self.process.poll() is not None or self.get("/readyz"), "the server to be ready")
        assert self.process.poll() is None, "the server exited"

    def stop(self, how=signal.SIGTERM):
        """Its exit status."""
        self.process.send_signal(how)
        return self.process.wait(timeout=60)

    def get(self, route, **headers):
        with HTTP.open(Request(f"http://{self.web}{route}", headers=headers), timeout=30) as response:
            return response.read().decode()

    def post(self, body, signal="traces"):
        """Raises unless the body is acknowledged."""
        request = Request(f"http://{self.http}/v1/{signal}", body, {"Content-Type": "application/x-protobuf"})
        with HTTP.open(request, timeout=60) as response:
            return response.status

    def send(self, body, signal="traces"):
        """Retries until the body is acknowledged."""
        until(lambda: self.post(body, signal), "an acknowledgement")

    def report(self):
        return json.loads(self.get("/api/report"))

    def report_after(self, sessions):
        """The report, once that many sessions have ended."""
        until(lambda: self.report()["totals"]["sessions"] >= sessions, f"{sessions} sessions")
        return self.report()
