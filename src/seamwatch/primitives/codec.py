"""How records are stored: as MessagePack, in a zstd frame with a checksum."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from io import BytesIO
from typing import Any, TypeVar

import zstandard
from msgspec import DecodeError, msgpack

_T = TypeVar("_T")
_MOST_EXPANSION = 2**15
"""No zstd block of 128 KiB takes fewer than four bytes."""

_SIZE_BYTES = 4
_FAR_SIGHTED = zstandard.ZstdCompressionParameters.from_level(1, window_log=22, enable_ldm=True, write_checksum=True)

# A class that cannot be a Struct is stored as its `state()`, and made again by its `from_state`.
_ENCODER = msgpack.Encoder(enc_hook=lambda storable: storable.state())

pack: Callable[[object], bytes] = _ENCODER.encode


def unpack(data: bytes, kind: type[_T]) -> _T:
    value: _T = _decoder(kind).decode(data)  # type: ignore[arg-type]
    return value


@cache
def _decoder(kind: Any) -> msgpack.Decoder[Any]:
    return msgpack.Decoder(kind, dec_hook=lambda storable, state: storable.from_state(state))


def compress(data: bytes) -> bytes:
    frame = zstandard.ZstdCompressor(level=1, write_checksum=True).compress(data)
    # A copy, because the compressor's result keeps all the room that it would have needed at worst.
    return bytes(memoryview(frame))


def compress_each(pieces: Iterable[bytes]) -> bytes:
    """One frame in which what the pieces repeat is held once, without all of them in memory together."""
    writer = zstandard.ZstdCompressor(compression_params=_FAR_SIGHTED).compressobj()
    written = [writer.compress(len(piece).to_bytes(_SIZE_BYTES) + piece) for piece in pieces]
    return b"".join([*written, writer.flush()])


def decompress_each(frame: bytes) -> Iterator[bytes]:
    with zstandard.ZstdDecompressor().stream_reader(BytesIO(frame)) as reader:
        while size := reader.read(_SIZE_BYTES):
            yield reader.read(int.from_bytes(size))


def decompress(frame: bytes) -> bytes:
    """For damage it raises what `unpack` raises."""
    try:
        # A damaged header may claim any size, and the decompressor would ask for that much memory.
        if zstandard.frame_content_size(frame) > _MOST_EXPANSION * len(frame):
            raise DecodeError("its header claims more than it can hold")
        return zstandard.decompress(frame)
    except zstandard.ZstdError as error:
        raise DecodeError(str(error)) from error
