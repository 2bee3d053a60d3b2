import json
from urllib.error import HTTPError
from urllib.request import Request

import pytest

from tests.support import traffic
from tests.support.server import HTTP, Server
from tests.support.services import until


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data")) as server:
        yield server


def post(server, body, content_type="application/json"):
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    try:
        with HTTP.open(Request(f"http://{server.web}/api/scores", data, {"Content-Type": content_type})) as response:
            return response.status, response.read().decode()
    except HTTPError as error:
        return error.code, error.read().decode()


def test_posted_scores_reach_a_session_that_has_ended_and_a_bad_one_costs_no_other(server):
    (spans,) = traffic.sessions([traffic.HEALTHY])
    server.send(*traffic.bodies(spans))
    server.report_after(1)
    root, approval = spans[-1], next(span for span in spans if span.name == "invoke_agent approval")
    session = {"session_id": root.attributes["gen_ai.conversation.id"]}
    status, answer = post(
        server,
        [
            {"name": "careful", "passed": False, "trace_id": root.trace_id.upper(), "span_id": approval.span_id},
            {"name": "lost"},
            {"name": "stars", "value": 4, **session},
            {"name": "polite", "label": "yes", "agent": "intake", **session},
        ],
    )
    assert (status, json.loads(answer)["accepted"], json.loads(answer)["rejected"][0]["index"]) == (202, 3, 1)

    def scored():
        counts = server.report()["pipelines"][0]["verdicts"]
        return {(c["receiver"], c["outcome"]) for c in counts if c["dimension"] == "score" and c["count"]}

    until(lambda: scored() >= {("approval", "fail"), (None, "unknown"), ("intake", "pass")}, "the scores")
    assert server.report()["totals"]["sessions"] == 1


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b"{", "not JSON"),
        (b"\xff", "not JSON"),
        ({"name": "a", "value": 1}, "needs `trace_id`, `session_id` or `response_id`"),
        ({"name": "a", "value": "high", "session_id": "s"}, "$.value"),
        ({"name": "a", "value": 1, "sessionId": "s"}, "unknown field `sessionId`"),
        ({"name": "a", "value": 1, "session_id": "s", "span_id": "1"}, "needs its `trace_id`"),
    ],
)
def test_a_bad_score_is_told_why(server, body, words):
    status, answer = post(server, body)
    assert (status, words in answer) == (400, True)


def test_a_form_is_told_to_send_json(server):
    assert post(server, b"name=a", "application/x-www-form-urlencoded")[0] == 415
