"""Protobuf and JSON must give the same model."""

import json

import pytest
from google.protobuf.json_format import MessageToDict
from hypothesis import given, settings
from hypothesis import strategies as st
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from seamwatch.formats import otlp, otlp_json
from seamwatch.model.span import Event, Link
from seamwatch.primitives.errors import UnusableInput
from tests.support.telemetry import NOON, TRACE, as_json, protobuf, record, span

SCALARS = (
    st.text() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats(allow_nan=False, allow_infinity=False)
)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3), max_leaves=6
)


@pytest.fixture(params=["protobuf", "json", "json with the schema's names"])
def through(request):
    def through(message):
        if request.param == "protobuf":
            return otlp.decode("traces" if isinstance(message, TracesData) else "logs", message.SerializeToString())
        document = MessageToDict(message, preserving_proto_field_name=request.param != "json")
        return list(otlp_json.read(document, lambda reason: None))

    return through


def one_span(**fields):
    request = TracesData.FromString(protobuf(span(**fields)))
    return request, request.resource_spans[0].scope_spans[0].spans[0]


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.dictionaries(st.text(), VALUES, max_size=3), VALUES)
def test_everything_comes_back(attributes, body):
    spans = [
        span(1, attributes=attributes, scope="a", failed=True, status_message="no", dropped_attributes=2),
        span(2, events=[Event("said", NOON, attributes)], links=[Link(TRACE, "cd" * 8)], scope="b"),
        span(3, parent_id="ef" * 8, remote_parent=True, resource=attributes, scope="b"),
    ]
    records = [record(body=body, attributes={"a": body}, event_name="told"), record(2, resource=attributes)]
    decoded = [item for request in otlp.encode([records[0], *spans, records[1]]) for item in otlp.decode(*request)]
    assert decoded == spans + records
    assert list(otlp_json.read(as_json(*spans) | as_json(*records), pytest.fail)) == spans + records


@pytest.mark.parametrize(
    ("flags", "kind", "remote"),
    [(0x301, 1, True), (0x101, 2, False), (1, 2, True), (0, 5, True), (0, 3, False), (0x200, 1, False)],
)
def test_a_remote_parent_is_told_by_the_flags_or_else_by_the_kind(through, flags, kind, remote):
    request, raw = one_span(parent_id="ef" * 8)
    raw.flags, raw.kind = flags, kind
    assert through(request)[0].remote_parent is remote


def test_a_zero_parent_is_no_parent(through):
    assert through(one_span(parent_id="00" * 8, remote_parent=True)[0]) == [span()]


@pytest.mark.parametrize("bad", [{"trace_id": "ab"}, {"span_id": "00" * 8}, {"span_id": ""}, {"parent_id": "abcd"}])
def test_a_span_with_a_bad_id_is_left_out(through, bad):
    assert through(TracesData.FromString(protobuf(span(1, **bad), span(2)))) == [span(2)]


def test_values_that_json_or_a_store_cannot_hold_are_made_harmless(through):
    request, raw = one_span(attributes={"nan": float("nan"), "low": [float("-inf")], "none": None}, end=2**64 - 1)
    raw.attributes.add(key="bytes").value.bytes_value = b"\xff\x00"
    [read] = through(request)
    assert read.attributes == {"nan": "NaN", "low": ["-Infinity"], "bytes": "/wA="}
    assert read.end == 2**63 - 1


def test_a_value_nested_too_deeply_counts_as_dropped(through):
    request, _ = one_span(attributes={"deep": json.loads("[" * 30 + "]" * 30), "kept": 1})
    assert through(request) == [span(attributes={"kept": 1}, dropped_attributes=1)]


def test_a_log_record_falls_back_on_older_fields(through):
    request = LogsData.FromString(protobuf(record(time=0, span_id="ab", attributes={"event.name": "gen_ai.choice"})))
    request.resource_logs[0].scope_logs[0].log_records[0].observed_time_unix_nano = NOON
    [read] = through(request)
    assert (read.event_name, read.time, read.span_id) == ("gen_ai.choice", NOON, "")


def test_the_names_from_before_otlp_1_are_read():
    text = json.dumps(as_json(span(scope="old"))).replace("resourceSpans", "batches")
    text = text.replace("scopeSpans", "instrumentationLibrarySpans").replace('"scope"', '"instrumentationLibrary"')
    assert list(otlp_json.read(json.loads(text), pytest.fail)) == [span(scope="old")]


def test_enums_written_as_text_are_read():
    request = as_json(span(parent_id="ef" * 8))
    request["resourceSpans"][0]["scopeSpans"][0]["spans"][0] |= {"flags": "1", "kind": "2", "status": {"code": "2"}}
    assert list(otlp_json.read(request, pytest.fail)) == [span(parent_id="ef" * 8, remote_parent=True, failed=True)]


def test_garbage_is_unusable():
    with pytest.raises(UnusableInput, match="not an OTLP logs request"):
        otlp.decode("logs", b"\xff")


def test_texts_and_keys_of_every_length_survive():
    sizes = [*range(140), *range(4070, 4100), 20_000]
    attributes = {f"text {size}": "é" * (size // 2) + "x" * (size % 2) for size in sizes}
    attributes |= {"k" * size: "value" for size in sizes}
    sent = span(attributes=attributes)
    assert otlp.decode("traces", protobuf(sent)) == [sent]


def test_a_field_from_a_later_version_of_otlp_is_no_part_of_a_text(through):
    request, sent = one_span(attributes={"key": "text"})
    sent.attributes[0].MergeFromString(b"\x7a\x03new")
    assert through(request)[0].attributes == {"key": "text"}
