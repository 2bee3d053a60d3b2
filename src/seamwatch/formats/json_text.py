"""JSON text to values: one document, or a stream of them that is never held whole."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, TextIO

import msgspec

CUT_OFF = "the JSON is cut off"
NOT_UTF8 = "the text is not UTF-8; save the file as UTF-8"
WHOLE = 4 * 2**20
"""A document with more characters than this is read piece by piece."""
LARGEST = 256 * 2**20
"""The most characters in a piece that cannot be divided."""

_ESCAPE = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)
_UNDECODED = re.compile("[\ud800-\udfff]")
_SPACE = re.compile(r"[\s\ufeff]*")  # joining files leaves byte-order marks between documents
_decode = msgspec.json.Decoder().decode  # orjson would round an id that is written as a 128-bit integer
_NOT_STRICT = (msgspec.DecodeError, UnicodeError, RecursionError)
_NEXT_DOCUMENT = re.compile(r"\n[{\[]")
_LAST_TOKEN = re.compile(r"[\w\\.+-]{0,12}")
_LENIENT = json.JSONDecoder(parse_constant=str)


def parse(text: str | bytes) -> Any:
    """Parse JSON, allowing what real senders write against the standard: NaN, and half a surrogate pair."""
    try:
        return _decode(text)
    except _NOT_STRICT:
        return _parse_leniently(text if isinstance(text, str) else text.decode("utf-8-sig"))


def _parse_leniently(text: str) -> Any:
    if _UNDECODED.search(text):
        raise ValueError(NOT_UTF8)
    try:
        return _LENIENT.decode(_ESCAPE.sub(lambda escape: "\ufffd" if escape[1] else escape[0], text))
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None


def documents(text: TextIO, skip: Callable[[int, str], None]) -> Iterator[tuple[int, Any]]:
    """Each document with its line number, be they one to a line or spread over many.

    A list gives its members, and a large object gives smaller ones of the same shape. After broken JSON, `skip` hears
    the line and the reason, and reading goes on at the next line that starts a document.
    """
    scanner = _Scanner(text)
    while True:
        if scanner.is_empty() and (line := text.readline(WHOLE)):
            try:
                document = _decode(line)
            except _NOT_STRICT:
                scanner.hold(line)
            else:
                for member in document if isinstance(document, list) else [document]:
                    yield scanner.line, member
                scanner.line += 1
                continue
        if not scanner.peek():
            return
        try:
            yield from scanner.members() if scanner.peek() == "[" else scanner.pieces()
        except _Broken as broken:
            line_number, reason = broken.args
            more = scanner.find_next_document()
            if scanner.line > line_number + 1:
                reason += f"; reading goes on at line {scanner.line}" if more else "; the rest is not read"
            skip(line_number, reason)


def _divides(key: str, earlier: dict[str, Any]) -> bool:
    """Whether each member of the list under `key` can stand alone, given only the fields that came before it."""
    match key:
        case "resourceSpans" | "resourceLogs" | "resourceMetrics" | "batches":
            return True
        case "scopeSpans" | "scopeLogs":
            return "resource" in earlier
        case "spans" | "logRecords":
            return "scope" in earlier
    return (
        key in ("data", "events", "runs", "sessionSpans") and len(earlier) <= 1
    )  # a page from an API, and not a span with events


class _Broken(Exception):
    """Invalid JSON. Its arguments are a line number and a reason."""


class _TooLong(_Broken):
    """A value is too long to be parsed whole."""

    pass


class _Scanner:
    """Parses JSON from a sliding window on the text: the slow path, for all but short one-line documents."""

    def __init__(self, text: TextIO) -> None:
        self.line = 1
        self._text = text
        self._window = ""
        self._at = 0

    def is_empty(self) -> bool:
        self._pass_space()
        return self._at == len(self._window)

    def hold(self, window: str) -> None:
        self._window, self._at = window, 0

    def peek(self) -> str:
        """The next character that is not space, or nothing at the end."""
        while self.is_empty() and self._widen():
            pass
        return self._window[self._at : self._at + 1]

    def pieces(self) -> Iterator[tuple[int, Any]]:
        is_object, line = self.peek() == "{", self.line
        try:
            yield line, self._value(WHOLE if is_object else LARGEST)
        except _TooLong:
            if not is_object:
                raise
            yield from self._divided()

    def members(self) -> Iterator[tuple[int, Any]]:
        for _ in self._entries("[", "]"):
            yield from self.pieces()

    def find_next_document(self) -> bool:
        while not (found := _NEXT_DOCUMENT.search(self._window, self._at)):
            self._advance(max(self._at, len(self._window) - 1))
            if not self._widen():
                self._advance(len(self._window))
                return False
        self._advance(found.start() + 1)
        return True

    def _divided(self) -> Iterator[tuple[int, Any]]:
        line, divided = self.line, False
        fields: dict[str, Any] = {}
        for _ in self._entries("{", "}"):
            key = str(self._value(LARGEST))
            self._expect(":")
            if _divides(key, fields) and self.peek() == "[":
                divided = True
                yield from ((at, {**fields, key: [member]}) for at, member in self.members())
            else:
                fields[key] = self._value(LARGEST)
        if not divided:
            yield line, fields

    def _entries(self, opening: str, closing: str) -> Iterator[None]:
        """Stops at each entry of a list or an object, for the caller to read it."""
        self._expect(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self._expect(",")
        self._expect(closing)

    def _expect(self, mark: str) -> None:
        if (found := self.peek()) != mark:
            raise _Broken(self.line, f"not JSON: expected {mark!r}" if found else CUT_OFF)
        self._advance(self._at + 1)

    def _value(self, longest: int) -> Any:
        self.peek()
        end = self._end_of_value(longest)
        try:
            value = parse(self._window[self._at : end])
        except ValueError as error:
            raise _Broken(self.line, str(error)) from error
        self._advance(end)
        return value

    def _end_of_value(self, longest: int) -> int:
        while True:
            try:
                _, end = _LENIENT.raw_decode(self._window, self._at)
            except json.JSONDecodeError as error:
                self._widen_after(error, longest)
            except (RecursionError, ValueError) as error:
                raise _Broken(self.line, "the JSON is nested too deeply, or holds an endless number") from error
            else:
                if not (_LAST_TOKEN.fullmatch(self._window, end) and self._widen()):  # a number may go on
                    return end

    def _widen_after(self, error: json.JSONDecodeError, longest: int) -> None:
        """Read more text if that may fix the parse error, and otherwise raise `_Broken`."""
        at_edge = error.msg.startswith("Unterminated") or bool(_LAST_TOKEN.fullmatch(self._window, error.pos))
        if at_edge and len(self._window) - self._at >= longest:
            raise _TooLong(self.line, f"one value is longer than {longest // 2**20} MiB")
        read, rest = self._window[self._at : error.pos].rstrip(), self._window[error.pos : error.pos + 2]
        if at_edge and self._widen():
            return
        cut = at_edge or rest.startswith("\n") or _NEXT_DOCUMENT.match(self._window, error.pos - 1)
        if next_document := _NEXT_DOCUMENT.search(read):  # a cut line was taken to go on in the next
            cut, read = True, read[: next_document.start()]
        reason = CUT_OFF if cut and read else f"not JSON: {error.msg.removesuffix(' at').lower()}"
        raise _Broken(self.line + read.count("\n"), reason)

    def _widen(self) -> bool:
        """Doubles what is held. It stops at the end of a line if it can, so that the quick path can take over."""
        more = self._text.read(max(len(self._window) - self._at, WHOLE // 64)) + self._text.readline(WHOLE // 64)
        if more:
            self.hold(self._window[self._at :] + more)
        return bool(more)

    def _pass_space(self) -> None:
        if space := _SPACE.match(self._window, self._at):
            self._advance(space.end())

    def _advance(self, to: int) -> None:
        self.line += self._window.count("\n", self._at, to)
        self._at = to
