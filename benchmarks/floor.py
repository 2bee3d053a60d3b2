"""The yardstick for CPU: what it costs in Python only to parse OTLP requests and read their spans' attributes."""

import time
from collections.abc import Sequence
from statistics import median

from opentelemetry.proto.trace.v1.trace_pb2 import TracesData


def floor_seconds(bodies: Sequence[bytes]) -> float:
    return median(_once(bodies) for _ in range(3))


def _once(bodies: Sequence[bytes]) -> float:
    began = time.process_time()
    for body in bodies:
        for entry in TracesData.FromString(body).resource_spans:
            for scoped in entry.scope_spans:
                for span in scoped.spans:
                    {a.key: getattr(a.value, a.value.WhichOneof("value") or "string_value") for a in span.attributes}
    return time.process_time() - began
