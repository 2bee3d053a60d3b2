"""Returned answers: did a caller get anything of what its delegate answered?

quotes answers "It costs 151.24 EUR", and lead's `task` tool returns ""        fail: `returned_answer`, answer_lost
the tool returns "", but the answer is in lead's next model input anyway       pass
"""

from collections.abc import Iterator
from typing import ClassVar

from seamwatch.grading.api import StatelessGrader
from seamwatch.grading.verdicts import Place, failed, passed, unknown
from seamwatch.grading.view import TurnView
from seamwatch.lineage.quotes import quote
from seamwatch.lineage.turns import calls_by_visit
from seamwatch.model.dimension import PAYLOAD
from seamwatch.model.observation import ModelCall, ToolCall, Visit
from seamwatch.model.verdict import Comparison, Quote, Verdict
from seamwatch.text.words import words_of

_NULLS = frozenset({"null", "none", "undefined"})
_WRAPPING = frozenset({"result", "output", "response", "content", "type", "text"})
_LONGEST_BLANK = 80
_OPENING_WORDS = 8


class ReturnedAnswersGrader(StatelessGrader):
    name = "returned_answers"
    dimensions = (PAYLOAD,)
    reasons: ClassVar = {"answer_lost": "the sender answered, and the receiver got an empty result"}

    def grade(self, view: TurnView) -> Iterator[Verdict]:
        returns = [crossing for crossing in view.crossings if crossing.handoff.kind == "return"]
        if not returns:
            return
        tools, models = {call.span_id: call for call in view.turn.all(ToolCall)}, calls_by_visit(view.turn)
        for crossing in returns:
            handoff, sender = crossing.handoff, view.visits[crossing.handoff.sender_visit]
            call = tools.get(sender.through)
            if not call or call.failure or not _has_answered(sender, call):
                continue
            after = next((model for model in models[call.visit] if model.start >= call.end), None)
            check = PAYLOAD.check(sender=handoff.sender, receiver=handoff.receiver, field="returned_answer")
            answer, got = sender.output or "", _received(call, after)
            found = quote(got.text, got.source, got.span_id) if got else Quote("", call.tool, call.span_id)
            evidence = Comparison(quote(answer, sender.agent, sender.span_id), found)
            at = Place(sender.agent, found.span_id, view.place_of(crossing).position)
            if not got:
                yield unknown(check, at, reason="no_content", evidence=evidence)
            elif not _is_blank(got.text) or (after and _is_shown(answer, after)):
                yield passed(check, at, evidence=evidence)
            elif after and after.inputs is not None:
                yield failed(check, at, reason="answer_lost", evidence=evidence)
            elif after:
                yield unknown(check, at, reason="no_content", evidence=evidence)


def _has_answered(sender: Visit, call: ToolCall) -> bool:
    """In time for the call to return it: a delegate may also be left running in the background."""
    return not sender.failure and sender.end <= call.end and not _is_blank(sender.output or "")


def _received(call: ToolCall, after: ModelCall | None) -> Quote | None:
    """The call's result as the caller's model was shown it, or else as its own span has it. Not yet redacted."""
    if after and call.call_id:
        for message in after.inputs or ():
            if message.kind == "result" and message.call_id == call.call_id and (message.text or not after.partial):
                return Quote(message.text, call.tool, after.span_id)
    return (
        None
        if call.result is None or (call.partial and not call.result)
        else Quote(call.result, call.tool, call.span_id)
    )


def _is_blank(text: str) -> bool:
    """Nothing, a null, or either in a wrapper such as `{"result": ""}`."""
    text = text.strip()
    if text.startswith(("{", "[")) and len(text) <= _LONGEST_BLANK:
        return (_NULLS | _WRAPPING).issuperset(words_of(text))
    return text in ("", '""', "''") or text.lower() in _NULLS


def _is_shown(answer: str, call: ModelCall) -> bool:
    """Some apps hand an answer on through shared state, which ends up in another message or in the prompt."""
    opening = " ".join(words_of(answer)[:_OPENING_WORDS])
    texts = (call.system or "", *(message.text for message in call.inputs or ()))
    return any(f" {opening} " in f" {' '.join(words_of(text))} " for text in texts)
