"""`explain`: can a person check a verdict at a glance?"""

import pytest
from click.testing import CliRunner

from seamwatch.cli import main
from seamwatch.testing import Chat
from tests.support.recordings import save

CONFIG = """
contracts:
  - edges: [{sender: clerk, receiver: payer, vocabularies: {decision: [approve, deny]}}]
assertions: [{id: receipt, require: {tool: send_receipt}}]
"""


@pytest.fixture
def explain(tmp_path):
    def explain(chat):
        (config := tmp_path / "config.yaml").write_text(CONFIG)
        spans = save(chat.spans, tmp_path / "spans.binpb")
        result = CliRunner().invoke(main, ["explain", chat.id, spans, "--config", str(config)])
        assert result.exit_code == 0, result.output
        return " ".join(result.output.split())

    return explain


def claim(decision, payment="paid in full"):
    clerk = (chat := Chat()).user("Pay my claim.", "clerk").call("get_claim", {"of": "me"}, "a broken window")
    clerk.pass_to("payer", {"decision": decision}).call("pay", {"to": "me"}, payment).say("That is all.")
    return chat


def is_in_order(output, *pieces):
    for piece in pieces:
        _, found, output = output.partition(piece)
        assert found, piece
    return True


def test_a_sound_session_shows_its_calls_results_and_replies_in_order_and_a_pass_its_evidence(explain):
    assert is_in_order(
        explain(claim("approve")),
        "user said Pay my claim.",
        "clerk called get_claim",
        "result a broken window",
        "clerk said",
        "clerk → payer (transfer)",
        "pass vocabulary.decision “approve or deny” (config) → “decision: approve” (clerk)",
        "payer called pay",
        "result paid in full",
        "payer said That is all.",
    )


def test_each_failure_stands_under_its_step_with_both_sides(explain):
    assert is_in_order(
        explain(claim("approved", OSError("the bank is closed"))),
        "clerk → payer",
        "fail vocabulary.decision outside vocabulary: its value is not among the declared ones",
        "expected “approve or deny” (config) found “decision: approved” (clerk)",
        "payer called pay",
        "raised OSError: the bank is closed",
        "fail error: its last attempt raised an error",
        "payer said",
        "fail assertion receipt",
        "send_receipt",
        "found nothing (payer)",
    )


def test_a_delegates_work_comes_between_the_call_and_the_answer(explain):
    front = (chat := Chat()).user("Where is my order?")
    front.ask("depot", "Find it.").call("track", {}, "in Lyon").say("It has reached Lyon.")
    front.say("Lyon.")
    steps = ("front called ask_depot", "front → depot", "depot called track", "depot said", "depot → front (return)")
    assert is_in_order(explain(chat), *steps, "front said Lyon.")
