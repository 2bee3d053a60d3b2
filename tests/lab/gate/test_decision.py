"""The gate as a whole, on recorded sessions."""

from random import Random

import msgspec
import pytest

from seamwatch.config.rules import Rules
from seamwatch.lab.gate.cases import read_cases
from seamwatch.lab.gate.decision import decide
from seamwatch.lab.recordings import Recordings, record
from seamwatch.model.incident import Counts
from seamwatch.model.regression import RegressionCase
from seamwatch.model.session import PipelineKey, Session
from seamwatch.model.verdict import Check, Sample
from seamwatch.primitives.errors import UnusableInput
from seamwatch.redaction import redact_turn
from tests.support import traffic
from tests.support.recordings import invoice_spans, invoices, recorded, refund_spans, refunds, side

CURRENCY = Check("payload", "intake", "policy", "lookup_order.currency")


def gate(candidate, baseline=None, rules=None, **more):
    (result,) = decide(side(candidate), baseline and side(baseline), rules or Rules(), **more).pipelines
    return result


@pytest.mark.parametrize("healthy", [lambda: refunds("healthy"), lambda: invoices(count=80)], ids=["refunds", "noisy"])
def test_healthy_sessions_pass_against_other_healthy_ones(healthy):
    splits = (Random(seed).sample(healthy(), 60) for seed in range(20))
    assert sum(gate(sessions[:30], sessions[30:]).status == "pass" for sessions in splits) >= 19


@pytest.mark.parametrize(
    ("scenario", "check", "change"),
    [
        ("dropped_field", CURRENCY, '"currency" was removed'),
        ("model_swap", Check("payload", "policy", "payout", "lookup_order.amount"), "policy's model changed"),
        ("tool_change", Check("payload", "intake", "policy", "lookup_order.amount"), "tool lookup_order changed"),
    ],
)
@pytest.mark.parametrize("baseline_size", [12, 80])
def test_a_faulty_release_fails_and_its_first_finding_names_the_edge_and_field(scenario, check, change, baseline_size):
    result = gate(refunds(scenario), refunds("healthy")[:baseline_size])
    assert (result.status, result.findings[0].rule, result.findings[0].check) == ("fail", "regression", check)
    assert [change in summary for summary in result.changes] == [True]
    assert len(result.divergences) == 12
    row = next(row for row in result.checks if row.check == check)
    assert row.interval[0] <= -0.95 and row.interval[1] < -0.6 and row.change == -1


def test_a_fault_in_some_runs_fails():
    result = gate(invoices(traffic.EDITED, 80, seed=2), invoices(count=80))
    assert result.findings[0].check == Check("payload", "intake", "approval", "fetch_invoice.currency")
    assert result.status == "fail"


def test_only_the_last_runs_count_if_asked():
    candidate = [*refunds("dropped_field"), *refunds("healthy")[:20]]
    assert gate(candidate, refunds("healthy")[20:]).status == "fail"
    assert gate(candidate, refunds("healthy")[20:], last=20).status == "pass"


def test_with_nothing_to_hold_it_to_the_gate_does_not_claim_a_pass():
    assert gate(refunds("dropped_field")).status == "inconclusive"


def test_sides_that_cannot_be_compared_are_refused():
    with pytest.raises(UnusableInput, match=r"invoice-desk.*refund-desk.*no pipeline in common"):
        decide(side(invoices()), side(refunds("healthy")), Rules())
    with pytest.raises(UnusableInput, match="no agent was recognised in the candidate"):
        decide(Recordings(), side(invoices()), Rules())


def asserted(count=40, **assertion):
    """Payments in US dollars are the payment agent's guess, and about two in five of the edited desk's."""
    forbid = {"tool": "send_payment", "where": "args.currency == 'USD'"}
    rules = Rules.model_validate({"assertions": [{"id": "no-guess", "forbid": forbid} | assertion]})
    sessions = recorded(invoice_spans(traffic.EDITED), rules)[:count]
    return gate(sessions, sessions, rules)


@pytest.mark.parametrize(
    ("assertion", "status", "rule"),
    [
        ({}, "fail", "zero_tolerance"),
        ({"target": 0.9, "action": "block"}, "fail", "target"),
        ({"target": 0.9}, "pass", "target"),
    ],
)
def test_an_assertion_holds_whatever_the_baseline_did(assertion, status, rule):
    result = asserted(**assertion)
    assert (result.status, [finding.rule for finding in result.findings]) == (status, [rule])


def test_a_blocking_assertion_at_its_target_passes():
    assert not asserted(target=0.3, action="block").findings


