"""Token files, and whose token a request carries. No message here ever quotes a line, which may be a secret."""

import base64
import re
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from seamwatch.access.watched import Watched, read_secret
from seamwatch.config.security import AccessSettings
from seamwatch.model.session import DEFAULT_TENANT
from seamwatch.primitives.errors import UnusableInput

EVERY_TENANT = "*"

_TOKEN = re.compile(r"[A-Za-z0-9._~+/=-]+")
_NO_TOKEN = "a token has only letters, digits and . _ ~ + / = -, with no spaces, quotes, colons or commas"
_LEAST_TOKEN = 16
_TENANT = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,62}|\*")
_COMMENT = re.compile(r"(?:^|\s)#.*")


class _Holders(NamedTuple):
    """Tenants by the hash of their token, so that the time of a look-up says nothing about any token."""

    ingest: dict[bytes, str] | None
    read: dict[bytes, str] | None


class Tokens:
    """Maps a request's `Authorization` header to a tenant. The token files are reloaded when they change."""

    def __init__(self, settings: AccessSettings) -> None:
        files = [file for file in (settings.ingest_tokens_file, settings.read_tokens_file) if file]
        self._holders = Watched(files, lambda: _load(settings))

    def sender(self, authorization: str | None) -> str | None:
        """The tenant that a request with this `Authorization` header writes as, or None if it may not write."""
        holders = self._holders.current().ingest
        return DEFAULT_TENANT if holders is None else holders.get(_hashed(_presented(authorization)))

    def reader(self, authorization: str | None) -> str | None:
        """The tenant that a request with this header may read, which may be `EVERY_TENANT`, or None if none."""
        holders = self._holders.current().read
        return EVERY_TENANT if holders is None else holders.get(_hashed(_presented(authorization)))


def only_token(file: Path) -> str:
    """The single token in a file, for a client. The server's own file will do if it holds only one."""
    tokens = list(_entries(file, least=1))
    if len(tokens) != 1:
        raise UnusableInput(f"{file} must hold one token, and has {len(tokens)}")
    return tokens[0]


def checked_token(token: str, source: str) -> str:
    if not _TOKEN.fullmatch(token):
        raise UnusableInput(f"{source}: {_NO_TOKEN}")
    return token


def _presented(authorization: str | None) -> str:
    scheme, _, credentials = (authorization or "").strip().partition(" ")
    if scheme.lower() == "bearer":
        return credentials.strip()
    if scheme.lower() == "basic":
        try:
            return base64.b64decode(credentials).decode().partition(":")[2].strip()
        except ValueError:
            return ""
    return ""


def _hashed(token: str) -> bytes:
    return sha256(token.encode(errors="replace")).digest()


def _load(settings: AccessSettings) -> _Holders:
    ingest = _entries(settings.ingest_tokens_file) if settings.ingest_tokens_file else None
    read = _entries(settings.read_tokens_file) if settings.read_tokens_file else None
    senders, readers = set((ingest or {}).values()), set((read or {}).values())
    if EVERY_TENANT in senders:
        raise UnusableInput(f"{settings.ingest_tokens_file}: spans belong to one tenant, so `*` is only for reading")
    if senders - {"", DEFAULT_TENANT} and (read is None or "" in readers):
        raise UnusableInput(
            f"{settings.ingest_tokens_file} names tenants, so each token in access.read_tokens_file needs one too, "
            "or they could read one another's sessions. The tenant `*` reads everything"
        )
    if (ingest or {}).keys() & (read or {}).keys():
        raise UnusableInput(
            f"a token is in both {settings.ingest_tokens_file} and {settings.read_tokens_file}: "
            "give senders and readers different ones"
        )
    return _Holders(_by_hash(ingest, DEFAULT_TENANT), _by_hash(read, EVERY_TENANT))


def _by_hash(entries: dict[str, str] | None, unnamed: str) -> dict[bytes, str] | None:
    return None if entries is None else {_hashed(token): tenant or unnamed for token, tenant in entries.items()}


def _entries(file: Path, least: int = _LEAST_TOKEN) -> dict[str, str]:
    """By token, the tenant, which is empty if the file names none."""
    try:
        lines = read_secret(file).decode("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise UnusableInput(f"{file} is not UTF-8 text: save it as that") from None
    entries: dict[str, str] = {}
    for number, line in enumerate(lines, 1):
        if words := _COMMENT.sub("", line).split():
            if fault := _fault(words, entries, least):
                raise UnusableInput(f"{file}, line {number}: {fault}")
            entries[words[-1]] = "".join(words[:-1])
    return entries


def _fault(words: list[str], earlier: dict[str, str], least: int) -> str | None:
    token, tenant = words[-1], "".join(words[:-1])
    if len(words) > 2 or tenant.lower() == "bearer":
        return "expected `TOKEN` or `TENANT TOKEN`, and nothing else"
    if not _TOKEN.fullmatch(token):
        return _NO_TOKEN
    if len(token) < least:
        return f"a token needs {least} characters or more, and comes last on its line (try `openssl rand -hex 32`)"
    if tenant and not _TENANT.fullmatch(tenant):
        return "a tenant has up to 63 letters, digits and . _ -, with no colon or quotes"
    if earlier.get(token, tenant) != tenant:
        return "this token is already another tenant's"
    if earlier and bool(tenant) != bool(next(iter(earlier.values()))):
        return "name a tenant on every line, or on none"
    return None


OPEN = Tokens(AccessSettings())
"""No token files: anyone may send and read."""
