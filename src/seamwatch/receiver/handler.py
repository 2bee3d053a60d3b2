"""What both transports do with a request: admit it, screen it, log it, count it."""

import asyncio
import logging
import math
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal, TypeVar, get_args

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from seamwatch.access.tokens import Tokens
from seamwatch.config.receiver import ReceiverSettings
from seamwatch.formats.screening import Screened
from seamwatch.metrics.catalogue import ACCEPTED, REFUSED, REJECTED
from seamwatch.metrics.health import Health
from seamwatch.model.export import Export, Intake, Signal
from seamwatch.primitives.errors import Unavailable, UnusableInput
from seamwatch.receiver.refusal import STATUS_CODES, Refusal, shortened
from seamwatch.runtime.memory import Share

Transport = Literal["grpc", "http"]
Screen = Callable[[Signal, bytes], Screened]
_T = TypeVar("_T")

PATIENCE = 30.0
"""Seconds for a body to arrive, and again for the log to take it."""
_LEAST_CHARGE = 128 * 2**10
"""The least that a request counts against `max_pending_bytes`, so that their number is bounded too."""
_REPORT_EVERY = 60.0

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Ticket:
    """One admitted request: who sent it and how."""

    signal: Signal
    transport: Transport
    tenant: str


class RequestHandler:
    """Authenticates requests, bounds their memory, and passes their usable spans to the intake."""

    def __init__(self, settings: ReceiverSettings, intake: Intake, health: Health, tokens: Tokens, memory: int) -> None:
        self.max_request_bytes = settings.max_request_bytes
        self._share = Share(memory, "requests")
        if "max_pending_bytes" in settings.model_fields_set or settings.max_pending_bytes < self._share.room:
            self._share.room = settings.max_pending_bytes
        self._share.report(health)
        self._intake = intake
        self._health = health
        self._tokens = tokens
        self._open = True
        self._idle = asyncio.Event()
        self._idle.set()
        self._reported = -math.inf
        # Few, since each may inflate and parse a request of the largest size.
        self._threads = ThreadPoolExecutor(2, thread_name_prefix="receiver")
        for labels in product(get_args(Signal), get_args(Transport)):
            health.count(ACCEPTED, *labels, by=0)
            health.count(REJECTED, *labels, by=0)
            for reason in STATUS_CODES:
                health.count(REFUSED, *labels, reason, by=0)

    @contextmanager
    def admit(self, signal: Signal, transport: Transport, authorization: str | None) -> Iterator[Ticket]:
        """Authenticate a request and reserve room for it. Any error inside comes out as a counted `Refusal`."""
        ticket = Ticket(signal, transport, self._tokens.sender(authorization) or "")
        try:
            if not ticket.tenant:
                fault = "that is not an ingest token" if authorization else "this server needs an ingest token"
                raise Refusal("unauthenticated", f"{fault}; send the header `Authorization: Bearer TOKEN`")
            if not self._open:
                raise Unavailable("seamwatch is shutting down")
            self.charge(ticket, _LEAST_CHARGE)
            yield ticket
        except Exception as error:
            raise self._refuse(ticket, error) from None
        finally:
            self._share.note(ticket, 0)
            self._share.report(self._health)
            if not self._share.held:
                self._idle.set()

    def charge(self, ticket: Ticket, size: int) -> None:
        """Note that the request now holds `size` bytes. A request that is alone always has room."""
        share = self._share
        if size <= (charged := share.held_by(ticket)):
            return
        if size - charged > share.free and share.held > charged:
            share.pushbacks += 1
            raise Refusal("overloaded", "too many requests are waiting (receiver.max_pending_bytes)")
        share.note(ticket, size)
        self._idle.clear()

    async def run(self, job: Callable[..., _T], *arguments: object) -> _T:
        """Run a job in a thread, off the event loop."""
        return await asyncio.get_running_loop().run_in_executor(self._threads, job, *arguments)

    async def take(self, ticket: Ticket, screen: Screen, body: bytes, *, quick: bool) -> Any:
        """Screen a body, log what is usable, and return the OTLP response. Unless `quick`, it screens in a thread."""
        self.charge(ticket, len(body))
        screened = screen(ticket.signal, body) if quick else await self.run(screen, ticket.signal, body)
        if screened.accepted:
            self.charge(ticket, len(screened.body))
            async with asyncio.timeout(PATIENCE):
                await self._intake.append(Export(ticket.tenant, ticket.signal, screened.body))
            self._health.count(ACCEPTED, ticket.signal, ticket.transport, by=screened.accepted)
        if screened.rejected:
            self._health.count(REJECTED, ticket.signal, ticket.transport, by=screened.rejected)
        return _response(ticket.signal, screened)

    async def close(self, grace: float) -> None:
        """Refuse new requests, and wait up to `grace` seconds for those that were admitted."""
        self._open = False
        with suppress(TimeoutError):
            await asyncio.wait_for(self._idle.wait(), grace)
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _refuse(self, ticket: Ticket, error: Exception) -> Refusal:
        refusal = self._refusal(error)
        self._health.count(REFUSED, ticket.signal, ticket.transport, refusal.reason)
        # Its frames hold the body, and an exception is often in a cycle that only the garbage collector frees.
        traceback.clear_frames(error.__traceback__)
        return refusal

    def _refusal(self, error: Exception) -> Refusal:
        if isinstance(error, Refusal):
            return error
        if isinstance(error, UnusableInput):
            return Refusal("malformed", str(error))
        if isinstance(error, Unavailable):
            return Refusal("unavailable", str(error))
        if isinstance(error, TimeoutError):
            return Refusal("unavailable", f"the request was not read and logged within {PATIENCE:.0f} s")
        # A fault of ours must not cost the sender its spans, nor fill the disk with one traceback per retry.
        if time.monotonic() - self._reported > _REPORT_EVERY:
            self._reported = time.monotonic()
            log.error("a request failed unexpectedly, and its sender was asked to retry", exc_info=error)
        return Refusal("unavailable", f"unexpected {type(error).__name__}; see seamwatch's log")


def _response(signal: Signal, screened: Screened) -> Any:
    response, count = (
        (ExportTraceServiceResponse, "rejected_spans")
        if signal == "traces"
        else (ExportLogsServiceResponse, "rejected_log_records")
    )
    if not screened.remark:
        return response()
    message = f"{screened.rejected} unusable; the first: {screened.remark}" if screened.rejected else screened.remark
    partial: Any = {count: screened.rejected, "error_message": shortened(message)}
    return response(partial_success=partial)
