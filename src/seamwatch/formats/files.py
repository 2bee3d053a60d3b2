"""Files of telemetry in any known format, told by their content and read as a stream."""

import heapq
import io
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import Any

from seamwatch.formats import containers, json_text, otlp, otlp_json, parquet, registry
from seamwatch.formats.screening import screen_protobuf
from seamwatch.formats.values import MISSHAPEN, why
from seamwatch.model.span import LogRecord, Span, Telemetry
from seamwatch.primitives.errors import UnusableInput

KNOWN = ", ".join(["OTLP protobuf", *(known.NAME for known in registry.FORMATS)])

_WARNINGS_PER_FILE = 5
_MOST_OPEN = 100


def read(paths: Sequence[Path], warn: Callable[[str], None], *, needs_spans: bool = False) -> Iterator[Telemetry]:
    """Everything in the files and folders, in their order. `-` is standard input.

    What is unusable within a file is a warning. Raises UnusableInput for a named file that cannot be opened or is in
    no known format, and when warnings are all that there was. With `needs_spans`, also when there were records and
    no span among them.
    """
    sources = _sources(paths, warn)
    yield from chain.from_iterable(source.items() for source in sources)
    _insist_on_something(sources)
    if needs_spans:
        _insist_on_spans(sources)


def replay(paths: Sequence[Path], warn: Callable[[str], None]) -> Iterator[Telemetry]:
    """Like `read`, but merges the files by time, so that log records stay near their spans from another file."""
    sources = _sources(paths, warn)
    for first in range(0, len(sources), _MOST_OPEN):
        yield from heapq.merge(*(source.items() for source in sources[first : first + _MOST_OPEN]), key=ended)
    _insist_on_something(sources)


def within(folder: Path) -> list[Path]:
    """The files that are read when a folder is named."""
    visible = [file for file in folder.rglob("*") if not any(p.startswith(".") for p in file.relative_to(folder).parts)]
    return sorted(filter(Path.is_file, visible))


def holds_telemetry(file: Path) -> bool:
    """Whether it is in a known format, be it damaged."""
    source = _Source(file, lambda _: None, named=False)
    return any(True for _ in source.items()) or source.known


def ended(item: Telemetry) -> int:
    return item.end if isinstance(item, Span) else item.time


class _Source:
    """One file, and what was wrong with it."""

    def __init__(self, path: Path, warn: Callable[[str], None], *, named: bool) -> None:
        self.name = "standard input" if str(path) == "-" else str(path)
        self.gave = self.gave_spans = False
        self.holds = ""
        """What kind of records it has, to be said if there is no span."""
        self.first_fault = ""
        self._path = path
        self._warn = warn
        self._named = named
        self.known = False
        self._faults = 0
        self._held: list[str] = []

    def items(self) -> Iterator[Telemetry]:
        try:
            stream: Any = nullcontext(sys.stdin.buffer) if str(self._path) == "-" else self._path.open("rb")
            with stream as opened:
                unwrapped = containers.Unwrapped(opened if hasattr(opened, "peek") else io.BufferedReader(opened))
                for item in self._contents(unwrapped.buffered()):
                    self.gave = True
                    self.gave_spans |= isinstance(item, Span)
                    yield item
        except OSError as error:
            self._refuse(f"cannot read {self.name}: {error.strerror or error}")
            return
        except UnusableInput as error:
            self.known = True
            self._refuse(f"{self.name}: {error}")
            return
        if unwrapped.damage:
            self.known = True
            self._fault("", unwrapped.damage)
        self._conclude()

    def _contents(self, stream: io.BufferedReader) -> Iterator[Telemetry]:
        head = stream.peek(1024)
        if containers.is_framed(head):
            self.known = True
            yield from self._frames(stream)
        elif head.startswith(parquet.MAGIC):
            yield from self._rows(stream)
        elif containers.is_protobuf(head):
            self.known = True
            yield from self._request("", stream.read(containers.LARGEST_REQUEST + 1))
        else:
            text = io.TextIOWrapper(stream, json.detect_encoding(head), "surrogateescape")
            try:
                for line, document in json_text.documents(text, lambda at, reason: self._fault(f"line {at}", reason)):
                    yield from self._document(f"line {line}", document)
            except UnicodeError:
                self._fault("", f"the {text.encoding} text is cut off or damaged; the rest is not read")

    def _frames(self, stream: io.BufferedReader) -> Iterator[Telemetry]:
        number = 0
        try:
            for number, frame in enumerate(containers.frames(stream), 1):
                yield from self._request(f"request {number}", frame)
        except ValueError as error:
            self._fault(f"request {number + 1}", str(error))

    def _rows(self, stream: io.BufferedReader) -> Iterator[Telemetry]:
        try:
            for number, row in enumerate(parquet.rows(stream), 1):
                if any(cell is not None for cell in row.values()):
                    yield from self._document(f"row {number}", row)
        except ValueError as error:
            self.known = True
            self._fault("", str(error))

    def _request(self, place: str, frame: bytes) -> Iterator[Telemetry]:
        try:
            body = containers.inflated(frame)
            if body.startswith(b"{"):
                yield from self._document(place, json_text.parse(body))
            else:
                yield from _of_either_signal(body, lambda reason: self._fault(place, reason))
        except (ValueError, UnusableInput) as error:
            self._fault(place, str(error))

    def _document(self, place: str, document: Any) -> Iterator[Telemetry]:
        for known, content in registry.recognise(document):
            if known is None:
                keys = f"an object with {list(content)[:5]!r:.150}" if isinstance(content, dict) else "a bare value"
                self._fault(place, f"{keys} is in no known format")
                continue
            self.known = True
            self.holds = self.holds or _records(known, content)
            try:
                yield from known.read(content, lambda reason: self._fault(place, f"left out one item: {reason}"))
            except MISSHAPEN as error:
                self._fault(place, f"unusable as {known.NAME}: {why(error)}")

    def _fault(self, place: str, reason: str) -> None:
        """Record a fault. Warnings are held until the file shows a known format, or else one message is enough."""
        message = f"{self.name}{f', {place}' if place else ''}: {reason}"
        self.known |= reason.startswith((json_text.CUT_OFF, json_text.NOT_UTF8))
        self.first_fault = self.first_fault or message
        self._faults += 1
        if self._faults <= _WARNINGS_PER_FILE:
            self._held.append(message)
        self._tell()

    def _tell(self) -> None:
        while self.known and self._held:
            self._warn(self._held.pop(0))

    def _conclude(self) -> None:
        self._tell()
        if self._faults and not self.known:
            self._refuse(f"{self.first_fault}. The known formats are {KNOWN}" if self._named else self.first_fault)
        elif self._faults > _WARNINGS_PER_FILE:
            self._warn(f"{self.name}: {self._faults - _WARNINGS_PER_FILE} more faults")
        elif not self._faults and not self.gave and self._named:
            self._warn(f"{self.name} holds no spans or log records")

    def _refuse(self, message: str) -> None:
        """Give up on the file: an error if the user named it, and only a warning if it was found in a folder."""
        self.first_fault = self.first_fault or message
        if self._named:
            raise UnusableInput(message)
        self._warn(f"passed over {message}")


