"""How to reach the brokers, and why that fails."""

import os
import ssl
from pathlib import Path
from typing import Any

from aiokafka import errors
from aiokafka.conn import collect_hosts, create_conn
from aiokafka.protocol.metadata import MetadataRequest

from seamwatch.config.kafka import KafkaSettings
from seamwatch.primitives.errors import Unavailable, UnusableInput
from seamwatch.runtime.kafka.credentials import password, token_source
from seamwatch.runtime.kafka.tokens import Tokens

TROUBLE = (errors.KafkaError, OSError, Unavailable)
"""What a call to Kafka raises when a later one may succeed. A timeout is an `OSError`."""

_PROBE_TIMEOUT_MS = 5_000


class Connection:
    """The brokers' addresses, and the TLS and SASL options for reaching them."""

    def __init__(self, settings: KafkaSettings) -> None:
        self.brokers, self._settings = settings.brokers.split(","), settings
        context = _tls(settings)
        transport = "SSL" if context else "PLAINTEXT"
        self.security: dict[str, Any] = {"security_protocol": transport, "ssl_context": context}
        self.tokens: Tokens | None = None
        if settings.sasl:
            self.security |= {"security_protocol": f"SASL_{transport}", "sasl_mechanism": settings.sasl}
        if settings.sasl == "OAUTHBEARER":
            if settings.token_ca_file:
                _trusting(settings.token_ca_file)  # So that a wrong file is named, and not taken for an outage.
            self.tokens = Tokens(token_source(settings), settings.sasl_extensions)
            self.security["sasl_oauth_token_provider"] = self.tokens
        elif settings.sasl:
            self.security |= {"sasl_plain_username": settings.username, "sasl_plain_password": password(settings)}
        self.options = {"bootstrap_servers": self.brokers, "client_id": "seamwatch", **self.security}
        """Keyword arguments for any aiokafka client."""

    async def probe(self) -> None:
        """Check that some broker lets us in, or raise with the reason, which aiokafka's clients do not give."""
        if self.tokens:
            await self.tokens.current()
        faults = []
        for host, port, _ in collect_hosts(self.brokers, randomize=False):
            try:
                return await self._visit(host, port)
            except TROUBLE as error:
                if refusal := self._refusal(error):
                    raise UnusableInput(f"the Kafka broker at {host}:{port} {refusal}") from error
                faults.append(f"{host}:{port} ({_fault(error)})")
        raise Unavailable(f"cannot reach Kafka at {', '.join(faults)}")

    async def _visit(self, host: str, port: int) -> None:
        connection = await create_conn(host, port, request_timeout_ms=_PROBE_TIMEOUT_MS, **self.security)
        try:
            await connection.send(MetadataRequest([]))
        finally:
            connection.close()

    def _refusal(self, error: Exception) -> str | None:
        match error:
            case errors.SaslAuthenticationFailed() if self.tokens:
                reason = self.tokens.note_refusal(" ".join(map(str, error.args)))
                return f"refused {_which_token(self._settings)} ({reason})"
            case errors.SaslAuthenticationFailed() | errors.AuthenticationFailedError():
                return f"refused the user name {self.security['sasl_plain_username']!r} or its password"
            case errors.UnsupportedSaslMechanismError():
                return f"does not offer {self.security['sasl_mechanism']} (kafka.sasl)"
            case errors.IllegalSaslStateError():
                return "does not use SASL on that port (kafka.sasl)"
            case ssl.SSLCertVerificationError():
                return f"has a certificate that is not trusted: {error.verify_message} (kafka.ca_file)"
        return None


def describe(error: BaseException) -> str:
    return str(error) or type(error).__name__


def _which_token(settings: KafkaSettings) -> str:
    if settings.aws_region:
        return f"the AWS credentials, signed for {settings.aws_region}"
    if settings.token_file:
        return f"the token in {settings.token_file}"
    return f"the token that {settings.token_url} gave the client {settings.username!r}"


def _fault(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return "no answer"
    if isinstance(error, errors.KafkaError | ssl.SSLError | ConnectionResetError):
        return "it hung up; if that lasts, check kafka.tls, kafka.cert_file and kafka.sasl"
    number = getattr(error, "errno", None) or 0
    return os.strerror(number).lower() if number > 0 else describe(error)


def _trusting(ca_file: Path | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise UnusableInput(f"cannot read certificates in PEM from {ca_file}: {error.strerror}") from error


def _tls(settings: KafkaSettings) -> ssl.SSLContext | None:
    if not (settings.tls or settings.ca_file or settings.cert_file or settings.aws_region):
        return None
    context = _trusting(settings.ca_file)
    if settings.cert_file:
        try:
            # With no password at all, OpenSSL would ask the terminal for one.
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")
        except OSError as error:
            files = " and ".join(str(file) for file in (settings.cert_file, settings.key_file) if file)
            wanted = "a certificate and its unencrypted key in PEM"
            raise UnusableInput(f"cannot read {wanted} from {files}: {error.strerror}") from error
    return context
