"""What each agent reported in a turn, beside what its calls and its delegates had come to by then."""

from zlib import crc32

from msgspec import Struct

from seamwatch.grading.learning import marks
from seamwatch.grading.tool_use import ResultSigns, signs_of
from seamwatch.grading.verdicts import Place
from seamwatch.grading.view import TurnView
from seamwatch.lineage.activity import Action, Utterance
from seamwatch.lineage.quotes import quote
from seamwatch.lineage.values import find_in
from seamwatch.model.limits import LONG_SESSION, LONG_TURN
from seamwatch.model.observation import ModelCall, Visit
from seamwatch.model.verdict import Quote
from seamwatch.primitives.lazy import lazy
from seamwatch.text.english import content_words, gives_up, says_no
from seamwatch.text.parsed import read
from seamwatch.text.words import words_of

_MOST_STEPS, _MOST_TOOLS = 64, 64
_OPENING, _LONGEST_INPUT = 200, 20_000
_LONGEST_FAILURE = 40
_ALIKE = 0.25


class Achievements(Struct, array_like=True):
    tools: list[str] = []
    """Those that have worked in this session."""
    has_gaps: bool = False
    has_begun: bool = False


class Attempt(Struct, array_like=True):
    """A call of a tool, or a delegate that failed or gave up."""

    name: str
    quote: Quote
    has_failed: bool
    signs: ResultSigns | None
    """None for a delegate."""
    retried_by: list[int]
    """The later attempts at the same thing."""
    for_other_items: list[int] = []
    """The later calls of its tool for another item of the task, which cannot have done its job."""


class AgentReport(Struct, array_like=True):
    at: Place
    quote: Quote
    """Its claim, its admission, or else its start."""
    attempts: list[int]
    """Those before it, in its own work or upstream of it."""
    own: list[int]
    achieved: list[str]
    """The tools that had worked by then, anywhere in the session."""
    upstream: list[str]
    digest: int
    words: list[int]
    """The marks of the words that it states."""
    fresh: list[int]
    """Of all its words and admissions, but for those that it repeats from its task or from results."""
    deeds: list[int]
    admits: bool
    says_done: bool
    echoes: list[int]
    """The attempts with whose result it has words in common."""
    quoted: list[int]
    """And those whose result it quotes."""
    is_called_off: bool
    """The user has just said no to something, so "done" may mean that it is dropped."""
    is_english: bool
    by_others: list[str] = []
    """For a delegate, those of `achieved` that were no part of its work. They may come before or after it by chance."""

    @property
    def concerns(self) -> list[str]:
        return [tool for tool in self.achieved if tool not in self.by_others]


class AgentReports(Struct, array_like=True):
    attempts: list[Attempt]
    reports: list[AgentReport]
    has_gaps: bool


def reports(view: TurnView, memory: Achievements) -> AgentReports | None:
    if not memory.has_begun and (calls := view.turn.all(ModelCall)):
        # Results in the very first request are from turns that we did not see.
        memory.has_gaps |= any(message.kind == "result" for message in calls[0].inputs or ())
        memory.has_begun = True
    memory.has_gaps |= not view.turn.whole or view.is_resumed
    work = _Attempts(view, memory.tools)
    said = (u for u in view.activity.utterances if not (u.is_task or u.speaker.paused or u.speaker.partial))
    found = [work.report(utterance) for utterance in said]
    memory.tools = work.achieved(view.turn.end)
    view.activity.note_limit(LONG_SESSION, is_full := len(memory.tools) == _MOST_TOOLS)
    memory.has_gaps |= is_full  # or one that is forgotten would count as never called
    return AgentReports(work.attempts, found, memory.has_gaps) if found else None


