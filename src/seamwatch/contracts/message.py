"""The message that a sender handed over, apart from whatever history travelled with it."""

from contextlib import suppress
from typing import Any, NamedTuple

import orjson

from seamwatch.model.observation import Handoff, ModelCall, ToolCall, Visit
from seamwatch.model.session import Turn
from seamwatch.text.structures import leaves, parse_structure
from seamwatch.text.words import squash


class HandedMessage(NamedTuple):
    """What a sender handed over, and whether it was captured only in part."""

    text: str
    payload: Any
    """Its structure, or None for prose."""
    partial: bool


def handed(handoff: Handoff, turn: Turn, visits: dict[str, Visit]) -> HandedMessage | None:
    """A handoff's message: of the places where frameworks put it, the first with a structure, or else with text."""
    sender, receiver = visits.get(handoff.sender_visit), visits.get(handoff.receiver_visit)
    output = (sender.output, sender.partial) if sender else (None, False)
    if handoff.kind == "return":
        places = [output]
    elif handoff.kind == "transfer":
        places = [output, _control_arguments(handoff, turn)]
    else:
        places = [_task(handoff, turn), _control_arguments(handoff, turn)]
    if receiver and handoff.kind != "return" and not any(text for text, _ in places):
        places.append((receiver.input, receiver.partial))
    found = [HandedMessage(text, _structure(text), partial) for text, partial in places if text]
    return next((one for one in found if one.payload is not None), found[0] if found else None)


def _task(handoff: Handoff, turn: Turn) -> tuple[str | None, bool]:
    for call in turn.all(ModelCall):
        if call.visit == handoff.receiver_visit:
            asked = [message.text for message in call.inputs or () if (message.role, message.kind) == ("user", "text")]
            return asked[-1] if asked else None, call.partial
    return None, False


def _control_arguments(handoff: Handoff, turn: Turn) -> tuple[str | None, bool]:
    """The arguments of the sender's latest control call, preferring one that names the receiver, and if partial."""
    calls = [
        c for c in turn.all(ToolCall) if c.control and c.visit == handoff.sender_visit and c.start <= handoff.start
    ]
    calls = [call for call in calls if squash(handoff.receiver) in squash(call.tool)] or calls
    if not calls or calls[-1].arguments in (None, "{}"):
        return None, False
    return calls[-1].arguments, calls[-1].partial


def _structure(text: str) -> Any:
    """The text parsed as JSON, a Python repr, or lines of `key: value`. None for prose."""
    if (structure := parse_structure(text)) is not None:
        return structure
    return {key: _scalar(value) for key, value in leaves(text) or ()} or None


def _scalar(text: Any) -> Any:
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(text)
    return text
