"""What it costs to read a text, known without reading it."""

_PER_DIGIT = 16
_NO_DIGITS = bytes(byte for byte in range(256) if byte not in b"0123456789")

HEAVIEST = 1 + _PER_DIGIT
"""The most that one character can weigh."""


def effort(text: str) -> int:
    """In characters of prose. Numbers, dates and ids take far longer than words."""
    return len(text) + _PER_DIGIT * len(text.encode(errors="replace").translate(None, _NO_DIGITS))
