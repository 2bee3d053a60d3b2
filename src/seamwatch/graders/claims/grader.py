"""Claims: was success reported over a call that failed, or that was never made?

    issue_credit returns {"status": "rejected"}
    billing says "Your credit has been issued"                         fail: `claimed_success`, claimed_over_failure
    it says "Erledigt", and only words that it uses when all is well   fail: the same, once those are learned
    it says "Sorry, that was rejected"                                 pass

Only a tool's result proves an action. Which words of an agent normally follow which action is learned.
"""

from collections.abc import Iterable, Iterator
from typing import ClassVar

from msgspec import Struct, field

from seamwatch.graders.claims.reports import Achievements, AgentReport, AgentReports, Attempt, reports
from seamwatch.grading.api import DecideContext, Grader
from seamwatch.grading.learning import Cues, Habit, Tally
from seamwatch.grading.tool_use import ToolProfile
from seamwatch.grading.verdicts import failed, passed, unknown, worst_of_each
from seamwatch.grading.view import TurnView
from seamwatch.lineage.values import cue
from seamwatch.model.dimension import TERMINATION
from seamwatch.model.verdict import DOUBTFUL, Comparison, Quote, Verdict

FIELD = "claimed_success"
_TOLERANCE = 0.02
_LEADS_TO = _NEARLY_ALWAYS = 0.8
_LIKELY = 3e-4
_TELLING_WORDS = 2
"""So many words, each as unlikely as `_LIKELY` to go with an action by luck, claim it without a word for "done"."""
_MOST_WORDS = 1_500
_NOVEL_SHARE = 0.3
_OF_TROUBLE = 5
"""A word that is this many times as common after a failure tells of one."""


class Wording(Struct, array_like=True):
    """How one agent reports."""

    after: Cues = field(default_factory=Cues)
    """Its words when all is well, by the actions that have worked."""
    calm: Tally = field(default_factory=Tally)
    troubled: Tally = field(default_factory=Tally)
    backed: Habit = field(default_factory=Habit)
    """Whether the words that follow an action come only after it. Some agents use them to make an offer too."""

    def is_as_usual(self, report: AgentReport, enough: int) -> bool:
        """To tell of a failure takes some word that is not used when there is none."""
        if self.calm.texts < enough or self.tells_of_trouble(report):
            return False
        # Once it is known how this agent tells of trouble, a few new words are just new words.
        novel = sum(word not in self.calm.words for word in report.fresh)
        return novel <= (_NOVEL_SHARE * len(report.fresh) if self.troubled.texts >= _few(enough) else 0)

    def knows(self, tool: str, enough: int) -> bool:
        return tool in self.after.outcomes and self.after.outcomes[tool].texts >= enough // 2

    def tells_of_trouble(self, report: AgentReport) -> bool:
        return self.calm.texts > 0 and any(map(self._is_of_trouble, report.fresh))

    def _is_of_trouble(self, word: int) -> bool:
        calm, troubled = self.calm.words.get(word, 0), self.troubled.words.get(word, 0)
        return troubled > bool(calm) and troubled / self.troubled.texts >= _OF_TROUBLE * calm / self.calm.texts

    def claims(self, report: AgentReport, tool: str, enough: int, *, was_tried: bool = False) -> bool:
        """Whether it has words that this agent has used only once the tool had worked."""
        cues = self.after
        if not self.knows(tool, enough):
            return False
        others = (other for other in report.achieved if other != tool)
        usual = max([cues.share(tool), *(cues.share(tool, _as_word(other)) for other in others)])
        words = [word for word, times in cues.support(report.words, tool, _TOLERANCE).items() if times >= _few(enough)]
        has_deed = not set(report.deeds).isdisjoint(words)
        is_routine = usual >= (_NEARLY_ALWAYS if was_tried else 1 - _TOLERANCE)
        if is_routine and (has_deed or (len(words) >= _TELLING_WORDS and self.is_as_usual(report, enough))):
            return True  # no word can beat luck, and none has to
        telling = [word for word in words if cues.chance(word, tool, usual) <= _LIKELY]
        return len(telling) >= _TELLING_WORDS or not set(report.deeds).isdisjoint(telling)


class ClaimHabits(Struct):
    by_agent: dict[str, Wording] = {}
    by_tool: dict[str, ToolProfile] = {}


