"""Small spans, and requests that hold them, for the tests of formats and of the receiver."""

import asyncio
import base64

from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from seamwatch.formats import otlp
from seamwatch.model.span import SECOND, LogRecord, Span

TRACE = "5b8efff798038103d269b633813fc60c"
NOON = 1_798_200_000 * SECOND
"""2026-12-25T12:00:00Z"""


def span(number=1, **fields):
    usual = {"trace_id": TRACE, "name": f"step {number}", "start": NOON, "end": NOON + SECOND}
    return Span(**{"span_id": f"ab{number:014x}", "resource": {"service.name": "shop"}, **usual, **fields})


def record(number=1, **fields):
    return LogRecord(**{"trace_id": TRACE, "span_id": f"ab{number:014x}", "time": NOON, "body": "hello", **fields})


def protobuf(*items):
    [(_, body)] = otlp.encode(items)
    return body


def as_json(*items, spell=bytes.hex):
    """The request as protobuf's own printer writes it, with ids in hex as OTLP asks, or as `spell` has them."""
    [(signal, body)] = otlp.encode(items)
    message = (TracesData if signal == "traces" else LogsData).FromString(body)

    def respell(value):
        if isinstance(value, dict):
            return {k: spell(base64.b64decode(v)) if k.endswith("Id") else respell(v) for k, v in value.items()}
        return [respell(member) for member in value] if isinstance(value, list) else value

    return respell(MessageToDict(message, use_integers_for_enums=True))


class MemoryIntake:
    """Raises each of `troubles` once, and holds every request while `flowing` is clear."""

    def __init__(self):
        self.exports = []
        self.troubles = []
        self.waiting = asyncio.Semaphore(0)
        self.flowing = asyncio.Event()
        self.flowing.set()

    async def append(self, export):
        if self.troubles:
            raise self.troubles.pop()
        if not self.flowing.is_set():
            self.waiting.release()
            await self.flowing.wait()
        self.exports.append(export)

    @property
    def items(self):
        return [item for export in self.exports for item in otlp.decode(export.signal, export.body)]
