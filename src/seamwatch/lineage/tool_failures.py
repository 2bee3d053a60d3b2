"""Whether a tool call worked. Many tools report a failure as an ordinary result."""

import re
from functools import lru_cache

from seamwatch.model.observation import ToolCall
from seamwatch.text.english import only_reads
from seamwatch.text.parsed import read
from seamwatch.text.words import phrase

_LONGEST_REPORT = 2_000
_ERROR_TEXT = re.compile(
    r"""["'\s]*(?:\w*(?:error|exception)(?: \d{3})?\s*[:(\-]|(?:failed|unable) to |(?:\w+ ){0,2}(?:failed|error):)""",
    re.IGNORECASE,
)
_ERROR_KEYS = frozenset({"error", "errors", "err", "exception", "error message", "error code", "is error", "failed"})
_SUCCESS_KEYS = frozenset({"ok", "success", "succeeded", "successful"})
_STATUS_KEYS = frozenset({"status", "outcome", "result", "state"})
_FAILED = frozenset({"error", "failed", "failure", "fail", "timeout"})
_REFUSED = frozenset({"rejected", "declined", "denied", "refused", "unavailable", "invalid"})


def trouble(call: ToolCall) -> str | None:
    """How a call failed, in its own words. None if it worked, or its result was not captured."""
    if call.failure:
        return call.failure.message or call.failure.type
    if not call.result or len(call.result) > _LONGEST_REPORT:
        return None
    if _ERROR_TEXT.match(call.result):
        return call.result
    leaves = read(call.result).leaves or []
    for path, leaf, _ in leaves:
        if leaf is not False and not _may_tell(path):
            continue
        key, reads = phrase(path.partition(".")[0]), only_reads(call.tool)
        # What a look-up finds may itself be something that failed, such as a payment, and then it says more about it.
        is_about_call = not reads or len(leaves) <= 3
        if (
            (
                leaf is False
                and (key in _SUCCESS_KEYS or (not reads and key.endswith("ed") and key[:4] in call.tool.lower()))
            )
            or (key in _ERROR_KEYS and is_about_call and leaf and str(leaf).lower() not in ("none", "null", "false"))
            or (path in _STATUS_KEYS and is_about_call and str(leaf).lower() in _FAILED)
            or (path in _STATUS_KEYS and not reads and str(leaf).lower() in _REFUSED)
        ):
            return " ".join(leaf for _, leaf, _ in leaves if isinstance(leaf, str))
    return None


@lru_cache(maxsize=4_096)
def _may_tell(path: str) -> bool:
    return path in _STATUS_KEYS or phrase(path.partition(".")[0]) in _ERROR_KEYS
