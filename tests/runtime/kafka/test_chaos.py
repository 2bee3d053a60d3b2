"""One short run of benchmarks/chaos.py."""

from benchmarks import chaos
from tests.support import traffic


def test_a_kill_a_freeze_and_a_broker_restart_change_nothing(broker):
    spans = chaos.scripted(sessions=500)
    outcome = chaos.run(broker, spans, 500, seed=1, faults=("kill_worker", "freeze", "kill_broker"))
    assert outcome["totals"] == {"spans": len(spans), "sessions": 500, "handoffs": 1000}
    assert (outcome["ends"], outcome["dead_letters"]) == (500, [])
    undisturbed = traffic.analyze(spans)
    assert outcome["verdicts"] == sum(len(session.verdicts) for session in undisturbed.sessions)
    assert [incident["id"] for incident in outcome["incidents"]] == [undisturbed.incidents[0].id]
