"""What a convention or framework declares, and the hooks through which it reads spans."""

from __future__ import annotations

from enum import Enum
from typing import TYPE_CHECKING, ClassVar

from seamwatch.model.observation import ModelCall, ToolCall, Visit

if TYPE_CHECKING:
    from seamwatch.dialects.tree import Node


class Gap(Enum):
    """Something that traces can lack, and that a switch in the application supplies."""

    AGENT_NAMES = "Agent names"
    CONTENT = "Message content"
    WHOLE_CONTENT = "Content in full"
    PROVIDER_HISTORY = "History that the provider keeps"
    COMPACTED = "History before a compaction"
    UPLOADED = "Content that is stored elsewhere"
    MODEL_CALLS = "Model calls"
    SYSTEM_PROMPT = "System prompt"
    RESPONSE_MODEL = "Answering model"
    SESSION = "Session id"
    VERSION = "Deployed version"
    WHOLE_TRACES = "Every span of a trace"
    WHOLE_SESSIONS = "Every trace of a session"


class Dialect:
    """Reads one convention or framework. Every dialect that recognises a span reads it, in registry order."""

    name: ClassVar[str]
    keys: ClassVar[tuple[str, ...]] = ()
    """It recognises a span that has one of these attributes."""
    scopes: ClassVar[tuple[str, ...]] = ()
    """It also recognises a span whose instrumentation scope starts with one of these."""
    session_keys: ClassVar[dict[str, int]] = {}
    """Attributes that hold a session id, with their ranks. The lowest rank in a trace wins."""
    plain_keys: ClassVar[tuple[str, ...]] = ()
    """Those of `session_keys` that others use for other things. They count only in its own scopes."""
    jumps: ClassVar[tuple[str, ...]] = ()
    """The names of exceptions that only move control, and are not errors."""
    pauses: ClassVar[tuple[str, ...]] = ()
    """Exceptions that suspend a run until a person answers."""
    step_limits: ClassVar[tuple[str, ...]] = ()
    """How it says that a run took too many steps: words of its error, or the start of a stock answer."""
    switches: ClassVar[dict[Gap, str]] = {}
    """How a user closes each gap, for `seamwatch doctor` and docs/switches.md."""

    def classify(self, node: Node) -> None:
        """Say what the span is, without reading content. Its ancestors are classified already."""

    def read_model(self, node: Node, call: ModelCall) -> None:
        """Fill in a model call."""

    def read_tool(self, node: Node, call: ToolCall) -> None:
        """Fill in a tool call."""

    def relate(self, nodes: list[Node]) -> None:
        """Mend what only other spans tell of a span, once the calls are read and before the agents are found."""

    def read_input(self, node: Node) -> str | None:
        """What an agent's span says it was given. Asked only if its first model call does not tell."""
        return None

    def read_output(self, node: Node, visit: Visit) -> None:
        """Fill in `visit.output`, which already holds the last thing that its model said, if that is known."""

    def finish(self, nodes: list[Node]) -> None:
        """Add what only the whole trace tells, once its visits and calls are read."""
