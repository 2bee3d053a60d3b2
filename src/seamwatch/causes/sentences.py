"""Two versions of a text, cut into sentences at the same places, so that only what was edited differs."""

import re
from itertools import pairwise
from typing import NamedTuple

from seamwatch.causes.prompt_templates import SLOT, matching_runs
from seamwatch.text.locales import UNSPACED

MOST_COMPARED = 5_000
"""The most tokens that are aligned with others, which takes quadratic time."""

_FULL_STOPS = "\u3002\uff01\uff1f\u0964\u061f"
_MARKS = rf""".,;:!?"'`()\[\]{{}}*|“”\u2018\u2019«»…\u3001\uff0c\uff1a\uff1b\uff08\uff09「」{_FULL_STOPS}"""
_LETTER = rf"[^\s{_MARKS}{UNSPACED}]"
_TOKEN = re.compile(rf"{_LETTER}+(?:(?:[.:'\u2019]|(?<=\d),(?=\d)){_LETTER}+)*|\S")
"""A word or a mark. In a script without spaces, each sign is a word."""
_WORDLIKE = re.compile(rf"[^\s{_MARKS}•#-]")
_CLOSERS = r"""["'”\u2019»)\]*」\uff09]*"""
_END = re.compile(rf"[.!?]{_CLOSERS}\s+|[{_FULL_STOPS}]+{_CLOSERS}\s*|[!?](?=[{UNSPACED}])")
_SLOT_END = re.compile(rf"{SLOT} (?=[A-Z])")
"""A slot takes in the full stop that follows its filling."""
_NO_END = re.compile(r"(?:\b(?:[^\W\d_]\.)+[^\W\d_]|(?:\n|[.:!?] ) *\d{1,2})\Z")
"""Before a full stop: an abbreviation such as "e.g", or the number of a list item."""
_INLINE_ITEM = re.compile(r"(?<=\s)(?:[-*•]|#+|(?<=[.:!?] )\d{1,2}[.)])\s")
_LINE = re.compile(r"([^\n]*)(\n\s*|\Z)")
_WRAPPED = 40
"""A shorter line ends because its writer ended it."""


class Sentence(NamedTuple):
    """A sentence, a list item or a line, as it was written but for its spacing."""

    text: str
    tokens: tuple[str, ...]

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where these tokens lie in the text."""
        spans = [*(token.span() for token in _TOKEN.finditer(self.text)), (len(self.text), len(self.text))]
        return spans[start][0], spans[end - 1][1] if end > start else spans[start][0]


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text)


def is_word(token: str) -> bool:
    """Signs such as `<` and `%` count, since they change what a sentence says."""
    return bool(_WORDLIKE.search(token))


def split_alike(before: str, after: str) -> tuple[list[Sentence], list[Sentence]]:
    """A break in a passage that both have counts for both, since one may be wrapped anew or have lost its lines."""
    old, new = list(_TOKEN.finditer(before)), list(_TOKEN.finditer(after))
    old_starts, new_starts = _starts(before, old), _starts(after, new)
    ours, theirs = _parts(old, old_starts), _parts(new, new_starts)
    old_left, new_left = _unshared(ours, theirs), _unshared(theirs, ours)
    if max(len(old_left), len(new_left)) <= MOST_COMPARED:
        for here, there, size in matching_runs([old[at][0] for at in old_left], [new[at][0] for at in new_left]):
            for old_at, new_at in zip(old_left[here + 1 : here + size], new_left[there + 1 :], strict=False):
                if old_at in old_starts or new_at in new_starts:
                    old_starts.add(old_at)
                    new_starts.add(new_at)
    return _cut(before, old, old_starts), _cut(after, new, new_starts)


def _parts(found: list[re.Match[str]], starts: set[int]) -> dict[range, tuple[str, ...]]:
    """Each sentence's tokens, by their indices."""
    bounds = pairwise([*sorted(starts), len(found)])
    return {range(start, end): tuple(token[0] for token in found[start:end]) for start, end in bounds}


def _unshared(parts: dict[range, tuple[str, ...]], others: dict[range, tuple[str, ...]]) -> list[int]:
    known = set(others.values())
    return [at for places, part in parts.items() if part not in known for at in places]


def _starts(text: str, found: list[re.Match[str]]) -> set[int]:
    """The indices of the tokens that begin a sentence."""
    offsets = {end.end() for end in _END.finditer(text) if _is_an_end(text, end)}
    offsets.update(end.end() for end in _SLOT_END.finditer(text))
    for line in _LINE.finditer(text):
        goes_on = text[line.end() : line.end() + 1].islower() and not line[1].rstrip().endswith(tuple(".:!?"))
        if not (goes_on and len(line[1]) >= _WRAPPED and line[2].count("\n") == 1):
            offsets.add(line.end())
    if "\n" not in text and len(items := [item.start() for item in _INLINE_ITEM.finditer(text)]) > 1:
        offsets.update(items)
    return {at for at, token in enumerate(found) if not at or token.start() in offsets}


def _is_an_end(text: str, end: re.Match[str]) -> bool:
    lead = f"\n{text[: end.start()]}" if end.start() < _WRAPPED else text[end.start() - _WRAPPED : end.start()]
    return not (end[0].startswith(".") and _NO_END.search(lead))


def _cut(text: str, found: list[re.Match[str]], starts: set[int]) -> list[Sentence]:
    bounds = [*sorted(starts), len(found)]
    parts = (_unnumbered(found[start:end]) for start, end in pairwise(bounds))
    return [
        Sentence(" ".join(text[part[0].start() : part[-1].end()].split()), tuple(token[0] for token in part))
        for part in parts
    ]


def _unnumbered(part: list[re.Match[str]]) -> list[re.Match[str]]:
    """Taking one item out of a list numbers all the later ones anew."""
    return part[2:] if len(part) > 2 and part[0][0].isdigit() and part[1][0] in ".)" else part
