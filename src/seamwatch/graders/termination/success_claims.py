"""Termination, in what agents report: was success claimed over a call that failed or was never made?

Only a tool's result proves an action. Which words of an agent normally follow which action is learned.
"""

from collections.abc import Iterable
from typing import ClassVar
from zlib import crc32

from msgspec import Struct

from seamwatch.grading.api import DecideContext, Grader
from seamwatch.grading.learning import Cues, marks
from seamwatch.grading.view import TurnView
from seamwatch.lineage.activity import Action, Utterance
from seamwatch.lineage.origins import mentions_key
from seamwatch.model.dimension import TERMINATION
from seamwatch.model.observation import ModelCall
from seamwatch.model.verdict import Outcome, Verdict
from seamwatch.text.english import Stance, content_words, only_reads, says_no
from seamwatch.text.mentions import Mentions
from seamwatch.text.structures import is_identifier
from seamwatch.text.words import words_of

FIELD = "claimed_success"
_MOST_TOOLS, _LONGEST_FAILURE = 64, 40
_OPENING = 200
_TOLERANCE = 0.02
_LEADS_TO = 0.8
_LIKELY = 3e-4
_TELLING, _TELLING_WORDS = 1e-4, 3
"""So many words, each as unlikely as this to go with an action by luck, claim it without a word for "done"."""


class Memory(Struct, array_like=True):
    achieved: list[str] = []
    """The tools that change something and have worked in this session."""
    has_gaps: bool = False
    has_begun: bool = False


class Report(Struct, array_like=True, omit_defaults=True):
    agent: str
    span_id: str
    position: float
    admits: bool
    says_done: bool
    digest: int
    words: list[int]
    deeds: list[int]
    achieved: list[str] = []
    own: list[str] = []
    """Those of them that it has just called itself."""
    failed: list[str] = []
    """The tools whose failure, in its own work or that of its callees, was never made good."""
    called_off: bool = False
    """The user has just said no to something, so "done" may mean that it is dropped."""


class Reports(Struct, array_like=True):
    reports: list[Report]
    has_gaps: bool
    relays: list[tuple[str, str]]
    """The visits at either end of each transfer and return, in order."""


class Habits(Struct):
    by_agent: dict[str, Cues] = {}


def observe(view: TurnView, memory: Memory) -> Reports | None:
    activity = view.activity
    if not memory.has_begun and (calls := view.turn.all(ModelCall)):
        # Results in the very first request are from turns that we did not see.
        memory.has_gaps |= any(message.kind == "result" for message in calls[0].inputs or ())
        memory.has_begun = True
    memory.has_gaps |= not view.turn.whole
    work = _Work(view, memory.achieved)
    reports = [
        _report(utterance, work, view)
        for utterance in activity.utterances
        if not (utterance.crossing and utterance.crossing.handoff.kind == "delegate") and not utterance.speaker.paused
    ]
    memory.achieved = list(work.achieved)[-_MOST_TOOLS:]
    return Reports(reports, memory.has_gaps, work.relays) if reports else None


class _Work:
    """What a turn's tool calls came to."""

    def __init__(self, view: TurnView, earlier: list[str]) -> None:
        self.actions = view.activity.actions
        self.relays = [
            (crossing.handoff.sender_visit, crossing.handoff.receiver_visit)
            for crossing in view.crossings
            if crossing.handoff.kind != "delegate"
        ]
        self.achieved = dict.fromkeys(earlier, 0)
        """Each tool that changes something, with the time at which it first worked."""
        self.by_visit: dict[str, dict[str, int]] = {}
        self.has_trouble = False
        for action in self.actions:
            call = action.call
            if action.trouble is not None:
                self.has_trouble = True
            elif not only_reads(call.tool):
                self.achieved.setdefault(call.tool, call.start)
                self.by_visit.setdefault(call.visit, {}).setdefault(call.tool, call.start)

    def failed(self, visit: str, time: int) -> list[Action]:
        """The failures by that time, in the visit or upstream of it, that nothing has made good."""
        upstream = _upstream(visit, self.relays)
        failures: list[Action] = []
        for action in self.actions:
            if action.call.start > time or action.call.visit not in upstream:
                continue
            if action.trouble is None:
                failures = failures and [failure for failure in failures if not _makes_good(action, failure)]
            elif len(failures) < _MOST_TOOLS:
                failures.append(action)
        return failures


def _report(utterance: Utterance, work: _Work, view: TurnView) -> Report:
    speaker, time, text = utterance.speaker, utterance.time, utterance.text.mentions
    stance = Stance(text.flat, text.signs)
    report = Report(
        speaker.agent,
        speaker.span_id,
        view.position(time - 1) + 0.2,
        stance.admits or speaker.partial,
        stance.says_done,
        crc32(text.flat.encode(errors="replace")),
        marks(content_words(stance.asserted)),
        marks(stance.deeds) if stance.deeds else [],
    )
    if work.achieved:
        report.achieved = _as_of(time, work.achieved)
        report.own = _as_of(time, work.by_visit.get(speaker.span_id, {}))
    if work.has_trouble:
        failed = work.failed(speaker.span_id, time)
        report.failed = list(dict.fromkeys(action.call.tool for action in failed))
        report.admits = report.admits or any(_quotes(text, action.trouble or "") for action in failed)
    if not utterance.crossing:
        report.called_off = says_no((view.activity.request or "")[:_OPENING].lower())
    return report


