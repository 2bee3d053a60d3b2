"""A grader with one heuristic reason and one proven reason, and sessions that draw each."""

from typing import ClassVar

from seamwatch.plugins import Comparison, Dimension, StatelessGrader, Visit, failed, passed, quote, unknown
from seamwatch.testing import Chat

MANNERS = Dimension("manners")
POLITE, CURT, ECHOED, RUDE, UNSURE = "Here you are.", "No.", "They said no.", "Go away.", "Hm."


class Manners(StatelessGrader):
    name = "manners"
    dimensions = (MANNERS,)
    reasons: ClassVar = {"curt": "the answer seems curt", "rude": "the answer is on the banned list"}
    heuristic = frozenset({"curt"})

    def grade(self, view):
        for visit in view.turn.all(Visit):
            at, said = view.place(visit), visit.output or ""
            check = MANNERS.check(receiver=at.agent, field="answer")
            evidence = Comparison(quote("Can you <b>help</b>?", "user", at.span_id), quote(said, at.agent, at.span_id))
            if said in (CURT, ECHOED, RUDE):
                reason = "rude" if said == RUDE else "curt"
                yield failed(check, at, reason=reason, evidence=evidence, inherited=said == ECHOED)
            else:
                yield unknown(check, at, reason="learning") if said == UNSURE else passed(check, at)


def answered(*answers):
    """One session, with a turn for each answer."""
    chat = Chat()
    for answer in answers:
        chat.user("Can you help?").say(answer)
    return chat


def spans(answers):
    """A session for each answer."""
    return [span for answer in answers for span in answered(answer).spans]


def without_the_batch(number):
    """A handoff that never has the id that the receiver then needs."""
    chat = Chat()
    front = chat.user("Summarise the export.").call("export", {}, {"batch_id": f"B-{7100 + number}"})
    front.pass_to("analyst", "The export is ready.").call("load", {"batch_id": "latest"}, "No rows.").say(
        "It is empty."
    )
    return chat
