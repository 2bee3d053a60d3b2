"""Cutting a turn's texts down to size. What is cut is marked partial, so that an absence in it proves nothing."""

from collections import Counter
from collections.abc import Callable

from msgspec import structs

from seamwatch.config.rules import Limits
from seamwatch.dialects.cuts import without_last_word
from seamwatch.model.observation import Message, ModelCall, Observation, ToolCall, Visit
from seamwatch.model.session import Turn
from seamwatch.primitives.codec import pack
from seamwatch.text.effort import HEAVIEST, effort

_TEXTS = {Visit: ("input", "output"), ToolCall: ("arguments", "result"), ModelCall: ("system", "inputs", "outputs")}
_SHORTEST = 250


def within_limits(turn: Turn, limits: Limits, limit_hits: Counter[str]) -> tuple[Turn, int]:
    """The turn as it may be graded, and how many characters it came with."""
    texts = _texts_of(turn)
    size = sum(map(len, texts))
    if max(map(len, texts), default=0) > limits.characters_per_text:
        limit_hits["characters_per_text"] += 1
        turn = _clip(turn, limits.characters_per_text)
    if size * HEAVIEST > limits.characters_per_turn and (lightened := _lighten(turn, limits.characters_per_turn)):
        limit_hits["characters_per_turn"] += 1
        turn = lightened
    return turn, size


def _clip(turn: Turn, longest: int) -> Turn:
    return _with_texts(turn, lambda text: text[:longest])


def _lighten(turn: Turn, room: int) -> Turn | None:
    """Cut the texts that take most to read, all to the same effort, until the turn's is `room`. None if it is less."""
    efforts = {text: effort(text) for text in dict.fromkeys(_texts_of(turn))}
    share = _fair_share(sorted(efforts.values()), room)
    ends = {text: max(_SHORTEST, len(text) * share // own) for text, own in efforts.items() if own > share}
    cut = {text: without_last_word(text[:end]) or text[:end] for text, end in ends.items() if end < len(text)}
    if not cut:
        return None
    # Half a prompt would look like an edit.
    observations = [
        structs.replace(seen, system=None, partial=True) if type(seen) is ModelCall and seen.system in cut else seen
        for seen in turn.observations
    ]
    return _with_texts(structs.replace(turn, observations=observations), lambda text: cut.get(text, text))


def _fair_share(rising: list[int], room: int) -> int:
    for at, each in enumerate(rising):
        if each > (share := room // (len(rising) - at)):
            return share
        room -= each
    return max(rising, default=0)


def fit(turn: Turn, room: int) -> bytes:
    """Pack the turn into `room` bytes if possible, by dropping repeated prompts and then cutting its texts."""
    turn, longest = _without_repeats(turn), room // 4
    while len(packed := pack(turn)) > room and longest >= _SHORTEST:
        turn, longest = _clip(turn, longest), longest // 4
    return packed


def _texts_of(turn: Turn) -> list[str]:
    texts: list[str | None] = []
    for seen in turn.observations:
        if type(seen) is ModelCall:
            texts.append(seen.system)
            texts += [message.text for message in (*(seen.inputs or ()), *(seen.outputs or ()))]
        elif type(seen) is Visit:
            texts += seen.input, seen.output
        elif type(seen) is ToolCall:
            texts += seen.arguments, seen.result
    return list(filter(None, texts))


def _with_texts(turn: Turn, shorten: Callable[[str], str]) -> Turn:
    return structs.replace(turn, observations=[_clipped(observation, shorten) for observation in turn.observations])


def _clipped(observation: Observation, shorten: Callable[[str], str]) -> Observation:
    whole = {name: getattr(observation, name) for name in _TEXTS.get(type(observation), ())}
    cut = {name: _cut(content, shorten) for name, content in whole.items()}
    return observation if cut == whole else structs.replace(observation, **cut, partial=True)


def _cut(content: str | list[Message] | None, shorten: Callable[[str], str]) -> str | list[Message] | None:
    if isinstance(content, list):
        return [structs.replace(message, text=shorten(message.text)) for message in content]
    return content and shorten(content)


def _without_repeats(turn: Turn) -> Turn:
    """Drop the system prompt and the tools from all but the first model call of each visit."""
    observations, called = [], set()
    for seen in turn.observations:
        if type(seen) is ModelCall:
            seen = structs.replace(seen, system=None, tools=None) if seen.visit in called else seen
            called.add(seen.visit)
        observations.append(seen)
    return structs.replace(turn, observations=observations)
