"""Every dialect. A new built-in one is a file, a line here, and a sample in the conformance test."""

import re
from collections.abc import Collection, Iterable
from functools import cache, lru_cache
from operator import attrgetter
from typing import NamedTuple

from seamwatch.config.mapping import Mapping
from seamwatch.dialects.conventions.genai import GenAI
from seamwatch.dialects.conventions.langsmith import LangSmith
from seamwatch.dialects.conventions.openinference import OpenInference
from seamwatch.dialects.conventions.traceloop import Traceloop
from seamwatch.dialects.conventions.vercel import VercelAI
from seamwatch.dialects.dialect import Dialect, Gap
from seamwatch.dialects.frameworks.a2a import A2A
from seamwatch.dialects.frameworks.adk import GoogleADK
from seamwatch.dialects.frameworks.agent_framework import AgentFramework
from seamwatch.dialects.frameworks.agno import Agno
from seamwatch.dialects.frameworks.autogen import AutoGen
from seamwatch.dialects.frameworks.claude_agent_sdk import ClaudeAgentSDK
from seamwatch.dialects.frameworks.claude_code import ClaudeCode
from seamwatch.dialects.frameworks.crewai import CrewAI
from seamwatch.dialects.frameworks.langgraph import LangGraph
from seamwatch.dialects.frameworks.llamaindex import LlamaIndex
from seamwatch.dialects.frameworks.logfire import LogfireAgents
from seamwatch.dialects.frameworks.mastra import Mastra
from seamwatch.dialects.frameworks.openai_agents import OpenAIAgents
from seamwatch.dialects.frameworks.pydantic_ai import PydanticAI
from seamwatch.dialects.frameworks.semantic_kernel import SemanticKernel
from seamwatch.dialects.frameworks.smolagents import Smolagents
from seamwatch.dialects.frameworks.spring_ai import SpringAI
from seamwatch.dialects.frameworks.strands import Strands
from seamwatch.dialects.marks import Mapped, Marks
from seamwatch.model.span import Span
from seamwatch.primitives.entry_points import installed_subclasses

_BUILT_IN: tuple[Dialect, ...] = (
    GenAI(),
    LangSmith(),
    OpenInference(),
    Traceloop(),
    VercelAI(),
    AgentFramework(),
    Agno(),
    AutoGen(),
    ClaudeAgentSDK(),
    ClaudeCode(),
    CrewAI(),
    GoogleADK(),
    LangGraph(),
    LlamaIndex(),
    LogfireAgents(),
    Mastra(),
    OpenAIAgents(),
    PydanticAI(),
    SemanticKernel(),
    Smolagents(),
    SpringAI(),
    Strands(),
    A2A(),
)
"""From the general to the particular: a later one has the last word."""

_NO_SESSION = re.compile(
    r"(none|null|nil|n/a|undefined|unknown|anonymous|default|redacted)([-_ ]?(session|thread|conversation)(_?id)?)?"
    r"|[\W_0x]*(?<!^[0x])|\[scrubbed .*\]|\$?[\[<{]\D*[\]>}]",
    re.IGNORECASE,
)
"""A fallback, a blank or nil id, a scrubber's mark, or a template that was never filled in."""


class DialectTable:
    """The dialects in the order in which they read a span, and what they declare between them."""

    def __init__(self, installed: Iterable[Dialect]) -> None:
        self.all = (*_BUILT_IN, *installed, Marks())
        self.names = [*(dialect.name for dialect in self.all), Mapped.name]
        self.switch_order: list[type[Dialect]] = [Mapped, *map(type, reversed(self.all[:-1]))]
        self.finishers = [dialect for dialect in self.all if type(dialect).finish is not Dialect.finish]
        self.relaters = [dialect for dialect in self.all if type(dialect).relate is not Dialect.relate]
        self.plain_keys = {key: dialect.scopes for dialect in self.all for key in dialect.plain_keys}
        self.jumps = {name for dialect in self.all for name in dialect.jumps}
        self.pauses = {name for dialect in self.all for name in dialect.pauses}
        self.step_limits = tuple(sign for dialect in self.all for sign in dialect.step_limits)
        self.keys = frozenset(key for dialect in self.all for key in dialect.keys)
        self.session_ranks = {key: rank for dialect in self.all for key, rank in dialect.session_keys.items()}


@cache
def dialects() -> DialectTable:
    return DialectTable(kind() for kind in installed_subclasses("seamwatch.dialects", Dialect))


class Hint(NamedTuple):
    """A span's claim to a session id. Of two, the one that sorts first wins."""

    rank: int
    start: int
    key: str
    session_id: str


def session_hint(spans: list[Span], mapping: Mapping) -> Hint | None:
    """The strongest claim that these spans make to a session."""
    ranks = dialects().session_ranks | ({mapping.session: 0} if mapping.session else {})
    present = set[str]().union(*map(attrgetter("attributes"), spans)).intersection(ranks)
    for key, scopes in dialects().plain_keys.items():
        if key in present and key != mapping.session and not any(span.scope.startswith(scopes) for span in spans):
            present.remove(key)
    hints = [
        (ranks[key], span.start, key, str(session))
        for key in present
        for span in spans
        if (session := span.attributes.get(key)) is not None
    ]
    hints.sort()
    return next((Hint(*hint) for hint in hints if not _NO_SESSION.fullmatch(hint[-1])), None)


def recognise(span: Span) -> tuple[Dialect, ...]:
    return _recognise(span.scope, dialects().keys.intersection(span.attributes))


@lru_cache(maxsize=1024)
def _recognise(scope: str, keys: frozenset[str]) -> tuple[Dialect, ...]:
    return tuple(d for d in dialects().all if scope.startswith(d.scopes) or not keys.isdisjoint(d.keys))


def switch(gap: Gap, names: Collection[str]) -> str:
    """How to close a gap in spans that were read as these dialects. The most specific dialect's advice wins."""
    return next(
        (kind.switches[gap] for kind in dialects().switch_order if kind.name in names and gap in kind.switches),
        Marks.switches[gap],
    )
