"""Everything that one text mentions, ready to be asked about."""

import re
import unicodedata
from functools import cached_property

from seamwatch.facts import currencies
from seamwatch.facts.tokens import Token, find_tokens, flatten_text

_WORD = re.compile(r"[^\W\d_]+|\d+|[$€£¥₹₩₪]")
_ACCENT = re.compile("[\u0300-\u036f]")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_LABEL = re.compile(r"""([a-z][a-z_ -]{0,40}?)["'*` ]*[:=|]["'*`\[ ]*(?:[$€£¥₹#-]|[a-z]{3} )?$""")
_CURRENCY_BEFORE = re.compile(rf"({currencies.ANY}) ?$")
_CURRENCY_AFTER = re.compile(rf" ?({currencies.ANY})")
_HEDGE = re.compile(r"(?:about|around|roughly|approx\w*\.?|nearly|almost|under|over|than|some|up to|[~≈])\W{0,3}$")
_COUNTS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]


def words_of(text: str) -> list[str]:
    """Lower-case words without accents, so that `Malmö` is `malmo` and `due_date` is `due date`."""
    return _WORD.findall(
        text.lower() if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", text.lower()))
    )


def squash(name: str) -> str:
    """One spelling for `dueDate`, `due_date` and `Due date`."""
    return "".join(words_of(name))


def phrase(name: str) -> str:
    return " ".join(words_of(_CAMEL.sub(" ", name)))


class Mentions:
    def __init__(self, text: str) -> None:
        self.flat = flatten_text(text)
        self.tokens = list(find_tokens(self.flat))
        self.readings = {reading for token in self.tokens for reading in token.readings}

    @cached_property
    def _words(self) -> list[str]:
        return words_of(self.flat)

    @cached_property
    def _spaced(self) -> str:
        return f" {' '.join(self._words)} "

    @cached_property
    def currencies(self) -> list[str]:
        """Every code that a sign, a word or the code itself may stand for."""
        return [code for word in self._words for code in currencies.MEANINGS.get(word, ())]

    def says(self, words: str) -> bool:
        """`words` are as `words_of` gives them, joined by spaces."""
        return f" {words} " in self._spaced

    def spells_out(self, number: str) -> bool:
        return number.isdigit() and int(number) < len(_COUNTS) and self.says(_COUNTS[int(number)])

    def label(self, token: Token) -> str:
        """The key that the token is the value of, as in `"due_date": ...` or `**Due date:** ...`."""
        match = _LABEL.search(self.flat, max(0, token.start - 56), token.start)
        return match[1].strip(" -") if match else ""

    def currency(self, token: Token) -> str:
        """The sign or word for a currency that stands beside the token."""
        before = _CURRENCY_BEFORE.search(self.flat, max(0, token.start - 5), token.start)
        match = _CURRENCY_AFTER.match(self.flat, token.end) or before
        return match[1] if match else ""

    def is_hedged(self, token: Token) -> bool:
        return bool(_HEDGE.search(self.flat, max(0, token.start - 20), token.start))

    def spelling(self, token: Token) -> str:
        return self.flat[token.start : token.end]
