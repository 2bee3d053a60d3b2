"""What is particular to Zipkin, Phoenix, LangSmith, CloudWatch and Parquet."""

import gzip
import io
import json
import sys

import pyarrow
import pyarrow.parquet
import pytest

from seamwatch.config.mapping import Mapping
from seamwatch.dialects.reader import read_trace
from seamwatch.formats import files
from seamwatch.formats.values import any_time
from seamwatch.model.observation import ModelCall
from seamwatch.model.span import SECOND, Span
from seamwatch.primitives.errors import UnusableInput
from tests.support.exports import lines
from tests.support.store_exports import cloudwatch, langsmith, phoenix, zipkin
from tests.support.telemetry import NOON, TRACE


def as_parquet(rows):
    columns = dict.fromkeys(key for row in rows for key in row)
    table = pyarrow.Table.from_pydict({key: [row.get(key) for row in rows] for key in columns})
    pyarrow.parquet.write_table(table, written := io.BytesIO())
    return written.getvalue()


@pytest.mark.parametrize(
    "value", ['{"exception": {"a": 1}}', '"exception":{"a":1}', 'exception: {"a":1}', 'exception|{"a":1}|0']
)
def test_zipkin_gives_an_event_in_each_exporters_spelling(value, read):
    [span] = read([zipkin()[0] | {"annotations": [{"timestamp": 1, "value": value}]}])
    assert [(event.name, event.attributes) for event in span.events] == [("exception", {"a": 1})]


def test_zipkins_api_gives_lists_of_traces_with_short_ids_and_the_resource_in_tags(read):
    [span] = read(
        json.dumps([[zipkin()[0] | {"traceId": "ab" * 8, "tags": {"service.version": "7", "error": "late"}}]])
    )
    assert span.trace_id == "0" * 16 + "ab" * 8
    assert (span.resource, span.attributes) == ({"service.name": "shop", "service.version": "7"}, {})
    assert (span.failed, span.status_message) == (True, "late")


@pytest.mark.parametrize("given", [NOON, NOON // 10**3, NOON // 10**6, str(NOON // 10**6), NOON / SECOND])
def test_a_time_may_be_in_any_unit(given):
    assert abs(any_time(given) - NOON) < 1000


def test_a_dataframe_may_be_written_by_column_or_with_nan_for_its_gaps(read):
    rows = phoenix()
    columns = dict.fromkeys(key for row in rows for key in row)
    by_column = {key: {row["context.span_id"]: row.get(key) for row in rows} for key in columns}
    with_nan = [{key: float("nan") if row.get(key) is None else row[key] for key in columns} for row in rows]
    assert read([by_column]) == read(with_nan) == read(rows)


def test_a_phoenix_span_at_the_sdks_limit_may_have_lost_attributes(read):
    row = phoenix()[-1]
    spans = read([row | {f"attributes.a.b{n}": n for n in range(more)} for more in (126, 127, 128)])
    assert [span.dropped_attributes for span in spans] == [0, 1, 0]


def test_langsmiths_cli_and_bulk_export_give_the_same_as_its_api(read):
    runs = langsmith()[0]["runs"]
    renamed = [
        run | {"id": None, "run_id": run["id"], "extra": None, "custom_metadata": run["extra"]["metadata"]}
        for run in runs
    ]
    as_text = [run | {key: run[key] and json.dumps(run[key]) for key in ("inputs", "outputs", "extra")} for run in runs]
    assert read(renamed) == read(as_parquet(as_text)) == read(runs)


def test_a_langsmith_run_that_has_not_ended_is_left_out_with_a_warning(read, warnings):
    first, *others = langsmith()[0]["runs"]
    assert len(read([first | {"end_time": None}, *others])) == len(others)
    assert "still going" in warnings[0]


def test_langsmith_feedback_gives_scores(read):
    stats = {"correct": {"n": 1, "avg": 0.0}, "tone": {"values": {"rude": 2}}, "split": {"values": {"a": 1, "b": 1}}}
    _, *scores = read([langsmith()[0]["runs"][-1] | {"feedback_stats": stats}])
    assert [list(score.attributes.values()) for score in scores] == [["correct", 0.0], ["tone", "rude"]]


WRAPPED = {
    "filter-log-events": lambda texts: {
        "events": [{"timestamp": 1, "message": text, "ingestionTime": 2} for text in texts],
        "searchedLogStreams": [],
    },
    "get-query-results": lambda texts: {
        "results": [[{"field": "@message", "value": text}] for text in texts],
        "statistics": {},
    },
    "the console": lambda texts: [{"@timestamp": "2026-01-01 00:00:00.000", "@message": text} for text in texts],
    "a subscription": lambda texts: {"logGroup": "aws/spans", "logEvents": [{"message": text} for text in texts]},
}


@pytest.mark.parametrize("way", WRAPPED)
def test_cloudwatchs_wrappings_and_an_agents_own_log_lines_change_nothing(way, read, warnings):
    assert read(json.dumps(WRAPPED[way](["Starting up", *map(json.dumps, cloudwatch())]))) == read(cloudwatch())
    assert warnings == []


def test_a_query_without_the_message_says_so(read):
    with pytest.raises(UnusableInput, match="'@message' is missing"):
        read([{"results": [[{"field": "spanId", "value": "ab"}]], "statistics": {}}])


def test_content_that_aws_moved_finds_its_span_from_another_file(tmp_path):
    span = cloudwatch()[1]
    asked = span["attributes"].pop("input.value")
    body = {"input": {"messages": [{"role": "user", "content": asked}]}}
    (tmp_path / "spans").write_text(lines([span, cloudwatch()[2]]))
    (tmp_path / "logs").write_text(
        lines([{"traceId": TRACE, "spanId": span["spanId"], "timeUnixNano": 1, "body": body}])
    )
    log, *spans = files.read([tmp_path], pytest.fail, needs_spans=True)
    [call] = (seen for seen in read_trace(spans, [log], Mapping()) if isinstance(seen, ModelCall))
    assert (call.system, call.partial) == ("Plan deliveries.", False)


def test_parquet_gives_the_same_compressed_or_with_empty_rows(read, warnings):
    assert read(as_parquet([{}, *phoenix(), {}])) == read(gzip.compress(as_parquet(phoenix()))) == read(phoenix())
    assert warnings == []


def test_parquet_times_may_have_nanoseconds(read):
    time = pyarrow.scalar(NOON + 1, pyarrow.timestamp("ns", "Asia/Tokyo"))
    assert [span.start for span in read(as_parquet([phoenix()[0] | {"start_time": time}]))] == [NOON]


def test_cut_parquet_is_named_as_such(read):
    with pytest.raises(UnusableInput, match="the Parquet file is cut off or damaged"):
        read(as_parquet(phoenix())[:-20])


def test_parquet_without_its_extra_says_what_to_install_and_costs_no_other_file(tmp_path, monkeypatch, warnings):
    (tmp_path / "a").write_bytes(as_parquet(phoenix()))
    (tmp_path / "b").write_text(lines(phoenix()))
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(UnusableInput, match=r"pip install '\.\[parquet\]'"):
        list(files.read([tmp_path / "a"], pytest.fail))
    assert [type(item) for item in files.read([tmp_path], warnings.append)] == [Span] * 7
    assert "[parquet]" in warnings[0]
