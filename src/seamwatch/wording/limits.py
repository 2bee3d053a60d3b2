"""A limit that was reached, in words."""

from seamwatch.model.limits import DRAINING, REMEDIES
from seamwatch.primitives.phrases import many


def limit_name(limit: str) -> str:
    return limit if limit in REMEDIES else f"limits.{limit}"


def remedy(limit: str) -> str:
    if limit in REMEDIES:
        return REMEDIES[limit]
    if limit in DRAINING:
        return "What is idle or seldom seen makes room. Raise it if something that is in use stays out."
    return "Raise it if that keeps happening. docs/limits.md says what is lost."


def limit_line(limit: str, hits: int) -> str:
    return f"`{limit_name(limit)}` was reached {many(hits, 'time')}. {remedy(limit)}"
