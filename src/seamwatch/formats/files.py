"""Files of telemetry, read as a stream."""

import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import orjson

from seamwatch.formats import otlp_json
from seamwatch.formats.values import MISSHAPEN
from seamwatch.model.errors import UnusableInput
from seamwatch.model.span import Telemetry


def read(paths: Sequence[Path], warn: Callable[[str], None]) -> Iterator[Telemetry]:
    """Everything in the files, in their order. `-` is standard input."""
    for path in paths:
        try:
            with sys.stdin.buffer if str(path) == "-" else path.open("rb", buffering=2**20) as stream:
                for number, line in enumerate(stream, 1):
                    try:
                        if not line.isspace():
                            yield from otlp_json.read(orjson.loads(line), warn)
                    except MISSHAPEN as error:
                        warn(f"{path}, line {number}: {error}")
        except OSError as error:
            raise UnusableInput(f"cannot read {path}: {error.strerror}") from error
