"""Where an e-mail address begins and ends. It is found by its `@`, and its local part is read backwards from there."""

import re
from collections.abc import Iterator
from unicodedata import category

from seamwatch.redaction.escapes import without_web_escapes

HINT = r"""[\w.+'"#;\x80-\xbf-](?:@|%40)(?:[\w-]|[\xc2-\xf4][\x80-\xbf]+|\\+u|%[0-9A-Fa-f]{2})+(?:\.|%2[eE])"""
"""An address in UTF-8. Looser, it would be found in the bytes of most floats."""

_REACH = 320
_SIGN = re.compile(r"@(?=[^\s@.]{1,64}+\.)")
_MARK = "\u0300"
"""Stands for any accent or vowel sign, which `\\w` does not take for part of a word."""
_DOMAIN = re.compile(rf"(?:[\w{_MARK}-]{{1,64}}\.){{1,8}}(?:[^\W\d_]|(?<![a-z]{{2}}){_MARK}){{2,24}}")
_WORD = rf"(?:_\\++|[\w.+{_MARK}-])"
_BEFORE_A_LETTER = r"(?=[^\W\u2e80-\ud7af]|\u0300)"
"""Scripts without spaces set a quote right against the word before it."""
_LOCAL_BACKWARDS = re.compile(
    rf"""(?P<sure>"(?P<depth>\\*+)\w[^"@\n]{{0,62}}(?<=\w)"(?P=depth)(?!\\)"""
    rf"|(?:#\w++#|['’])?+{_WORD}++(?:(?:''?\\*+|[’\u2018\xb4&]){_BEFORE_A_LETTER}{_WORD}++)*+)"
    rf"(?:(?:['’&!#$%*^~`]{_BEFORE_A_LETTER}|=(?=[\w.-]++\+\w)){_WORD}++)*+"
)
"""Beyond the `sure` part is what an address may have, but what more often joins it to something else: `USER#ada@`."""
_NO_PART = re.compile(rf"(?:(?<=\\)(?:[nrt]|u[0-9a-fA-F]{{4}}))?(?:\w*+\.\.(?=\.))?[.{_MARK}-]*+")
"""The letters of an escape such as \\n, an ellipsis, a dash."""
_STRING_PREFIX = re.compile(r"(?<!')(?:[bfru]|br|rb|[NE])\\*'")
_EMPHASIS = re.compile("__?")
_SPELLINGS = str.maketrans({"\\": None, **dict.fromkeys("’\u2018\xb4\u02bc", "'")})


def find_emails(text: str) -> Iterator[tuple[int, int, str]]:
    """The start and end of what to hide, and the address in the one spelling that all of its spellings share."""
    if "@" not in text and "%40" not in text:
        return
    decoded = without_web_escapes(text)
    plain, end = decoded.text, 0
    for sign in _SIGN.finditer(plain):
        earliest = max(end, sign.start() - _REACH)
        if found := _around(_with_one_mark(plain[earliest : sign.start() + _REACH]), sign.start() - earliest):
            start, sure, end = (earliest + place for place in found)
            address = plain[sure:end].translate(_SPELLINGS).replace("''", "'")
            yield decoded.in_source(start), decoded.in_source(end), address


def _around(text: str, sign: int) -> tuple[int, int, int] | None:
    """Where it may start, where it surely has, and where it ends."""
    if not (domain := _DOMAIN.match(text, sign + 1)) or not (local := _LOCAL_BACKWARDS.match(text[:sign][::-1])):
        return None
    start, sure, end = sign - local.end(), sign - local.end("sure"), domain.end()
    if lead := _NO_PART.match(text, start, sign):
        start = lead.end()
    if text.startswith(("'", "\\'"), end) and (prefix := _STRING_PREFIX.match(text, start, sign)):
        start = prefix.end()
    if emphasis := _EMPHASIS.match(text, end):
        start += len(emphasis[0]) * text.startswith(emphasis[0], start)
    return (start, max(start, sure), end) if start < sign else None


def _with_one_mark(text: str) -> str:
    if text.isascii():
        return text
    for mark in [char for char in set(text) if category(char) in ("Mn", "Mc")]:
        text = text.replace(mark, _MARK)
    return text
