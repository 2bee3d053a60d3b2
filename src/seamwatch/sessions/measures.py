"""The numbers that a turn leaves for the trends stage: effort, times, and the values that tools returned."""

import math
from collections.abc import Iterator

from seamwatch.facts.extract import Leaf, leaves
from seamwatch.model.change import Reading
from seamwatch.model.observation import Handoff, ModelCall, Score, ToolCall, Visit
from seamwatch.model.session import Turn
from seamwatch.model.span import SECOND
from seamwatch.model.stored import digest

_MAX_READINGS = 24
_MAX_WORD = 32


def efforts(turn: Turn) -> dict[str, tuple[float, int]]:
    tokens: dict[str, int] = {}
    for call in turn.all(ModelCall):
        tokens[call.visit] = tokens.get(call.visit, 0) + call.input_tokens + call.output_tokens
    spent: dict[str, tuple[float, int]] = {}
    for visit in turn.all(Visit):
        seconds, used = spent.get(visit.agent, (0.0, 0))
        spent[visit.agent] = (seconds + (visit.end - visit.start) / SECOND, used + tokens.get(visit.span_id, 0))
    return spent


def times(turn: Turn) -> dict[str, int]:
    return {
        observation.name if isinstance(observation, Score) else observation.span_id: observation.end
        for observation in turn.observations
        if not isinstance(observation, Handoff)
    }


def tool_results(turn: Turn) -> Iterator[tuple[str, str, list[Leaf] | None]]:
    """The agent, the tool and the fields of each tool's first whole result."""
    agents = {visit.span_id: visit.agent for visit in turn.all(Visit)}
    done = set()
    for call in turn.all(ToolCall):
        if call.visit in agents and call.result and not (call.control or call.partial or call.failure):
            if (key := (agents[call.visit], call.tool)) not in done:
                yield *key, leaves(call.result)
            done.add(key)


def readings(turn: Turn) -> list[Reading]:
    found = []
    for agent, tool, pairs in tool_results(turn):
        for path, leaf in list(dict(pairs or ()).items())[:_MAX_READINGS]:
            if isinstance(leaf, int | float) and not isinstance(leaf, bool) and leaf:
                found.append(Reading(agent, tool, path, math.log10(abs(leaf))))
            elif isinstance(leaf, str) and len(leaf) <= _MAX_WORD and leaf.replace("_", "").replace(" ", "").isalpha():
                found.append(Reading(agent, tool, path, digest(leaf)[:6]))
    return found
