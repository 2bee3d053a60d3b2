import gzip
import io
import json
import lzma
import random
import tracemalloc
from pathlib import Path

import pytest

from seamwatch.formats import containers, files, json_text
from seamwatch.primitives.errors import UnusableInput
from tests.support.exports import lines
from tests.support.telemetry import NOON, as_json, protobuf, record, span

COLLECTOR = Path(__file__).parents[1] / "data" / "collector"
"""What the Collector's file exporter wrote when it was sent `sent.jsonl.xz`: spans, logs, metrics and more spans."""
THREE = [span(1), span(2, name="Zoë"), span(3)]
LINES = lines(map(as_json, THREE))


@pytest.mark.parametrize("name", ["proto.bin", "proto-zstd.bin", "json-zstd.bin"])
def test_the_collectors_files_give_what_it_was_sent(name, read, warnings):
    sent = read(lzma.decompress((COLLECTOR / "sent.jsonl.xz").read_bytes()))
    written = (COLLECTOR / name).read_bytes()
    assert len(sent) == 5
    assert read(written) == read(gzip.compress(written)) == sent
    assert warnings == []
    assert read(written[:-9]) == sent[:3]
    assert warnings[0].endswith("request 4: the frame is cut off")


@pytest.mark.parametrize("items", [THREE, [record(1), record(2)]])
def test_a_saved_request_body_is_read(items, read):
    assert read(protobuf(*items)) == items


def test_a_last_line_cut_anywhere_is_a_warning_with_its_number(read, warnings):
    whole = lines(map(as_json, [span(1), span(3), span(2, name="Zoë")])).encode()
    for cut in range(whole.rindex(b"\n{") + 2, len(whole) - 1):
        assert read(whole[:cut]) == [span(1), span(3)]
        assert warnings.pop().endswith("input, line 3: the JSON is cut off")
    assert warnings == []


def test_a_line_cut_anywhere_costs_no_other_line(read, warnings):
    first, second, third = LINES.splitlines()
    for cut in range(1, len(second)):
        assert read(f"{first}\n{second[:cut]}\n{third}\n") == [span(1), span(3)]
        assert ", line 2: " in warnings.pop()
    assert warnings == []


def test_a_cut_array_gives_its_whole_members(read, warnings):
    assert read(json.dumps([as_json(one) for one in THREE], indent=1)[:-40]) == THREE[:2]
    assert "cut off" in warnings[0]


def test_a_typing_mistake_is_not_called_a_cut(read, warnings):
    assert read(LINES.removesuffix("}\n") + ",}\n") == THREE[:2]
    assert ", line 3: not JSON" in warnings[0]


