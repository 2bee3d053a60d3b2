"""What a file's bytes are wrapped in: compression, and the Collector's frames. Told by the first bytes."""

import gzip
import io
import lzma
import zlib
from collections.abc import Iterator
from typing import Any

import zstandard

DAMAGED = (EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError, zstandard.ZstdError)
LARGEST_REQUEST = 128 * 2**20

_ZSTD = b"\x28\xb5\x2f\xfd"
_BUFFER = 2**16


class Unwrapped(io.RawIOBase):
    """A decompressing stream. Damage ends it early and sets `damage`, so that what came before can still be read."""

    def __init__(self, stream: io.BufferedReader) -> None:
        self.damage = ""
        head = stream.peek(8)
        self._stream: Any = stream
        if head.startswith(b"\x1f\x8b"):
            self._stream = gzip.GzipFile(fileobj=stream)
        elif head.startswith(b"\xfd7zXZ"):
            self._stream = lzma.LZMAFile(stream)  # noqa: SIM115
        elif head.startswith(_ZSTD):
            self._stream = zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True, closefd=False)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return 0 if self.damage else int(self._stream.readinto1(buffer))
        except DAMAGED as error:
            self.damage = f"the compressed data is cut off or damaged: {error}"
            return 0

    def buffered(self) -> io.BufferedReader:
        return io.BufferedReader(self, _BUFFER)


def is_framed(head: bytes) -> bool:
    """Whether a file starts with a frame: a length that no text starts with, then an OTLP tag or zstd's magic."""
    return int.from_bytes(head[:4]) <= LARGEST_REQUEST and head[4:].startswith((b"\x0a", _ZSTD))


def is_protobuf(head: bytes) -> bool:
    """Whether a file looks like OTLP protobuf. Its first tag is a line feed, so a tag that no text has must follow."""
    return head.startswith(b"\x0a") and b"\x12" in head[:1024]


def frames(stream: io.BufferedReader) -> Iterator[bytes]:
    """The length-prefixed requests that the Collector's file exporter writes with `format: proto` or compression."""
    while prefix := stream.read(4):
        size = int.from_bytes(prefix)
        if size > LARGEST_REQUEST:
            raise ValueError(f"the frame's length is damaged, or over {LARGEST_REQUEST // 2**20} MiB")
        if len(frame := stream.read(size)) < size or len(prefix) < 4:
            raise ValueError("the frame is cut off")
        yield frame


def inflated(frame: bytes) -> bytes:
    try:
        is_compressed = frame.startswith(_ZSTD)
        body = zstandard.ZstdDecompressor().stream_reader(frame).read(LARGEST_REQUEST + 1) if is_compressed else frame
    except zstandard.ZstdError as error:
        raise ValueError(f"the compressed data is damaged: {error}") from error
    if len(body) > LARGEST_REQUEST:
        raise ValueError(f"the request is over {LARGEST_REQUEST // 2**20} MiB")
    return body
