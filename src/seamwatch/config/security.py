"""Who may send and read, over what, and which attributes are never stored."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from seamwatch.config.patterns import Names
from seamwatch.config.types import Section


def _named(value: object) -> object:
    # A template that left the value blank must not switch a protection off.
    if value is None or not str(value).strip():
        raise ValueError("has no value: name a file, or leave the setting out")
    return value


File = Annotated[Path | None, BeforeValidator(_named), Field(validate_default=False)]


class Tls(Section):
    cert_file: File = None
    """A certificate and its chain, in PEM. With it, only TLS is spoken."""
    key_file: File = None
    """The certificate's private key, in PEM and not encrypted."""

    @model_validator(mode="after")
    def _both_or_neither(self) -> Self:
        if any(value for _, value in self) and not (self.cert_file and self.key_file):
            raise ValueError("TLS needs both cert_file and key_file")
        return self


class MutualTls(Tls):
    client_ca_file: File = None
    """With it, a client must show a certificate that one of these authorities has signed."""


class AccessSettings(Section):
    """See [security](security.md)."""

    ingest_tokens_file: File = None
    """Tokens that may send spans, scores and changes: on each line `TOKEN`, or `TENANT TOKEN`."""
    read_tokens_file: File = None
    """Tokens that may read the pages, the API and the metrics, in the same form. The tenant `*` reads everything."""


class PrivacySettings(Section):
    """Applied by the receiver, before anything is stored. `*` in a name stands for any text."""

    drop: Names = ()
    """Attributes to remove."""
    hash: Names = ()
    """Attributes whose value is replaced with a keyed hash, so that equal values stay equal."""
    hash_key_file: File = None
    """The secret key for `hash`. Every receiver needs the same one."""

    @model_validator(mode="after")
    def _keyed(self) -> Self:
        if self.hash and not self.hash_key_file:
            raise ValueError("hash needs hash_key_file, since a hash without a key is undone by guessing")
        return self
