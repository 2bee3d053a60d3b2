"""What makes an id, a time or an attribute value usable, whichever format it came in."""

import base64
import hashlib
import math
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

from seamwatch.model.span import Attributes

TRACE_BYTES = 16
SPAN_BYTES = 8
LATEST = 2**63 - 1
"""Times and integers stay within 64 signed bits, which every store and encoder holds."""
MAX_DEPTH = 24
"""How deeply lists and maps may nest in a value. Protobuf's own limit is met at about 30."""

SDK_ATTRIBUTE_LIMIT = 128
"""How many attributes OpenTelemetry's SDKs keep on a span, unless they are told otherwise."""

MISSHAPEN = (ValueError, TypeError, AttributeError, LookupError, OverflowError, RecursionError)
"""What reading JSON of the wrong shape raises. Readers assume the shape, and these are caught around each span."""

_EPOCH = datetime.fromtimestamp(0, UTC)
_SERVER, _CONSUMER = 2, 5
KNOWS_REMOTE, IS_REMOTE = 0x100, 0x200


class TooDeep(ValueError):
    """A value nests too deeply. Its attribute counts as dropped, so what it held is unknown rather than missing."""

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


def foreign_id(given: Any, size: int) -> str:
    """A hex id for another tool's id, which may be any text. An OpenTelemetry id is kept, and others are hashed."""
    if not given:
        return ""
    digits = str(given).lower().replace("-", "")
    if len(digits) == 2 * size and not digits.strip("0123456789abcdef") and digits.strip("0"):
        return digits
    return hashlib.blake2b(str(given).encode(), digest_size=size).hexdigest()


def nanoseconds(given: Any) -> int:
    """From Unix nanoseconds or from ISO 8601, which is in UTC unless it says otherwise."""
    if given is None:
        raise ValueError("a time is missing")
    if isinstance(given, str) and not given.isdecimal():
        moment = datetime.fromisoformat(given)
        given = (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1) * 1000
    return max(0, min(int(given), LATEST))


def any_time(given: Any) -> int:
    """Like `nanoseconds`, but a number may be in any unit from seconds down, as pandas and JavaScript write them."""
    if isinstance(given, str) and not given.isdecimal():
        return nanoseconds(given)
    number = given if isinstance(given, float) else nanoseconds(given)
    # Each unit puts the years 1973 to 5138 in a range of its own.
    return nanoseconds(number * next((10**power for power in (9, 6, 3) if number * 10**power < 10**20), 1))


@lru_cache(maxsize=512)
def camel_case(key: str) -> str:
    first, *others = key.split("_")
    return first + "".join(map(str.capitalize, others))


def plain_attributes(given: dict[str, Any] | None) -> tuple[Attributes, int]:
    """From a JSON object: the attributes that have a value, and how many were too deep to keep."""
    attributes, dropped = {}, 0
    for key, value in (given or {}).items():
        try:
            if value is not None:
                attributes[key] = plain(value)
        except TooDeep:
            dropped += 1
    return attributes, dropped


def plain(value: Any, room: int = MAX_DEPTH) -> Any:
    if isinstance(value, dict | list) and not room:
        raise TooDeep
    match value:
        case dict():
            return {key: plain(member, room - 1) for key, member in value.items()}
        case list():
            return [plain(member, room - 1) for member in value]
        case int():
            return bounded(value)
        case float():
            return finite(value)
    return value


def finite(number: float) -> float | str:
    """The number or, for NaN and infinity, which JSON lacks, the word that OTLP's JSON uses."""
    if math.isfinite(number):
        return number
    return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"


def bounded(number: int) -> int | str:
    return number if -LATEST - 1 <= number <= LATEST else str(number)


def dropped_count(count: int) -> int:
    """Within the 32 unsigned bits that OTLP has for it."""
    return max(0, min(count, 2**32 - 1))


def why(error: Exception) -> str:
    """One of `MISSHAPEN`, in words for a user."""
    if isinstance(error, KeyError):
        return f"{error} is missing"
    return f"{error!s:.200}" if isinstance(error, ValueError) else f"a field has the wrong type ({error!s:.200})"
