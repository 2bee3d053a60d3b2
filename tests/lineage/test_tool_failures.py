import pytest

from seamwatch.lineage.tool_failures import trouble
from seamwatch.model.observation import Failure, ToolCall


def call(tool, result, failure=None):
    return ToolCall(span_id="s", start=0, end=1, visit="v", tool=tool, result=result, failure=failure)


@pytest.mark.parametrize(
    "result",
    [
        "Error: out of stock",
        "ValueError('out of stock')",
        "Request failed: out of stock",
        '{"shipped": false, "why": "out of stock"}',
        "Failed to send: out of stock",
        '{"ok": false, "detail": "out of stock"}',
        "{'status': 'failed', 'reason': 'out of stock'}",
        '{"status": "rejected", "reason": "out of stock"}',
        '{"error": {"code": 409, "message": "out of stock"}}',
    ],
)
def test_a_failure_may_come_as_a_result(result):
    assert "out of stock" in trouble(call("ship_part", result))


def test_a_raised_failure_needs_no_content():
    assert trouble(call("ship_part", None, Failure("TimeoutError", ""))) == "TimeoutError"


@pytest.mark.parametrize(
    ("tool", "result"),
    [
        ("ship_part", None),
        ("ship_part", '{"ok": true, "error": null, "errors": []}'),
        ("ship_part", "Errors are rare with this carrier."),
        ("screen_part", '{"flagged": false}'),
        ("get_claim", '{"status": "rejected"}'),
        ("get_payment", '{"id": "P-1", "amount": 5, "status": "failed", "error": "card expired"}'),
        ("list_jobs", '{"jobs": [{"status": "failed"}]}'),
    ],
)
def test_bad_news_is_no_failure(tool, result):
    assert trouble(call(tool, result)) is None
