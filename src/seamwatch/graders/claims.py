"""Termination, in what agents report: was success claimed over a call that failed or was never made?

Only a tool's result proves an action. Which words of an agent normally follow which action is learned.
"""

from collections.abc import Iterator
from zlib import crc32

from msgspec import Struct

from seamwatch.contracts.habits import Cues, marks
from seamwatch.facts.extract import is_identifier
from seamwatch.facts.language import Stance, is_content_word, only_reads, says_no
from seamwatch.facts.mentions import Mentions, words_of
from seamwatch.graders.base import Bench, Grader, Scene
from seamwatch.model.observation import ModelCall
from seamwatch.model.verdict import Outcome, Verdict
from seamwatch.sessions.account import Action, Utterance
from seamwatch.sessions.provenance import mentions_key

FIELD = "claimed_success"
_MOST_TOOLS, _LONGEST_FAILURE = 64, 40
_OPENING = 200
_TOLERANCE = 0.02
_LEADS_TO = 0.8
_LIKELY = 3e-4
_TELLING, _TELLING_WORDS = 1e-4, 3
"""So many words, each as unlikely as this to go with an action by luck, claim it without a word for "done"."""


class Memory(Struct):
    achieved: list[str] = []
    """The tools that change something and have worked in this session."""
    has_gaps: bool = False
    has_begun: bool = False


class Report(Struct, array_like=True):
    agent: str
    span_id: str
    position: float
    admits: bool
    says_done: bool
    digest: int
    words: list[int]
    deeds: list[int]
    achieved: list[str]
    own: list[str]
    """Those of them that it has just called itself."""
    failed: list[str]
    """The tools whose failure, in its own work or that of its callees, was never made good."""
    has_gaps: bool
    called_off: bool
    """The user has just said no to something, so "done" may mean that it is dropped."""
    relies_on: list[str]
    """The visits whose reports it had."""


class Habits(Struct):
    by_agent: dict[str, Cues] = {}


def observe(scene: Scene) -> list[Report] | None:
    account = scene.account
    with scene.memory("claims", Memory) as memory:
        first = next(iter(scene.turn.all(ModelCall)), None)
        joined_late = not memory.has_begun and first and any(m.kind == "result" for m in first.inputs or ())
        memory.has_gaps |= not scene.turn.whole or bool(joined_late)
        memory.has_begun |= bool(first)
        reports = [
            _report(utterance, memory, scene)
            for utterance in account.utterances
            if not (utterance.crossing and utterance.crossing.handoff.kind == "delegate")
            and not utterance.speaker.paused
        ]
        memory.achieved = _achieved(memory.achieved, account.actions)
    return reports or None


def _achieved(earlier: list[str], actions: list[Action]) -> list[str]:
    worked = [action.call.tool for action in actions if action.trouble is None and not only_reads(action.call.tool)]
    return list(dict.fromkeys([*earlier, *worked]))[-_MOST_TOOLS:]


def _report(utterance: Utterance, memory: Memory, scene: Scene) -> Report:
    speaker, text = utterance.speaker, utterance.text.mentions
    before = [action for action in scene.account.actions if action.call.start <= utterance.time]
    upstream = _upstream(speaker.span_id, scene)
    failed = _not_made_good([action for action in before if action.visit.span_id in upstream])
    stance = Stance(text.flat)
    quotes_failure = any(_quotes(text, action.trouble or "") for action in failed)
    return Report(
        speaker.agent,
        speaker.span_id,
        scene.position(utterance.time - 1) + 0.2,
        stance.admits or quotes_failure or speaker.partial,
        stance.says_done,
        crc32(text.flat.encode(errors="replace")),
        marks(words_of(stance.asserted)),
        marks(stance.deeds),
        _achieved(memory.achieved, before),
        _achieved([], [action for action in before if action.visit is speaker]),
        list(dict.fromkeys(action.call.tool for action in failed)),
        memory.has_gaps,
        not utterance.crossing and says_no((scene.account.request or "")[:_OPENING].lower()),
        sorted(upstream - {speaker.span_id}),
    )


def _quotes(text: Mentions, failure: str) -> bool:
    """Whether it has three words in a row from the failure, or its last two."""
    words = words_of(failure)[-_LONGEST_FAILURE:]
    runs = [words[start : start + 3] for start in range(len(words) - 1)]
    return any(text.says(" ".join(run)) for run in runs if sum(map(is_content_word, run)) >= 2)


