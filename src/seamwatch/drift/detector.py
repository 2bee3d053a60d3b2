"""The interface of the detector that raises the first alarm on a series."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from seamwatch.model.incident import Counts


class Detector(ABC):
    """It is fed one check's outcomes in order. Its alarm pages nobody: it only starts a `Confirmation`."""

    warm_up: int
    """It raises no alarm until it has seen this many sessions."""
    sessions: int

    _kinds: ClassVar[dict[str, type["Detector"]]] = {}

    def __init_subclass__(cls, *, kind: str) -> None:
        """Register the subclass for `from_state`. `kind` is the value of "kind" in its state, or "" if it has none."""
        Detector._kinds[kind] = cls

    @property
    @abstractmethod
    def setting(self) -> tuple[str, dict[str, Any]]:
        """The values of `learning.detector` and `learning.detector_parameters` that select this detector."""

    @abstractmethod
    def update(self, x: bool) -> None:
        """Add one session's outcome. `x` is True if it failed."""

    @abstractmethod
    def count_passes(self, passes: int) -> None:
        """Add several passing sessions at once."""

    @property
    @abstractmethod
    def drift_detected(self) -> bool:
        """Whether the alarm is raised. It is read after each failure."""

    @property
    @abstractmethod
    def seen(self) -> Counts: ...

    @property
    @abstractmethod
    def before_onset(self) -> Counts:
        """The counts from before the estimated start of the rise."""

    @abstractmethod
    def resume(self, baseline: Counts) -> None:
        """Clear any alarm and evidence, and continue from a known baseline."""

    def tune(self, log_threshold: float, tolerance: float, ceiling: float) -> None:  # noqa: B027
        """Set how rare false alarms should be, and how far the rate may move harmlessly. A detector may ignore this."""

    @abstractmethod
    def state(self) -> dict[str, Any]: ...

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Detector":
        return cls._kinds[state.get("kind", "")].from_state(state)
