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
    """One OTLP request, before and after decompression. It is refused for good."""
    max_pending_bytes: PositiveInt = 32 * 2**20
    """Requests in hand, at 128 KiB or more each. Exporters are asked to retry; a lone request always has room."""
    tls: MutualTls = MutualTls()
