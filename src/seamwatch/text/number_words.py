"""Numbers below a hundred that are written as words."""

import re
from collections.abc import Iterator

from seamwatch.text.locales import LOCALES, UNSPACED, WORD
from seamwatch.text.tokens import Token

_EVERY = LOCALES.foreign_numbers | LOCALES.numbers
_NUMERALS = "".join(sorted({char for words in _EVERY for char in words if "\u3400" <= char <= "\u9fff"}))
_WORD = re.compile(rf"[{_NUMERALS}]{{1,4}}|(?![{UNSPACED}]){WORD}|[\u0e00-\u0e7f\uac00-\ud7af]+")
_STARTS = frozenset(words.split()[0] for words in _EVERY)
_NEXT = re.compile(rf"[ -]{WORD}")
_ENGLISH = re.compile(r"\b(?:{})\b".format("|".join(words for words in LOCALES.numbers if " " not in words)))
_MOST_WORDS = 4

ENGLISH_WORDS = frozenset(LOCALES.numbers)


def find_number_words(flat: str, *, is_english: bool) -> Iterator[Token]:
    numbers, end = LOCALES.numbers if is_english else _EVERY, 0
    for first in (_ENGLISH if is_english else _WORD).finditer(flat):
        if first.start() < end or first[0] not in _STARTS:
            continue
        stops = [first.end()]
        while len(stops) < _MOST_WORDS and (following := _NEXT.match(flat, stops[-1])):
            stops.append(following.end())
        for stop in reversed(stops):
            if (number := numbers.get(flat[first.start() : stop].replace("-", " "))) is not None:
                yield Token("number", (str(number),), first.start(), end := stop)
                break
