"""Spans to Observations. `conventions/` and `frameworks/` know the attributes; the rest is the same for all."""

from seamwatch.dialects.reader import read_trace
from seamwatch.dialects.registry import session_hint

__all__ = ["read_trace", "session_hint"]
