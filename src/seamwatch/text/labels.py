"""The words that say what a value is the value of, as in `price: 120`, "the price is 120" and "not refundable"."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from seamwatch.text.units import unit_of_key
from seamwatch.text.words import phrase, words_of

_REACH = 72
_MARKUP = "\"'*`[ \xa0#"
_LINK = re.compile(r"(?:[:=|：]| (?:is|are|was|were|of))?$")  # noqa: RUF001
_HEDGE = re.compile(r"(?:\b(?:about|around|roughly|approximately|now|only|exactly)|[~≈])$")
_WORDS_BACKWARDS = re.compile(r"(?:[^\W\d]|[ -])*+")
_BREAK = re.compile(r".*\b(?:the|an?|and|but|with|your|its|their|our|my) ")
_CLAUSE_ENDS = re.compile(r"""["'*`]*+(?:[ \t]*+(?:$|[\n,;.!?)}\]|(–—])| (?:and|but|with|plus|while|per|for|on)\b)""")
_NAME_BEFORE = re.compile(r"(?<![^\W\d_])([^\W\d_]{2,24}) #?$")
_SENTENCE_START = re.compile(r"""(?:^|[\n.!?:"'|*-])[ *]*$""")
_AFTER_A_NAME = re.compile(r"\s*(?:$|[,.:;)'’]|(?:is|has|was|had|at|in|for|on|and|from|shows?)\b)")

_STATED = re.compile(r"""["'*` ]*+[:=|]["'*` ]*+(?:(true|yes)|false|no)\b(?! [a-z])""")
_DENIED = re.compile(r"(?:\bnon-?|\bun|(?:\b(?:is|are|was|were) )?(?:\bnot|\b\w+n['’]t) (?:\w+ly )?)$")
_AFFIRMED = re.compile(r"(?:\b(?:is|are)|\bit['’]s) (?:(?:fully|now|also) )?$")
_CLAUSE_MARK = re.compile(r"[.!?;\n]")
_UNSURE = re.compile(r"\b(?:if|whether|unless|once|when|until|which|only|no|not|none|nothing|neither|never|sure)\b|\?")
_MOST_PLACES = 50


class Label(NamedTuple):
    words: str
    link: str
    """What joins it to the value: a colon, a word such as `is`, or nothing."""

    @property
    def is_key(self) -> bool:
        return self.link != "" and not self.link.isalpha()


def label_before(flat: str, start: int) -> Label:
    before = flat[max(0, start - _REACH) : start].rstrip(_MARKUP)
    if hedge := _HEDGE.search(before, max(0, len(before) - 14)):
        before = before[: hedge.start()].rstrip(_MARKUP)
    link = _LINK.search(before, max(0, len(before) - 5))
    assert link
    words = _WORDS_BACKWARDS.match(before[: link.start()].rstrip(_MARKUP)[::-1])
    assert words
    text = words[0][::-1]
    if lead := _BREAK.match(text):
        text = text[lead.end() :]
    return Label(" ".join(words_of(text)), link[0].strip())


def ends_clause(flat: str, end: int) -> bool:
    """In "a total of 3 flights", 3 counts flights and is not the total."""
    return bool(_CLAUSE_ENDS.match(flat, end))


def name_before(original: str, start: int, end: int) -> str:
    """The word that makes a name with a number, as in "Chiller 6". A sentence may also begin "Found 6"."""
    match = _NAME_BEFORE.search(original, max(0, start - 26), start)
    if not match or not match[1][0].isupper():
        return ""
    is_first = _SENTENCE_START.search(original[max(0, match.start() - 4) : match.start()])
    return match[1].lower() if not is_first or _AFTER_A_NAME.match(original, end) else ""


@lru_cache(maxsize=4_096)
def labels_of(key: str) -> frozenset[str]:
    """How a key may be written as a label, without spaces: `latency_ms` also as `latency`."""
    words = phrase(key).split()
    return frozenset({"".join(words), "".join(words[:-1] if unit_of_key(key) else words)} - {""})


def flag_statements(flat: str, name: str) -> Iterator[tuple[bool | None, str]]:
    """What each place with a flag's name says the flag is, or None if that is unclear, and in what words."""
    for _, match in zip(range(_MOST_PLACES), _pattern_of(name).finditer(flat), strict=False):
        start, end = match.span()
        before = _CLAUSE_MARK.split(flat[max(0, start - _REACH) : start])[-1]
        denied = _DENIED.search(before)
        if before[-1:].isalpha() and not denied:
            continue
        if (stated := _STATED.match(flat, end)) and not denied:
            is_whole_key = not before.endswith("_") or before.endswith(("is_", "has_"))
            yield (bool(stated[1]) if is_whole_key else None), flat[start : stated.end()]
        elif stated or not (lead := denied or _AFFIRMED.search(before)):
            yield None, match[0]
        else:
            mark = _CLAUSE_MARK.search(flat, end, end + _REACH)
            around = f"{before[: lead.start()]} {flat[end : mark.end() if mark else end + _REACH]}"
            yield (None if _UNSURE.search(around) else not denied), lead[0] + match[0]


@lru_cache(maxsize=1_024)
def _pattern_of(name: str) -> re.Pattern[str]:
    return re.compile("[ _-]?".join(map(re.escape, name.split())) + r"(?![^\W\d])")
