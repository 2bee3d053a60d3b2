"""Masking of the text that leaves the sessions stage. Equal values get equal masks, so facts can still be followed."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from seamwatch.model.session import Turn
from seamwatch.model.stored import digest

_SENSITIVE = re.compile(
    r"(?P<secret>-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*(?:-----END [A-Z ]*-----)?"
    r"|(?<![\w-])(?:(?:sk|pk|rk)[-_][\w-]{16,}|(?:gh[pousr]|github_pat|hf)_\w{20,}|xox[a-z]-[\w-]{10,}"
    r"|A[KS]IA[A-Z\d]{16}|AIza[\w-]{30,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*))"
    r"""|(?i:(?:password|passwd|secret|api[_ -]?key|(?:access|auth|refresh)[_ -]?token)["'\\]*\s?[:=]\s?["'\\]*"""
    r"""|bearer (?=\S{16}))(?P<credential>[^\s"'\\,}]{4,})"""
    r"|(?P<email>(?<![\w.+\\-])[\w.+-]{1,64}@[\w-]{1,64}(?:\.[\w-]{1,64})+|(?<=\\n)[\w.+-]{1,64}@[\w.-]{3,128})"
    r"|(?P<card>(?<![\d.-])[2-6]\d{3}(?:[ -]?\d){9,15}(?!\d))"
)
_TEXT_FIELDS = frozenset({"text", "input", "output", "system", "arguments", "result", "message", "description"})


def redact(text: str) -> str:
    """Mask secrets, card numbers and e-mail addresses."""
    return _SENSITIVE.sub(_mask, text)


def sensitive_values(text: str) -> Iterator[tuple[str, str]]:
    """What `redact` would mask, each with its kind: `secret`, `credential`, `card` or `email`."""
    return filter(None, map(_found, _SENSITIVE.finditer(text)))


def _found(match: re.Match[str]) -> tuple[str, str] | None:
    kind = str(match.lastgroup)
    if kind != "card":
        return kind, match[kind]
    digits = re.sub("[ -]", "", match[kind])
    return (kind, digits) if _passes_luhn(digits) else None


def _mask(match: re.Match[str]) -> str:
    if not (found := _found(match)):
        return match[0]
    kind, value = found
    # Too short to be turned back into the value by trying them all.
    return f"{match.string[match.start() : match.start(kind)]}{kind}_0{digest(value.lower())[:5]}"


def _passes_luhn(digits: str) -> bool:
    doubled = (int(digit) * (1 + index % 2) for index, digit in enumerate(reversed(digits)))
    return sum(value // 10 + value % 10 for value in doubled) % 10 == 0


def redact_turn(turn: Turn) -> Turn:
    return msgspec.convert(_redact_fields(msgspec.to_builtins(turn)), Turn)


def _redact_fields(node: Any) -> Any:
    if isinstance(node, dict):
        return {
            key: redact(child) if key in _TEXT_FIELDS and isinstance(child, str) else _redact_fields(child)
            for key, child in node.items()
        }
    return [_redact_fields(child) for child in node] if isinstance(node, list | tuple) else node
