"""How the model is stored, named and dated."""

from datetime import UTC, datetime, timedelta
from functools import cache
from hashlib import blake2b
from typing import Any, TypeVar

from msgspec import msgpack

_T = TypeVar("_T")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

# A class that cannot be a Struct is stored as its `state()`, and made again by its `from_state`.
_ENCODER = msgpack.Encoder(enc_hook=lambda storable: storable.state())


def pack(value: object) -> bytes:
    return _ENCODER.encode(value)


def unpack(data: bytes, kind: type[_T]) -> _T:
    value: _T = _decoder(kind).decode(data)  # type: ignore[arg-type]
    return value


@cache
def _decoder(kind: Any) -> msgpack.Decoder[Any]:
    return msgpack.Decoder(kind, dec_hook=lambda storable, state: storable.from_state(state))


def digest(*parts: str) -> str:
    """Sixteen hex digits that are the same in every process and release."""
    return blake2b("\0".join(parts).encode(errors="replace"), digest_size=8).hexdigest()


def as_datetime(nanoseconds: int) -> datetime:
    return _EPOCH + timedelta(microseconds=nanoseconds // 1000)
