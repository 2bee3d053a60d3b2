"""Faults in recorded sessions."""

from random import Random

import pytest

from seamwatch.config.rules import Rules
from seamwatch.lab.inject import campaign as module
from seamwatch.lab.inject.campaign import Subjects, campaign
from seamwatch.lab.inject.faults import FAULTS, Materials
from seamwatch.lab.inject.sites import sites_of
from seamwatch.lab.recordings import Replayer, record
from seamwatch.primitives.codec import pack
from tests.support import captures
from tests.support.recordings import invoice_spans


def inject(spans, seed=1, trials=6, **rules):
    rules, subjects = Rules.model_validate(rules), Subjects(seed)
    (pipeline,) = campaign(record(spans, rules, on_turn=subjects.add), subjects, rules, seed, trials).pipelines
    return {(cell.sender, cell.fault): cell for cell in pipeline.cells}


@pytest.fixture(scope="module")
def cells():
    return inject(invoice_spans())


def test_every_fault_is_put_on_every_edge(cells):
    assert {key: cell.injected for key, cell in cells.items()} == {
        (sender, fault.name): 6 for sender in ("intake", "approval") for fault in FAULTS
    }


@pytest.mark.parametrize("fault", ["dropped_field", "altered_field"])
def test_the_learned_checks_catch_payload_faults(cells, fault):
    cell = cells["intake", fault]
    assert (cell.caught, cell.caught_by["payload"], cell.is_blind) == (6, 6, False)
    assert 0.5 < cell.rate.low < cell.rate.high == 1


def test_a_contract_that_needs_too_little_opens_a_blind_spot():
    edges = [{"sender": "*", "receiver": "*", "needs": []}]
    cell = inject(invoice_spans(), contracts=[{"edges": edges}])["intake", "dropped_field"]
    assert cell.is_blind and sum(cell.missed.values()) == cell.injected - cell.caught


def test_declared_rules_close_blind_spots():
    routes = [{"sender": "intake", "receivers": "approval"}]
    assertions = [{"id": "fetches", "require": {"tool": "fetch_invoice"}}]
    cells = inject(invoice_spans(), contracts=[{"routes": routes}], assertions=assertions)
    assert cells["intake", "ambiguous_delegation"].caught_by["routing"] == 6
    assert cells["intake", "premature_action"].caught_by["assertion"] == 6


def test_what_a_session_failed_anyway_is_no_catch(monkeypatch):
    monkeypatch.setattr(module, "FAULTS", [FAULTS[0]._replace(put=lambda site, materials: "nothing")])
    cells = inject(invoice_spans(), assertions=[{"id": "always-broken", "forbid": {"tool": "*"}}])
    assert [(cell.injected, cell.caught) for cell in cells.values()] == [(6, 0), (6, 0)]


def test_the_seed_decides_the_result_and_the_order_of_spans_does_not(cells):
    assert inject(Random(1).sample(invoice_spans(), len(invoice_spans()))) == cells
    assert inject(invoice_spans(), seed=2) != cells


@pytest.mark.parametrize("name", captures.names("healthy"))
def test_faults_fit_every_framework_and_leave_the_recording_alone(name):
    subjects = Subjects(1)
    sessions = [
        s for runs in record(captures.capture(name), Rules(), on_turn=subjects.add).by_pipeline.values() for s in runs
    ]
    site, *_ = sites_of(subjects.of(sessions[0].id))
    before, placed = pack(site.turns), set()
    for fault in FAULTS:
        tampered = site.copy()
        if fault.put(tampered, Materials(Random(1), [], ["stranger"])) is not None:
            placed.add(fault.name)
            assert pack(tampered.turns) != before and Replayer(Rules()).replay(tampered.turns)
    assert pack(site.turns) == before
    assert "ambiguous_delegation" in placed and ("dropped_field" in placed or not site.arrived)
