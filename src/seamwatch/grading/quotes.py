"""Quoting a session's text for a verdict. A quote outlives the session, so it is short and redacted."""

from seamwatch.model.fact import Fact
from seamwatch.model.verdict import Quote
from seamwatch.redaction import redact
from seamwatch.text.parsed import read
from seamwatch.text.tokens import unescape

_LONGEST = 200
_LEAD = 70
"""How much is kept of what comes before the words that a quote is about."""


def quote(text: str, source: str, span_id: str, *, around: str = "") -> Quote:
    """`source` names who wrote the text. A long one is cut to its start, or to the line that has `around`."""
    # Redacted whole, since a secret that is cut in two is no longer known as one.
    whole = unescape(read(text).redacted) if len(text) > _LONGEST else unescape(redact(text))
    at = whole.lower().find(around.lower()) if around else -1
    start, end = 0, len(whole)
    if at >= 0 and end > _LONGEST:
        start = max(whole.rfind("\n", 0, at) + 1, at - _LEAD)
        end = line_end if (line_end := whole.find("\n", at + len(around))) >= 0 else end
    end = min(end, start + _LONGEST)
    return Quote(f"{'…' * (start > 0)}{' '.join(whole[start:end].split())}{'…' * (end < len(whole))}", source, span_id)


def quote_ending(text: str, source: str, span_id: str) -> Quote:
    """For a verdict on how a text ends."""
    whole = " ".join(unescape(read(text).redacted)[-2 * _LONGEST :].split())
    return Quote(whole if len(text) <= _LONGEST else f"…{whole[-_LONGEST:]}", source, span_id)


def quote_fact(fact: Fact) -> Quote:
    return Quote(redact(fact.spelling or fact.value.shown)[:_LONGEST], fact.source, fact.span_id)
