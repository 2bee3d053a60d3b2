"""Results: did each agent end with something to hand on or to answer?

quotes' model stops with finish reason `length` after "the total comes to"     fail: `result`, cut_at_token_limit
supervisor's model answers the user with ""                                    fail: `result`, empty_result
triage calls transfer_to_billing and says nothing                              pass: it handed over
booking raises, and lead asks it again, which works                            pass: only the last attempt counts
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from seamwatch.grading.api import StatelessGrader
from seamwatch.grading.verdicts import Moment, Place, failed, passed, unknown
from seamwatch.grading.view import TurnView
from seamwatch.lineage.quotes import quote, quote_ending
from seamwatch.lineage.tool_failures import trouble
from seamwatch.lineage.turns import calls_by_visit, user_text
from seamwatch.model.dimension import TERMINATION
from seamwatch.model.observation import ModelCall, ToolCall, Visit
from seamwatch.model.verdict import Comparison, Outcome, Quote, Verdict
from seamwatch.text.parsed import read

_NULLS = ("null", "undefined")
_LONGEST_LABEL = 16
"""In tokens. A limit this low is how a classifier is held to one word."""
_LONGEST_RECEIPT = 40
_ALIKE = 0.75


@dataclass
class _Work:
    """A visit with what is around it in its turn."""

    visit: Visit
    models: list[ModelCall]
    tools: list[ToolCall]
    delivered: str | None
    """What the tool call that ran it returned."""
    is_followed: bool
    """Another agent went on from it."""

    @property
    def task(self) -> str:
        return user_text(self.visit, self.models[0] if self.models else None)


class ResultsGrader(StatelessGrader):
    name = "results"
    dimensions = (TERMINATION,)
    reasons: ClassVar = {
        "empty_result": "it ended with an empty answer",
        "null_result": "its whole answer was `null`",
        "silent_after_tool": "a tool gave it a result, and it ended with an empty answer",
        "no_result": "it raised, so the agent that asked it got no answer",
        "cut_at_token_limit": "its model reached a token limit before the answer was complete",
        "cut_at_step_limit": "its framework stopped it at a limit on steps",
        "result_unseen": "what it ended with was not captured",
        "ended_on_tool": "it said nothing after its last tool call, which may be how it is meant to end",
    }
    heuristic = frozenset({"null_result", "silent_after_tool"})

    def grade(self, view: TurnView) -> Iterator[Verdict]:
        works = _works(view)
        for work in works:
            visit = work.visit
            # The error grader has whatever else raises.
            if visit.paused or (visit.failure and not visit.step_limit and not _is_awaited(visit)):
                continue
            outcome, reason = _ending(work, is_whole=view.turn.whole)
            check, at = TERMINATION.check(receiver=visit.agent, field="result"), _place(visit, view)
            evidence = Comparison(_task(work, view), _last_words(work))
            if outcome == "pass":
                yield passed(check, at, evidence=evidence)
            elif outcome == "unknown":
                yield unknown(check, at, reason=reason, evidence=evidence)
            elif not _is_made_good(work, works):
                yield failed(check, at, reason=reason, evidence=evidence, inherited=reason == "no_result")


def _place(visit: Visit, view: TurnView) -> Place:
    """A result is one step with the handoff that carries it."""
    onward = (c for c in view.crossings if c.handoff.sender_visit == visit.span_id and c.handoff.kind != "delegate")
    return view.place_of(crossing) if (crossing := next(onward, None)) else view.place(visit, Moment.AFTERWARDS)


def _works(view: TurnView) -> list[_Work]:
    models, tools, results = calls_by_visit(view.turn), defaultdict(list), {}
    for call in view.turn.all(ToolCall):
        tools[call.visit].append(call)
        results[call.span_id] = call.result
    senders = {crossing.handoff.sender_visit for crossing in view.crossings if crossing.handoff.kind == "transfer"}
    return [
        _Work(visit, models[visit.span_id], tools[visit.span_id], results.get(visit.through), visit.span_id in senders)
        for visit in view.turn.all(Visit)
    ]


def _is_awaited(visit: Visit) -> bool:
    """Its caller wanted an answer, and did not call it off."""
    return bool(visit.caller and visit.failure and "cancel" not in visit.failure.type.lower())


def _ending(work: _Work, *, is_whole: bool) -> tuple[Outcome, str]:
    visit, last = work.visit, work.models[-1] if work.models else None
    said = (visit.output or "").strip()
    if visit.step_limit:
        return "fail", "cut_at_step_limit"
    if visit.failure:
        return "fail", "no_result"
    if visit.hands_to:
        return "pass", ""
    if last and is_whole and _is_cut(last):
        return "fail", "cut_at_token_limit"
    if said and said not in _NULLS:
        return "pass", ""
    if not (last and is_whole) or last.outputs is None or visit.output is None or visit.partial:
        return "unknown", "result_unseen"
    return _silent_ending(work, last)


def _is_cut(call: ModelCall) -> bool:
    limit = (call.parameters or {}).get("max_tokens", "")
    return call.finish_reason == "length" and not (limit.isdecimal() and int(limit) <= _LONGEST_LABEL)


def _silent_ending(work: _Work, last: ModelCall) -> tuple[Outcome, str]:
    visit, tool = work.visit, work.tools[-1] if work.tools else None
    if (work.delivered or "").strip() not in ("", "None", *_NULLS):
        return "unknown", "result_unseen"  # its caller was given words that its own spans lack
    if any(message.kind == "call" for message in last.outputs or ()):
        if tool and tool.control:
            return "pass", ""
        return ("unknown", "ended_on_tool") if work.delivered is None else ("fail", "empty_result")
    if tool and not visit.caller and trouble(tool) is None:
        # A step of a workflow may leave its work with a tool, and a user has read what came with the tool call.
        before = work.models[-2].outputs if len(work.models) > 1 else None
        if work.is_followed or any(message.kind == "text" for message in before or ()):
            return ("unknown", "ended_on_tool") if _only_takes(tool) else ("fail", "silent_after_tool")
    return "fail", "null_result" if (visit.output or "").strip() else "empty_result"


def _only_takes(call: ToolCall) -> bool:
    """It gave back no more than a receipt, so there was nothing left to report."""
    return call.read_only is False or len(call.result or "") <= max(len(call.arguments or ""), _LONGEST_RECEIPT)


def _is_made_good(work: _Work, works: list[_Work]) -> bool:
    """Its caller asked the same agent for the same again, and that attempt is the one to grade."""
    visit, task = work.visit, read(work.task).mentions
    for other in works if visit.caller else ():
        is_later = other is not work and other.visit.start >= visit.end
        if is_later and (other.visit.agent, other.visit.caller) == (visit.agent, visit.caller):
            again, words = read(other.task).mentions, set(task.words)
            if task.readings <= again.readings and len(words.intersection(again.words)) >= _ALIKE * len(words):
                return True
    return False


def _task(work: _Work, view: TurnView) -> Quote:
    visit, first = work.visit, work.models[0] if work.models else None
    asker = view.visits.get(visit.caller or next(iter(visit.follows), ""))
    if asked := work.task:
        return quote(asked, asker.agent if asker else "user", (first or visit).span_id)
    # In a shared history the newest messages are other agents', and the request is further back.
    earlier = (message.text for message in reversed((first and first.inputs) or ()) if message.role == "user")
    return quote(next(earlier, ""), "user", (first or visit).span_id)


def _last_words(work: _Work) -> Quote:
    visit = work.visit
    if stopped := visit.step_limit or (visit.failure and (visit.failure.message or visit.failure.type)):
        return quote(stopped, visit.agent, visit.span_id)
    said = visit.output or ", ".join(f"→ {name}" for name in visit.hands_to)
    return quote_ending(said, visit.agent, (work.models[-1] if work.models else visit).span_id)
