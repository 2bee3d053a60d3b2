"""Sending telemetry to an OTLP endpoint over HTTP."""

import gzip
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import islice

import requests
from google.protobuf.message import DecodeError
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from seamwatch.clients.remote import Remote
from seamwatch.formats import otlp
from seamwatch.model.export import Signal
from seamwatch.model.span import Span, Telemetry
from seamwatch.primitives.errors import UnusableInput

BATCH = 512
_BATCH_BYTES = 4 * 2**20
"""Within the default limit of the Collector and of most vendors."""
_PROTOBUF = "application/x-protobuf"


class Sender:
    """Posts spans and log records in batches, and counts how many the endpoint took and rejected."""

    def __init__(self, endpoint: str, warn: Callable[[str], None]) -> None:
        self.taken: Counter[Signal] = Counter()
        self.rejected = 0
        self._remote = Remote(endpoint.strip().rstrip("/").removesuffix("/v1/traces"), _explain)
        self._remote.session.headers.update({"Content-Type": _PROTOBUF, "Content-Encoding": "gzip"})
        self._warn = warn
        self.name, self.session = self._remote.name, self._remote.session

    def send(self, items: Iterable[Telemetry]) -> None:
        """Returns once the endpoint has acknowledged everything."""
        remaining = iter(items)
        while batch := list(islice(remaining, BATCH)):
            self._send_batch(batch)

    def _send_batch(self, batch: list[Telemetry]) -> None:
        bodies = otlp.encode(batch)
        if len(batch) > 1 and any(len(body) > _BATCH_BYTES for _, body in bodies):
            self._send_batch(batch[: len(batch) // 2])
            self._send_batch(batch[len(batch) // 2 :])
            return
        spans = sum(isinstance(item, Span) for item in batch)
        for signal, body in bodies:
            self._post(signal, body, spans if signal == "traces" else len(batch) - spans)

    def _post(self, signal: Signal, body: bytes, count: int) -> None:
        response = self._remote.call("POST", f"/v1/{signal}", data=gzip.compress(body, compresslevel=1))
        if "html" in response.headers.get("Content-Type", ""):
            raise UnusableInput(f"{self.name} answered with a web page, so it is not an OTLP endpoint")
        try:
            # The response for logs has the same fields.
            partial = ExportTraceServiceResponse.FromString(response.content).partial_success
        except DecodeError:  # some vendors acknowledge in JSON
            partial = ExportTraceServiceResponse().partial_success
        if partial.rejected_spans or partial.error_message:
            self._warn(f"{self.name} rejected {partial.rejected_spans}: {partial.error_message!r:.300}")
        self.taken[signal] += count - partial.rejected_spans
        self.rejected += partial.rejected_spans


def _explain(response: requests.Response) -> str:
    try:
        return str(Status.FromString(response.content).message) or response.text
    except DecodeError:
        return response.text
