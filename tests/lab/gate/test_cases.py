"""`gate --cases`: a mended release passes and a faulty one fails, whatever state the baseline is in."""

import msgspec
import pytest
from click.testing import CliRunner

from seamwatch.cli import main
from seamwatch.config.rules import Rules
from seamwatch.lab.frozen_grading import FrozenGrading
from seamwatch.lab.gate.result import GateResult
from seamwatch.lab.recordings import record
from seamwatch.model.incident import Counts
from seamwatch.model.regression import RegressionCase
from seamwatch.model.session import Session
from seamwatch.model.verdict import Check, Sample
from seamwatch.redaction import redact_turn
from seamwatch.testing import Chat
from tests.support.couriers import deliveries
from tests.support.recordings import recorded, save

CURRENCY = Check("payload", "front", "payer", "lookup.currency")
AMOUNT = Check("payload", "front", "payer", "lookup.amount")
STATEMENTS = Check("payload", "desk", "courier", "user.statements")
FAULTS = {"dropped": CURRENCY, "altered": AMOUNT, "renamed": AMOUNT}


def spans_of(chats):
    return [span for chat in chats for span in chat.spans]


def order(number, *faults, payer="payer"):
    found = {"order": f"OR-{7000 + number}", "amount": 120.25 + number, "currency": ("EUR", "GBP")[number % 2]}
    if "renamed" in faults:
        found["total_cents"] = round(found.pop("amount") * 100)
    if "unpriced" in faults:
        del found["currency"]
    note = {name: value for name, value in found.items() if name != "currency" or "dropped" not in faults}
    if "altered" in faults:
        note["amount"] += 400
    (chat := Chat()).user("Pay my order.").call("lookup", {}, found).pass_to(payer, note).say("Thanks.")
    return chat


def orders(count, *faults, **how):
    return [order(number, *faults, **how) for number in range(count)]


def case_of(faulty, sound, check, rules=None):
    """The case as `export cases` writes it, with the verdicts that the monitor gave."""
    turns, rules = [], rules or Rules()
    ((session,),) = record(faulty.spans, rules, on_turn=turns.append).by_pipeline.values()
    run = FrozenGrading(rules, "desk", recorded(spans_of(sound), rules)).grade(session)
    assert check in run.failed
    kept = Session(run.id, session.gradings[0].pipeline, [redact_turn(turn) for turn in turns])
    return RegressionCase(
        incident="a41f09", pipeline="desk", check=check, before=Counts(500, 5), sample=Sample(kept, run.verdicts)
    )


def field_case(fault):
    return case_of(order(99, fault), orders(30), FAULTS[fault])


@pytest.fixture(scope="module")
def statement_case():
    return case_of(deliveries(1, 300, is_dropped=True)[0], deliveries(60), STATEMENTS)


@pytest.fixture
def gate(tmp_path):
    def gate(case, candidate, baseline=(), config="{}"):
        (cases := tmp_path / "cases.jsonl").write_bytes(msgspec.json.encode(case))
        (settings := tmp_path / "config.yaml").write_text(config)
        words = [save(spans_of(candidate), tmp_path / "new.binpb"), "--cases", cases, "--config", settings]
        words += ["--baseline", save(spans_of(baseline), tmp_path / "old.binpb")] if baseline else []
        result = CliRunner().invoke(main, ["gate", *map(str, words), "--format", "json"])
        (pipeline,) = msgspec.json.decode(result.stdout, type=GateResult).pipelines
        assert result.exit_code == (pipeline.status == "fail")
        return pipeline

    return gate


def said(result, check):
    (finding,) = (finding for finding in result.findings if finding.check == check)
    assert finding.message.startswith("Incident a41f09: ") and f"`{check.field}`" in finding.message
    return finding.status, finding.message


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize(("sound", "faulty"), [(0, 0), (20, 0), (6, 14), (2, 18), (0, 20)])
def test_a_case_proves_that_its_field_is_needed(gate, fault, sound, faulty):
    case, baseline = field_case(fault), [*orders(faulty, fault), *orders(sound)]
    assert gate(case, orders(20), baseline).status == "pass"
    for candidate in (orders(20, fault), [*orders(14), *orders(6, fault)]):
        assert said(gate(case, candidate, baseline), case.check)[0] == "fail"


