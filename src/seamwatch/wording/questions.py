"""What a reviewer is asked about a verdict. Yes always means a fault."""

from seamwatch.model.fact import USER
from seamwatch.model.judge import JUDGE
from seamwatch.model.problems import ORIGINS, STATEMENTS
from seamwatch.model.verdict import Check

_QUESTIONS = {
    "payload": "Did {agent} leave out, change or make up something in what it told {listener}?",
    "state": "Did {agent} contradict or forget something that was already settled?",
    "termination": "Did {agent} stop too early, go round in circles, or claim what it had not done?",
    "conflict": "Did {agent} go on without settling a disagreement between its sources?",
    "routing": "Did the work go to the wrong agent?",
    "contention": "Was {agent} held up by a limit, a timeout or another agent?",
    "error": "Did an error at {agent} spoil this session?",
    "assertion": "Did this session break the rule `{field}`?",
    "score": "Did this session really do badly on `{field}`?",
}


def question(check: Check) -> str:
    listener, field = "the user" if check.receiver == USER else check.receiver, check.field or ""
    wording = _QUESTIONS.get(check.dimension, "Did {agent} do something wrong here?")
    if check.dimension == "payload" and field.endswith(STATEMENTS):
        wording = "Did {agent} leave out something that {listener} needed to be told?"
    elif check.dimension == "payload" and field.startswith(ORIGINS):
        wording = "Did {agent} make up a value in what it told {listener}?"
    elif check.dimension == "payload" and "." in field and field != JUDGE:
        wording = "Is `{field}` missing or wrong in what {listener} got from {agent}?"
    return wording.format(agent=check.agent or "the pipeline", listener=listener, field=field)
