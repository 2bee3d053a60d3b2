"""What every registered format must do."""

import gzip
import json
import lzma
import random
from contextlib import suppress

import msgspec
import pytest
import zstandard

from seamwatch.config.mapping import Mapping
from seamwatch.dialects.reader import read_trace
from seamwatch.formats import (
    braintrust,
    cloudwatch,
    console,
    jaeger,
    json_text,
    langfuse,
    langsmith,
    mlflow,
    otlp,
    otlp_json,
    phoenix,
    zipkin,
)
from seamwatch.formats.registry import FORMATS, recognise
from seamwatch.model.observation import ModelCall, ToolCall, Visit
from seamwatch.primitives.errors import UnusableInput
from tests.support import exports, store_exports
from tests.support.exports import lines

SAMPLES = {
    otlp_json: exports.otlp,
    jaeger: exports.jaeger,
    langfuse: exports.langfuse,
    braintrust: exports.braintrust,
    mlflow: exports.mlflow,
    console: exports.console,
    zipkin: store_exports.zipkin,
    phoenix: store_exports.phoenix,
    langsmith: store_exports.langsmith,
    cloudwatch: store_exports.cloudwatch,
}
SAVED = {
    "as an array": json.dumps,
    "indented": lambda documents: "\n".join(json.dumps(document, indent=4) for document in documents),
    "with sorted keys": lambda documents: json.dumps(documents, indent="\t", sort_keys=True),
    "run together": lambda documents: "".join(map(json.dumps, documents)),
    "with a mark, CRLF and blank lines": lambda documents: "\ufeff\r\n" + lines(documents).replace("\n", "\r\n \r\n"),
    "after blank lines": lambda documents: "\n" * 6 + lines(documents),
    "by PowerShell": lambda documents: lines(documents).encode("utf-16"),
    "with gzip": lambda documents: gzip.compress(lines(documents).encode()),
    "with xz": lambda documents: lzma.compress(lines(documents).encode()),
    "with zstd": lambda documents: zstandard.compress(lines(documents).encode()),
}


@pytest.fixture(params=FORMATS, ids=lambda known: known.__name__.rpartition(".")[2])
def known(request):
    return request.param


@pytest.fixture
def sample(known):
    return SAMPLES[known]()


def outline(span):
    return span.trace_id, span.span_id, span.parent_id, span.name, span.start, span.end, span.failed


def test_it_is_the_only_format_that_claims_its_sample(known, sample):
    for _, document in recognise(sample):
        assert [other for other in FORMATS if other.recognises(document)] == [known]


def test_it_gives_the_run(sample, read, warnings):
    assert list(map(outline, read(sample))) == list(map(outline, exports.spans()))
    assert warnings == []


def test_the_dialects_understand_what_it_gives(sample, read):
    seen = read_trace(read(sample), [], Mapping())
    visits, calls, tools = ([one for one in seen if isinstance(one, kind)] for kind in (Visit, ModelCall, ToolCall))
    assert [visit.agent for visit in visits] == ["planner", "courier"]
    assert (calls[0].system, calls[1].inputs[0].text) == ("Plan deliveries.", "Parcel PX-7731 is in Zürich.")
    assert [(tool.tool, bool(tool.failure)) for tool in tools] == [("locate", False), ("drive", True)]
    assert json.loads(tools[0].result) == {"city": "Zürich"}


def test_what_it_gives_survives_being_sent(sample, read):
    [(signal, body)] = otlp.encode(read(sample))
    assert otlp.decode(signal, body) == read(sample)


@pytest.mark.parametrize("way", SAVED)
def test_how_it_was_saved_changes_nothing(sample, way, read, warnings, monkeypatch):
    def essence(spans):
        return [(outline(span), sorted(span.attributes)) for span in spans]

    clean = read(sample)
    assert essence(read(SAVED[way](sample))) == essence(clean)
    monkeypatch.setattr(json_text, "WHOLE", 128)  # as if it were huge
    assert essence(read(SAVED[way](sample))) == essence(clean)
    assert warnings == []


def test_a_span_without_an_id_costs_only_itself(sample, read, warnings):
    text = json.dumps(sample)
    for spelling in (exports.RUN[0].id, "qwAAAAAAAAM="):
        text = text.replace(spelling, "")
    assert list(map(outline, read(text))) == list(map(outline, exports.spans()[1:]))
    assert len(warnings) == 1


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def test_no_wrong_value_crashes_it_or_what_comes_after(known, read):
    dice = random.Random(5)
    deep = json.loads("[" * 300 + "]" * 300)
    wrong = [None, True, -1, 2**70, 1e300, float("nan"), "", "\ud800", "{", [], [None], [[]], {}, {"a": {}}, deep]
    given = 0
    for _ in range(300):
        sample = json.loads(json.dumps(SAMPLES[known]()))
        for holder, key in dice.sample(list(places(sample)), 3):
            holder[key] = dice.choice(wrong)
        with suppress(UnusableInput):
            items = read(json.dumps(sample))
            assert [msgspec.msgpack.decode(msgspec.msgpack.encode(item), type=type(item)) for item in items] == items
            assert len(items) == sum(len(otlp.decode(*request)) for request in otlp.encode(items))
            given += len(items)
    assert given > 1000
