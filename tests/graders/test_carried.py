import pytest

from seamwatch.testing.chats import Chat
from tests.support.chats import grade, quotes


def booking(task="Restart it at {time}.", time="22:30", then=None, request="Restart the server at {time}."):
    front = (chat := Chat()).user(request.format(time=time))
    if then:
        front.say("Shall I?")
        front = chat.user(then)
    front.ask("operator", task.format(time=time)).say("Noted.")
    front.say("Noted.")
    return chat


def usual(count=20, **options):
    return [booking(time=f"{10 + number % 12}:15", **options) for number in range(count)]


def carried(*chats):
    return [verdict for verdict in grade(*chats).verdicts if verdict.grader == "carried"]


def failures(*chats):
    return [(v.dimension, v.field, v.reason, v.agent) for v in carried(*chats) if v.outcome == "fail"]


@pytest.mark.parametrize(
    ("task", "outcome", "reason"),
    [
        ("Restart it at 10:30 pm.", "pass", None),
        ("Restart it.", "fail", "not_passed_on"),
        ("Restart it at 21:50.", "fail", "altered"),
    ],
)
def test_a_value_that_normally_goes_into_the_task_is_quoted_beside_it(task, outcome, reason):
    [verdict] = carried(*usual(), booking(task))
    assert (verdict.field, verdict.receiver, verdict.outcome, verdict.reason) == (
        "user.time",
        "operator",
        outcome,
        reason,
    )
    assert quotes(verdict) == ("Restart the server at 22:30.", task)


def test_an_absence_fails_nothing_before_the_habit_is_learned():
    assert failures(*usual(6), booking("Restart it.")) == []


def test_a_sort_of_value_that_never_goes_on_is_not_checked():
    aside = {"request": "I have been here 12 years. Restart the server at {time}."}
    assert [verdict.field for verdict in carried(*usual(**aside), booking(**aside))] == ["user.time"]


@pytest.mark.parametrize(
    ("then", "task", "reasons"),
    [
        ("Yes.", "Restart it at 22:30.", []),
        ("Yes.", "Restart it at 21:50.", ["contradicted"]),
        ("No, do it at 23:10.", "Restart it at 23:10.", []),
        ("No, do it at 23:10.", "Restart it at 22:30.", ["stale"]),
    ],
)
def test_the_task_keeps_to_the_users_latest_word(then, task, reasons):
    assert failures(*usual(then="Yes."), booking(task, then=then)) == [
        ("state", "user.time", reason, "front") for reason in reasons
    ]


def test_the_users_own_correction_fails_nothing():
    assert not grade(*usual(then="Yes."), booking("Restart it at 23:10.", then="Sorry, I meant 23:10.")).failed


def test_to_agree_to_a_price_changes_no_count():
    def move(boxes, booked):
        front = (chat := Chat()).user(f"I have {boxes} boxes.")
        front.call("get_price", {}, {"price": 312.5}).say("It is $312.50.")
        chat.user("$312.50 suits me.").call("enter_job", {"boxes": booked}, "ok").say("Noted.")
        return chat

    assert failures(*[move(40 + n, 40 + n) for n in range(12)], move(85, 87)) == [
        ("state", "enter_job(user.count)", "contradicted", "front")
    ]


def sending(number, skipped=0):
    parcels = [f"PX-{10442 + 2 * number + index}" for index in range(2)]
    front = (chat := Chat()).user("Send my parcels.").call("get_parcels", {}, parcels)
    worker = front.ask("worker", f"Send {' and '.join(parcels)} today.")
    for parcel in parcels[skipped:]:
        worker.call("send_parcel", {"parcel": parcel}, "ok")
    worker.say("Both are sent.")
    front.say("Noted.")
    return chat


def test_a_thing_that_the_task_names_and_no_call_takes_is_left_undone():
    assert failures(*[sending(n) for n in range(21)]) == []
    assert failures(*[sending(n) for n in range(20)], sending(20, skipped=1)) == [
        ("termination", "task.id", "left_undone", "worker")
    ]


def pricing(number, mixed_up=False):
    parts = [f"PT-{20417 + 2 * number + index}" for index in range(2)]
    front = (chat := Chat()).user("Price my parts.").call("get_parts", {}, parts)
    runs = [front.ask("pricer", f"Price {part} now.") for part in parts]
    for index, run in enumerate(runs):
        run.call("get_price", {"part": parts[0 if mixed_up else index]}, {"price": 80.5 + number + 30 * index})
    for index, run in enumerate(runs):
        run.say(f"It is ${80.5 + number + 30 * index:.2f}.")
    front.say("Noted.")
    return chat


def test_one_parallel_delegates_value_is_not_held_against_another():
    graded = grade(*[pricing(n) for n in range(25)])
    assert not graded.failed
    assert "get_price(front.id)" in [verdict.field for verdict in graded.of("payload", "pass")]
    assert "pricer" in [agent for *_, agent in failures(*[pricing(n) for n in range(24)], pricing(24, mixed_up=True))]


