"""The numbers that a turn reports to the trends stage: seconds and tokens, end times, and tool result values."""

import math

from seamwatch.model.change import Reading
from seamwatch.model.observation import Handoff, ModelCall, Score, ToolCall, Visit
from seamwatch.model.session import Turn
from seamwatch.model.span import SECOND
from seamwatch.primitives.digest import digest
from seamwatch.text.parsed import read
from seamwatch.text.structures import Leaf

_MAX_READINGS = 24
_MAX_WORD = 32

Results = dict[tuple[str, str], list[Leaf] | None]
"""By agent and tool, the fields of its first complete result. None if that is plain text."""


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
        observation.name if type(observation) is Score else observation.span_id: observation.end
        for observation in turn.observations
        if type(observation) is not Handoff
    }


def tool_results(turn: Turn) -> Results:
    agents = {visit.span_id: visit.agent for visit in turn.all(Visit)}
    results: Results = {}
    for call in turn.all(ToolCall):
        is_whole = call.visit in agents and not (call.control or call.partial or call.failure)
        if is_whole and call.result and (key := (agents[call.visit], call.tool)) not in results:
            results[key] = read(call.result).leaves
    return results


def readings(results: Results) -> list[Reading]:
    found = []
    for (agent, tool), leaves in results.items():
        for path, leaf in list({path: leaf for path, leaf, _ in leaves or ()}.items())[:_MAX_READINGS]:
            if type(leaf) is str:
                if len(leaf) <= _MAX_WORD and leaf.replace("_", "").replace(" ", "").isalpha():
                    found.append(Reading(agent, tool, path, digest(leaf)[:6]))
            elif leaf and type(leaf) in (int, float):
                found.append(Reading(agent, tool, path, math.log10(abs(leaf))))
    return found
