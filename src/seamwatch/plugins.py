"""The public API for a package that adds a grader or a dialect. docs/plugins.md says what in it is stable."""

from seamwatch.dialects.dialect import Dialect
from seamwatch.dialects.tree import AgentClaim, Node, Role
from seamwatch.grading.api import DecideContext, Grader, Nothing, StatelessGrader
from seamwatch.grading.verdicts import Place, failed, passed, unknown
from seamwatch.grading.view import TurnView
from seamwatch.lineage.quotes import quote
from seamwatch.model.dimension import CONFLICT, PAYLOAD, ROUTING, STATE, TERMINATION, Dimension
from seamwatch.model.observation import Handoff, Message, ModelCall, ToolCall, Visit
from seamwatch.model.verdict import Check, Comparison, Quote, Verdict

__all__ = [
    "CONFLICT",
    "PAYLOAD",
    "ROUTING",
    "STATE",
    "TERMINATION",
    "AgentClaim",
    "Check",
    "Comparison",
    "DecideContext",
    "Dialect",
    "Dimension",
    "Grader",
    "Handoff",
    "Message",
    "ModelCall",
    "Node",
    "Nothing",
    "Place",
    "Quote",
    "Role",
    "StatelessGrader",
    "ToolCall",
    "TurnView",
    "Verdict",
    "Visit",
    "failed",
    "passed",
    "quote",
    "unknown",
]
