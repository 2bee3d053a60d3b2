"""Finding and masking secrets, card numbers and e-mail addresses in text."""

import re
from collections.abc import Iterator
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple
from urllib.parse import unquote

import re2

from seamwatch.primitives.digest import digest
from seamwatch.redaction import credentials, emails
from seamwatch.redaction.escapes import without_json_escapes

_PRIVATE_KEY = r"-----BEGIN [A-Z ]*PRIVATE KEY"
_ISSUED = (
    r"sk-[\w-]{16,}|[spr]k_(?:live|test)_\w{10,}|[spr]k[-_](?:[a-z]+[-_])?[A-Za-z0-9]{20,}"
    r"|(?:gh[pousr]|github_pat|hf|gsk|npm|whsec|lsv2_pt|lsv2_sk)_[A-Za-z0-9]{20}\w*|(?:xox[a-z]|glpat)-[\w-]{10,}"
    r"|A[KS]IA[A-Z0-9]{16}|(?:AIza|ya29\.)[\w-]{30,}|eyJ[\w-]{8,512}\.[\w-]{8,}\.[\w-]*"
)
"""Keys that are known by how their issuer begins them."""
_LABEL = (
    r"(?i:password|passwd|passphrase|secret|(?:api|secret|private|secret[_ -]?access)[_ -]?key"
    r"""|(?:access|auth|api|refresh|session)[_ -]?token)["'\\*`]{0,8} ?[:=](?:\*\* | ?)"""
)
_SCHEME = r"""(?i:bearer|authorization["'\\]{0,8} ?[:=] ?["'\\]{0,8}(?:basic|token|bearer)) """
_URL_USER = r"://[^\s:/]{0,64}:"
_CARD = r"[2-6][0-9]{3}(?:[0-9]{9,15}|(?:(?:[^0-9A-Za-z,:/]{1,3}|\\+u(?i:00a0|202f))[0-9]{4,6}){2})"
_GAP = r"[ \u00a0\u202f-]"
# In JSON text a word may follow an escape such as \n, whose letters are no part of it.
_ESCAPE = r"(?<=\\[nrt])|(?<=\\u[0-9a-f]{4})"
_WORD_START = rf"(?:(?<![A-Za-z0-9\\])|{_ESCAPE})"

_SECRET = rf"{_PRIVATE_KEY}[A-Z ]*-----(?:[^-]|-(?!-))*(?:-----END [A-Z ]*-----)?|{_WORD_START}(?a:{_ISSUED})"
_MASK = r"(?:secret|credential|email|card)_0[0-9a-f]{5}"

_SENSITIVE = re.compile(
    # What any of these can begin with. Most places fail here, at a fraction of the cost.
    r"(?=[-:2-6ABPRSabeghlnprswxy])"
    rf"(?:(?P<secret>{_SECRET})|(?P<label>(?a:{_LABEL}))"
    rf"""|(?P<scheme>(?a:{_SCHEME}))(?=[\\"'`*(\[<“\u2018«„「]{{0,8}}+(?a:[\w.~+/=-]{{16}}))"""
    # After a port comes a path, whose `@` ends no password.
    rf"""|(?!://\[){_URL_USER}(?![0-9]*+/|[${{<][^@/]{{0,64}}+/)"""
    rf"""(?P<in_url>(?:[^\s@"']|'(?=\w)){{1,256}}+(?:@[^\s/@"'?,;:|]{{0,64}}+(?=@)){{0,4}}+)(?=@)"""
    rf"|(?P<card>{_WORD_START}(?<![0-9][.-])(?:2[2-7]|[3-6][0-9])[0-9]{{2}}"
    rf"(?:[0-9]{{9,15}}|(?:{_GAP}[0-9]{{4}}){{3}}|{_GAP}[0-9]{{6}}{_GAP}[0-9]{{4,5}})(?![A-Za-z0-9])))"
)
_NO_CREDENTIAL = re.compile(rf"(?i:null|none|true|false|\*+)|<\w+>|{_MASK}")
_ENDS_BY_ITSELF = re.compile(rf"(?:{_SECRET}|{_MASK})(?![\w~+/=-]|\.[\w-])")
_NAMES_A_KEY = re.compile(r"(?i)api|token|access")
_IN_AN_ADDRESS = re.compile(r"(?:@|%40)(?:[\w-]{1,64}\.){1,8}[^\W\d_]{2}")
_AFTER_KEY = re.compile(r"""(\\*["']) ?: ?$""")

_NOT_UTF8 = rb"(?<![\xc2-\xdf]\xb0)(?<![\xe0-\xef][\x80-\xbf]\xb0)(?<![\xf0-\xf4][\x80-\xbf]{2}\xb0)"
_HEX_ID = re.compile(rb"\xb0%b(?!.[0-9]{15})[0-9a-f]{16}|\xd9 (?![0-9]{32})[0-9a-f]{32}" % _NOT_UTF8)
"""A span's or a trace's id in MessagePack. Some hold a long run of digits, but one with a letter is no card number."""

