"""Server certificates, for aiohttp and for gRPC. A renewed one is used from the next connection on."""

import ssl
from pathlib import Path
from typing import Any, NamedTuple

import grpc

from seamwatch.access.watched import Watched, read_secret
from seamwatch.config.security import MutualTls, Tls
from seamwatch.primitives.errors import UnusableInput


class _Loaded(NamedTuple):
    """One certificate, loaded for both aiohttp and gRPC."""

    context: ssl.SSLContext
    for_grpc: Any


class Certificate:
    """A server certificate, and optionally a client CA, reloaded when their files change."""

    def __init__(self, cert: Path, key: Path, client_ca: Path | None) -> None:
        self._is_mutual = client_ca is not None
        self._loaded = Watched([cert, key, *([client_ca] if client_ca else [])], lambda: _load(cert, key, client_ca))

    @classmethod
    def of(cls, settings: Tls) -> "Certificate | None":
        client_ca = settings.client_ca_file if isinstance(settings, MutualTls) else None
        cert, key = settings.cert_file, settings.key_file
        return cls(cert, key, client_ca) if cert and key else None

    def context(self) -> ssl.SSLContext:
        def use_current(connection: Any, _name: str | None, _context: object) -> None:
            connection.context = self._loaded.current().context

        first = self._loaded.current().context
        first.sni_callback = use_current  # called for every handshake, also one without a server name
        return first

    def grpc_credentials(self) -> grpc.ServerCredentials:
        served = self._loaded.current().for_grpc

        def renewed() -> Any:
            nonlocal served
            previous, served = served, self._loaded.current().for_grpc
            return None if served is previous else served

        return grpc.dynamic_ssl_server_credentials(served, renewed, require_client_authentication=self._is_mutual)


def load_pair(cert: Path, key: Path) -> ssl.SSLContext:
    def no_password() -> str:
        raise UnusableInput(f"{key} is encrypted: give the key without a passphrase")

    # Not the default context, which may trust the system's authorities to sign for clients.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    try:
        context.load_cert_chain(cert, key, no_password)
    except OSError as error:
        if "MISMATCH" in str(error) or "NO_CERTIFICATE_ASSIGNED" in str(error):
            raise UnusableInput(f"{key} is not the key of the certificate in {cert}") from error
        raise UnusableInput(f"expected a certificate in {cert} and its key in {key}, both in PEM") from error
    return context


def _load(cert: Path, key: Path, client_ca: Path | None) -> _Loaded:
    """Load the files. Python's `ssl` checks them first, since gRPC would not say what is wrong with them."""
    pair = (read_secret(key), read_secret(cert))
    authorities = read_secret(client_ca) if client_ca else None
    context = load_pair(cert, key)
    if client_ca:
        context.verify_mode = ssl.CERT_REQUIRED
        try:
            context.load_verify_locations(client_ca)
        except OSError as error:
            raise UnusableInput(f"{client_ca} holds no certificate in PEM") from error
    return _Loaded(context, grpc.ssl_server_certificate_configuration([pair], authorities))
