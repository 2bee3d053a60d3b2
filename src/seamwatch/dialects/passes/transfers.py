"""Tool calls that pass control to another agent, by the names that frameworks give them."""

import re

from seamwatch.dialects import values
from seamwatch.dialects.memo import memo

_NAMED = re.compile(r"(?:transfer|hand_?off|hand_?over)(?:[_ ]back)?[_ ]to[_ ](.+)", re.IGNORECASE)
_GENERAL = frozenset({"transfer_to_agent", "handoff_to_agent", "handoff", "hand_off"})
_TARGET_KEYS = ("agent_name", "to_agent", "agent", "target", "to")


def target(tool: str, arguments: str | None) -> str | None:
    """The agent that a call names; empty if that is not recorded; None if the tool is no transfer."""
    if tool in _GENERAL:
        given = values.record(arguments)
        return next((str(given[key]) for key in _TARGET_KEYS if given.get(key)), "")
    return _named(tool)


@memo
def _named(tool: str) -> str | None:
    return named[1] if (named := _NAMED.fullmatch(tool)) else None


def payload(tool: str, arguments: str) -> str:
    """What a transfer's arguments say beside its target."""
    given = values.record(arguments)
    if tool in _GENERAL:
        given = {key: value for key, value in given.items() if key not in _TARGET_KEYS and value is not None}
    if len(given) == 1 and isinstance(note := next(iter(given.values())), str) and " " in note:
        return note
    return (values.text(given) or "") if given else ""
