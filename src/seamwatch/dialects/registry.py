"""Every dialect. A new one is a file, a line here, and a sample in the conformance test."""

from collections.abc import Collection
from functools import lru_cache

from seamwatch.config.mapping import Mapping
from seamwatch.dialects.conventions.genai import GenAI
from seamwatch.dialects.conventions.langsmith import LangSmith
from seamwatch.dialects.conventions.openinference import OpenInference
from seamwatch.dialects.conventions.traceloop import Traceloop
from seamwatch.dialects.conventions.vercel import VercelAI
from seamwatch.dialects.dialect import Dialect, Gap
from seamwatch.dialects.frameworks.adk import GoogleADK
from seamwatch.dialects.frameworks.agent_framework import AgentFramework
from seamwatch.dialects.frameworks.agno import Agno
from seamwatch.dialects.frameworks.autogen import AutoGen
from seamwatch.dialects.frameworks.crewai import CrewAI
from seamwatch.dialects.frameworks.langgraph import LangGraph
from seamwatch.dialects.frameworks.llamaindex import LlamaIndex
from seamwatch.dialects.frameworks.openai_agents import OpenAIAgents
from seamwatch.dialects.frameworks.pydantic_ai import PydanticAI
from seamwatch.dialects.frameworks.smolagents import Smolagents
from seamwatch.dialects.frameworks.strands import Strands
from seamwatch.dialects.marks import Mapped, Marks
from seamwatch.model.span import Span

DIALECTS: tuple[Dialect, ...] = (
    GenAI(),
    LangSmith(),
    OpenInference(),
    Traceloop(),
    VercelAI(),
    AgentFramework(),
    Agno(),
    AutoGen(),
    CrewAI(),
    GoogleADK(),
    LangGraph(),
    LlamaIndex(),
    OpenAIAgents(),
    PydanticAI(),
    Smolagents(),
    Strands(),
    Marks(),
)
"""From the general to the particular: a later one has the last word."""

SWITCH_ORDER: tuple[type[Dialect], ...] = (
    Mapped,
    *(type(dialect) for dialect in reversed(DIALECTS) if not isinstance(dialect, Marks)),
)
JUMPS = frozenset(name for dialect in DIALECTS for name in dialect.jumps)
PAUSES = frozenset(name for dialect in DIALECTS for name in dialect.pauses)

_KEYS = frozenset(key for dialect in DIALECTS for key in dialect.keys)
_SESSION_RANKS = {key: rank for dialect in DIALECTS for key, rank in dialect.session_keys.items()}
_SESSION_KEYS = frozenset(_SESSION_RANKS)
_NO_SESSION = frozenset({"", "none", "null", "undefined", "unknown"})


def session_hint(span: Span, mapping: Mapping) -> tuple[int, str] | None:
    """The session that a span says it belongs to, and the rank of that claim: lower is stronger."""
    attributes = span.attributes
    candidates = _by_rank(_SESSION_KEYS.intersection(attributes))
    for rank, key in [(0, mapping.session), *candidates] if mapping.session else candidates:
        if key in attributes and (session := str(attributes[key])).lower() not in _NO_SESSION:
            return rank, session
    return None


@lru_cache(maxsize=256)
def _by_rank(keys: frozenset[str]) -> list[tuple[int, str]]:
    return sorted((_SESSION_RANKS[key], key) for key in keys)


def recognise(span: Span) -> tuple[Dialect, ...]:
    return _recognise(span.scope, _KEYS.intersection(span.attributes))


@lru_cache(maxsize=1024)
def _recognise(scope: str, keys: frozenset[str]) -> tuple[Dialect, ...]:
    return tuple(d for d in DIALECTS if scope.startswith(d.scopes) or not keys.isdisjoint(d.keys))


def switch(gap: Gap, names: Collection[str]) -> str:
    """What closes a gap for an agent whose spans were read as these dialects: the most particular one's switch."""
    return next(
        (kind.switches[gap] for kind in SWITCH_ORDER if kind.name in names and gap in kind.switches),
        Marks.switches[gap],
    )
