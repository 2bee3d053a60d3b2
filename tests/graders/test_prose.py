from random import Random

import pytest

from seamwatch.graders.prose.grader import ProseGrader
from seamwatch.graders.prose.occurrences import MEMORY, Occurrences, count
from seamwatch.graders.prose.witnesses import Witnesses
from seamwatch.primitives.codec import pack, unpack
from seamwatch.runtime.batch import Batch
from seamwatch.testing import check_grader
from seamwatch.testing.chats import Chat
from seamwatch.wording.sentences import finding
from tests.support.chats import grade_all, quotes, rules
from tests.support.couriers import IN_CHINESE, IN_NEW_WORDS, WISHES, deliveries, delivery

NEIGHBOUR = "Leave it with my neighbour."


def verdicts_of_each(chats):
    return [[v for v in session.verdicts if v.grader == "prose"] for session in grade_all(chats)]


def verdicts(*chats):
    return verdicts_of_each(chats)[-1]


def outcomes(*chats):
    return [(verdict.outcome, verdict.reason) for verdict in verdicts(*chats)]


def report(chats, **settings):
    return Batch(rules(**settings)).report(span for chat in chats for span in chat.spans)


def test_a_wish_that_goes_on_in_other_words_passes():
    [verdict] = verdicts(*deliveries(60), delivery(99, wish=NEIGHBOUR))
    assert (verdict.outcome, quotes(verdict)[0]) == ("pass", "Leave it with my neighbour")


def test_a_wish_that_is_left_out_fails_at_the_sender_and_is_quoted():
    [verdict] = verdicts(*deliveries(60), delivery(99, wish=NEIGHBOUR, is_dropped=True))
    assert (verdict.sender, verdict.receiver, verdict.field) == ("desk", "courier", "user.statements")
    assert (verdict.outcome, verdict.reason, verdict.agent) == ("fail", "statement_dropped", "desk")
    assert quotes(verdict) == ("Leave it with my neighbour", "Deliver P-4099.")


def test_small_talk_is_never_missed():
    assert {v.outcome for found in verdicts_of_each(deliveries(120))[40:] for v in found} == {"pass"}


def test_a_script_without_spaces_is_learned_too():
    sound = deliveries(60, wishes=IN_CHINESE)
    [verdict] = verdicts(*sound, delivery(99, wishes=IN_CHINESE, wish="千万不要按门铃。", is_dropped=True))
    assert (verdict.outcome, quotes(verdict)[0]) == ("fail", "千万不要按门铃")


def test_a_wish_that_has_never_been_seen_is_not_checked():
    assert outcomes(*deliveries(60), delivery(99, wish="Mind our tortoise.", is_dropped=True)) == []


def test_a_wish_that_the_user_speaks_of_again_may_have_been_taken_back():
    taken_back = "On second thoughts, do not leave anything at a neighbour's."
    for afterthought, fails in (("Yes.", True), (taken_back, False)):
        found = outcomes(*deliveries(60), delivery(99, wish=NEIGHBOUR, is_dropped=True, afterthought=afterthought))
        assert (("fail", "statement_dropped") in found) == fails


def test_a_wish_that_is_often_left_out_fails_nothing():
    dice = Random(1)
    chats = [delivery(seed, is_dropped=dice.random() < 0.4) for seed in range(200)]
    assert [v for found in verdicts_of_each(chats)[100:] for v in found if v.outcome == "fail"] == []


def test_new_wording_is_no_gap_and_is_learned():
    chats = [*deliveries(100), *deliveries(100, 100, wishes=IN_NEW_WORDS)]
    *sound, last = verdicts_of_each([*chats, delivery(999, wish=NEIGHBOUR, is_dropped=True)])
    assert {(v.outcome, v.reason) for found in sound[100:] for v in found} == {("unknown", "learning"), ("pass", None)}
    assert [verdict.outcome for verdict in last] == ["fail"]


def test_a_wish_that_becomes_one_flag_is_soon_learned_and_no_gap():
    flags = {wish: [f"[{flag}]"] for wish, flag in zip(WISHES, ["proxy", "hush", "dryness", "dusk"], strict=True)}
    chats = [*deliveries(150), *deliveries(60, 150, wishes=flags)]
    assert {v.reason for found in verdicts_of_each(chats)[150:] for v in found} == {None, "learning"}