def test_cut_gzip_gives_what_came_before(read, warnings):
    packed = gzip.compress(lines(as_json(span(n)) for n in range(2000)).encode())
    assert 500 < len(read(packed[: len(packed) // 2])) < 2000
    assert "compressed data is cut off" in warnings[-1]


def test_other_output_between_documents_is_passed_over(read, warnings):
    assert read("Starting up\n[INFO] ready\n" + LINES) == THREE
    assert [warning.split(": ")[0].rpartition(", ")[2] for warning in warnings] == ["line 1", "line 2"]


def test_text_in_another_encoding_is_named_and_not_guessed(read, warnings):
    assert read(LINES.encode("cp1252")) == [span(1), span(3)]
    assert warnings[0].endswith("line 2: the text is not UTF-8; save the file as UTF-8")


def test_warnings_are_bounded(read, warnings):
    assert read(LINES + "{oops}\n" * 100) == THREE
    assert len(warnings) == 6
    assert warnings[-1].endswith("95 more faults")


@pytest.mark.parametrize("content", ["id,name\n1,x\n", '{"hello": 1}', "[1, 2]", random.Random(1).randbytes(999)])
def test_an_unknown_format_is_one_error_that_lists_the_known_ones(content, read, warnings):
    with pytest.raises(UnusableInput, match=r"input, line 1: .*known formats are OTLP protobuf, OTLP JSON, Jaeger"):
        read(content)
    assert warnings == []


def test_a_file_with_no_usable_span_is_refused_with_the_reason(read):
    with pytest.raises(UnusableInput, match=r"the trace id is missing or zero$"):
        read([as_json(span(trace_id=""))])


@pytest.mark.parametrize("content", ["", "\n", "[]", '{"resourceMetrics": []}'])
def test_an_empty_file_is_a_warning(content, read, warnings):
    assert read(content) == []
    assert warnings[0].endswith("holds no spans or log records")


def test_a_folder_is_read_in_order_whatever_else_is_in_it(tmp_path, warnings):
    contents = {"b/2.json": [as_json(span(2))], "a.txt": [as_json(span(1))], ".old/x": [as_json(span(3))], "c": ["hi"]}
    for name, documents in contents.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(lines(documents))
    assert list(files.read([tmp_path], warnings.append)) == [span(1), span(2)]
    assert warnings == [f"passed over {tmp_path / 'c'}, line 1: a bare value is in no known format"]


def test_a_missing_file_is_named_before_anything_is_read(tmp_path):
    (tmp_path / "here").write_text(LINES)
    with pytest.raises(UnusableInput, match="gone: no such file"):
        next(files.read([tmp_path / "here", tmp_path / "gone"], print))


def test_a_dash_is_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(LINES.encode()))))
    assert list(files.read([Path("-")], pytest.fail)) == THREE


def test_a_replay_keeps_log_records_near_their_spans(tmp_path):
    spans, records = [span(n, end=NOON + 2 * n) for n in (1, 2)], [record(n, time=NOON + 2 * n - 1) for n in (1, 2)]
    (tmp_path / "a").write_text(lines([as_json(*spans)]))
    (tmp_path / "b").write_text(lines([as_json(*records)]))
    assert list(files.replay([tmp_path], pytest.fail)) == [records[0], spans[0], records[1], spans[1]]


def test_one_large_request_is_never_held_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(json_text, "WHOLE", 2**14)
    (tmp_path / "large").write_text(json.dumps(as_json(*(span(n, name="x" * 5000) for n in range(1000)))))
    tracemalloc.start()
    try:
        resources = [one.resource["service.name"] for one in files.read([tmp_path / "large"], pytest.fail)]
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert resources == ["shop"] * 1000
    assert peak < (tmp_path / "large").stat().st_size / 5


def test_a_saved_request_over_the_limit_is_refused_by_its_size(read, monkeypatch):
    first = protobuf(span(1))
    monkeypatch.setattr(containers, "LARGEST_REQUEST", len(first))
    with pytest.raises(UnusableInput, match="the request is over"):
        read(first + protobuf(span(2)))


NO_SPANS = {
    "holds only log records or scores": [as_json(record(1))],
    "holds only metrics": [{"resourceMetrics": [{"scopeMetrics": []}]}],
    "holds only other records of CloudWatch": [{"@message": "Starting up"}],
    "the trace id is missing": [as_json(record(1)), as_json(span(trace_id=""))],
    r"\['name', 'events'\] is in no known format": [{"name": "step", "events": []}],
}


@pytest.mark.parametrize("cause", NO_SPANS)
def test_records_without_a_span_are_refused_alone_and_cost_nothing_beside_spans(cause, tmp_path, warnings):
    (tmp_path / "a").write_text(lines(NO_SPANS[cause]))
    for path in (tmp_path / "a", tmp_path):
        with pytest.raises(UnusableInput, match=cause):
            list(files.read([path], warnings.append, needs_spans=True))
    (tmp_path / "b").write_text(LINES)
    assert list(files.read([tmp_path], warnings.append, needs_spans=True))[-3:] == THREE


@pytest.mark.parametrize("page", [{"data": [], "next_cursor": None}, {"runs": [], "cursors": {}}])
def test_an_empty_page_is_no_fault(page, read, warnings):
    assert read([page, *map(as_json, THREE)]) == THREE
    assert warnings == []