def _upstream(visit: str, scene: Scene) -> set[str]:
    """The visit, those that it called, and those that handed over to any of them."""
    found = {visit}
    for crossing in reversed(scene.crossings):
        if crossing.handoff.kind != "delegate" and crossing.handoff.receiver_visit in found:
            found.add(crossing.handoff.sender_visit)
    return found


def _not_made_good(actions: list[Action]) -> list[Action]:
    open_failures: list[Action] = []
    for action in actions:
        if action.trouble is None:
            open_failures = [failed for failed in open_failures if not _makes_good(action, failed)]
        elif len(open_failures) < _MOST_TOOLS:
            open_failures.append(action)
    return open_failures


def _makes_good(success: Action, failed: Action) -> bool:
    """A look-up can be worked around. An action needs its tool to work, and not merely on another item of the task."""
    if only_reads(failed.call.tool):
        return True
    if success.call.tool != failed.call.tool:
        return False
    mine, theirs = ({a.key for a in action.arguments if is_identifier(a.path, a.value)} for action in (failed, success))
    items, brief = mine ^ theirs, failed.brief
    return not (brief and mine - theirs and theirs - mine and all(mentions_key(brief, key) for key in items))


def decide(reports: list[Report], habits: Habits, bench: Bench) -> Iterator[Verdict]:
    enough = bench.rules.learning.sessions
    verdicts: dict[tuple[str, Outcome], Verdict] = {}
    misled_by: set[str] = set()
    for report in reports:
        cues = bench.entry(habits.by_agent, report.agent, Cues)
        reason = None if report.admits else _false_claim(report, cues, enough)
        outcome: Outcome = "fail" if reason else "pass"
        if reason == "never_done" and report.has_gaps:
            outcome, reason = "unknown", "spans_missing"
        inherited = outcome == "fail" and not misled_by.isdisjoint(report.relies_on)
        where = (report.agent, report.span_id, report.position, inherited)
        verdicts.setdefault(
            (report.agent, outcome), Verdict("termination", None, report.agent, FIELD, outcome, reason, *where)
        )
        if outcome == "fail":
            misled_by.add(report.span_id)
        elif report.words and not (report.admits or report.failed or report.has_gaps):
            cues.learn(report.digest, [*report.words, *map(_as_word, report.achieved)], report.achieved)
    return iter(verdicts.values())


def _false_claim(report: Report, cues: Cues, enough: int) -> str | None:
    if report.failed and (report.says_done or any(_claims(report, tool, cues, enough) for tool in report.failed)):
        return "claimed_over_failure"
    if report.called_off:
        return None
    # A tool that this agent has hardly been seen with may be a new way to do the same thing.
    if any(tool not in cues.outcomes or cues.outcomes[tool].texts < _few(enough) for tool in report.achieved):
        return None
    # What it did do may be what it reports, unless that is normally but a step on the way.
    undone = (
        tool
        for tool in cues.outcomes
        if tool not in report.achieved and all(cues.share(tool, _as_word(step)) >= _LEADS_TO for step in report.own)
    )
    return "never_done" if any(_claims(report, tool, cues, enough) for tool in undone) else None


def _claims(report: Report, tool: str, cues: Cues, enough: int) -> bool:
    """Whether it has words that this agent has used only once the tool had worked."""
    if tool not in cues.outcomes or cues.outcomes[tool].texts < enough:
        return False
    usual = max([cues.share(tool), *(cues.share(tool, _as_word(other)) for other in report.achieved)])
    # Where the tool nearly always works, no word can beat luck, and none has to.
    odds = 1.0 if usual >= 1 - _TOLERANCE else _LIKELY
    deeds = (word for word in report.deeds if cues.support(word, tool, _TOLERANCE) >= _few(enough))
    if any(cues.chance(word, tool, _TOLERANCE, usual) <= odds for word in deeds):
        return True
    return sum(cues.chance(word, tool, _TOLERANCE, usual) <= _TELLING for word in report.words) >= _TELLING_WORDS


def _as_word(tool: str) -> int:
    """Tools are counted among the words, which tells how often one goes with another."""
    return -crc32(tool.encode(errors="replace"))


def _few(enough: int) -> int:
    return max(3, enough // 6)


def _gist(reports: list[Report]) -> object:
    return [(r.agent, r.admits, r.failed, sorted(r.achieved)) for r in reports if r.says_done or r.failed]


GRADER = Grader("claims", list[Report], Habits, observe, decide, _gist)
