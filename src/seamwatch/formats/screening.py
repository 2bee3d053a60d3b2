"""From a request's body to protobuf in which every span is usable. A sound request goes on as the bytes it came in."""

from collections.abc import Callable, Iterator, MutableSequence
from dataclasses import dataclass
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from seamwatch.formats import json_text, otlp, otlp_json
from seamwatch.formats.values import MISSHAPEN
from seamwatch.model.export import Signal
from seamwatch.model.span import Telemetry
from seamwatch.primitives.errors import UnusableInput

_REQUEST: dict[Signal, Any] = {"traces": TracesData, "logs": LogsData}


@dataclass
class Screened:
    """A request with its unusable items removed, and how many were accepted and rejected."""

    body: bytes = b""
    accepted: int = 0
    rejected: int = 0
    remark: str = ""
    """Why the first rejected item was rejected, or else a warning."""

    def reject(self, reason: str) -> None:
        self.rejected += 1
        self.remark = self.remark or reason


def screen_protobuf(signal: Signal, body: bytes) -> Screened:
    screened = Screened(body)
    try:
        request = _REQUEST[signal].FromString(body)
    except DecodeError:
        request = _salvage(signal, body, screened)
    if signal == "logs":
        screened.accepted = sum(len(scope.log_records) for group in request.resource_logs for scope in group.scope_logs)
    else:
        for spans in (scope.spans for group in request.resource_spans for scope in group.scope_spans):
            _sift(spans, otlp.fault, screened)
            screened.accepted += len(spans)
    if screened.rejected:
        screened.body = request.SerializeToString()
    return screened


def screen_json(signal: Signal, body: bytes) -> Screened:
    screened = Screened()
    key, read = ("resourceSpans", otlp_json.spans) if signal == "traces" else ("resourceLogs", otlp_json.logs)
    try:
        request = json_text.parse(body or b"{}")
    except ValueError as error:
        raise UnusableInput(f"the body is not JSON: {error}") from error
    try:
        items: list[Telemetry] = list(read(request, screened.reject))
    except MISSHAPEN as error:
        raise UnusableInput(f"the body is not an OTLP request, an object with a list `{key}`: {error}") from error
    if request and key not in request and not items:
        screened.remark = screened.remark or f"nothing was read, because the request has no `{key}`"
    screened.accepted = len(items)
    screened.body = b"".join(encoded for _, encoded in otlp.encode(items))
    return screened


def _sift(items: MutableSequence[Any], fault: Callable[[Any], str], screened: Screened) -> None:
    if not any(map(fault, items)):
        return
    sound = []
    for item in items:
        if reason := fault(item):
            screened.reject(reason)
        else:
            sound.append(item)
    del items[:]
    items.extend(sound)


def _salvage(signal: Signal, body: bytes, screened: Screened) -> Any:
    """Parse a request without its undecodable items. Protobuf refuses all of it for one invalid UTF-8 string."""

    def fault(item: bytes) -> str:
        try:
            # In an envelope, so that it is as deeply nested as it will be later.
            _REQUEST[signal].FromString(_Envelope(inner=[{"inner": [{"inner": [item]}]}]).SerializeToString())
        except DecodeError:
            return "it cannot be decoded: its text is not UTF-8, or it is corrupt or nested too deeply"
        return ""

    try:
        envelope = _Envelope.FromString(body)
        for items in _item_lists(envelope):
            _sift(items, fault, screened)
        return _REQUEST[signal].FromString(envelope.SerializeToString())
    except DecodeError as error:
        raise UnusableInput(f"the body is not an OTLP {signal} request in protobuf: {error}") from error


def _item_lists(envelope: Any) -> Iterator[MutableSequence[bytes]]:
    return (scope.inner for group in envelope.inner for scope in group.inner)


def _envelope_class() -> Any:
    """A request of either signal with its items left as bytes. Its other fields are kept as unknown ones."""
    field = descriptor_pb2.FieldDescriptorProto
    schema = descriptor_pb2.FileDescriptorProto(name="envelope.proto", syntax="proto3")
    for name, number, inner in (("Envelope", 1, ".Group"), ("Group", 2, ".Scope"), ("Scope", 2, None)):
        kind = field.TYPE_MESSAGE if inner else field.TYPE_BYTES
        only = field(name="inner", number=number, label=field.LABEL_REPEATED, type=kind, type_name=inner)
        schema.message_type.add(name=name, field=[only])
    return message_factory.GetMessages([schema], descriptor_pool.DescriptorPool())["Envelope"]


_Envelope = _envelope_class()
