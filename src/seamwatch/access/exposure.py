"""Warnings about ports that other machines can reach without a token or TLS."""

from collections.abc import Iterator
from ipaddress import ip_address

from seamwatch.config.settings import Settings


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower().rstrip(".").rpartition(".")[2] == "localhost"


def exposures(settings: Settings) -> Iterator[str]:
    access, receiver, web = settings.access, settings.receiver, settings.web
    otlp = " and ".join(str(port) for port in (receiver.grpc, receiver.http) if not is_loopback(port.host))
    if otlp and settings.kafka.role != "worker":
        if not (access.ingest_tokens_file or receiver.tls.client_ca_file):
            yield f"anyone who can reach {otlp} can send spans: set access.ingest_tokens_file"
        if not receiver.tls.cert_file:
            yield f"spans reach {otlp} unencrypted: set receiver.tls"
    if not is_loopback(web.address.host):
        if not access.read_tokens_file:
            yield f"anyone who can reach {web.address} can read prompts and sessions: set access.read_tokens_file"
        elif not web.tls.cert_file:
            yield f"tokens reach {web.address} unencrypted: set web.tls"
        if not access.ingest_tokens_file:
            yield f"anyone who can reach {web.address} can post scores and changes: set access.ingest_tokens_file"
