"""What it costs to read a text, known without reading it."""

_PER_DIGIT = 16

HEAVIEST = 1 + _PER_DIGIT
"""The most that one character can weigh."""


def effort(text: str) -> int:
    """In characters of prose. Numbers, dates and ids take far longer than words."""
    return len(text) + _PER_DIGIT * sum(map(text.count, "0123456789"))