_LONGEST_NAME = 64

_options = re2.Options()
_options.encoding = re2.Options.Encoding.LATIN1
_HINTS = re2.Set.SearchSet(_options)
_CARD_HINT = _HINTS.Add(_CARD.encode())
_HINTS.Add("|".join([_PRIVATE_KEY, _ISSUED, _LABEL, _SCHEME, _URL_USER, emails.HINT]).encode())
_HINTS.Compile()


class _Found(NamedTuple):
    start: int
    end: int
    kind: str
    value: str
    """In the one spelling that all of its spellings share."""


def may_be_sensitive(data: bytes) -> bool:
    """False only if no text in the bytes needs masking. Most does not, and this is many times quicker than looking."""
    hints = _HINTS.Match(data)
    if hints == [_CARD_HINT]:
        hints = _HINTS.Match(_HEX_ID.sub(b"id", data))
    return hints is not None


@lru_cache(maxsize=2_048)
def _is_plain(name: str) -> bool:
    """A session's keys, names and values are each asked about many times."""
    return not may_be_sensitive(name.encode(errors="replace"))


def redact(text: str, *, alike: bool = False) -> str:
    """Equal values get equal masks, so facts can still be followed. With `alike`, all values of one kind do."""
    if _is_plain(text) if len(text) <= _LONGEST_NAME else not may_be_sensitive(text.encode(errors="replace")):
        return text
    pieces, done = [], 0
    for start, end, kind, value in _find(text):
        # A number in JSON becomes a string, or the JSON would no longer parse.
        key = _AFTER_KEY.search(text, max(start - 12, 0), start) if value.isdigit() else None
        quote = key[1] if key else ""
        pieces += [text[done:start], quote, f"<{kind}>" if alike else _mask(kind, value), quote]
        done = end
    return "".join([*pieces, text[done:]])


def sensitive_values(text: str) -> Iterator[tuple[str, str]]:
    """What `redact` would mask, each with its kind: `secret`, `credential`, `card` or `email`."""
    found = _find(text) if may_be_sensitive(text.encode(errors="replace")) else ()
    return ((each.kind, each.value) for each in found)


def _mask(kind: str, value: str) -> str:
    if kind == "credential":
        # What is known without its label has the same mask with one.
        known = _SENSITIVE.fullmatch(value)
        if known and known.lastgroup in ("secret", "card") and (found := _read(known)):
            kind, value = found.kind, found.value
        elif address := next((a for start, end, a in emails.find_emails(value) if end - start == len(value)), None):
            kind, value = "email", address
    # Too short to be turned back into the value by trying them all.
    return f"{kind}_0{digest(value.lower())[:5]}"


def _find(text: str) -> Iterator[_Found]:
    decoded = without_json_escapes(text)
    plain, done = decoded.text, 0
    addresses = [_Found(start, end, "email", address) for start, end, address in emails.find_emails(plain)]
    for start, end, kind, value in sorted([*_all_but_emails(plain), *addresses], key=attrgetter("start")):
        # A URL's password and host only look like an address.
        if start < done and (end <= done or plain[done] == "@"):
            continue
        if kind != "credential" or not _NO_CREDENTIAL.fullmatch(value):
            yield _Found(decoded.in_source(max(start, done)), decoded.in_source(end), kind, value)
        done = end


def _all_but_emails(text: str) -> Iterator[_Found]:
    at = 0
    while match := _SENSITIVE.search(text, at):
        if found := _read(match):
            yield found
        at = found.end if found else match.end()


def _read(match: re.Match[str]) -> _Found | None:
    group = str(match.lastgroup)
    written, (start, end) = match[group], match.span(group)
    if group == "secret":
        return _Found(start, end, "secret", credentials.one_spelling(written))
    if group == "card":
        digits = re.sub(_GAP, "", written)
        is_card = _passes_luhn(digits) and not _IN_AN_ADDRESS.match(match.string, end)
        return _Found(start, end, "card", digits) if is_card else None
    if group == "in_url":
        return _Found(start, end, "credential", credentials.one_spelling(unquote(written)))
    return _after_label(match.string, end, written, is_key=group == "scheme" or bool(_NAMES_A_KEY.search(written)))


def _after_label(text: str, at: int, label: str, *, is_key: bool) -> _Found | None:
    if not (span := credentials.value_at(text, at, is_key=is_key, is_in_record='"' in label or "'" in label)):
        return None
    start, end = span
    # A private key goes on past spaces, and an issued one ends before any punctuation. Quotes have the last word.
    if (own := _ENDS_BY_ITSELF.match(text, start)) and (own.end() > end or not text.startswith(("'", '"', "\\"), end)):
        end = own.end()
    return _Found(start, end, "credential", credentials.one_spelling(text[start:end]))


def _passes_luhn(digits: str) -> bool:
    doubled = (int(digit) * (1 + index % 2) for index, digit in enumerate(reversed(digits)))
    return sum(value // 10 + value % 10 for value in doubled) % 10 == 0
