from dataclasses import dataclass

from seamwatch.grading.learning import Habit


@dataclass
class Pace:
    enough: int = 30
    sessions: int = 0


def habit_after(*outcomes):
    habit, pace = Habit(), Pace()
    for held in outcomes:
        pace.sessions += 1
        habit.note(held, pace)
    return habit


def test_a_habit_is_firm_once_it_has_held_enough_times():
    assert not habit_after(*[True] * 29).is_firm
    assert habit_after(*[True] * 30).is_firm


def test_one_that_came_of_early_luck_is_dropped():
    assert not habit_after(*[True] * 40, False, *[True] * 5, False).is_firm


def test_a_rare_breach_is_outgrown():
    assert habit_after(False, *[True] * 200).is_firm


def test_one_that_is_broken_now_and_then_is_usual_and_never_firm():
    habit = habit_after(*([False] + [True] * 19) * 200)
    assert (habit.is_usual, habit.is_firm) == (True, False)


def test_a_settled_one_survives_a_lasting_regression():
    assert habit_after(*[True] * 300, *[False] * 5_000).is_firm


def test_a_regression_after_a_long_clean_run_is_not_taken_for_the_end_of_luck():
    assert habit_after(*[True] * 100, *[False, True, True] * 200).is_firm