def test_a_target_that_so_few_runs_cannot_show_is_inconclusive():
    result = asserted(target=0.99, action="block", forbid={"tool": "delete_invoice"})
    assert result.status == "inconclusive"
    assert "40 runs cannot show 99%: that takes 100" in result.findings[0].message


def contracted(spans, sender, receiver):
    edge = {"sender": sender, "receiver": receiver, "needs": ["currency"]}
    rules = Rules.model_validate({"contracts": [{"edges": [edge]}]})
    return recorded(spans, rules), rules


def test_a_contract_needs_no_baseline_and_one_violation_breaks_it():
    faulty, rules = contracted(refund_spans("dropped_field"), "intake", "policy")
    healthy, _ = contracted(refund_spans("healthy"), "intake", "policy")
    assert gate(healthy[:12], None, rules).status == "pass"
    for baseline in (None, healthy[40:]):
        finding = gate([*healthy[:30], faulty[0]], baseline, rules).findings[0]
        assert (finding.status, finding.rule, finding.check.sender) == ("fail", "contract", "intake")


def test_a_contract_that_the_baseline_also_breaks_now_and_then_is_compared_by_its_rate():
    sessions, rules = contracted(invoice_spans(count=80), "intake", "approval")
    result = gate(sessions, sessions, rules)
    assert any(row.candidate.failed for row in result.checks if row.check.dimension == "payload")
    assert result.status == "pass"


@pytest.fixture(scope="module")
def kept():
    turns = []
    record(refund_spans("dropped_field"), Rules(), on_turn=turns.append)
    session = Session(turns[0].session_id, PipelineKey("default", "refund-desk"), [redact_turn(turns[0])])
    return RegressionCase(
        incident="a41f09", pipeline="refund-desk", check=CURRENCY, before=Counts(500, 15), sample=Sample(session, [])
    )


def test_a_regression_case_fails_a_fault_that_has_crept_into_the_baseline(kept):
    healthy, faulty = refunds("healthy"), refunds("dropped_field")
    candidate, baseline = [*healthy[:24], *faulty[:6]], [*healthy[24:48], *faulty[6:]]
    assert gate(candidate, baseline).status == "pass"
    (finding,) = gate(candidate, baseline, cases=[kept]).findings
    assert finding.status == "fail" and "again, against 15 of 500 runs before the incident" in finding.message


@pytest.mark.parametrize("sound", [0, 2])
def test_what_a_faulty_baseline_taught_is_not_held_against_the_release_that_mends_it(sound):
    check = Check("payload", "intake", "policy", "lookup_order.amount")
    case = RegressionCase(incident="a41f09", pipeline="refund-desk", check=check, before=Counts(500, 15))
    baseline = [*refunds("tool_change"), *refunds("healthy")[40 : 40 + sound]]
    assert gate(refunds("healthy")[:20], baseline).status != "pass"
    assert gate(refunds("healthy")[:20], baseline, cases=[case]).status == "pass"


def test_a_regression_case_tolerates_the_slips_of_before_the_incident(kept):
    candidate = [*refunds("healthy")[:30], refunds("dropped_field")[0]]
    assert gate(candidate, refunds("healthy")[30:], cases=[kept]).status == "pass"


def test_a_config_that_no_longer_catches_the_kept_session_fails(kept):
    rules = Rules.model_validate({"contracts": [{"edges": [{"sender": "intake", "receiver": "*", "needs": "amount"}]}]})
    healthy = recorded(refund_spans("healthy"), rules)
    (finding,) = gate(healthy[:30], healthy[30:], rules, cases=[kept]).findings
    assert finding.status == "fail" and "no longer fails the session that was kept" in finding.message


def test_the_case_of_an_assertions_incident_is_caught_while_the_assertion_stands(kept):
    case = msgspec.structs.replace(kept, check=Check("assertion", None, "payout", "no-dollars"))
    forbid = {"tool": "issue_refund", "where": "args.currency == 'USD'"}
    rules = Rules.model_validate({"assertions": [{"id": "no-dollars", "forbid": forbid}]})
    healthy = recorded(refund_spans("healthy"), rules)[:10]
    assert gate(healthy, None, rules, cases=[case]).status == "pass"
    assert gate(healthy, None, Rules(), cases=[case]).status == "fail"


def test_cases_are_read_as_an_editor_saves_them(kept, tmp_path):
    path = tmp_path / "cases.jsonl"
    path.write_bytes(b"\xef\xbb\xbf" + (msgspec.json.encode(kept) + b"\r\n\r\n") * 2)
    assert read_cases(path) == [kept, kept]
    path.write_bytes(msgspec.json.encode(kept) + b'\n{"incident": "b"}\n')
    with pytest.raises(UnusableInput, match=r"line 2: .*missing required field `pipeline`"):
        read_cases(path)
