from seamwatch.testing.chats import Chat
from tests.support.chats import grade, quotes

PATH, NOT_FOUND = "/data/a41.json", "Error: no such file"


def guesses(note, *reads, fetched=PATH):
    fetcher = (chat := Chat()).user("Sum it up.", "fetcher").call("download", {}, {"file_path": fetched})
    analyst = fetcher.pass_to("analyst", note)
    for path, result in reads:
        analyst.call("read_file", {"file_path": path}, result)
    analyst.say("That is all.")
    return [(v.outcome, v.reason, v.agent, *quotes(v)) for v in grade(chat).verdicts if v.grader == "guesses"]


def test_a_vain_guess_is_the_fault_of_the_sender_that_kept_the_path():
    assert guesses("I have the data.", ("/tmp/results.json", NOT_FOUND)) == [
        ("fail", "guessed", "fetcher", f"file_path: {PATH}", f"/tmp/results.json → {NOT_FOUND}")
    ]


def test_it_is_the_receivers_fault_if_it_was_told():
    [found] = guesses(f"It is in {PATH}.", ("/tmp/results.json", NOT_FOUND))
    assert found[:3] == ("fail", "guessed", "analyst")


def test_the_path_that_was_handed_on_passes():
    assert guesses(f"It is in {PATH}.", (PATH, "Rows.")) == [
        ("pass", None, "analyst", f"file_path: {PATH}", f'{{"file_path": "{PATH}"}}')
    ]


def test_a_guess_that_is_made_good_or_that_nobody_could_have_spared_does_not_fail():
    assert [found[0] for found in guesses("Go on.", ("/tmp/results.json", NOT_FOUND), (PATH, "Rows."))] == ["pass"]
    assert guesses("Go on.", ("/tmp/results.json", NOT_FOUND), fetched=None) == []
