"""Real errors, told apart from the exceptions that frameworks raise to move or suspend a run."""

import re

from seamwatch.dialects.registry import dialects
from seamwatch.dialects.results import LONGEST_ERROR
from seamwatch.dialects.tree import Node
from seamwatch.model.observation import Failure

_LEADING_TYPE = re.compile(r"([A-Za-z_][\w.]*)[(:]")


def failure(node: Node) -> Failure | None:
    if not (node.span.failed or node.attributes.get("error.type")):
        return None
    kind, message = _exception(node)
    return (
        None
        if kind in dialects().jumps or kind in dialects().pauses
        else Failure(kind or "error", message[:LONGEST_ERROR])
    )


def is_paused(node: Node) -> bool:
    return bool(node.span.failed or node.span.events) and _exception(node)[0] in dialects().pauses


def _exception(node: Node) -> tuple[str, str]:
    raised = next((event.attributes for event in reversed(node.events) if event.name == "exception"), {})
    message = str(raised.get("exception.message") or node.span.status_message)
    kind = str(raised.get("exception.type") or node.word("error.type"))
    if not kind and (leading := _LEADING_TYPE.match(message)):
        kind = leading[1]
    return kind.rpartition(".")[2], message
