"""Finding and masking secrets, card numbers and e-mail addresses in text."""

import re
from collections.abc import Iterator

import re2

from seamwatch.primitives.digest import digest

_PRIVATE_KEY = r"-----BEGIN [A-Z ]*PRIVATE KEY"
_ISSUED = (
    r"sk-[\w-]{16,}|[spr]k_(?:live|test)_\w{10,}|[spr]k[-_](?:[a-z]+[-_])?[A-Za-z0-9]{20,}"
    r"|(?:gh[pousr]|github_pat|hf|gsk|npm|whsec|lsv2_pt|lsv2_sk)_[A-Za-z0-9]{20}\w*|(?:xox[a-z]|glpat)-[\w-]{10,}"
    r"|A[KS]IA[A-Z0-9]{16}|(?:AIza|ya29\.)[\w-]{30,}|eyJ[\w-]{8,512}\.[\w-]{8,}\.[\w-]*"
)
"""Keys that are known by how their issuer begins them."""
_LABEL = (
    r"(?i:password|passwd|passphrase|secret|(?:api|secret|private|secret[_ -]?access)[_ -]?key"
    r"""|(?:access|auth|api|refresh|session)[_ -]?token)["'\\]{0,8} ?[:=] ?"""
)
_SCHEME = r"""(?i:bearer|authorization["'\\]{0,8} ?[:=] ?["'\\]{0,8}(?:basic|token|bearer)) """
_URL_USER = r"://[^\s:/@]{0,64}:"
_CARD = r"[2-6][0-9]{3}(?:[0-9]{9,15}|(?:[^0-9A-Za-z,:/]{1,3}[0-9]{4,6}){2})"
_AT_DOMAIN = r"[\w.+\x80-\xbf-](?:@|%40)(?:[\w-]|[\xc2-\xf4][\x80-\xbf]+)+\."
"""An e-mail address in UTF-8. Looser, it would be found in the bytes of most floats."""
_GAP = r"[ \u00a0\u202f-]"
# In JSON text a word may follow an escape such as \n, whose letters are no part of it.
_ESCAPE = r"(?<=\\[nrt])|(?<=\\u[0-9a-f]{4})"
_WORD_START = rf"(?:(?<![A-Za-z0-9\\])|{_ESCAPE})"

_SENSITIVE = re.compile(
    rf"(?P<secret>{_PRIVATE_KEY}[A-Z ]*-----(?:[^-]|-(?!-))*(?:-----END [A-Z ]*-----)?|{_WORD_START}(?a:{_ISSUED}))"
    rf"""|(?a:{_LABEL})\\*["'](?P<credential_quoted>(?:[^"'\\\n]|'(?=\w)){{4,256}}?)(?=\\*["'](?!\w))"""
    rf"""|(?:(?a:{_LABEL})["'\\]*|(?a:{_SCHEME})(?=[\w.~+/=-]{{16}}))(?P<credential>[^\s"'\\,&{{}}\[\]]{{4,}})"""
    rf"""|{_URL_USER}(?P<credential_in_url>[^\s/@"']{{1,256}})(?=@)"""
    rf"|(?P<email>(?:(?<![\w.+\\-])|{_ESCAPE})[\w.+-]{{1,128}}(?:@|%40)(?:[\w-]{{1,64}}\.){{1,8}}[^\W\d_]{{2,24}})"
    rf"|(?P<card>{_WORD_START}(?<![0-9][.-])(?:2[2-7]|[3-6][0-9])[0-9]{{2}}"
    rf"(?:[0-9]{{9,15}}|(?:{_GAP}[0-9]{{4}}){{3}}|{_GAP}[0-9]{{6}}{_GAP}[0-9]{{4,5}})(?![A-Za-z0-9]))"
)
_NO_CREDENTIAL = re.compile(r"(?i:null|none|true|false|\*+)|<\w+>|(?:secret|credential|email|card)_0[0-9a-f]{5}")
_AFTER_KEY = re.compile(r"""(\\*["']) ?: ?$""")

_NOT_UTF8 = rb"(?<![\xc2-\xdf]\xb0)(?<![\xe0-\xef][\x80-\xbf]\xb0)(?<![\xf0-\xf4][\x80-\xbf]{2}\xb0)"
_HEX_ID = re.compile(rb"\xb0%b(?!.[0-9]{15})[0-9a-f]{16}|\xd9 (?![0-9]{32})[0-9a-f]{32}" % _NOT_UTF8)
"""A span's or a trace's id in MessagePack. Some hold a long run of digits, but one with a letter is no card number."""

_options = re2.Options()
_options.encoding = re2.Options.Encoding.LATIN1
_HINTS = re2.Set.SearchSet(_options)
_CARD_HINT = _HINTS.Add(_CARD.encode())
_HINTS.Add("|".join([_PRIVATE_KEY, _ISSUED, _LABEL, _SCHEME, _URL_USER, _AT_DOMAIN]).encode())
_HINTS.Compile()


def may_be_sensitive(data: bytes) -> bool:
    """False only if no text in the bytes needs masking. Most does not, and this is many times quicker than looking."""
    hints = _HINTS.Match(data)
    if hints == [_CARD_HINT]:
        hints = _HINTS.Match(_HEX_ID.sub(b"id", data))
    return hints is not None


def redact(text: str, *, alike: bool = False) -> str:
    """Equal values get equal masks, so facts can still be followed. With `alike`, all values of one kind do."""
    if not may_be_sensitive(text.encode(errors="replace")):
        return text
    return _SENSITIVE.sub(lambda match: _mask(match, alike), text)


def sensitive_values(text: str) -> Iterator[tuple[str, str]]:
    """What `redact` would mask, each with its kind: `secret`, `credential`, `card` or `email`."""
    matches = _SENSITIVE.finditer(text) if may_be_sensitive(text.encode(errors="replace")) else ()
    return filter(None, map(_found, matches))


def _found(match: re.Match[str]) -> tuple[str, str] | None:
    group = str(match.lastgroup)
    kind, value = group.partition("_")[0], match[group]
    if kind != "card":
        return None if _NO_CREDENTIAL.fullmatch(value) else (kind, value)
    digits = re.sub(_GAP, "", value)
    return (kind, digits) if _passes_luhn(digits) else None


def _mask(match: re.Match[str], alike: bool) -> str:
    if not (found := _found(match)):
        return match[0]
    kind, value = found
    text, start = match.string, match.start(str(match.lastgroup))
    # Too short to be turned back into the value by trying them all.
    mask = f"<{kind}>" if alike else f"{kind}_0{digest(value.lower())[:5]}"
    # A number in JSON becomes a string, or the JSON would no longer parse.
    key = _AFTER_KEY.search(text, max(start - 12, 0), start) if value.isdigit() else None
    quote = key[1] if key else ""
    return f"{text[match.start() : start]}{quote}{mask}{quote}"


def _passes_luhn(digits: str) -> bool:
    doubled = (int(digit) * (1 + index % 2) for index, digit in enumerate(reversed(digits)))
    return sum(value // 10 + value % 10 for value in doubled) % 10 == 0