def test_a_field_needs_neither_a_kept_session_nor_runs_to_learn_from(gate):
    case = RegressionCase(incident="a41f09", pipeline="desk", check=CURRENCY)
    assert gate(case, orders(2)).status == "pass"
    assert said(gate(case, orders(2, "dropped")), CURRENCY)[0] == "fail"


def test_a_single_run_with_the_fault_is_no_pass(gate):
    status, message = said(gate(field_case("dropped"), orders(1, "dropped")), CURRENCY)
    assert status == "inconclusive" and "more runs would tell" in message


def test_a_field_that_its_source_has_only_at_times_is_needed_only_then(gate):
    assert gate(field_case("dropped"), [*orders(10), *orders(10, "unpriced")]).status == "pass"
    assert said(gate(field_case("dropped"), orders(20, "unpriced")), CURRENCY)[0] == "fail"


def test_a_release_that_mends_one_field_and_drops_another_fails_for_that_one_alone(gate):
    result = gate(field_case("renamed"), orders(20, "dropped"), orders(20, "renamed"))
    assert [finding.check for finding in result.findings if finding.status == "fail"] == [CURRENCY]
    assert any("not compared: payload `lookup.total_cents`" in finding.message for finding in result.findings)


def test_a_contract_may_spell_the_field_another_way(gate):
    config = "contracts: [{edges: [{sender: front, receiver: payer, needs: currency}]}]"
    assert gate(field_case("dropped"), orders(10), config=config).status == "pass"
    result = gate(field_case("dropped"), orders(10, "dropped"), config=config)
    assert said(result, Check("payload", "front", "payer", "currency"))[0] == "fail"


def test_runs_that_never_cross_the_edge_show_nothing(gate):
    status, message = said(gate(field_case("dropped"), orders(10, payer="cashier")), CURRENCY)
    assert status == "inconclusive" and "asked of no candidate run" in message


def test_a_mended_candidate_teaches_the_check_that_a_faulty_baseline_cannot(gate, statement_case):
    assert gate(statement_case, deliveries(40, 100), deliveries(30, 200, is_dropped=True)).status == "pass"


def test_a_learned_check_fails_when_its_fault_is_back(gate, statement_case):
    assert said(gate(statement_case, deliveries(20, 100, is_dropped=True), deliveries(60)), STATEMENTS)[0] == "fail"


@pytest.mark.parametrize(("runs", "is_dropped"), [(3, False), (20, True)])
def test_a_check_that_the_runs_cannot_teach_is_inconclusive(gate, statement_case, runs, is_dropped):
    status, message = said(gate(statement_case, deliveries(runs, 100, is_dropped=is_dropped)), STATEMENTS)
    assert status == "inconclusive" and f"not learned again from the {runs} candidate runs" in message


def test_a_learned_check_without_a_kept_session_is_inconclusive(gate, statement_case):
    status, message = said(gate(msgspec.structs.replace(statement_case, sample=None), deliveries(40)), STATEMENTS)
    assert status == "inconclusive" and "no kept session" in message


@pytest.mark.parametrize(
    "config",
    ["graders: {payload: {enabled: false}}", "contracts: [{edges: [{sender: front, receiver: '*', needs: x}]}]"],
)
def test_a_config_that_hides_a_field_fails_however_few_the_runs(gate, config):
    status, message = said(gate(field_case("dropped"), orders(2), config=config), CURRENCY)
    assert status == "fail" and "under this config" in message


def test_a_config_that_turns_a_learned_check_off_fails(gate, statement_case):
    status, message = said(gate(statement_case, deliveries(3), config="graders: {prose: {enabled: false}}"), STATEMENTS)
    assert status == "fail" and "under this config" in message


def test_a_config_that_no_longer_declares_the_check_fails(gate):
    def chat(paid):
        front = (chat := Chat()).user("Pay.").call("lookup", {}, {"account": "AC-1001"})
        front.pass_to("payer", "Pay it.").call("pay", {"account": paid}, "ok").say("Paid.")
        return chat

    check, config = Check("state", None, "payer", "pay.account"), {"contracts": [{"stable": "account"}]}
    case = case_of(chat("AC-2002"), [chat("AC-1001")], check, Rules.model_validate(config))
    assert check not in [finding.check for finding in gate(case, [chat("AC-1001")], config=str(config)).findings]
    assert said(gate(case, [chat("AC-1001")]), check)[0] == "fail"
