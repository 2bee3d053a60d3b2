"""Seeing through escapes, so that a secret is the same one however a text has encoded it."""

import html
import re
from bisect import bisect_right
from collections.abc import Callable
from urllib.parse import unquote

# The escape of a quote or a line break stays, since a value may end at it.
_IN_JSON = re.compile(
    r"\\(?<!\\\\)(\\*+)u(?i:(?!00[0-7])[0-9a-f]{4}(?:\\\1u(?!00[0-7])[0-9a-f]{4})*+|002[67b]|003[ce])"
)
_IN_URL_OR_HTML = re.compile(
    r"%(?:[2-7][0-9a-f]|[cd][0-9a-f]%[89ab][0-9a-f]|e[0-9a-f](?:%[89ab][0-9a-f]){2})|&(?:#0?39|#x27|apos|rsquo|amp);",
    re.IGNORECASE,
)


class Decoded:
    """A text without some of its escapes, which knows where each of its characters came from."""

    def __init__(self, source: str, escapes: re.Pattern[str] | None, decode: Callable[[str], str]) -> None:
        self._decode, self._saved = decode, 0
        self._starts: list[int] = []
        self._runs: list[tuple[int, int, int]] = []
        """For each run of escapes: its start in the source, the width of one, and how many there are."""
        self.text = escapes.sub(self._replace, source) if escapes else source

    def _replace(self, run: re.Match[str]) -> str:
        plain, (start, end) = self._decode(run[0]), run.span()
        self._starts.append(start - self._saved)
        self._runs.append((start, (end - start) // len(plain), len(plain)))
        self._saved += end - start - len(plain)
        return plain

    def in_source(self, at: int) -> int:
        if not (index := bisect_right(self._starts, at)):
            return at
        (start, width, count), beyond = self._runs[index - 1], at - self._starts[index - 1]
        return start + beyond + min(beyond, count) * (width - 1)


def without_json_escapes(text: str) -> Decoded:
    """At any depth of JSON within JSON."""
    return Decoded(text, _IN_JSON if "\\u" in text else None, _from_json)


def without_web_escapes(text: str) -> Decoded:
    return Decoded(text, _IN_URL_OR_HTML if "%" in text or "&" in text else None, _from_web)


def _from_json(run: str) -> str:
    # Each half of a surrogate pair stays a character, so that all of a run are equally wide.
    return run.replace("\\", "").replace("u", "\\u").encode().decode("unicode_escape")


def _from_web(escape: str) -> str:
    return (unquote if escape[0] == "%" else html.unescape)(escape.lower())[0]
