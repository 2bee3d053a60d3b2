"""What a series needs of the detector that first suspects a rise."""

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
        """`kind` is what its state has under that key, if anything."""
        Detector._kinds[kind] = cls

    @property
    @abstractmethod
    def setting(self) -> tuple[str, dict[str, Any]]:
        """The `learning.detector` and `learning.detector_parameters` that ask for it."""

    @abstractmethod
    def update(self, x: bool) -> None:
        """Take one session: True if it failed."""

    @abstractmethod
    def count_passes(self, passes: int) -> None:
        """Take several that passed."""

    @property
    @abstractmethod
    def drift_detected(self) -> bool:
        """Asked after each failure."""

    @property
    @abstractmethod
    def seen(self) -> Counts: ...

    @property
    @abstractmethod
    def before_onset(self) -> Counts:
        """What it saw before the estimated start of the rise."""

    @abstractmethod
    def resume(self, baseline: Counts) -> None:
        """Drop any suspicion, and go on from a known baseline."""

    def tune(self, log_threshold: float, tolerance: float, ceiling: float) -> None:  # noqa: B027
        """How rare false alarms should be, and how far the rate may move by itself, if it can make use of that."""

    @abstractmethod
    def state(self) -> dict[str, Any]: ...

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Detector":
        return cls._kinds[state.get("kind", "")].from_state(state)
