import pytest

from seamwatch.testing.chats import Chat
from tests.support.chats import grade


def is_action(tool, *, hint=None, results=()):
    """Only over a failed action is "Done" a false claim."""
    chats = []
    for result in (*results, RuntimeError("busy")):
        (chat := Chat()).user("Go.").call(tool, {}, result).say("Done." if isinstance(result, Exception) else "Here.")
        chats.append(chat)
        for span in chat.spans:
            if hint is not None and span.name.startswith("execute_tool"):
                span.attributes["mcp.tool.annotations.readOnlyHint"] = hint
    return grade(*chats).failures("termination") == [("claimed_success", "claimed_over_failure", "front")]


@pytest.mark.parametrize(
    "tool", ["mcp__github__get_issue", "Grep", "Glob", "checkStock", "crm.find_user", "web_search"]
)
def test_by_its_name_a_tool_only_reads(tool):
    assert not is_action(tool)


@pytest.mark.parametrize("tool", ["mcp__github__create_issue", "Write", "check_in_passenger", "checkout", "getaway"])
def test_by_its_name_a_tool_changes_something(tool):
    assert is_action(tool)


def test_use_outweighs_the_name():
    assert is_action("check_bag", results=[{"status": "accepted"}] * 12)
    rows = [{"town": "Leeds", "wind": 20 + day, "rain": 3.5, "high": 14, "low": 6} for day in range(12)]
    assert is_action("weather")
    assert not is_action("weather", results=rows)


def test_an_annotation_outweighs_both():
    assert is_action("get_ticket", hint=False)
    assert not is_action("send_probe", hint=True, results=[{"status": "accepted"}] * 12)
