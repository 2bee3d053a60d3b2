"""What it means, in the user's words, that one of the checks on prose or behaviour, or one of the judge's, fails."""

import re

from seamwatch.model.fact import USER
from seamwatch.model.incident import Shift
from seamwatch.model.judge import JUDGE, KINDS

STATEMENTS = ".statements"
"""After a source's name, the field of the check on what that source said in words."""
ORIGINS = "origin_of_values"
"""Before a sort of value, the field of the check on whether such values have an origin."""
HANDOFFS = "handoffs"
"""The field of the coverage check on whether there are any."""

_TENSES = re.compile(r"\[(.*?)\|(.*?)\]")
_PROBLEMS = {
    ("payload", "findings"): "{messages} [now have|had] none of what was found",
    ("termination", "whole_message"): "{messages} [now break|broke] off",
    ("termination", "usual_steps"): "{receiver} [now skips|skipped] a step that it used to take first",
    ("termination", "announced_handoff"): "{receiver} [now announces|announced] a handoff and [does|did] not make it",
    ("termination", "claimed_success"): "{receiver} [now reports|reported] a success that did not happen",
    ("termination", "retries"): "{receiver} [now makes|made] the same call over again",
    ("termination", "repeated_work"): "{sender} [now hands|handed] {receiver} the same work twice",
    ("state", "questions"): "{receiver} [now asks|asked] the user for what was already given",
    ("state", "own_task"): "{receiver} [now loses|lost] its task when its history [is|was] shortened",
    ("routing", "usual_route"): (
        "{receiver} [now sends|sent] requests to another agent than such requests normally go to"
    ),
    ("routing", "passed_on"): "{receiver} [now passes|passed] on the work that {sender} [hands|handed] it",
    ("coverage", HANDOFFS): "spans [keep|kept] coming, but no handoff [can|could] be seen",
}


def in_tense(wording: str, is_past: bool) -> str:
    """The wording gives both forms of each verb, as in `[is|was]`."""
    return _TENSES.sub(lambda forms: forms[1 + is_past], wording)


def problem(check: Shift, *, is_past: bool = False) -> str:
    """To be followed by "in 38% of sessions". Empty for any other check."""
    field, wording = check.field or "", _PROBLEMS.get((check.dimension, check.field or ""), "")
    names = {"sender": check.sender, "receiver": check.receiver}
    names["messages"] = f"{check.sender}'s " + (
        "replies" if check.receiver == USER else f"messages to {check.receiver}"
    )
    if field == JUDGE and check.reason in KINDS:
        wording = f"at {{where}} the judge [now finds|found] that {KINDS[check.reason].meaning},"
        names["where"] = " → ".join(filter(None, (check.sender, check.receiver)))
    elif check.dimension == "payload" and field.endswith(STATEMENTS):
        source = field.removesuffix(STATEMENTS)
        wording = "{messages} [now leave|left] out something that {said}"
        names["said"] = "the user stated" if source == USER else f"{source} said"
    elif check.dimension == "payload" and field.startswith(f"{ORIGINS}."):
        sort = field.partition(".")[2]
        wording = "{messages} [now have|had] {value}"
        names["value"] = "an unfilled placeholder" if sort == "placeholder" else f"a value with no origin ({sort})"
    return in_tense(wording, is_past).format_map(names)
