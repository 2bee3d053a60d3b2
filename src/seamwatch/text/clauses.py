"""A text as the short statements that it is made of, each with its words, in any language."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from seamwatch.text.locales import UNSPACED
from seamwatch.text.structures import Leaf, Trail
from seamwatch.text.words import phrase

MOST_CLAUSES = 60
_MOST_WORDS, _STEM = 24, 6
_LONG_CLAUSE, _SHORTEST_PROSE = 15, 4
_FEWEST_IN_A_LIST = _FEWEST_BESIDE_A_FIGURE = 3
_LONGEST_CODE = 3
"""Of a country, a currency or an airport. A longer word in capitals is a status."""
LINK_WORD = "://"

_LINK = r"\b(?:https?://|(?:[a-z\d-]{1,63}+\.){1,4}+[a-z]{2,12}+/)[^\s)\]]*[^\s)\].,;]"
_BREAK = re.compile(r"[.!?;:][\"”')*]*(?:\s+|$)|[\n|()\[\]\u3002\uff01\uff1f\uff1b\u0964]|\s[-\u2013—]\s")
_COMMA = re.compile(", |[\uff0c\u3001]")
_PIECE = re.compile(
    rf"(?P<link>{_LINK})|(?P<run>[{UNSPACED}]+)"
    rf"|(?P<figure>[a-z_./-]{{0,40}}+[\d@][\da-z@_]*+(?:[-./,][\da-z@_]++)*+)"
    rf"|(?P<word>(?:[^\W\d_{UNSPACED}]|[\u0900-\u0963])++)"
)
_CAPITAL = re.compile(r" [A-Z][a-z]{2}")
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")


class Clause(Struct, frozen=True, gc=False):
    text: str
    words: frozenset[str]
    """Their first letters, so that most inflections fall together. Without spaces, every pair of signs is a word."""
    figures: frozenset[str]
    """Numbers, ids and links. They tell one session from another, so nothing is learned from them."""

    @property
    def is_statement(self) -> bool:
        """Not a label, nor little more than a value with its name or unit."""
        if not self.figures:
            return len(self.words) > 1 and bool(self.text)
        return LINK_WORD in self.words or len(self.words) - len(_CAPITAL.findall(self.text)) >= _FEWEST_BESIDE_A_FIGURE


def prose_clauses(text: str) -> list[Clause]:
    return list(islice(_split(text), MOST_CLAUSES))


def record_clauses(leaves: list[Leaf], *, with_lists: bool) -> list[Clause]:
    """A flag or a short text is one clause with its key. Those of several like records come last, if at all."""
    records: defaultdict[str, set[Trail]] = defaultdict(set)
    for path, _, record in leaves:
        records[path].add(record)
    listed = {path for path, trails in records.items() if len(trails) >= _FEWEST_IN_A_LIST}
    ordered = [leaf for leaf in leaves if leaf[0] not in listed]
    ordered += [leaf for leaf in leaves if leaf[0] in listed] if with_lists else []
    found = (clause for path, leaf, _ in ordered for clause in _of_leaf(path, leaf))
    return list(islice(found, MOST_CLAUSES))


def _of_leaf(path: str, leaf: object) -> Iterator[Clause]:
    if isinstance(leaf, str) and (leaf.count(" ") >= _SHORTEST_PROSE or _IS_UNSPACED.search(leaf)):
        yield from _split(leaf)
    elif isinstance(leaf, str | bool):
        key, value = path.rpartition(".")[2], _clause(str(leaf))
        is_a_name = isinstance(leaf, str) and leaf[:1].isupper() and (not leaf.isupper() or len(leaf) <= _LONGEST_CODE)
        if is_a_name or LINK_WORD in value.words:
            yield Clause("", value.words, value.figures)
        elif value.words and not value.figures:
            whole = f"{phrase(key)}={str(leaf).lower()}"
            yield Clause(f"{key}: {leaf}", value.words | {whole}, value.figures)


def _split(text: str) -> Iterator[Clause]:
    for sentence in _BREAK.split(text):
        is_long = sentence.count(" ") >= _LONG_CLAUSE or (not sentence.isascii() and _IS_UNSPACED.search(sentence))
        for part in _COMMA.split(sentence) if is_long else (sentence,):
            if part and ((clause := _clause(part)).words or clause.figures):
                yield clause


def _clause(text: str) -> Clause:
    words, figures = [], []
    for link, run, figure, word in _PIECE.findall(text.lower()):
        if len(word) > 2:
            words.append(word[:_STEM])
        elif run:
            words += [run[at : at + 2] for at in range(max(1, len(run) - 1))]
        elif link or figure:
            figures.append(link or figure)
            words += [LINK_WORD] if link else []
    return Clause(text.strip(' \t*#>-•,`"'), frozenset(words[:_MOST_WORDS]), frozenset(figures))