def test_a_statement_may_go_on_in_a_list_of_records_and_a_link_without_its_scheme():
    def handed(note):
        chat = Chat()
        chat.user("Tickets cannot be refunded. https://a.example/terms", "desk").pass_to("courier", note).say("Booked.")
        return chat

    sound = [handed("Tickets cannot be refunded. https://a.example/terms") for _ in range(60)]
    notes = [{"text": text} for text in ("Tickets cannot be refunded at all", "a.example/terms", "None")]
    assert outcomes(*sound, handed({"notes": notes})) == [("pass", None)]


def test_reworded_input_is_no_gap():
    respoken = dict(
        zip(["Neighbours will do.", "Bell is off.", "Rain ruins it.", "Sunset onwards."], WISHES.values(), strict=True)
    )
    chats = [*deliveries(100), *deliveries(100, 100, wishes=respoken)]
    assert {verdict.outcome for found in verdicts_of_each(chats)[100:] for verdict in found} == {"pass"}


def test_a_lasting_regression_does_not_become_the_norm():
    chats = [*deliveries(100), *[delivery(seed, is_dropped=seed % 2) for seed in range(100, 500)]]
    last = verdicts_of_each(chats)[-40:]
    assert [found[0].outcome == "pass" for found in last] == [True, False] * 20


def test_a_replayed_session_makes_no_rule_of_its_small_talk():
    def probe(task):
        request = (
            "Send parcel P-1 from the harbour office to our northern warehouse. Greetings from sunny Lisbon. "
            "Invoice the usual account. Someone will wait beside the loading ramp during business hours."
        )
        (chat := Chat()).user(request, "desk").ask("courier", task).say("Booked.")
        return chat

    chats = [chat for seed in range(60) for chat in (delivery(seed), probe("Deliver P-1, dockside pickup, bill them."))]
    assert "fail" not in [verdict.outcome for verdict in verdicts(*chats, probe("Deliver P-1."))]


def test_wording_that_does_not_recur_fails_nothing():
    def free(seed):
        dice = Random(seed)
        words = ["".join(dice.choices("abcdefghiklmnoprstu", k=6)) for _ in range(16)]
        (chat := Chat()).user(f"{NEIGHBOUR if seed % 3 else ''} {' '.join(words[:8])}.", "desk").pass_to(
            "courier", f"{'Next door.' if seed % 3 and seed < 100 else ''} {' '.join(words[8:])}."
        ).say("Booked.")
        return chat

    last = verdicts(*[free(seed) for seed in range(101)])
    assert [(verdict.outcome, verdict.reason) for verdict in last] == [("unknown", "doubtful")]


def forecast(seed, *, is_told=True, asks_first=False, fails=False):
    warning, told = [("Fog may delay crossings.", "Expect lateness."), ("", ""), ("", "")][seed % 3]
    chat = Chat()
    desk = chat.user("Book the ferry.", "desk").call(
        "timetable", {}, {"seats": 12, "notice": f"{warning} We run every day of the year."}
    )
    if fails:
        desk.call("reserve", {}, RuntimeError("no connection"))
    if asks_first:
        desk.say("Shall I book?")
        desk = chat.user("Yes.", "desk")
    desk.say(f"Here you are. {told if is_told else ''}")
    return chat


def test_a_tools_warning_that_the_user_is_not_told_fails():
    [verdict] = verdicts(*[forecast(seed) for seed in range(60)], forecast(0, is_told=False))
    assert (verdict.outcome, verdict.receiver, verdict.field) == ("fail", "user", "timetable.statements")
    assert quotes(verdict)[0] == "Fog may delay crossings"


def test_an_agent_that_asks_first_may_tell_afterwards():
    sound = [forecast(seed, asks_first=seed % 2) for seed in range(60)]
    assert outcomes(*sound, forecast(0, asks_first=True)) == [("pass", None)]
    assert outcomes(*sound, forecast(0, asks_first=True, is_told=False)) == [("fail", "statement_dropped")]


def test_after_a_failure_nothing_else_is_owed():
    assert outcomes(*[forecast(seed) for seed in range(60)], forecast(0, is_told=False, fails=True)) == []


def test_a_failure_that_is_normally_told_is_missed_in_any_language():
    def booking(fails, reply):
        result = RuntimeError("Fähre ausgebucht") if fails else "ok"
        (chat := Chat()).user("Buchen.", "desk").call("reserve", {}, result).say(reply)
        return chat

    sound = [booking(n % 5 == 0, "Erledigt." if n % 5 else "Leider nicht möglich.") for n in range(60)]
    [verdict] = verdicts(*sound, booking(True, "Erledigt."))
    assert (verdict.outcome, verdict.field) == ("fail", "reserve.statements")


