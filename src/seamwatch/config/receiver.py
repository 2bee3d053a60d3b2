"""Settings of the OTLP servers."""

from pydantic import PositiveInt

from seamwatch.config.security import MutualTls
from seamwatch.config.types import Address, Section, written


class ReceiverSettings(Section):
    grpc: Address = written("127.0.0.1:4317")
    """Where OTLP over gRPC is taken."""
    http: Address = written("127.0.0.1:4318")
    """Where OTLP over HTTP is taken."""
    max_request_bytes: PositiveInt = 64 * 2**20
    """The largest request, after decompression. A larger one is refused for good."""
    max_pending_bytes: PositiveInt = 32 * 2**20
    """Requests that are being read or logged, at 128 KiB or more each. Past it, exporters are asked to retry."""
    tls: MutualTls = MutualTls()
