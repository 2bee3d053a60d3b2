"""An hour at the invoice desk, with three harmless changes and one harmful, sent through the SDK's OTLP exporter."""

import threading
import time

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from seamwatch.lab.scripted.agents import Release
from seamwatch.lab.scripted.workflow import Workflow
from seamwatch.model.span import SECOND

SESSIONS = 900
EDIT_MINUTE = 40

_SPACING = 3600 / SESSIONS
_SESSIONS_PER_EXPORT = 20


def release_at(minute: float) -> Release:
    return Release(
        version="1.5.0" if minute >= EDIT_MINUTE - 12 else "1.4.2",
        new_intake_model=minute >= EDIT_MINUTE - 5,
        brief_intake=minute >= EDIT_MINUTE,
        reworded_reviewer=minute >= EDIT_MINUTE + 3,
    )


class Traffic:
    """Sends the demo's sessions to an OTLP endpoint: the past hour at once, then one a second."""

    def __init__(self, endpoint: str, seed: int, depth: int) -> None:
        self._processor = BatchSpanProcessor(OTLPSpanExporter(f"{endpoint}/v1/traces"), max_queue_size=4096)
        self._workflow = Workflow(self._processor, seed=seed, depth=depth)
        self.stopped = threading.Event()

    def send_last_hour(self) -> None:
        start = time.time_ns() - 3600 * SECOND
        for number in range(SESSIONS):
            if self.stopped.is_set():
                return
            self._workflow.run(start + int(number * _SPACING * SECOND), release_at(number * _SPACING / 60))
            if (number + 1) % _SESSIONS_PER_EXPORT == 0:
                self._processor.force_flush()

    def keep_sending(self) -> None:
        while not self.stopped.wait(1):
            self._workflow.run(time.time_ns() - 10 * SECOND, release_at(60))

    def close(self) -> None:
        self.stopped.set()
        self._processor.shutdown()  # type: ignore[no-untyped-call]
