"""Every metric, declared once. The exporter and docs/metrics.md are both made from this list."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Metric:
    name: str
    kind: Literal["counter", "gauge"]
    labels: tuple[str, ...]
    help: str


CATALOGUE: list[Metric] = []


def _declare(name: str, labels: str, help: str) -> Metric:
    metric = Metric(f"seamwatch_{name}", "counter" if name.endswith("_total") else "gauge", tuple(labels.split()), help)
    CATALOGUE.append(metric)
    return metric


ACCEPTED = _declare("receiver_accepted_total", "signal transport", "Spans and log records that were durably logged.")
REJECTED = _declare(
    "receiver_rejected_total", "signal transport", "Spans and log records that were unusable, in usable requests."
)
REFUSED = _declare(
    "receiver_refused_requests_total",
    "signal transport reason",
    "Requests refused whole: `malformed` and `too_large` for good, `overloaded` and `unavailable` for a retry.",
)
