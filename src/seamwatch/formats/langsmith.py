"""LangSmith: a run from its API, SDK, CLI or bulk export, given the attributes of the SDK's OpenTelemetry export."""

from collections.abc import Callable, Iterator
from typing import Any

from seamwatch.formats.steps import flat, parsed, record, score
from seamwatch.formats.values import MISSHAPEN, SPAN_BYTES, TRACE_BYTES, any_time, foreign_id, why
from seamwatch.model.span import Attributes, LogRecord, Span, Telemetry

NAME = "LangSmith runs"

_OPERATIONS = {"llm": "chat", "tool": "execute_tool"}
_SETTINGS = ("temperature", "top_p", "max_tokens", "max_completion_tokens", "max_output_tokens", "reasoning_effort")
_UUID_LENGTH = 36


def recognises(run: dict[str, Any]) -> bool:
    return "run_type" in run and ("id" in run or "run_id" in run)


def read(run: dict[str, Any], skip: Callable[[str], None]) -> Iterator[Telemetry]:
    waiting: list[tuple[Any, dict[str, Any]]] = [(run, {})]
    while waiting:
        run, inherited = waiting.pop()
        try:
            run = inherited | {key: value for key, value in run.items() if value is not None}
            place = {"trace_id": _trace_id(run), "parent_run_id": _id(run), "session_name": run.get("session_name")}
            waiting += [(child, place) for child in reversed(run.get("child_runs") or ())]
            yield (span := _span(run))
            yield from _feedback(run, span)
        except MISSHAPEN as error:
            skip(why(error))


def _id(run: dict[str, Any]) -> Any:
    return run.get("id") or run.get("run_id")


def _trace_id(run: dict[str, Any]) -> Any:
    root = str(run.get("dotted_order", "")).partition(".")[0][-_UUID_LENGTH:]
    return run.get("trace_id") or (root if run.get("parent_run_id") else _id(run))


def _span(run: dict[str, Any]) -> Span:
    if not (_id(run) and _trace_id(run)):
        raise ValueError("the run has no id or no trace id")
    if not run.get("end_time"):
        raise ValueError("the run has no end time: it was still going when it was exported")
    return Span(
        trace_id=foreign_id(_trace_id(run), TRACE_BYTES),
        span_id=foreign_id(_id(run), SPAN_BYTES),
        parent_id=foreign_id(run.get("parent_run_id"), SPAN_BYTES),
        name=str(run.get("name", "")),
        start=any_time(run.get("start_time")),
        end=any_time(run["end_time"]),
        attributes=_attributes(run),
        failed=bool(run.get("error")) or str(run.get("status")).lower() == "error",
        status_message=str(run.get("error", "")),
        resource={"service.name": str(run.get("session_name") or "langsmith")},
    )


def _attributes(run: dict[str, Any]) -> Attributes:
    kind, extra = str(run["run_type"]).lower(), record(run.get("extra"))
    metadata = record(extra.get("metadata") or run.get("custom_metadata") or run.get("metadata"))
    inputs, outputs = parsed(run.get("inputs")), parsed(run.get("outputs"))
    made = {
        "langsmith.span.kind": kind,
        "gen_ai.operation.name": _OPERATIONS.get(kind, "chain"),
        "gen_ai.prompt": inputs,
        "gen_ai.completion": outputs,
        **{key if key.startswith("seamwatch.") else f"langsmith.metadata.{key}": metadata[key] for key in metadata},
    }
    if kind == "tool":
        made["gen_ai.tool.name"] = run.get("name")
        made["gen_ai.tool.call.id"] = extra.get("tool_call_id") or metadata.get("tool_call_id")
    elif kind == "llm":
        # LangChain notes the request beside the messages. The SDK's wrappers of a client record it as the inputs.
        request = record(inputs) | record(extra.get("invocation_params"))
        usage = record(run.get("token_usage")) or run
        made |= {f"gen_ai.request.{name}": request.get(name) for name in _SETTINGS}
        made["gen_ai.request.model"] = metadata.get("ls_model_name") or request.get("model")
        made["gen_ai.tool.definitions"] = request.get("tools") or None
        made["gen_ai.response.id"] = record(outputs).get("id")
        made["gen_ai.usage.input_tokens"] = usage.get("prompt_tokens")
        made["gen_ai.usage.output_tokens"] = usage.get("completion_tokens")
    return flat(made)


def _feedback(run: dict[str, Any], span: Span) -> Iterator[LogRecord]:
    """A run carries only a summary of each key's feedback: the mean of its numbers, and a count of each label."""
    for name, summary in record(run.get("feedback_stats")).items():
        mean, labels = record(summary).get("avg"), list(record(record(summary).get("values")))
        if mean is not None or len(labels) == 1:
            value = labels[0] if mean is None else mean
            yield score(name, value, trace_id=span.trace_id, span_id=span.span_id, time=span.end, more={})
