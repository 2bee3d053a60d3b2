"""Cutting a turn's texts down to size. What is cut is marked partial, so that an absence in it proves nothing."""

from msgspec import structs

from seamwatch.model.observation import Message, ModelCall, Observation, ToolCall, Visit
from seamwatch.model.session import Turn
from seamwatch.primitives.codec import pack

_TEXTS = {Visit: ("input", "output"), ToolCall: ("arguments", "result"), ModelCall: ("system", "inputs", "outputs")}
_SHORTEST = 250


def clip(turn: Turn, longest: int) -> Turn:
    return structs.replace(turn, observations=[_clipped(observation, longest) for observation in turn.observations])


def fit(turn: Turn, room: int) -> bytes:
    """Pack the turn into `room` bytes if possible, by dropping repeated prompts and then cutting its texts."""
    turn, longest = _without_repeats(turn), room // 4
    while len(packed := pack(turn)) > room and longest >= _SHORTEST:
        turn, longest = clip(turn, longest), longest // 4
    return packed


def text_lengths(turn: Turn) -> list[int]:
    texts: list[str | None] = []
    for seen in turn.observations:
        if type(seen) is ModelCall:
            texts.append(seen.system)
            texts += [message.text for message in (*(seen.inputs or ()), *(seen.outputs or ()))]
        elif type(seen) is Visit:
            texts += seen.input, seen.output
        elif type(seen) is ToolCall:
            texts += seen.arguments, seen.result
    return list(map(len, filter(None, texts)))


def _clipped(observation: Observation, longest: int) -> Observation:
    whole = {name: getattr(observation, name) for name in _TEXTS.get(type(observation), ())}
    cut = {name: _cut(content, longest) for name, content in whole.items()}
    return observation if cut == whole else structs.replace(observation, **cut, partial=True)


def _cut(content: str | list[Message] | None, longest: int) -> str | list[Message] | None:
    if isinstance(content, list):
        return [structs.replace(message, text=message.text[:longest]) for message in content]
    return content and content[:longest]


def _without_repeats(turn: Turn) -> Turn:
    """Drop the system prompt and the tools from all but the first model call of each visit."""
    observations, called = [], set()
    for seen in turn.observations:
        if type(seen) is ModelCall:
            seen = structs.replace(seen, system=None, tools=None) if seen.visit in called else seen
            called.add(seen.visit)
        observations.append(seen)
    return structs.replace(turn, observations=observations)
