"""Marking, in a session's own text, what was lost, changed or invented."""

import re
from collections.abc import Iterator, Mapping
from typing import Literal

from msgspec import Struct

from seamwatch.diagnostics.explain import ExplainedHandoff
from seamwatch.model.kept import Flag
from seamwatch.model.verdict import ABSENCES, DOUBTFUL, WATCHED, Verdict

Mark = Literal["lost", "changed", "invented"]
Marks = Mapping[str, Mark]
"""By the words to mark."""

_LONGEST, _AROUND, _MOST_PLACES = 1_500, 200, 20
_FIGURE = re.compile(r"[^\s\"'(\[{,;]*\d(?:[^\s\"')\]},;]|,(?=\d))*(?<![.:!?])")
_REPLACED = ("altered", "contradicted", "stale")


class Piece(Struct, omit_defaults=True):
    text: str
    mark: Mark | Literal["cut"] | None = None
    """A piece that is `cut` says how much was left out."""


def is_against(verdict: Verdict | Flag | None) -> bool:
    return verdict is not None and (verdict.outcome == "fail" or verdict.reason in WATCHED)


def of_handoff(handoff: ExplainedHandoff, verdicts: list[Verdict]) -> tuple[dict[str, Mark], dict[str, Mark]]:
    """In what the sender had, and in what the receiver got."""
    had: dict[str, Mark] = {}
    got: dict[str, Mark] = {}
    followed = [field for field in handoff.fields if field.value and is_against(field.verdict)]
    for field in followed:
        had[field.value or ""] = "changed" if field.instead else "lost"
        if field.instead:
            got[field.instead] = "changed"
    for verdict in verdicts:
        if verdict.evidence and is_against(verdict) and all(field.verdict != verdict for field in followed):
            expected, found = verdict.evidence.expected.text.strip("…"), verdict.evidence.found.text.strip("…")
            if verdict.reason in _REPLACED:
                had |= dict.fromkeys(_figures_only_in(expected, found) or [expected], "changed")
                got |= dict.fromkeys(_figures_only_in(found, expected), "changed")
            elif verdict.reason in (*ABSENCES, DOUBTFUL):
                figures = [] if verdict.grader == "prose" else _figures_only_in(expected, handoff.received or "")
                had |= dict.fromkeys(figures or [expected], "lost")
    return had, got


def marked(text: str, marks: Marks) -> list[Piece]:
    """A long text is cut to its ends and to the surroundings of its marks."""
    pieces, at = [], 0
    places = list(_places(text, marks))
    room = _LONGEST if len(text) <= _LONGEST or not places else 2 * _AROUND
    for start, end, mark in places:
        pieces += [*_shortened(text[at:start], room), Piece(text[start:end], mark)]
        at = end
    return [piece for piece in (*pieces, *_shortened(text[at:], room)) if piece.text]


def _places(text: str, marks: Marks) -> Iterator[tuple[int, int, Mark]]:
    """Not within a longer word or number. Quotes have had their spacing evened out."""
    if not (wanted := sorted((words for words in marks if words.strip()), key=len, reverse=True)):
        return
    spelled = (r"(?:\s|\\n)+".join(map(re.escape, words.split())) for words in wanted)
    pattern = "(?<![0-9A-Za-z])(?:" + "|".join(f"({words})" for words in spelled) + r")(?![0-9A-Za-z]|[.,]\d)"
    for _, found in zip(range(_MOST_PLACES), re.finditer(pattern, text, re.IGNORECASE), strict=False):
        yield *found.span(), marks[wanted[(found.lastindex or 1) - 1]]


def _shortened(text: str, room: int) -> list[Piece]:
    if len(text) <= room:
        return [Piece(text)]
    return [
        Piece(text[: room // 2]),
        Piece(f"[{len(text) - room:,} more characters]", "cut"),
        Piece(text[-room // 2 :]),
    ]


def _figures_only_in(text: str, other: str) -> list[str]:
    return [figure for figure in _FIGURE.findall(text) if figure not in other]
