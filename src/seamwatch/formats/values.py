"""What makes an id, a time or an attribute value usable, whichever format it came in."""

import base64
import math
from typing import Any

TRACE_BYTES = 16
SPAN_BYTES = 8
LATEST = 2**63 - 1
"""Times and integers stay within 64 signed bits, which every store and encoder holds."""
MAX_DEPTH = 24
"""Lists and maps within each other. Protobuf's own limit is met at about 30."""

MISSHAPEN = (ValueError, TypeError, AttributeError, LookupError, OverflowError, RecursionError)
"""What reading JSON of the wrong shape raises. Readers assume the shape, and these are caught around each span."""

_SERVER, _CONSUMER = 2, 5
KNOWS_REMOTE, IS_REMOTE = 0x100, 0x200


class TooDeep(ValueError):
    """The attribute is left out and counted as dropped, so that what it held is unknown rather than missing."""

    def __init__(self) -> None:
        super().__init__(f"a value is nested more than {MAX_DEPTH} deep")


def is_remote(flags: int, kind: int) -> bool:
    """Whether a span's parent ran in another process. Older SDKs set no flags, and then the kind is the best sign."""
    return bool(flags & IS_REMOTE) if flags & KNOWS_REMOTE else kind in (_SERVER, _CONSUMER)


def optional_id(text: Any, size: int, what: str) -> str:
    """Lower-case hex, or nothing for an absent or zero id. Protobuf's stock JSON printers write base64, not hex."""
    if not text:
        return ""
    try:
        raw = bytes.fromhex(text) if len(text) == 2 * size else base64.b64decode(text, b"-_", validate=True)
    except (ValueError, TypeError):
        raw = b""
    if len(raw) != size:
        raise ValueError(f"{what} {text!r:.50} is not {2 * size} hex digits")
    return raw.hex() if any(raw) else ""


def required_id(text: Any, size: int, what: str) -> str:
    if found := optional_id(text, size, what):
        return found
    raise ValueError(f"{what} is missing or zero")


def finite(number: float) -> float | str:
    """JSON has no NaN or infinity, so they become the words that OTLP's JSON has for them."""
    if math.isfinite(number):
        return number
    return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"


def bounded(number: int) -> int | str:
    return number if -LATEST - 1 <= number <= LATEST else str(number)