def _sources(paths: Sequence[Path], warn: Callable[[str], None]) -> list[_Source]:
    sources = []
    for path in paths:
        if str(path) == "-" or not path.is_dir():
            if str(path) != "-" and not path.exists():  # said at once, not after an hour on the files before it
                raise UnusableInput(f"cannot read {path}: no such file or folder")
            sources.append(_Source(path, warn, named=True))
            continue
        if not (found := within(path)):
            raise UnusableInput(f"the folder {path} holds no files")
        sources += [_Source(file, warn, named=False) for file in found]
    return sources


def _insist_on_something(sources: list[_Source]) -> None:
    faults = [source.first_fault for source in sources if source.first_fault]
    if faults and not any(source.gave for source in sources):
        hint = "" if any(source.known for source in sources) else f". The known formats are {KNOWN}"
        raise UnusableInput(f"nothing could be read: {faults[0]}{hint}")


def _insist_on_spans(sources: list[_Source]) -> None:
    """Log records and scores are about spans, which may be in another file."""
    if any(source.gave_spans for source in sources):
        return
    faults = [source.first_fault for source in sources if source.first_fault]
    others = [
        f"{source.name} holds only log records or scores; add the files of their spans"
        for source in sources
        if source.gave
    ]
    rest = [f"{source.name} holds only {source.holds}" for source in sources if source.holds]
    if causes := faults + others + rest:
        raise UnusableInput(f"no usable span was found: {causes[0]}")


def _records(known: registry.Format, content: dict[str, Any]) -> str:
    if known is otlp_json:
        return "metrics" if content.get("resourceMetrics") or content.get("resource_metrics") else ""
    return f"other records of {known.NAME}"


def _of_either_signal(body: bytes, skip: Callable[[str], None]) -> list[Telemetry]:
    """Decode a request of spans or of log records. Protobuf does not say which, so spans are tried first."""
    spans = screen_protobuf("traces", body)
    if spans.accepted:
        if spans.rejected:
            skip(f"left out {spans.rejected} of its spans: {spans.remark}")
        return otlp.decode("traces", spans.body)
    logs = screen_protobuf("logs", body)
    records: list[Telemetry] = [r for r in otlp.decode("logs", logs.body) if isinstance(r, LogRecord) and r.time]
    if records and logs.rejected:
        skip(f"left out {logs.rejected} of its log records: {logs.remark}")
    return records
