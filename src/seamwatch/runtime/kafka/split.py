"""Dividing an OTLP request among partitions by trace id, without parsing its spans."""

import zlib
from collections import defaultdict
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from seamwatch.model.export import Signal

_Field = descriptor_pb2.FieldDescriptorProto


def split(signal: Signal, body: bytes, partitions: int) -> dict[int, bytes]:
    """A request for each partition that gets anything. Every item keeps its resource and scope."""
    if partitions == 1:
        return {0: body}
    request_class = _REQUESTS[signal]
    requests: defaultdict[int, Any] = defaultdict(request_class)
    for resource in request_class.FromString(body).members:
        resources = {}
        for scope in resource.members:
            shares = defaultdict(list)
            for item in scope.members:
                shares[zlib.crc32(item.trace_id) % partitions].append(item)
            for partition, items in shares.items():
                if partition not in resources:
                    resources[partition] = requests[partition].members.add(head=resource.head, url=resource.url)
                resources[partition].members.add(head=scope.head, url=scope.url, members=items)
    return {partition: request.SerializeToString() for partition, request in requests.items()}


def _shallow_request(trace_id_field: int) -> Any:
    """A request class that parses only each item's trace id, and carries the rest along as unknown fields."""

    def data(name: str, number: int) -> _Field:
        return _Field(name=name, number=number, label=_Field.LABEL_OPTIONAL, type=_Field.TYPE_BYTES)

    def members(kind: str, number: int) -> _Field:
        label = _Field.LABEL_REPEATED
        return _Field(name="members", number=number, label=label, type=_Field.TYPE_MESSAGE, type_name=f".{kind}")

    schema = descriptor_pb2.FileDescriptorProto(name="shallow.proto", syntax="proto3")
    schema.message_type.add(name="Item", field=[data("trace_id", trace_id_field)])
    schema.message_type.add(name="Scope", field=[data("head", 1), members("Item", 2), data("url", 3)])
    schema.message_type.add(name="Resource", field=[data("head", 1), members("Scope", 2), data("url", 3)])
    schema.message_type.add(name="Request", field=[members("Resource", 1)])
    return message_factory.GetMessages([schema], descriptor_pool.DescriptorPool())["Request"]


_REQUESTS = {"traces": _shallow_request(1), "logs": _shallow_request(9)}