class _Attempts:
    def __init__(self, view: TurnView, earlier: list[str]) -> None:
        self.view, self.earlier = view, earlier
        delegates = [visit for visit in view.turn.all(Visit) if visit.caller and self._has_nothing(visit)]
        steps: list[Action | Visit] = [*view.activity.actions, *delegates]
        view.activity.note_limit(LONG_TURN, len(steps) > _MOST_STEPS)
        self.steps = sorted(steps, key=_time)[-_MOST_STEPS:]
        self.attempts = [self._attempt(index) for index in range(len(self.steps))]

    def achieved(self, time: int) -> list[str]:
        worked = (a.call.tool for a in self.view.activity.actions if a.trouble is None and a.call.start <= time)
        return list(dict.fromkeys([*self.earlier, *worked]))[-_MOST_TOOLS:]

    def _attempt(self, index: int) -> Attempt:
        step = self.steps[index]
        if isinstance(step, Visit):
            said = (step.failure.message or step.failure.type) if step.failure else step.output or ""
            return Attempt(step.agent, quote(said, step.agent, step.span_id), True, None, [])
        call, later = step.call, list(enumerate(self.steps[index + 1 :], index + 1))
        retries = [at for at, other in later if isinstance(other, Action) and _is_retry(other, step)]
        failed = later if step.trouble is not None else ()
        others = [at for at, other in failed if isinstance(other, Action) and _is_for_another_item(other, step)]
        result = quote(step.trouble or call.result or "", call.tool, call.span_id)
        return Attempt(call.tool, result, step.trouble is not None, signs_of(step), retries, others)

    def report(self, said: Utterance) -> AgentReport:
        view, speaker, text = self.view, said.speaker, said.text.mentions
        upstream, stance = view.activity.upstream(speaker.span_id), said.text.stance
        before = [at for at, step in enumerate(self.steps) if _time(step) <= said.time and _owner(step) in upstream]
        before = [at for at in before if not self._is_asked_again(at, said.time)]
        briefing = view.activity.briefings.get(speaker.span_id)
        task = briefing.messages[-1] if briefing and briefing.messages else view.activity.request or ""
        actions = {at: step for at in before if isinstance(step := self.steps[at], Action)}
        inputs = [task, *view.lineage.requests, *(action.call.arguments or "" for action in actions.values())]
        given, words = set().union(*map(_words, inputs)), content_words(text.wording)
        results = {at: _words(a.trouble or a.call.result or "") for at, a in actions.items()}
        own = set(words)
        echoed = {at: (own & found) - given for at, found in results.items()}
        admissions = stance.admissions(read(task).mentions.flat)
        known = given.union(*(found for at, found in echoed.items() if not self.attempts[at].has_failed))
        return AgentReport(
            at=view.place_of_words(said),
            quote=quote(said.text.text, speaker.agent, speaker.span_id, around=stance.telling_words),
            attempts=before,
            own=[at for at in before if _owner(self.steps[at]) == speaker.span_id],
            achieved=self.achieved(said.time),
            upstream=sorted(upstream - {speaker.span_id}),
            digest=crc32(text.flat.encode(errors="replace")),
            words=marks(word for word in content_words(stance.asserted) if word in own),
            fresh=marks([*admissions, *(word for word in reversed(words) if word not in known)]),
            deeds=marks(stance.deeds),
            admits=bool(admissions),
            says_done=stance.says_done,
            echoes=[at for at, found in echoed.items() if len(found) > 1 or (found and found == results[at] - given)],
            quoted=[at for at in actions if any(map(text.says, self._quotable[at]))],
            is_called_off=not said.crossing and says_no((view.activity.request or "")[:_OPENING].lower()),
            is_english=stance.is_english,
            by_others=self._by_others(speaker, upstream) if speaker.caller else [],
        )

    def _by_others(self, delegate: Visit, upstream: set[str]) -> list[str]:
        actions = self.view.activity.actions
        own = {a.call.tool for a in actions if a.visit.agent == delegate.agent or a.call.visit in upstream}
        return sorted({action.call.tool for action in actions} - own)

    @lazy
    def _quotable(self) -> dict[int, list[str]]:
        return {
            at: [] if self._informs(at) else _quotable_runs(step.trouble or step.call.result or "")
            for at, step in enumerate(self.steps)
            if isinstance(step, Action)
        }

    def _informs(self, index: int) -> bool:
        attempt = self.attempts[index]
        return not attempt.has_failed and bool(attempt.signs and attempt.signs.informs)

    def _is_asked_again(self, index: int, time: int) -> bool:
        """A delegate's failure is made good by whatever its caller then gets from another attempt."""
        step = self.steps[index]
        return isinstance(step, Visit) and any(
            other.caller == step.caller
            and step.end <= other.start
            and other.end <= time
            and not self._has_nothing(other)
            for other in self.view.turn.all(Visit)
        )

    def _has_nothing(self, visit: Visit) -> bool:
        """One whose last call worked may say that it cannot confirm something, and that is a finding."""
        if visit.failure or visit.paused or visit.output is None:
            return visit.failure is not None
        own = [action for action in self.view.activity.actions if action.call.visit == visit.span_id]
        return gives_up(visit.output[:_OPENING].lower()) and (not own or own[-1].looks_failed)


def _time(step: Action | Visit) -> int:
    return step.end if isinstance(step, Visit) else step.call.start


def _owner(step: Action | Visit) -> str:
    return step.caller if isinstance(step, Visit) else step.call.visit


def _words(text: str) -> frozenset[bytes]:
    return read(text[:_LONGEST_INPUT]).vocabulary


def _quotable_runs(failure: str) -> list[str]:
    """To quote a failure is to say four of its words in a row, or all of a shorter one."""
    words, written = words_of(failure)[-_LONGEST_FAILURE:], f" {failure.lower().replace('-', ' ')}"
    runs = [words[start : start + 4] for start in range(max(1, len(words) - 3))]
    # Paths and numbers are in the report of a success too.
    return [" ".join(run) for run in runs if "".join(run).isalpha() and f" {' '.join(run)}" in written]


def _is_for_another_item(later: Action, first: Action) -> bool:
    if later.call.tool != first.call.tool or not ((ours := first.ids) and (theirs := later.ids)):
        return False
    items = [value for key, value in (ours | theirs).items() if (key in ours) != (key in theirs)]
    is_other = ours.keys() - theirs.keys() and theirs.keys() - ours.keys()
    return bool(is_other and first.briefing and all(find_in(first.briefing.mentions, item) for item in items))


def _is_retry(later: Action, first: Action) -> bool:
    """The same tool for the same purpose: not for another item of the task, nor with quite another command."""
    if later.call.tool != first.call.tool or _is_for_another_item(later, first):
        return False
    words, others = first.argument_words, later.argument_words
    shared = len(words & others)
    return len(words) <= 2 or len(others) <= 2 or shared >= _ALIKE * (len(words) + len(others) - shared)