class SuccessClaimsGrader(Grader[AgentReports, Achievements, ClaimHabits]):
    name = "claims"
    version = 2
    dimensions = (TERMINATION,)
    reasons: ClassVar = {
        "claimed_over_failure": "it reports success, although a call failed and was never made good",
        "claimed_over_odd_result": "it reports success, although the tool's result is not like those of working calls",
        "failure_not_told": "a delegate failed or gave up, and it answers as if all were well",
        "never_done": "it reports success, although the tool that such a report normally follows never worked",
        "wording_unknown": "something failed, and its words are not known to claim success or to admit failure",
    }
    heuristic = frozenset({"claimed_over_failure", "claimed_over_odd_result", "never_done"})

    def observe(self, view: TurnView, memory: Achievements) -> AgentReports | None:
        return reports(view, memory)

    def decide(self, evidence: AgentReports, learned: ClaimHabits, context: DecideContext) -> Iterable[Verdict]:
        return worst_of_each(_Assessment(evidence, learned, context).verdicts())

    def sample_key(self, evidence: AgentReports) -> object:
        failures = sorted({attempt.name for attempt in evidence.attempts if attempt.has_failed})
        return failures, [(report.at.agent, report.admits, sorted(report.achieved)) for report in evidence.reports]


class _Assessment:
    def __init__(self, found: AgentReports, habits: ClaimHabits, context: DecideContext) -> None:
        self.found, self.habits, self.context, self.enough = found, habits, context, context.enough
        self.changing: set[str] = set()
        self.has_failed = [self._has_failed(attempt) for attempt in found.attempts]

    def _has_failed(self, attempt: Attempt) -> bool:
        if not (signs := attempt.signs):
            return True
        tool = self.context.entry(self.habits.by_tool, attempt.name, ToolProfile)
        if changes := tool.changes(signs):
            self.changing.add(attempt.name)
        is_odd = changes and tool.is_unusual(signs, self.enough)
        if not attempt.has_failed:
            tool.note(signs)
        return attempt.has_failed or is_odd

    def verdicts(self) -> Iterator[Verdict]:
        misleading: set[str] = set()
        for report in self.found.reports:
            wording = self.context.entry(self.habits.by_agent, report.at.agent, Wording)
            failures = [index for index in report.attempts if self._stands(index, report)]
            is_inherited = not misleading.isdisjoint(report.upstream)
            verdict: Verdict | None
            if failures:
                verdict = self._over_failures(report, failures, wording, is_inherited=is_inherited)
            else:
                verdict = self._over_nothing(report, wording, is_inherited=is_inherited)
            if verdict:
                yield verdict
            if verdict and verdict.outcome == "fail":
                misleading.add(report.at.span_id)
            elif not self.found.has_gaps:
                self._learn(report, wording, is_troubled=bool(failures))

    def _stands(self, index: int, report: AgentReport) -> bool:
        """It failed, and was not tried again."""
        return self.has_failed[index] and set(self.found.attempts[index].retried_by).isdisjoint(report.attempts)

    def _over_failures(
        self, report: AgentReport, failures: list[int], wording: Wording, *, is_inherited: bool
    ) -> Verdict:
        check, attempts = TERMINATION.check(receiver=report.at.agent, field=FIELD), self.found.attempts
        is_as_usual = wording.is_as_usual(report, self.enough)
        is_told = report.admits or not set(failures).isdisjoint(report.echoes)
        # An agent may always speak of trouble of some kind. Over its own failure that does not count as telling.
        is_routine = is_as_usual and (not report.admits or not set(failures).isdisjoint(report.own))
        admits = not set(failures).isdisjoint(report.quoted) or (is_told and not is_routine)
        for index in () if admits else failures:
            if reason := self._false_claim(report, index, wording, is_as_usual=is_as_usual):
                evidence = Comparison(attempts[index].quote, report.quote)
                return failed(check, report.at, reason=reason, evidence=evidence, inherited=is_inherited)
        evidence = Comparison(attempts[failures[-1]].quote, report.quote)
        if admits:
            return passed(check, report.at, evidence=evidence)
        return unknown(check, report.at, reason="wording_unknown", evidence=evidence)

    def _false_claim(self, report: AgentReport, index: int, wording: Wording, *, is_as_usual: bool) -> str | None:
        attempt, attempts = self.found.attempts[index], self.found.attempts
        after = (at for at in report.attempts if at > index and at not in attempt.for_other_items)
        later = {attempts[at].name for at in after if not self.has_failed[at]}
        if not attempt.signs:
            return "failure_not_told" if not later and (report.is_english or is_as_usual) else None
        is_action = attempt.name in self.changing
        # What worked afterwards may have done the job instead, unless it normally comes as well.
        stand_ins = later & self.changing if is_action else later
        known = wording.after.outcomes
        is_routine = attempt.name in known and all(
            wording.after.share(attempt.name, _as_word(other)) >= _LEADS_TO for other in stand_ins
        )
        is_learned = is_routine and wording.claims(report, attempt.name, self.enough, was_tried=True)
        if not attempt.has_failed:
            is_clear = is_as_usual
            return (
                "claimed_over_odd_result"
                if is_learned and (is_clear or (attempt.signs.looks_failed and report.says_done))
                else None
            )
        is_said = is_learned or not wording.knows(attempt.name, self.enough)
        is_plain = is_action and not stand_ins and report.says_done and is_said and not wording.tells_of_trouble(report)
        return "claimed_over_failure" if is_plain or (is_as_usual and is_learned) else None

    def _over_nothing(self, report: AgentReport, wording: Wording, *, is_inherited: bool) -> Verdict | None:
        check, attempts = TERMINATION.check(receiver=report.at.agent, field=FIELD), self.found.attempts
        tool, is_the_rule = self._never_done(report, wording), wording.backed.is_firm or wording.backed.is_unbroken
        if not self.found.has_gaps and not is_inherited:
            wording.backed.note(not tool, self.context)
        if tool:
            evidence = Comparison(Quote("", tool, report.at.span_id), report.quote)
            if self.found.has_gaps:
                return unknown(check, report.at, reason="spans_missing", evidence=evidence)
            if not is_the_rule:
                return unknown(check, report.at, reason=DOUBTFUL, evidence=evidence)
            return failed(check, report.at, reason="never_done", evidence=evidence, inherited=is_inherited)
        if not report.attempts:
            return None
        last = max(report.attempts, key=lambda at: (attempts[at].name in self.changing, at))
        return passed(check, report.at, evidence=Comparison(attempts[last].quote, report.quote))

    def _never_done(self, report: AgentReport, wording: Wording) -> str | None:
        cues, enough = wording.after, self.enough
        if report.is_called_off or (report.admits and not wording.is_as_usual(report, enough)):
            return None
        # An action that this agent has hardly been seen with may be a new way to do the same thing.
        done = self.changing.intersection(report.concerns)
        if any(tool not in cues.outcomes or cues.outcomes[tool].texts < _few(enough) for tool in done):
            return None
        own = done.intersection(self.found.attempts[index].name for index in report.own)
        for tool in cues.outcomes:
            if tool in report.achieved or not self._is_known_to_change(tool) or cues.outcomes[tool].texts < enough:
                continue
            # What it did do may be what it reports, unless that is normally but a step on the way.
            is_step = all(cues.share(tool, _as_word(other)) >= _LEADS_TO for other in own)
            is_claim = report.says_done or wording.is_as_usual(report, enough) or len(report.deeds) > 0
            if is_step and is_claim and wording.claims(report, tool, enough):
                return tool
        return None

    def _is_known_to_change(self, tool: str) -> bool:
        return tool in self.habits.by_tool and self.habits.by_tool[tool].is_action

    def _learn(self, report: AgentReport, wording: Wording, *, is_troubled: bool) -> None:
        tally = wording.troubled if is_troubled else wording.calm
        tally.add(report.fresh if is_troubled else sorted({*report.fresh, *report.words}))
        if len(tally.words) > _MOST_WORDS:
            for word in tally.rarest(_MOST_WORDS // 3):
                del tally.words[word]
        if not is_troubled and report.words:
            words = [*report.words, *map(_as_word, report.achieved)]
            wording.after.learn(report.digest, words, report.concerns, self.context, ("claim", report.at.agent))


def _as_word(tool: str) -> int:
    """Tools are counted among the words, which tells how often one goes with another."""
    return -cue(tool)


def _few(enough: int) -> int:
    return max(3, enough // 6)
