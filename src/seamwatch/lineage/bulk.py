"""Which of a turn's tool results are only skimmed. An agent may read a hundred pages, and pass on two lines."""

from seamwatch.model.observation import ToolCall
from seamwatch.text.effort import effort

_SHORT = 1_500
"""A result of up to so many characters is always read."""


def skimmed_calls(calls: list[ToolCall], room: int) -> set[int]:
    """The `id` of each. The latest are read until their `effort` passes `room`, since an answer is made from those."""
    long = [call for call in calls if len(call.result or "") > _SHORT and not call.control]
    while long and room > 0:
        room -= effort(long.pop().result or "")
    return set(map(id, long))
