"""Quoting a session's text for a verdict. A quote outlives the session, so it is short and redacted."""

from seamwatch.lineage.values import TracedValue
from seamwatch.model.fact import Fact
from seamwatch.model.verdict import Quote
from seamwatch.redaction import redact
from seamwatch.text.parsed import Text, read

_LONGEST = 200
_LEAD = 48
"""How much is kept on either side of the words that a quote is about."""
_MOST_PLACES = 20


def quote(text: str, source: str, span_id: str, *, around: str = "") -> Quote:
    """`source` names who wrote the text. It is cut to its start, or to the words `around` a value."""
    reading = read(text)
    around = around if len(reading.quotable) > 2 * _LEAD else ""  # a short one is quoted whole
    if (excerpt := reading.excerpts.get(around)) is None:
        excerpt = reading.excerpts[around] = _excerpt(reading, around)
    return Quote(excerpt, source, span_id)


def _excerpt(text: Text, around: str) -> str:
    # Redacted whole, since a secret that is cut in two is no longer known as one.
    whole = text.quotable
    at = _place(whole, redact(around)) if around else -1
    start, end = 0, min(len(whole), _LONGEST)
    if at >= 0:
        start, after = max(0, at - _LEAD), min(at + len(around), at + _LONGEST - _LEAD)
        start = max(whole.rfind("\n", start, at) + 1, whole.find(" ", start, at) + 1 if start else 0, start)
        end = min(len(whole), after + _LEAD)
        if (line_end := whole.find("\n", after, end)) >= 0:
            end = line_end
        elif end < len(whole):
            end = max(whole.rfind(" ", after, end), after)
    return f"{'…' * (start > 0)}{' '.join(whole[start:end].split())}{'…' * (end < len(whole))}"


def _place(text: str, words: str) -> int:
    """Where they stand by themselves, and not within a longer number."""
    first = at = text.find(words) if words in text else text.lower().find(words.lower())
    for _ in range(_MOST_PLACES):
        if at < 0 or not (text[at - 1 : at].isalnum() or text[at + len(words) : at + len(words) + 1].isdigit()):
            break
        at = text.find(words, at + 1)
    return first if at < 0 else at


def quote_value(text: str, value: TracedValue, source: str, span_id: str) -> Quote:
    return quote(text, source, span_id, around=value.written)


def quote_ending(text: str, source: str, span_id: str) -> Quote:
    """For a verdict on how a text ends."""
    whole = " ".join(read(text).quotable[-2 * _LONGEST :].split())
    return Quote(whole if len(text) <= _LONGEST else f"…{whole[-_LONGEST:]}", source, span_id)


def quote_fact(fact: Fact) -> Quote:
    key, _, rest = fact.spelling.partition(": ")
    text = f"{key}: {fact.shown}" if key == fact.name and rest and " " not in rest else fact.spelling or fact.shown
    return Quote(redact(text)[:_LONGEST], fact.source, fact.span_id)
