"""Spans to Observations.

- `conventions/`, `frameworks/` and `marks` know the attributes. Each is a `dialect.Dialect` that is listed in the
  `registry` and annotates the nodes of a `tree`, with the help of `values`, `cuts`, `messages` and `requests`.
- `passes/` are the same for all of them: `reader` runs these over the tree to find calls, agents and their `order`.
- `scores`, `changes` and `reviews` are the log records that come beside traces.
"""

from seamwatch.dialects.reader import read_trace
from seamwatch.dialects.registry import Hint, session_hint

__all__ = ["Hint", "read_trace", "session_hint"]
