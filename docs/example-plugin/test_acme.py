from pathlib import Path

from seamwatch_acme import Acme, LengthGrader

from seamwatch.testing import Chat, check_dialect, check_grader, grade


def answering(words):
    chat = Chat()
    chat.user("Where is my order?").say("soon " * words)
    return chat


def test_a_long_answer_fails():
    assert grade(answering(300)).failures("style") == [("length", "too_long", "front")]


def test_the_grader_conforms():
    check_grader(LengthGrader, [answering(5), answering(300)])


def test_the_dialect_conforms():
    check_dialect(Acme, Path(__file__).with_name("run.json"))
