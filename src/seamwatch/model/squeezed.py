"""How stored bytes are compressed: as one zstd frame, with a checksum."""

import zstandard
from msgspec import DecodeError


def squeeze(data: bytes) -> bytes:
    frame = zstandard.ZstdCompressor(level=1, write_checksum=True).compress(data)
    # A copy, because the compressor's result keeps all the room that it would have needed at worst.
    return bytes(memoryview(frame))


def unsqueeze(frame: bytes) -> bytes:
    """For damage it raises what `unpack` raises."""
    try:
        return zstandard.decompress(frame)
    except (zstandard.ZstdError, MemoryError) as error:  # a damaged header may claim any size
        raise DecodeError(str(error)) from error
