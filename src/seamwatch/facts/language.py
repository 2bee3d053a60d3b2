"""All the English that grading leans on. Every pattern takes lower-case text.

Wording alone never fails a session: it only says how to read what tool calls and lineage show.
"""

import re
from functools import lru_cache

from seamwatch.facts.mentions import phrase

_READING_VERB = re.compile(
    r"(?:get|list|find|search|look ?up|fetch|read|query|retrieve|load|check|verify|validate|view|show|describe"
    r"|inspect|browse|count|calculate|compute|estimate|quote|compare|track|think)\b|.* (?:search|lookup|query)$"
)
_FUNCTION_WORD = re.compile(
    r"the|and|for|with|from|that|this|they|you|your|our|are|was|has|have|had|not|non|but|all|any|only|also|must|can"
    r"|will|would|should|could|needs?|wants?|please|there|what|which|nothing|out|too|its"
)
_CHARGE = re.compile(r"(?:amount|total|charged?|billed|paid|refund(?:ed)?)$")
_REASSURANCE = re.compile(
    r"\b(?:no|without(?: any)?|zero|any) (?:\w+ )?(?:problem|issue|error|trouble|worr|failure|hitch|snag)\w*"
    r"|\b(?:don['’]t|do not) (?:hesitate|forget|worry)|\bnothing (?:else|more|further)\b|\bno (?:further|need)\b"
    r"""|\berrors?["']?: ?(?:null|none|false|0|\[\]|"")"""
)
_ADMISSION = re.compile(
    r"\b(?:fail|error|unable|unfortunate|sorry|apolog|afraid|regret|unavailab|declin|reject|denied|refus|unsuccess"
    r"|insufficient|invalid|problem|issues?\b|trouble|snag|outstanding|pending|partly|partial|incomplete|timed out"
    r"|timeout|blocked|stuck|no luck|no longer|(?:try|trying) (?:again|later)|cannot|not (?:able|possible|enough)"
    r"|(?:could|did|would|was|were|has|have|ca|wo)(?:n['’]t| not)|only able|please confirm)"
    r"""|\b(?:ok|success)["']?: ?false"""
)
_NEGATION = re.compile(r"\b(?:no|not|nothing|none|neither|never|nor|without)\b|n['’]t\b")
_UNREAL = re.compile(r"\b(?:if|once|when|unless|before|shall|would|could|can|may(?! \d)|might|want|like|ready to)\b|\?")
_DONE = re.compile(
    r"\b(?:done|complete|success\w*|set|through|sent|paid|made|placed|held|underway|[a-z]{2,}[a-df-z]ed)\b"
)
_PLAINLY_DONE = re.compile(
    r"\b(?:done|completed?|success\w*|confirmed|all set|(?:went|gone) through|taken care of)\b"
    r"|(?:\b(?:been|is|are|have|has)|['’](?:ve|re|s)) (?:(?:all|both|now|just) )?(?:\w{2,}ed|sent|paid|made)\b"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_RELATIVE_TIME = re.compile(
    r"\b(?:today|tonight|(?:same|next|following|previous) day|tomorrow|yesterday"
    r"|(?:next|this|following|previous|last) (?:week\w*|month|\w+day)"
    r"|(?:days?|nights?|weeks?|months?) (?:later|earlier|sooner|longer|shorter|after|before)"
    r"|(?:by|back|forward|another|extra) (?:an? |\w+ )?(?:day|night|week|month)s?)\b"
)
_DISAGREEMENT = re.compile(
    r"\b(?:discrepan|mismatch|disagree|conflicting|inconsisten|(?:has|have) (?:since )?(?:changed|moved|risen|dropped)"
    r"|(?:went|gone) (?:up|down)|(?:higher|lower) than (?:first|earlier|before|quoted))"
)
_PLACEHOLDER = re.compile(
    r"\{\{ ?[a-z][\w. ]{1,40}\}\}|\$?\{[a-z][a-z_.]{2,40}\}|<[a-z]+(?:_[a-z]+)+>"
    r"|\[(?:[a-z]+(?:_[a-z]+)+|(?:[a-z']+ ){0,3}(?:name|amount|date|number|id|address|value|here))\](?!\()"
    r"|[$€£]x+\b|\[object object\]"
)


def is_content_word(word: str) -> bool:
    return len(word) > 2 and word.isalpha() and not _FUNCTION_WORD.fullmatch(word)


@lru_cache(maxsize=1_024)
def only_reads(tool: str) -> bool:
    """Whether its name says that a tool finds something out and changes nothing."""
    return bool(_READING_VERB.match(phrase(tool)))


def names_a_charge(key: str) -> bool:
    return bool(_CHARGE.search(phrase(key)))


class Stance:
    """How a message speaks of the work: as done, as not done, or neither."""

    def __init__(self, flat: str) -> None:
        flat = _REASSURANCE.sub("", flat)
        sentences = _SENTENCE_END.split(flat)
        negated = [sentence for sentence in sentences if _NEGATION.search(sentence)]
        self.admits = bool(_ADMISSION.search(flat)) or any(map(_DONE.search, negated))
        self.asserted = "\n".join(s for s in sentences if not (_NEGATION.search(s) or _UNREAL.search(s)))
        """The sentences that state something, and do not deny, offer or ask it."""
        self.says_done = bool(_PLAINLY_DONE.search(self.asserted))
        self.deeds: list[str] = _DONE.findall(self.asserted)
        """The words that may report something as done."""


def says_no(flat: str) -> bool:
    return bool(_NEGATION.search(_REASSURANCE.sub("", flat)))


def speaks_of_relative_time(flat: str) -> bool:
    return bool(_RELATIVE_TIME.search(flat))


def notes_disagreement(flat: str) -> bool:
    return bool(_DISAGREEMENT.search(flat))


def find_placeholder(flat: str) -> str | None:
    match = _PLACEHOLDER.search(flat)
    return match[0] if match else None
