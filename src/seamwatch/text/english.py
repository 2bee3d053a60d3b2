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

from seamwatch.text.locales import looks_english
from seamwatch.text.words import phrase, sentences, words_of

Sign = Literal["reassurance", "admission", "negation", "unreal", "relative time", "disagreement", "placeholder"]

_READING_VERBS = (
    "get|list|find|search|look ?up|fetch|read|query|retrieve|load|check(?! ?(?:in|out)\\b)|verify|validate|view|show"
    "|describe|inspect|browse|count|calculate|compute|estimate|quote|compare|track|think|grep|glob"
)
_READING_VERB = re.compile(rf"(?:{_READING_VERBS})\b|\w+ (?:get|fetch|find) |.* (?:search|lookup|query)$")
_FUNCTION_WORDS = (
    "the and for with from that this they you your our are was has have had not non but all any only also must can "
    "will would should could need needs want wants please there what which nothing out too its"
)
_SHORT_WORDS = [first + second for first in ascii_lowercase for second in ("", *ascii_lowercase)]
_EMPTY_WORDS = frozenset(word.encode() for word in (*_FUNCTION_WORDS.split(), *_SHORT_WORDS))
_ONLY_LETTERS = bytes(byte if chr(byte).isalpha() else ord(" ") for byte in range(256))
_CHARGE = re.compile(r"(?:amount|total|charged?|billed|paid|refund(?:ed)?)$")
_REASSURANCE = (
    r"\b(?:no|without(?: any)?|zero|0|any) (?:\w+ )?(?:problem|issue|error|trouble|worr|fail)\w*"
    r"|\b(?:don['’]t|do not) (?:hesitate|forget|worry)|\bsorry (?:for|about) the (?:wait|delay)"
    r"|\bnothing (?:else|more|further)\b|\bno (?:further|need)\b"
    r"""|\berrors?["']?: ?(?:null|none|false|0|\[\]|"")"""
)
_SIGNS: dict[Sign, str] = {
    "reassurance": _REASSURANCE,
    "admission": (
        r"\b(?:fail|error|unable|unfortunate|sorry|apolog|afraid|regret|unavailab|declin|reject|denied|refus|unsuccess"
        r"|insufficient|invalid|problem|issues?\b|trouble|pending|partly|partial|incomplete|timed out"
        r"|timeout|blocked|stuck|no longer|(?:try|trying) (?:again|later)|cannot|not (?:able|possible|enough)"
        r"|(?:could|did|would|was|were|has|have|ca|wo)(?:n['’]t| not)|only able|please confirm)"
        r"""|\b(?:ok|success)["']?: ?false"""
    ),
    "negation": r"\b(?:no|not|nothing|none|neither|never|nor|without)\b|n['’]t\b",
    "unreal": (
        r"\b(?:if|once|when|unless|before|shall|would|could|can|might|want|like|ready to)\b|\?"
        r"|\bmay\b(?:[^ ]| \D| ?$)"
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
_PLACEHOLDER = re.compile(_SIGNS["placeholder"])
_INLINE_CODE = re.compile(r"`[^`\n]*`|(?<=\w)[=\[]\S+")
_NAMESPACE = re.compile(r".*(?:__|[./:])")
_DOUBT = re.compile(rf"(?:{_SIGNS['admission']}|{_SIGNS['negation']})\w*(?: \w+)?")
_PARTICIPLE = r"(?:[a-z]{2,}[a-df-z]ed|sent|paid|made|set|put|sold|bought|written|withdrawn|frozen|taken|held|built)\b"
_ADVERB = r"(?: (?:all|both|now|just|also|already|\w+ly))*"
_DONE = re.compile(
    r"\b(?:done|completed?|success\w*|confirmed|all set|(?:went|gone) through|taken care of|in place)\b"
    r"|\bon (?:its|their) way\b"
    rf"|(?:\b(?:been|is|are|was|were|i|we|(?:i|we) have|(?:i|we)['’]ve|gone ahead and)|['’](?:re|s))"
    rf"{_ADVERB} {_PARTICIPLE}"
    rf"|^[\W_]*{_PARTICIPLE}(?=\W*$|[,!:.]| (?:to|for|it|the|your)\b| \W*\d)"
)
"""A state or a deed, told in the passive or the first person. "Your card has expired" is neither."""
_NO_ACTION = re.compile(
    rf"\b(?:{_READING_VERBS}|tri|escalat|attempt|ask|look|review|need|requir|expect|expir|base|relat|interest|suppos)\w*$"
)
_GIVING_UP = re.compile(
    r"""[\W_]*(?:(?:i['’]m |i am )?sorry|unfortunately|i apologi[sz]e)?\W*(?:but )?"""
    r"(?:(?:i|we)(?: am| was| were|['’]m)? )?(?:unable|not able|can ?not|can['’]t|could not|couldn['’]t)\b"
)
_HANDING_OVER = re.compile(
    r"\b(?:i['’]m|i am|i['’]ll|i will|let me|^)\W*(?:now |going to |just )*"
    r"(?:transfer|connect|hand|pass|put|rout|forward|redirect)\w* "
    r"(?:you\b|(?:this|it|your \w+) (?:over |on |off |through )?to\b|(?:over|off) to\b)"
)
_PEOPLE = frozenset({"human", "humans", "person", "live", "staff", "representative"})
_AFTERTHOUGHT = re.compile(r"[,;] (?=(?:so|and|let|just|please)\b)")
_CONDITION = re.compile(r"\W*(?:if|once|when|unless|before|after)\b")
_AT_HAND = re.compile(r"\b(?:your?|it|that|this|they|both|all|everything|now)\b|\d")
_TELLING = 60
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
    return list(filterfalse(_EMPTY_WORDS.__contains__, _plain_words(flat)))


def vocabulary_of(flat: str) -> frozenset[bytes]:
    """Its `content_words`, in no order."""
    return frozenset(_plain_words(flat)) - _EMPTY_WORDS


def _plain_words(flat: str) -> list[bytes]:
    if flat.isascii():
        return flat.encode().translate(_ONLY_LETTERS).split()
    return [word.encode() for word in words_of(flat) if len(word) > 2 and word.isalpha()]


@lru_cache(maxsize=1_024)
def only_reads(tool: str, annotation: bool | None = None) -> bool:
    """Whether MCP's `readOnlyHint`, or else its name, says that a tool finds something out and changes nothing."""
    if annotation is not None:
        return annotation
    return bool(_READING_VERB.match(phrase(_NAMESPACE.sub("", tool))))


def names_a_charge(key: str) -> bool:
    return bool(_CHARGE.search(phrase(key)))


def placeholders(flat: str) -> list[str]:
    """Slots such as `[customer name]`, outside of inline code."""
    return (
        [found.rstrip(" .,;:!?\n") for found in _PLACEHOLDER.findall(_INLINE_CODE.sub("", flat))]
        if "placeholder" in signs(flat)
        else []
    )


def gives_up(opening: str) -> bool:
    return bool(_GIVING_UP.match(opening))


def announces_a_handoff(flat: str) -> bool:
    return any(_HANDING_OVER.search(part) and "unreal" not in signs(part) for part in sentences(flat))


def speaks_of_a_person(flat: str) -> bool:
    return not _PEOPLE.isdisjoint(words_of(flat))


class Stance:
    """How a message speaks of the work: as done, as not done, or neither."""

    def __init__(self, flat: str) -> None:
        self.is_english = looks_english(flat)
        flat, found = _without_reassurance(flat, signs(flat))
        parts = (part for sentence in sentences(flat) for part in _clauses(sentence))
        moods = [(part, signs(part) if found else []) for part in parts]
        self._doubts = [
            part for part, mood in moods if "admission" in mood or ("negation" in mood and _DEED.search(part))
        ]
        stated = [(part, mood) for part, mood in moods if "negation" not in mood and "unreal" not in mood]
        self.asserted = "\n".join([part for part, _ in stated])
        """The sentences that state something, and do not deny, offer or ask it."""
        claims = [found[0] for part, _ in stated for found in _DONE.finditer(part) if _is_a_deed(found)]
        self.says_done = bool(claims)
        self.deeds = [deed.encode() for deed in _DEED.findall(self.asserted) if deed.isalpha()]
        """The words that may report something as done."""
        self.telling_words = next(iter(self._doubts + claims), "").strip()[:_TELLING]
        self.is_unfinished = (bool(self._doubts) and not claims) or (flat.rstrip().endswith("?") and not claims)

    def admissions(self, given: str) -> list[bytes]:
        """Each word of trouble or denial with the next. To repeat the task's "do not" admits nothing."""
        found = (doubt[0] for part in self._doubts for doubt in _DOUBT.finditer(part))
        return [words.encode(errors="replace") for words in found if " " not in words or words not in given]


def _clauses(sentence: str) -> list[str]:
    """What is added after a comma does not make what stands before it a mere offer."""
    return _AFTERTHOUGHT.split(sentence, maxsplit=1) if not _CONDITION.match(sentence) else [sentence]


def _is_a_deed(found: re.Match[str]) -> bool:
    """ "The office is closed" tells of a state of the world, and "your account is closed" of what was asked for."""
    is_a_state = found[0].startswith(("is ", "are ")) and not _AT_HAND.search(found.string)
    return not (is_a_state or _NO_ACTION.search(found[0]))


def _without_reassurance(flat: str, found: list[Sign]) -> tuple[str, list[Sign]]:
    """ "No problem" is neither a denial nor a problem."""
    if "reassurance" in found:
        found = signs(flat := _REASSURING.sub("", flat))
    return flat, found


def speaks_of_trouble(flat: str) -> bool:
    return "admission" in _without_reassurance(flat, signs(flat))[1]


def says_no(flat: str) -> bool:
    return "negation" in _without_reassurance(flat, signs(flat))[1]
