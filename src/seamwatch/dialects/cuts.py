"""Text that an SDK or a framework cut short: telling that it was, and saving what came before the cut."""

import re
from typing import Any

import msgspec
import pydantic_core

from seamwatch.model.span import Attributes, Span

_OPENS_JSON = re.compile(r'\s*(\{\s*"|\[\s*[\[{"])')
_CUT_MARK = re.compile(r"(\btruncated\b[\w ]{0,20}[\])>]?|[\[(<]truncated[\])>]?\.\.\.)$", re.IGNORECASE)
_CUT_MARK_OPENS = re.compile(r"[\[(<.…] ?truncated", re.IGNORECASE)
_USUAL_LIMITS = frozenset({256, 500, 512, 1000, 1024, 1028, 2000, 2048, 4000, 4095, 4096, 8192, 10000, 16384, 32768})
_SHORTEST_LIMIT = 100
_validate = msgspec.json.Decoder(msgspec.Raw).decode
_ENDINGS = (".", "!", "?", "}", "]", "`", "\n")


class LengthLimit:
    """Infers the length at which one service's SDK cut values. It leaves no mark, but no value is longer.

    The spans are searched only until a longer value than the one in question turns up, which is usually at once.
    """

    def __init__(self) -> None:
        self.unsearched: list[Span] = []
        self._longest = _SHORTEST_LIMIT
        self._suspects: list[str] = []
        self._found = False

    def is_reached_by(self, raw: str) -> bool:
        while self.unsearched and len(raw) >= self._longest:
            span = self.unsearched.pop()
            self._search(span.attributes)
            for event in span.events:
                self._search(event.attributes)
        if len(raw) != self._longest:
            return False
        while self._suspects and not self._found:
            suspect = self._suspects.pop()
            self._found = _is_unfinished_json(suspect) or (len(raw) in _USUAL_LIMITS and not suspect.endswith(_ENDINGS))
        return self._found

    def _search(self, attributes: Attributes) -> None:
        for value in attributes.values():
            if type(value) is str and len(value) >= self._longest:
                if len(value) > self._longest:
                    self._longest, self._suspects = len(value), []
                self._suspects.append(value)


def looks_cut(raw: str) -> bool:
    """Whether the text ends in a truncation mark, or is JSON that stops short."""
    tail = raw[-40:]
    if "runcated" in tail or "RUNCATED" in tail:
        return bool(_CUT_MARK.search(tail) and _CUT_MARK_OPENS.search(tail))
    return not tail.endswith(("}", "]")) and _is_unfinished_json(raw)


def without_last_word(raw: str) -> str:
    """Drop the last word of cut text, so that `264.5` is not read where `264.57` was written."""
    return raw[: max(map(raw.rfind, ' \n"{}[]')) + 1]


def salvage(raw: str) -> Any:
    """What comes before the cut in JSON that was cut short, or None if `raw` is something else."""
    if not _is_unfinished_json(raw):
        return None
    try:
        return pydantic_core.from_json(without_last_word(raw), allow_partial="trailing-strings")
    except ValueError:
        return None


def _is_unfinished_json(raw: str) -> bool:
    if not _OPENS_JSON.match(raw) or _is_json(raw):
        return False
    try:
        pydantic_core.from_json(raw)
    except (ValueError, TypeError) as error:
        return str(error).startswith("EOF")
    return False


def _is_json(raw: str) -> bool:
    try:
        _validate(raw)
    except (ValueError, RecursionError):
        return False
    return True
