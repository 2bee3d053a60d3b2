"""Bounds for the dicts that are stored, which a cache class cannot stand in for."""

from itertools import islice
from typing import Any


def keep_latest(table: dict[Any, Any], most: int) -> int:
    """Drop the entries that were put in first. Gives how many went."""
    if (surplus := len(table) - most) <= 0:
        return 0
    for key in list(islice(table, surplus)):
        del table[key]
    return surplus
