"""Which of a turn's tool results are only skimmed. An agent may read a hundred pages, and pass on two lines."""

from seamwatch.model.observation import ToolCall
from seamwatch.text.effort import effort

_SHORT, _ROOM = 1_500, 2**17
"""A result of up to so many characters is always read. Of longer ones, the latest are, up to this much `effort`."""


def skimmed_calls(calls: list[ToolCall]) -> set[int]:
    """The `id` of each. The last long result is read whatever its size, since an answer is made from it."""
    long = [call for call in calls if len(call.result or "") > _SHORT and not call.control]
    spent = 0
    while long and spent < _ROOM:
        spent += effort(long.pop().result or "")
    return set(map(id, long))