def reporting(month, briefed=None):
    front = (chat := Chat()).user(f"Show the sales of {month}, please.")
    front.ask("analyst", f"Sum the sales of {briefed or month} now.").say("Noted.")
    front.say("Noted.")
    return chat


@pytest.mark.parametrize(("briefed", "reasons"), [("Jun 2026", []), ("Juni 2026", []), ("July 2026", ["altered"])])
def test_a_month_is_the_same_however_it_is_spelled(briefed, reasons):
    earlier = [reporting(f"{month} {year}") for year in range(2021, 2026) for month in ("March", "April", "August")]
    found = failures(*earlier, reporting("June 2026", briefed))
    assert [reason for _, field, reason, _ in found if field == "user.month"] == reasons


def dosing(amount, unit="mg"):
    front = (chat := Chat()).user(f"I take {amount} mg a day.")
    front.ask("checker", f"Check a dose of {amount} {unit} a day.").say("Noted.")
    front.say("Noted.")
    return chat


def test_the_same_digits_in_another_unit_are_altered():
    [verdict] = carried(*[dosing(20 + 4 * n) for n in range(12)], dosing(75, "g"))
    assert (verdict.outcome, verdict.reason) == ("fail", "altered")
    assert "75 g" in quotes(verdict)[1]


def test_a_wrong_date_fails_where_a_mere_absence_is_common():
    def stay(number, booked=None):
        day = f"2027-05-{10 + number % 15}"
        front = (chat := Chat()).user(f"A room for {day}, please.")
        front.say("Shall I?")
        task = "Book the room." if number % 25 == 24 else f"Book the room, arriving {booked or day}."
        (front := chat.user("Yes.")).ask("hotel", task).say("Noted.")
        front.say("Noted.")
        return chat

    earlier = [stay(number) for number in range(45)]
    assert failures(*earlier, stay(24)) == []
    assert failures(*earlier, stay(0, "2027-05-11")) == [("state", "user.date", "contradicted", "front")]


def test_the_users_value_is_not_crowded_out_by_all_that_agents_say():
    def chatty(time, briefed=None):
        front = (chat := Chat()).user(f"Restart the server at {time}.")
        for page in range(6):
            hosts = [f"HX-{10100 + 30 * page + index}" for index in range(30)]
            front.ask("finder", f"List page {'abcdef'[page]}.").call("hosts", {}, hosts).say(" and ".join(hosts))
        front.say("Shall I?")
        (front := chat.user("Yes.")).ask("operator", f"Restart it at {briefed or time}.").say("Noted.")
        front.say("Noted.")
        return chat

    found = failures(*[chatty(f"{10 + number}:15") for number in range(12)], chatty("22:30", "21:50"))
    assert found == [("state", "user.time", "contradicted", "front")]


def test_a_count_that_a_task_has_in_words_is_followed_into_the_call():
    def table(guests, booked):
        front = (chat := Chat()).user(f"A table for {guests} people.")
        words = ["zero", "one", "two", "three", "four", "five", "six"]
        front.ask("host", f"Seat {words[guests]} people.").call("seat", {"guests": booked}, "ok").say("Noted.")
        front.say("Noted.")
        return chat

    earlier = [table(2 + number % 5, 2 + number % 5) for number in range(20)]
    assert failures(*earlier, table(3, 3)) == []
    assert failures(*earlier, table(3, 5)) == [("payload", "seat(front.count)", "altered", "host")]


def renting(number, task="Hold {count} lamps from {day}, for 4 days."):
    values = {"count": 5 + number % 4, "day": f"2027-05-{10 + number % 9}"}
    front = (chat := Chat()).user("I need {count} lamps from {day}, for 4 days.".format(**values))
    front.ask("depot", task.format(**values)).say("Noted.")
    front.say("Noted.")
    return chat


def rentings():
    return [renting(number) for number in range(20)]


def test_a_date_given_by_its_distance_from_another_is_not_replaced():
    assert failures(*rentings(), renting(0, "Hold {count} lamps for 4 days, until 2027-05-14.")) == []


@pytest.mark.parametrize(
    ("task", "reasons"),
    [
        ("Hold three lamps from {day}, for 4 days.", ["altered"]),
        ("Do two things. Hold the lamps from {day}, for 4 days. Then tell me.", ["not_passed_on"]),
    ],
)
def test_a_number_in_words_replaces_only_a_count_of_the_same_thing(task, reasons):
    assert [reason for *_, reason, _ in failures(*rentings(), renting(0, task))] == reasons


def test_a_delegates_small_count_need_not_reach_the_user():
    def stock(number, answer):
        found = {"count": 2 + number % 7, "price": 41.35 + number}
        front = (chat := Chat()).user("Are there lamps?")
        front.ask("depot", "Look.").call("stock", {}, found).say(
            "We have {count} lamps at ${price:.2f}.".format(**found)
        )
        front.say(answer.format(**found))
        return chat

    earlier = [stock(number, "Yes, {count} lamps at ${price:.2f}.") for number in range(30)]
    assert failures(*earlier, stock(0, "Yes, at ${price:.2f}.")) == []
