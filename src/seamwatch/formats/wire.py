"""OTLP's attributes in protobuf, read without a Python object for each part of each one.

The requests here are OTLP's own, except that every attribute is left as the bytes of its key and value. Most of those
recur from span to span, so each is read once, and the spans of a request share its strings.
"""

import base64
from functools import cache
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from opentelemetry.proto.common.v1 import common_pb2
from opentelemetry.proto.logs.v1 import logs_pb2
from opentelemetry.proto.resource.v1 import resource_pb2
from opentelemetry.proto.trace.v1 import trace_pb2

from seamwatch.formats.values import MAX_DEPTH, TooDeep, finite
from seamwatch.model.long_text import LONG, LongAttributes, LongText
from seamwatch.model.span import Attributes

_KEY_TAG, _VALUE_TAG, _TEXT_TAG = 0x0A, 0x12, 0x0A
_LONGEST_SLICED = 4096
_EMPTY, _TOO_DEEP = (None, "empty"), (None, "too deep")


class AttributeReader(dict[bytes, tuple[Any, Any]]):
    """Decodes the attributes of one request, caching each key and value by their bytes."""

    def read(self, holder: Any) -> tuple[Attributes, int]:
        """The attributes that have a value, and how many were too deep to keep."""
        raws = holder.attributes[:]
        return self._gathered(dict(map(self.__getitem__, raws)), raws)

    def _gathered(self, attributes: dict[Any, Any], raws: list[bytes]) -> tuple[Attributes, int]:
        if attributes.pop(None, None):
            return attributes, sum(self[raw] is _TOO_DEEP for raw in raws)
        return attributes, 0

    def __missing__(self, raw: bytes) -> tuple[Any, Any]:
        # A short key and a text, the usual pair, can be cut out in a third of the time that it takes to parse them.
        if 2 < len(raw) < _LONGEST_SLICED and raw[0] == _KEY_TAG and raw[1] < 0x80:
            key_end = raw[1] + 2
            if (opening := _text_opening(len(raw) - key_end)) and raw.startswith(opening, key_end):
                pair = self[raw] = raw[2:key_end].decode(), raw[key_end + len(opening) :].decode()
                return pair
        return self.setdefault(raw, _parse(raw))


class LongTextReader(AttributeReader):
    """Leaves long texts undecoded, since most of each repeats another."""

    def read(self, holder: Any) -> tuple[Attributes, int]:
        raws = holder.attributes[:]
        if max(map(len, raws), default=0) < LONG:
            return self._gathered(dict(map(self.__getitem__, raws)), raws)
        return self._gathered(LongAttributes(_long_text(raw) or self[raw] for raw in raws), raws)


def _long_text(raw: bytes) -> tuple[str, LongText] | None:
    if len(raw) < LONG or raw[0] != _KEY_TAG or raw[1] >= 0x80:
        return None
    at = key_end = raw[1] + 2
    for tag in (_VALUE_TAG, _TEXT_TAG):  # each must reach to the end
        digits = raw[at + 1 : at + 6]
        width = next((place + 1 for place, digit in enumerate(digits) if digit < 0x80), 0)
        size = sum((digit & 0x7F) << 7 * place for place, digit in enumerate(digits[:width]))
        if raw[at] != tag or (at := at + 1 + width) + size != len(raw):
            return None
    return raw[2:key_end].decode(), LongText(raw, at)


@cache
def _text_opening(size: int) -> bytes:
    """The tag and length bytes that precede a text value, when it takes `size` bytes with them."""
    width = 4 if size < 130 else 6
    written = common_pb2.KeyValue(value=common_pb2.AnyValue(string_value="x" * (size - width))).SerializeToString()
    return written[:width] if len(written) == size else b""


def _parse(raw: bytes) -> tuple[Any, Any]:
    pair = common_pb2.KeyValue.FromString(raw)
    try:
        return _EMPTY if (value := plain_value(pair.value)) is None else (pair.key, value)
    except TooDeep:
        return _TOO_DEEP


def plain_value(value: common_pb2.AnyValue, room: int = MAX_DEPTH) -> Any:
    kind = value.WhichOneof("value")
    if kind in ("int_value", "string_value", "bool_value"):
        return getattr(value, kind)
    if kind == "double_value":
        return finite(value.double_value)
    if kind == "bytes_value":
        return base64.b64encode(value.bytes_value).decode()
    if kind not in ("array_value", "kvlist_value"):
        return None
    if not room:
        raise TooDeep
    if kind == "array_value":
        return [plain_value(item, room - 1) for item in value.array_value.values[:]]
    return {pair.key: plain_value(pair.value, room - 1) for pair in value.kvlist_value.values[:]}


def _requests() -> tuple[Any, Any]:
    modules = (common_pb2, resource_pb2, trace_pb2, logs_pb2)
    files = [descriptor_pb2.FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb) for module in modules]
    messages = [each for file in files for message in file.message_type for each in (message, *message.nested_type)]
    for field in (field for message in messages for field in message.field if field.name == "attributes"):
        field.type = field.TYPE_BYTES
        field.ClearField("type_name")
    classes = message_factory.GetMessages(files, descriptor_pool.DescriptorPool())
    return classes[trace_pb2.TracesData.DESCRIPTOR.full_name], classes[logs_pb2.LogsData.DESCRIPTOR.full_name]


# TracesData and LogsData have the same wire format as the export requests.
Traces, Logs = _requests()
