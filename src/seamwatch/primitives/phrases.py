"""Counts, shares, lists and untrusted text, as people read them."""

import re
from collections.abc import Sequence

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Text from spans must not move the cursor or forge a line."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def many(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def percent(rate: float) -> str:
    return f"{rate:.1%}" if 0 < rate < 0.01 else f"{rate:.0%}"
