"""The reserved pipeline finds its handoff from the first session, and never raises an incident."""

from click.testing import CliRunner

from seamwatch.cli import main
from seamwatch.lab.scripted.canary import bad_session, times_found
from seamwatch.model.span import SECOND
from tests.support import traffic
from tests.support.server import Server


def test_every_canary_fails_on_its_currency_alone_and_none_is_an_incident():
    report = traffic.analyze([span for n in range(300) for span in bad_session(traffic.START + n * 60 * SECOND)])
    failed = {(v.field, v.reason) for session in report.sessions for v in session.verdicts if v.outcome == "fail"}
    assert (times_found(report), failed, report.incidents) == (300, {("currency", "missing")}, [])


def test_rules_for_every_pipeline_do_not_reach_it():
    report = traffic.analyze(
        bad_session(traffic.START),
        contracts=[{"edges": [{"sender": "*", "receiver": "*", "needs": []}]}],
        assertions=[{"id": "no-tools", "forbid": {"tool": "*"}}],
    )
    assert (times_found(report), report.incidents) == (1, [])


def test_a_server_that_takes_it_and_does_not_grade_it_fails_the_command(tmp_path):
    with Server(tmp_path, env={"SEAMWATCH_SESSIONS__TURN_GRACE": "1h"}) as server:
        flags = ["--endpoint", f"http://{server.http}", "--server", server.web, "--wait", "1s"]
        result = CliRunner().invoke(main, ["canary", *flags])
    assert result.exit_code == 1
    assert "not found within 1 s" in result.output