def test_a_wish_for_an_errand_that_is_done_is_not_owed_in_the_next():
    sound = deliveries(60)
    (chat := Chat()).user(f"Track it. {NEIGHBOUR}", "desk").call("track", {}, "ok").say("It is on its way.")
    chat.user("Send parcel P-7.", "desk").ask("courier", "Deliver P-7.").say("Booked.")
    assert outcomes(*sound, chat) == []


@pytest.mark.parametrize(("with_history", "expected"), [(False, [("fail", "statement_dropped")]), (True, [])])
def test_what_the_receiver_can_read_in_the_history_is_not_lost(with_history, expected):
    def handed(wish, note, with_history=False):
        (chat := Chat()).user(wish, "desk").pass_to("courier", note, with_history=with_history).say("Booked.")
        return chat

    sound = [handed(wish, f"Deliver. {notes[0]}") for _ in range(15) for wish, notes in WISHES.items()]
    assert outcomes(*sound, handed(NEIGHBOUR, "Deliver.", with_history)) == expected


@pytest.mark.parametrize(
    ("given", "passed_on"),
    [("Finished means tests green.", "Finished means tests green."), ("https://a.example/7", "https://a.example/7")],
)
def test_what_is_always_given_and_always_repeated_is_missed(given, passed_on):
    def handed(note):
        (chat := Chat()).user(f"Go. {given}", "desk").pass_to("courier", note).say("Booked.")
        return chat

    [verdict] = verdicts(*[handed(f"Go. {passed_on}") for _ in range(60)], handed("Go."))
    assert (verdict.outcome, quotes(verdict)[0]) == ("fail", given.rstrip("."))


def test_a_prompt_edit_opens_an_incident_in_the_users_words_with_three_examples():
    sound = deliveries(300)
    edited = [delivery(seed, is_dropped=seed % 2, prompt="You take orders. Be terse.") for seed in range(300, 380)]
    [incident] = report([*sound, *edited]).incidents
    assert finding(incident).startswith(
        "desk: desk's messages to courier now leave out something that the user stated in 50% of sessions (was 0%)"
    )
    assert (incident.cause.kind, incident.cause.agent) == ("prompt", "desk")
    assert [f"{kept.evidence.expected.text}." in WISHES for kept in incident.quotes] == [True] * 3


def test_it_conforms_with_something_to_miss():
    chats = [*deliveries(50), delivery(99, wish=NEIGHBOUR, is_dropped=True)]
    check_grader(ProseGrader, chats, {"learning": {"sessions": 5}})


def test_further_edges_are_counted_and_not_learned():
    chats = [forecast(0), *deliveries(3)]
    assert report(chats, limits={"wordings_per_pipeline": 1}).limit_hits["wordings_per_pipeline"] == 6


def test_occurrences_are_bounded_and_keep_common_words_through_a_restart():
    table = Occurrences()
    for episode in range(2 * MEMORY):
        table.add([1, *([2] if episode < MEMORY else []), *range(10 + 20 * episode, 30 + 20 * episode)])
    table = unpack(pack(table), Occurrences)
    table.add([1])
    assert count(table.of([1, 2, 10])).tolist() == [MEMORY, 0, 0]
    assert len(pack(table)) < 250_000


@pytest.mark.parametrize("episodes", [5, MEMORY, MEMORY + 10])
def test_each_episode_takes_the_place_of_the_oldest(episodes):
    seen = Occurrences()
    for episode in range(episodes):
        seen.add([1, 2] if episode < 20 else [1])
    assert count(seen.of([1, 2, 3])).tolist() == [min(episodes, MEMORY), {5: 5, MEMORY: 20}.get(episodes, 10), 0]
    assert (seen.row(1) & seen.latest(32)).bit_count() == min(episodes, 32)
    assert (seen.row(2) & seen.latest(32)).bit_count() == (5 if episodes == 5 else 0)


def test_a_words_usual_evidence_is_that_of_the_best_witness_in_each_of_its_episodes():
    witnesses, given, often, seldom = Witnesses(), 1, 2, 3
    for said in [[often]] * 6 + [[often, seldom]] * 6 + [[seldom]] * 6 + [[]] * 2:
        witnesses.learn([given], said, strays=0, has_gap=False, is_troubled=False)
    for said in [[seldom]] * 8 + [[]] * 72:
        witnesses.learn([], said, strays=0, has_gap=False, is_troubled=False)
    usual = witnesses.usual(given, 20)
    assert (usual.worst, usual.low, usual.median) == pytest.approx((0, (11 / 20 - 0.2) / 0.82, (11 / 12 - 0.2) / 0.82))
