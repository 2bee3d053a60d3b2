"""What every registered grader must do."""

from collections import Counter
from functools import cache

import pytest
from msgspec import structs

from seamwatch.graders import GRADERS
from seamwatch.grading.api import DecideContext
from seamwatch.primitives.codec import pack, unpack
from seamwatch.wording.sentences import REASONS
from tests.support import captures
from tests.support.chats import Chat, grade_all, grade_spans, rules
from tests.support.removals import FAULTS, SOUND, Removal

each_grader = pytest.mark.parametrize("grader", GRADERS, ids=lambda grader: grader.name)
COORDINATION = {"payload", "state", "termination", "conflict", "routing", "contention"}
_CONTENT = ("messages", "arguments", "result", "instructions")


@cache
def removals():
    made = [Removal(seed, case) for seed, case in enumerate([*["plain"] * 8, *SOUND, *FAULTS])]
    return made, grade_all([removal.chat for removal in made])


def decide_all(grader, *, restoring):
    learned, verdicts = unpack(pack({}), grader.learned), []
    for grading in (grading for session in removals()[1] for grading in session.gradings):
        if evidence := grading.evidence.get(grader.name):
            context = DecideContext(rules(), grading.pipeline, Counter())
            verdicts += grader.decide(unpack(evidence, grader.evidence), learned, context)
            learned = unpack(pack(learned), grader.learned) if restoring else learned
    return verdicts, pack(learned)


def test_names_are_distinct():
    assert len({grader.name for grader in GRADERS}) == len(GRADERS)


@each_grader
def test_a_restart_between_any_two_turns_changes_nothing(grader):
    assert decide_all(grader, restoring=True) == decide_all(grader, restoring=False)


@each_grader
def test_evidence_holds_no_payload_text(grader):
    for removal, session in zip(*removals(), strict=True):
        evidence = b"".join(grading.evidence.get(grader.name, b"") for grading in session.gradings).lower()
        for secret in (
            removal.van.lower().replace("-", ""),
            str(removal.day)[5:],
            f"{removal.fee:.2f}",
            "piano",
            "depot",
        ):
            assert secret.encode() not in evidence


@each_grader
def test_a_verdict_can_be_checked(grader):
    spans = {span.span_id for removal in removals()[0] for span in removal.chat.spans}
    for verdict in decide_all(grader, restoring=False)[0]:
        assert verdict.span_id in spans
        assert verdict.agent in ("office", "fleet", "accounts", "dispatch")
        assert verdict.reason in REASONS if verdict.outcome != "pass" else not verdict.inherited


def test_without_content_nothing_fails_and_no_payload_passes():
    learning = [Removal(seed).chat for seed in range(8)]
    blind = [Removal(0, case).chat for case in SOUND]
    for span in (span for chat in blind for span in chat.spans):
        span.attributes = {key: value for key, value in span.attributes.items() if not key.endswith(_CONTENT)}
    for session in grade_all([*learning, *blind])[len(learning) :]:
        assert not session.failed
        assert session.of("payload", "unknown")
        assert not session.of("payload", "pass")


def test_the_order_of_spans_does_not_matter():
    spans = [span for removal in removals()[0] for span in removal.chat.spans]
    shuffled = grade_spans([structs.replace(span) for span in (*spans[::-2], *spans[-2::-2])])
    assert [shuffled[r.chat.id].verdicts for r in removals()[0]] == [session.verdicts for session in removals()[1]]


@pytest.mark.parametrize("name", captures.names("*healthy"))
def test_a_sound_run_of_any_framework_fails_nothing(name):
    for session in grade_spans(captures.capture(name)).values():
        assert [v for v in session.verdicts if v.outcome == "fail" and v.dimension in COORDINATION] == []


@pytest.mark.parametrize("odd", ["", "\x00", "[" * 500, "1e999 $1e99 0/0 Feb 30, 0 days ²", "9" * 400, '{"a": 1e999}'])
def test_odd_text_upsets_no_grader(odd):
    chat = Chat()
    for _ in range(2):
        front = chat.user(odd).call("send", odd, odd).call("send", {"n": odd}, RuntimeError(odd))
        front.ask("helper", odd).call("send", {"n": 10**30, "d": "2027-02-30"}, {"n": odd}).say(odd)
        front.say(f"{odd} $5")
    assert grade_all([chat])[0].verdicts


def test_what_is_learned_is_bounded():
    chats = [Chat() for _ in range(6)]
    for number, chat in enumerate(chats):
        chat.user("Take 4411.").call(f"send_{number}", {"n": 4411}, "ok").say("Done.")
    gradings = [grading for session in grade_all(chats) for grading in session.gradings]
    context = DecideContext(rules(limits={"habits_per_table": 2}), gradings[0].pipeline, Counter())
    state = next(grader for grader in GRADERS if grader.name == "state")
    links = state.learned()
    for evidence in filter(None, (grading.evidence.get("state") for grading in gradings)):
        list(state.decide(unpack(evidence, state.evidence), links, context))
    assert (len(links.by_pair), context.limit_hits["habits_per_table"]) == (2, 4)
