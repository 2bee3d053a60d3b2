"""Why a request is refused whole, and how each transport says so. Exporters drop data on any code they don't retry."""

from typing import Any, Literal, NamedTuple, Self

from google.rpc import code_pb2, error_details_pb2, status_pb2

Reason = Literal["unauthenticated", "malformed", "too_large", "overloaded", "unavailable"]
RETRY_SECONDS = 1


class StatusCodes(NamedTuple):
    """How one reason for refusal is reported, and whether the sender should retry."""

    grpc: int
    http: int
    retry: bool


STATUS_CODES: dict[Reason, StatusCodes] = {
    "unauthenticated": StatusCodes(code_pb2.UNAUTHENTICATED, 401, retry=False),
    "malformed": StatusCodes(code_pb2.INVALID_ARGUMENT, 400, retry=False),
    "too_large": StatusCodes(code_pb2.RESOURCE_EXHAUSTED, 413, retry=False),
    # Not 429, on which older Python exporters give up.
    "overloaded": StatusCodes(code_pb2.UNAVAILABLE, 503, retry=True),
    "unavailable": StatusCodes(code_pb2.UNAVAILABLE, 503, retry=True),
}


class Refusal(Exception):
    """A request is refused whole."""

    def __init__(self, reason: Reason, message: str, http_status: int | None = None) -> None:
        super().__init__(shortened(message))
        self.reason = reason
        self.codes = STATUS_CODES[reason]._replace(http=http_status or STATUS_CODES[reason].http)

    @classmethod
    def too_large(cls, limit: int) -> Self:
        return cls("too_large", f"the request is over {limit} bytes (receiver.max_request_bytes); send smaller batches")

    def status(self) -> Any:
        """As a `google.rpc.Status`."""
        status = status_pb2.Status(code=self.codes.grpc, message=str(self))
        if self.codes.retry:
            status.details.add().Pack(retry_info())
        elif self.reason == "malformed":
            status.details.add().Pack(error_details_pb2.BadRequest(field_violations=[{"description": str(self)}]))
        return status


def retry_info() -> Any:
    return error_details_pb2.RetryInfo(retry_delay={"seconds": RETRY_SECONDS})


def shortened(message: str) -> str:
    """The message as at most 400 ASCII characters. It may quote the request, and a gRPC status has only 8 KiB."""
    return message.encode("ascii", "backslashreplace").decode()[:400]
