"""An adapter that lets a series use any of River's drift detectors."""

from typing import Any, Self

from seamwatch.config.detectors import make_river_detector
from seamwatch.drift.detector import Detector
from seamwatch.drift.statistics import rise
from seamwatch.model.incident import Counts

_WINDOW = 4_000
_PRIMING = 500


class RiverDetector(Detector, kind="river"):
    """Wraps a River detector. Those can only be pickled, so this stores recent outcomes and replays them on restore."""

    warm_up = 50

    def __init__(self, name: str = "ADWIN", parameters: dict[str, Any] | None = None) -> None:
        self._name, self._parameters = name, parameters or {}
        # Unlike the rest, and despite its docs, FHDDM looks for a fall in the share of ones.
        self._counts_passes = name.lower() == "fhddm"
        self.resume(Counts())

    @property
    def setting(self) -> tuple[str, dict[str, Any]]:
        return self._name, self._parameters

    def resume(self, baseline: Counts) -> None:
        self._earlier, self._window, self.sessions = baseline, bytearray(), baseline.sessions
        self._inner: Any = None
        self._is_alarmed = False

    def update(self, x: bool) -> None:
        if len(self._window) == _WINDOW:
            self._earlier += _counts(self._window[: _WINDOW // 2])
            self._window, self._inner = self._window[_WINDOW // 2 :], None
        if self._inner is None:
            self._inner = self._rebuilt()
        self._inner.update(x != self._counts_passes)
        self._window.append(x)
        self.sessions += 1
        # Some look only every so often, and so may raise their alarm on a pass.
        self._is_alarmed |= self.sessions > self.warm_up and bool(self._inner.drift_detected)

    def count_passes(self, passes: int) -> None:
        for _ in range(passes):
            self.update(False)

    @property
    def drift_detected(self) -> bool:
        return self._is_alarmed

    @property
    def seen(self) -> Counts:
        return self._earlier + _counts(self._window)

    @property
    def before_onset(self) -> Counts:
        """River gives no onset, so this is the single step that fits best."""
        seen, before, best = self.seen, self._earlier, (0.0, self.seen)
        for failed in self._window:
            if failed and before.sessions >= self.warm_up and (fit := rise(before, seen - before)) > best[0]:
                best = fit, before
            before += Counts(1, failed)
        return best[1]

    def state(self) -> dict[str, Any]:
        return {
            "kind": "river",
            "name": self._name,
            "parameters": self._parameters,
            "earlier": (self._earlier.sessions, self._earlier.failed),
            "window": bytes(self._window),
            "is_alarmed": self._is_alarmed,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        detector = cls(state["name"], state["parameters"])
        detector.resume(Counts(*state["earlier"]))
        detector._window, detector._is_alarmed = bytearray(state["window"]), state["is_alarmed"]
        detector.sessions += len(detector._window)
        return detector

    def _rebuilt(self) -> Any:
        """A new River detector, primed with evenly spread failures at the earlier rate, then fed the window."""
        inner, rate = make_river_detector(self._name, self._parameters), self._earlier.rate
        for number in range(min(self._earlier.sessions, _PRIMING)):
            inner.update((int((number + 1) * rate) > int(number * rate)) != self._counts_passes)
        for failed in self._window:
            inner.update(bool(failed) != self._counts_passes)
        return inner


def _counts(outcomes: bytearray) -> Counts:
    return Counts(len(outcomes), outcomes.count(1))
