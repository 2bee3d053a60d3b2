"""One run of each framework, as its own instrumentation recorded it against a scripted model."""

import lzma
import tempfile
from functools import cache
from pathlib import Path

from seamwatch.formats.files import read

FOLDER = Path(__file__).parent.parent / "data" / "frameworks"


def names(pattern):
    return sorted(
        f"{path.parent.name}/{path.name.removesuffix('.jsonl.xz')}" for path in FOLDER.glob(f"*/{pattern}.jsonl.xz")
    )


def unpack(name, folder):
    path = Path(folder, name.replace("/", ".") + ".jsonl")
    path.write_bytes(lzma.decompress((FOLDER / f"{name}.jsonl.xz").read_bytes()))
    return path


@cache
def capture(name):
    """Its spans and log records. They are shared, so copy before changing one."""
    warnings = []
    with tempfile.TemporaryDirectory() as folder:
        telemetry = tuple(read([unpack(name, folder)], warnings.append))
    assert not warnings
    return telemetry
