"""Metrics about this process, which start again from zero when it does."""

from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, disable_created_metrics

from seamwatch.metrics.catalogue import Metric


class Health:
    """Makes each catalogue metric on first use, in a registry of its own."""

    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = CollectorRegistry()
        self._made: dict[Metric, Any] = {}
        self._totals: dict[Metric, int] = {}

    def count(self, metric: Metric, *labels: str, by: float = 1) -> None:
        """Counting by 0 makes a known series visible before anything happens."""
        self._series(metric, labels).inc(by)

    def count_up_to(self, metric: Metric, total: int) -> None:
        """For a count that is kept elsewhere, and may start again there."""
        self.count(metric, by=max(0, total - self._totals.get(metric, 0)))
        self._totals[metric] = total

    def set(self, metric: Metric, *labels: str, to: float) -> None:
        self._series(metric, labels).set(to)

    def _series(self, metric: Metric, labels: tuple[str, ...]) -> Any:
        if metric not in self._made:
            make = Counter if metric.kind == "counter" else Gauge
            self._made[metric] = make(metric.name, metric.help, metric.labels, registry=self.registry)
        return self._made[metric].labels(*labels) if labels else self._made[metric]
