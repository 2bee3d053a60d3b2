"""Every JSON format. A new one is a file, a line here, and a sample in the conformance test."""

from collections.abc import Callable, Iterator
from typing import Any, Protocol

from seamwatch.formats import (
    braintrust,
    cloudwatch,
    console,
    jaeger,
    langfuse,
    langsmith,
    mlflow,
    otlp_json,
    phoenix,
    zipkin,
)
from seamwatch.model.span import Telemetry


class Format(Protocol):
    """What the module of each JSON format provides."""

    NAME: str

    def recognises(self, document: dict[str, Any], /) -> bool:
        """Whether the document is in this format, judged by its keys alone."""

    def read(self, document: dict[str, Any], skip: Callable[[str], None], /) -> Iterator[Telemetry]:
        """Tells `skip` why each unusable span is left out. If the whole is unusable, raises one of `MISSHAPEN`."""


FORMATS: tuple[Format, ...] = (
    otlp_json,
    jaeger,
    zipkin,
    langfuse,
    braintrust,
    mlflow,
    phoenix,
    langsmith,
    cloudwatch,
    console,
)

_ENVELOPES = ("data", "events", "spans", "result", "trace", "runs", "sessionSpans", "evaluationInput")
"""The keys under which APIs and recorders wrap the documents that they return."""
_DEEPEST_ENVELOPE = 5


def recognise(document: Any, depth: int = 0) -> Iterator[tuple[Format | None, Any]]:
    """The document, or else those that it wraps, each with its format or with None."""
    if isinstance(document, list) and depth < _DEEPEST_ENVELOPE:
        for member in document:
            yield from recognise(member, depth + 1)
    elif not isinstance(document, dict) or depth >= _DEEPEST_ENVELOPE:
        yield None, document
    elif known := next((known for known in FORMATS if known.recognises(document)), None):
        yield known, document
    elif key := next((key for key in _ENVELOPES if _wraps(document, key)), None):
        yield from recognise(document[key], depth + 1)
    elif document:  # an empty object is an empty OTLP request
        yield None, document


def _wraps(document: dict[str, Any], key: str) -> bool:
    """An empty list makes an empty page, but not of something with a name or an id, such as a span without events."""
    if not isinstance(wrapped := document.get(key), dict | list):
        return False
    return bool(wrapped) or not any(other.lower().endswith(("name", "id")) for other in document)
