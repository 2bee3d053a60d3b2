"""Where a runtime lets the stages put what they hold, to keep the process within its memory."""

from typing import Protocol


class Spillable(Protocol):
    def spill(self) -> bytes:
        """Let go of what is in memory, and give it as bytes."""


class Shelf:
    """This one leaves everything in memory. No result may depend on whether or when a shelf spills."""

    def note(self, holder: Spillable, size: int) -> None:
        """The holder now has so many bytes in memory. Any holder may be asked to spill before this returns."""

    def take_back(self, holder: Spillable) -> list[bytes]:
        """Forget the holder, and return what it spilled, in order."""
        return []
