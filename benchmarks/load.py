"""Endless traffic that costs its sender little: recorded spans, renewed session by session.

The spans are a framework's own, from three agents on a scripted model. Each session gets new ids, times and case
numbers, so that no cache gains from a text that real traffic would not repeat.
"""

import lzma
import random
import re
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from seamwatch.formats import files, otlp
from seamwatch.model.span import SECOND, Span

_HERE = Path(__file__).parent
RECORDINGS = {
    "pydantic-ai": _HERE.parent / "tests/data/refunds/healthy.jsonl.xz",
    "langgraph": _HERE / "data/langgraph.jsonl.xz",
    "adk": _HERE / "data/adk.jsonl.xz",
}

_OPAQUE = rb"(?<=[-_])[0-9a-f]{24}|(?<=[-_])[0-9a-f]{12}"
_VALUES = rb"(?<=ORD-)\d+|(?<=REF-)\d+|(?<=CUS-)\d+|(?<=GA-)\d+|(?<=\":)\d+\.\d\d|(?<=\": )\d+\.\d\d"


class Request(NamedTuple):
    body: bytes
    spans: int
    sessions: int


def requests(
    sessions: int,
    *,
    spans_per_second: float = 1_000,
    per_request: int = 10,
    seed: int = 1,
    framework: str = "pydantic-ai",
) -> Iterator[Request]:
    """OTLP protobuf bodies of `per_request` whole sessions. The spans' own times run from now, at the given rate."""
    rng, now = random.Random(seed), time.time_ns()
    for done in range(0, sessions, per_request):
        chosen = rng.choices(_templates(framework), k=min(per_request, sessions - done))
        bodies = []
        for template in chosen:
            now += int(template.spans / spans_per_second * SECOND)
            bodies.append(template.fill(rng, now))
        # Protobuf messages merge when they are laid end to end.
        yield Request(b"".join(bodies), sum(template.spans for template in chosen), len(chosen))


class _Template:
    """One session's request, cut at every place that must differ. What goes there keeps its length."""

    def __init__(self, spans: list[Span]) -> None:
        self.spans, end = len(spans), max(span.end for span in spans)
        [(_, body)] = otlp.encode(spans)
        ids = {bytes.fromhex(name) for span in spans for name in (span.trace_id, span.span_id)}
        self._offsets = {t.to_bytes(8, "little"): t - end for span in spans for t in (span.start, span.end)}
        exact = b"|".join(map(re.escape, (*ids, *self._offsets)))
        self._pieces = re.split(b"(%b|%b|%b)" % (exact, _OPAQUE, _VALUES), body)
        self._renewals: dict[bytes, Callable[[random.Random], bytes]] = {
            old: partial(_binary if old in ids else _digits if re.fullmatch(rb"[\d.]+", old) else _hex, old)
            for old in self._pieces[1::2]
            if old not in self._offsets
        }

    def fill(self, rng: random.Random, end: int) -> bytes:
        new = {old: renew(rng) for old, renew in self._renewals.items()}
        new |= {old: (end + offset).to_bytes(8, "little") for old, offset in self._offsets.items()}
        pieces = self._pieces.copy()
        pieces[1::2] = map(new.__getitem__, pieces[1::2])
        return b"".join(pieces)


def _binary(old: bytes, rng: random.Random) -> bytes:
    return rng.randbytes(len(old))


def _hex(old: bytes, rng: random.Random) -> bytes:
    return rng.randbytes(len(old) // 2).hex().encode()


def _digits(old: bytes, rng: random.Random) -> bytes:
    return b".".join(b"%d" % rng.randrange(10 ** (len(part) - 1), 10 ** len(part)) for part in old.split(b"."))


@cache
def _templates(framework: str) -> list[_Template]:
    traces = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "spans.jsonl")).write_bytes(lzma.decompress(RECORDINGS[framework].read_bytes()))
        for span in files.read([path], print):
            traces[span.trace_id].append(span)
    return [_Template(spans) for spans in traces.values()]