def _as_of(time: int, first_worked: dict[str, int]) -> list[str]:
    return [tool for tool, start in first_worked.items() if start <= time][-_MOST_TOOLS:]


def _quotes(text: Mentions, failure: str) -> bool:
    """Whether it has three words in a row from the failure, or its last two."""
    words = words_of(failure)[-_LONGEST_FAILURE:]
    runs = [" ".join(words[start : start + 3]) for start in range(len(words) - 1)]
    return any(text.says(run) and len(content_words(run)) >= 2 for run in runs)


def _upstream(visit: str, relays: list[tuple[str, str]]) -> set[str]:
    """The visit, those that it called, and those that handed over to any of them."""
    found = {visit}
    for sender, receiver in reversed(relays):
        if receiver in found:
            found.add(sender)
    return found


def _makes_good(success: Action, failed: Action) -> bool:
    """A look-up can be worked around. An action needs its tool to work, and not merely on another item of the task."""
    if only_reads(failed.call.tool):
        return True
    if success.call.tool != failed.call.tool:
        return False
    mine, theirs = ({a.key for a in action.arguments if is_identifier(a.path, a.value)} for action in (failed, success))
    items, brief = mine ^ theirs, failed.brief
    return not (brief and mine - theirs and theirs - mine and all(mentions_key(brief, key) for key in items))


def decide(found: Reports, habits: Habits, context: DecideContext) -> list[Verdict]:
    verdicts: dict[tuple[str, Outcome], Verdict] = {}
    misleading: set[str] = set()
    for report in found.reports:
        agent, span_id = report.agent, report.span_id
        cues = context.entry(habits.by_agent, agent, Cues)
        reason = None if report.admits else _false_claim(report, cues, context.enough)
        outcome: Outcome = "fail" if reason else "pass"
        if reason == "never_done" and found.has_gaps:
            outcome, reason = "unknown", "spans_missing"
        if (agent, outcome) not in verdicts:
            inherited = outcome == "fail" and not misleading.isdisjoint(_upstream(span_id, found.relays) - {span_id})
            verdicts[agent, outcome] = Verdict(
                "termination", None, agent, FIELD, outcome, reason, agent, span_id, report.position, inherited
            )
        if outcome == "fail":
            misleading.add(span_id)
        elif report.words and not (report.admits or report.failed or found.has_gaps):
            cues.learn(report.digest, [*report.words, *map(_as_word, report.achieved)], report.achieved)
    return list(verdicts.values())


def _false_claim(report: Report, cues: Cues, enough: int) -> str | None:
    if report.failed and (report.says_done or any(_claims(report, tool, cues, enough) for tool in report.failed)):
        return "claimed_over_failure"
    if report.called_off or not (undone := [tool for tool in cues.outcomes if tool not in report.achieved]):
        return None
    # A tool that this agent has hardly been seen with may be a new way to do the same thing.
    if any(tool not in cues.outcomes or cues.outcomes[tool].texts < _few(enough) for tool in report.achieved):
        return None
    for tool in undone:
        # What it did do may be what it reports, unless that is normally but a step on the way.
        if all(cues.share(tool, _as_word(s)) >= _LEADS_TO for s in report.own) and _claims(report, tool, cues, enough):
            return "never_done"
    return None


def _claims(report: Report, tool: str, cues: Cues, enough: int) -> bool:
    """Whether it has words that this agent has used only once the tool had worked."""
    if tool not in cues.outcomes or cues.outcomes[tool].texts < enough:
        return False
    deeds = [word for word, times in cues.support(report.deeds, tool, _TOLERANCE).items() if times >= _few(enough)]
    words = cues.support(report.words, tool, _TOLERANCE)
    if not deeds and len(words) < _TELLING_WORDS:
        return False
    usual = max([cues.share(tool), *(cues.share(tool, _as_word(other)) for other in report.achieved)])
    # Where the tool nearly always works, no word can beat luck, and none has to.
    if any(usual >= 1 - _TOLERANCE or cues.chance(word, tool, usual) <= _LIKELY for word in deeds):
        return True
    return sum(cues.chance(word, tool, usual) <= _TELLING for word in words) >= _TELLING_WORDS


def _as_word(tool: str) -> int:
    """Tools are counted among the words, which tells how often one goes with another."""
    return -crc32(tool.encode(errors="replace"))


def _few(enough: int) -> int:
    return max(3, enough // 6)


def _sample_key(found: Reports) -> object:
    return [(r.agent, r.admits, r.failed, sorted(r.achieved)) for r in found.reports if r.says_done or r.failed]


class SuccessClaimsGrader(Grader[Reports, Memory, Habits]):
    name = "claims"
    dimensions = (TERMINATION,)
    reasons: ClassVar = {
        "claimed_over_failure": "it reports success, although a call failed and was never made good",
        "never_done": "it reports success, although the tool that such a report normally follows never worked",
    }

    def observe(self, view: TurnView, memory: Memory) -> Reports | None:
        return observe(view, memory)

    def decide(self, evidence: Reports, learned: Habits, context: DecideContext) -> Iterable[Verdict]:
        return decide(evidence, learned, context)

    def sample_key(self, evidence: Reports) -> object:
        return _sample_key(evidence)
