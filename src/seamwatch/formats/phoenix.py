"""Phoenix: a span from either of its REST routes, or a row of its client's dataframe."""

from collections.abc import Callable, Iterator
from typing import Any

from seamwatch.formats import otlp_json
from seamwatch.formats.scopes import likely_scope
from seamwatch.formats.steps import flat, parsed, record
from seamwatch.formats.values import (
    MISSHAPEN,
    SDK_ATTRIBUTE_LIMIT,
    SPAN_BYTES,
    TRACE_BYTES,
    any_time,
    foreign_id,
    plain_attributes,
    why,
)
from seamwatch.model.span import Event, Span, Telemetry

NAME = "Phoenix"

_KIND = "openinference.span.kind"
_ID = "context.span_id"
_PARSED_ON_ARRIVAL = ("metadata", "tool.parameters", "llm.prompt_template.variables")
"""Attributes that were JSON text, and that Phoenix keeps as objects."""
_LISTS = {"llm.input_messages": '"message.', "llm.output_messages": '"message.', "llm.tools": '"tool.'}
"""Columns of numbered attributes, and how their members' keys start. Some instrumentors put other JSON there."""
_TRANSLATIONS = (
    *(_KIND, "input.", "output.", "llm.model_name", "llm.invocation_parameters"),
    *("llm.input_messages.", "llm.output_messages.", "llm.tools.", "llm.token_count."),
)
_GEN_AI_CONTENT = ("gen_ai.input.messages", "gen_ai.tool.call.arguments")


def recognises(item: dict[str, Any]) -> bool:
    return _ID in item or item.keys() >= {"context", "span_kind", "status_code"} or _is_like_otlp(item)


def read(item: dict[str, Any], skip: Callable[[str], None]) -> Iterator[Telemetry]:
    if _is_like_otlp(item):
        spans = otlp_json.read({"resource_spans": [{"scope_spans": [{"spans": [item]}]}]}, skip)
        yield from (_restored(span, span.attributes) for span in spans if isinstance(span, Span))
        return
    for row in _rows(item):
        try:
            yield _span(row)
        except MISSHAPEN as error:
            skip(why(error))


def _is_like_otlp(item: dict[str, Any]) -> bool:
    """As `/spans/otlpv1` writes it: OTLP's span in snake case, with no resource or scope around it."""
    return item.keys() >= {"span_id", "start_time_unix_nano"} and isinstance(item.get("attributes"), list)


def _rows(item: dict[str, Any]) -> list[dict[str, Any]]:
    """Unless it is told `orient="records"`, pandas writes a dataframe column by column."""
    if isinstance(item.get(_ID), dict):
        return [{column: cells.get(index) for column, cells in item.items()} for index in item[_ID]]
    return [item]


def _span(row: dict[str, Any]) -> Span:
    context = row.get("context") or {key: row.get(f"context.{key}") for key in ("trace_id", "span_id")}
    if not (context["trace_id"] and context["span_id"]):
        raise ValueError("the span has no trace id or no span id")
    attributes = record(row.get("attributes")) | dict(_columns(row))
    if (kind := row.get("span_kind")) and kind != "UNKNOWN":
        attributes.setdefault(_KIND, kind)
    start = any_time(row.get("start_time"))
    span = Span(
        trace_id=foreign_id(context["trace_id"], TRACE_BYTES),
        span_id=foreign_id(context["span_id"], SPAN_BYTES),
        parent_id=foreign_id(_present(row.get("parent_id")), SPAN_BYTES),
        name=str(row.get("name") or ""),
        start=start,
        end=any_time(row.get("end_time") or start),
        events=[_event(event) for event in parsed(_present(row.get("events"))) or ()],
        failed=str(row.get("status_code")).upper() == "ERROR",
        status_message=str(_present(row.get("status_message")) or ""),
    )
    return _restored(span, attributes)


def _columns(row: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Objects of mixed shapes fit no Parquet type, so people save a column of them as JSON text."""
    for column, cell in row.items():
        if column.startswith("attributes."):
            key = column.removeprefix("attributes.")
            yield key, parsed(cell) if key in _LISTS and _LISTS[key] in str(cell) else cell
            if "." not in key and key != "metadata" and isinstance(cell, str):  # one attribute, or a whole namespace
                yield from _flattened(record(cell), f"{key}.")


def _event(event: dict[str, Any]) -> Event:
    attributes, _ = plain_attributes(event.get("attributes"))
    return Event(str(event.get("name") or ""), any_time(event.get("timestamp") or 0), attributes)


def _restored(span: Span, given: dict[str, Any]) -> Span:
    """The span with its attributes as they were sent. Phoenix nests them, and keeps no resource or scope."""
    attributes = dict(_flattened(given))
    for whole in _PARSED_ON_ARRIVAL:  # the REST routes flatten these too
        spread = [key for key in attributes if key.startswith(f"{whole}.")]
        if spread and whole not in attributes:
            attributes |= flat({whole: {key.removeprefix(f"{whole}."): attributes.pop(key) for key in spread}})
    if _is_translated(attributes):
        attributes = {key: value for key, value in attributes.items() if not key.startswith(_TRANSLATIONS)}
    span.attributes, too_deep = plain_attributes(attributes)
    # Nor does it keep the count of dropped attributes, so a span that is exactly full is taken to have lost some.
    span.dropped_attributes = too_deep + (len(attributes) == SDK_ATTRIBUTE_LIMIT)
    span.resource, span.scope = {"service.name": "phoenix"}, likely_scope(span)
    return span


def _is_translated(attributes: dict[str, Any]) -> bool:
    """Whether its OpenInference attributes are only those that Phoenix derives from GenAI's, which say it better."""
    is_model = "gen_ai.request.model" in attributes and attributes.get(_KIND) == "LLM"
    if not (is_model or "gen_ai.operation.name" in attributes) or attributes.keys() & {"agent.name", "graph.node.id"}:
        return False
    if not attributes.keys().isdisjoint(_GEN_AI_CONTENT):
        return True
    # Where it finds no answer, it makes one of the response's id and model.
    output = record(attributes.get("output.value"))
    has_output = "output.value" in attributes and not (output and output.keys() <= {"id", "model"})
    return not (has_output or attributes.keys() & {"input.value", "llm.input_messages.0.message.role"})


def _flattened(given: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in given.items():
        key = prefix + name
        if key in _PARSED_ON_ARRIVAL and isinstance(value, dict):
            yield from flat({key: {inner: held for inner, held in value.items() if held is not None}}).items()
        elif isinstance(value, dict):
            yield from _flattened(value, f"{key}.")
        elif isinstance(value, list) and any(isinstance(member, dict) for member in value):
            yield from _flattened({str(number): member for number, member in enumerate(value)}, f"{key}.")
        elif isinstance(value, float) and value.is_integer():  # pandas has no gaps in a column of integers
            yield key, int(value)
        elif _present(value) is not None:
            yield key, value


def _present(cell: Any) -> Any:
    """A dataframe's empty cell may have been saved as NaN."""
    return None if cell == "NaN" or cell != cell else cell
