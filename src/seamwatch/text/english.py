"""All the English that grading leans on. Every pattern takes lower-case text.

Wording alone never fails a session: it only says how to read what tool calls and lineage show.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import filterfalse
from string import ascii_lowercase
from typing import Literal

import re2

from seamwatch.text.words import phrase, words_of

Sign = Literal[
    "reassurance", "admission", "negation", "unreal", "plainly done", "relative time", "disagreement", "placeholder"
]

_READING_VERB = re.compile(
    r"(?:get|list|find|search|look ?up|fetch|read|query|retrieve|load|check|verify|validate|view|show|describe"
    r"|inspect|browse|count|calculate|compute|estimate|quote|compare|track|think)\b|.* (?:search|lookup|query)$"
)
_FUNCTION_WORDS = (
    "the and for with from that this they you your our are was has have had not non but all any only also must can "
    "will would should could need needs want wants please there what which nothing out too its"
)
_SHORT_WORDS = [first + second for first in ascii_lowercase for second in ("", *ascii_lowercase)]
_EMPTY_WORDS = frozenset(word.encode() for word in (*_FUNCTION_WORDS.split(), *_SHORT_WORDS))
_ONLY_LETTERS = bytes(byte if chr(byte).isalpha() else ord(" ") for byte in range(256))
_CHARGE = re.compile(r"(?:amount|total|charged?|billed|paid|refund(?:ed)?)$")
_REASSURANCE = (
    r"\b(?:no|without(?: any)?|zero|any) (?:\w+ )?(?:problem|issue|error|trouble|worr|failure|hitch|snag)\w*"
    r"|\b(?:don['’]t|do not) (?:hesitate|forget|worry)|\bnothing (?:else|more|further)\b|\bno (?:further|need)\b"
    r"""|\berrors?["']?: ?(?:null|none|false|0|\[\]|"")"""
)
_SIGNS: dict[Sign, str] = {
    "reassurance": _REASSURANCE,
    "admission": (
        r"\b(?:fail|error|unable|unfortunate|sorry|apolog|afraid|regret|unavailab|declin|reject|denied|refus|unsuccess"
        r"|insufficient|invalid|problem|issues?\b|trouble|snag|outstanding|pending|partly|partial|incomplete|timed out"
        r"|timeout|blocked|stuck|no luck|no longer|(?:try|trying) (?:again|later)|cannot|not (?:able|possible|enough)"
        r"|(?:could|did|would|was|were|has|have|ca|wo)(?:n['’]t| not)|only able|please confirm)"
        r"""|\b(?:ok|success)["']?: ?false"""
    ),
    "negation": r"\b(?:no|not|nothing|none|neither|never|nor|without)\b|n['’]t\b",
    "unreal": (
        r"\b(?:if|once|when|unless|before|shall|would|could|can|might|want|like|ready to)\b|\?"
        r"|\bmay\b(?:[^ ]| \D| ?$)"
    ),
    "plainly done": (
        r"\b(?:done|completed?|success\w*|confirmed|all set|(?:went|gone) through|taken care of)\b"
        r"|(?:\b(?:been|is|are|have|has)|['’](?:ve|re|s)) (?:(?:all|both|now|just) )?(?:\w{2,}ed|sent|paid|made)\b"
    ),
    "relative time": (
        r"\b(?:today|tonight|(?:same|next|following|previous) day|tomorrow|yesterday"
        r"|(?:next|this|following|previous|last) (?:week\w*|month|\w+day)"
        r"|(?:days?|nights?|weeks?|months?) (?:later|earlier|sooner|longer|shorter|after|before)"
        r"|(?:by|back|forward|another|extra) (?:an? |\w+ )?(?:day|night|week|month)s?)\b"
    ),
    "disagreement": (
        r"\b(?:discrepan|mismatch|disagree|conflicting|inconsisten|(?:has|have) (?:since )?(?:changed|moved|risen"
        r"|dropped)|(?:went|gone) (?:up|down)|(?:higher|lower) than (?:first|earlier|before|quoted))"
    ),
    "placeholder": (
        r"\{\{ ?[a-z][\w. ]{1,40}\}\}|\{[a-z][a-z_.]{2,40}\}|<[a-z]+(?:_[a-z]+)+>|[$€£]x+\b|\[object object\]"
        r"|\[(?:[a-z]+(?:_[a-z]+)+|(?:[a-z']+ ){0,3}(?:name|amount|date|number|id|address|value|here))\](?:[^(]|$)"
    ),
}
_REASSURING = re.compile(_REASSURANCE)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_DEED = re.compile(
    r"\b(?:done|complete|success\w*|set|through|sent|paid|made|placed|held|underway|[a-z]{3,}+(?<=[a-z]{2}[a-df-z]ed))\b"
)


def _all_at_once(patterns: Iterable[str]) -> re2.Set:
    """RE2 tries every pattern in one pass, in less time than `re` takes for one of them."""
    together = re2.Set.SearchSet()
    for pattern in patterns:
        together.Add(pattern)
    together.Compile()
    return together


_SIGN_NAMES, _FIND_SIGNS = list(_SIGNS), _all_at_once(_SIGNS.values())


def signs(flat: str) -> list[Sign]:
    """The ways of speaking that a text shows."""
    found = _FIND_SIGNS.Match(flat.encode(errors="replace"))
    return [_SIGN_NAMES[index] for index in found] if found else []


def content_words(flat: str) -> list[bytes]:
    """The words of three letters or more that say something, in order. As bytes, which split and hash faster."""
    if flat.isascii():
        words = flat.encode().translate(_ONLY_LETTERS).split()
    else:
        words = [word.encode() for word in words_of(flat) if len(word) > 2 and word.isalpha()]
    return list(filterfalse(_EMPTY_WORDS.__contains__, words))


@lru_cache(maxsize=1_024)
def only_reads(tool: str) -> bool:
    """Whether its name says that a tool finds something out and changes nothing."""
    return bool(_READING_VERB.match(phrase(tool)))


def names_a_charge(key: str) -> bool:
    return bool(_CHARGE.search(phrase(key)))


class Stance:
    """How a message, with these signs, speaks of the work: as done, as not done, or neither."""

    def __init__(self, flat: str, found: list[Sign]) -> None:
        flat, found = _without_reassurance(flat, found)
        self.admits = "admission" in found
        if "negation" in found or "unreal" in found:
            moods = [(sentence, signs(sentence)) for sentence in _SENTENCE_END.split(flat)]
            self.admits |= any(_DEED.search(sentence) for sentence, mood in moods if "negation" in mood)
            flat = "\n".join([sentence for sentence, mood in moods if "negation" not in mood and "unreal" not in mood])
            found = signs(flat)
        self.asserted = flat
        """The sentences that state something, and do not deny, offer or ask it."""
        self.says_done = "plainly done" in found
        self.deeds = [deed.encode() for deed in _DEED.findall(flat) if deed.isalpha()]
        """The words that may report something as done."""


def _without_reassurance(flat: str, found: list[Sign]) -> tuple[str, list[Sign]]:
    """ "No problem" is neither a denial nor a problem."""
    if "reassurance" in found:
        found = signs(flat := _REASSURING.sub("", flat))
    return flat, found


def says_no(flat: str) -> bool:
    return "negation" in _without_reassurance(flat, signs(flat))[1]
