"""A trace as MLflow 3 writes it, with JSON in every attribute."""

from collections.abc import Callable, Iterator
from typing import Any

from seamwatch.formats import console, json_text
from seamwatch.formats.steps import Kind, VendorStep, record
from seamwatch.formats.values import MISSHAPEN, why
from seamwatch.model.span import Span, Telemetry

NAME = "MLflow"

_KINDS: dict[str, Kind] = {"CHAT_MODEL": "LLM", "LLM": "LLM", "TOOL": "TOOL", "AGENT": "AGENT"}


def recognises(trace: dict[str, Any]) -> bool:
    return "info" in trace and isinstance(trace.get("data"), dict) and "spans" in trace["data"]


def read(trace: dict[str, Any], skip: Callable[[str], None]) -> Iterator[Telemetry]:
    session = record(trace["info"].get("trace_metadata")).get("mlflow.trace.session")
    for given in trace["data"]["spans"]:
        try:
            yield _span(given, session)
        except MISSHAPEN as error:
            skip(why(error))


def _span(given: dict[str, Any], session: Any) -> Span:
    span = console.span(given)
    values = {key: json_text.parse(value) for key, value in span.attributes.items()}
    usage = record(values.get("mlflow.chat.tokenUsage"))
    step = VendorStep(
        kind=_KINDS.get(str(values.get("mlflow.spanType")), "CHAIN"),
        name=span.name,
        input=values.get("mlflow.spanInputs"),
        output=values.get("mlflow.spanOutputs"),
        session=session,
        model=values.get("mlflow.llm.model"),
        parameters=values.get("invocation_params"),
        tools=values.get("mlflow.chat.tools"),
        input_tokens=usage.get("input_tokens"),
        output_tokens=usage.get("output_tokens"),
        metadata=record(values.get("metadata")),
        original={key: value for key, value in values.items() if "." in key and not key.startswith("mlflow.")},
    )
    span.attributes, span.resource = step.attributes(), {"service.name": "mlflow"}
    return span
