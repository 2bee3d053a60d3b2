"""JSON text to values: one document, or a stream of them that is never held whole."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, TextIO

import orjson

WHOLE = 4 * 2**20
"""A document with more characters than this is read piece by piece."""
LARGEST = 256 * 2**20
"""The most characters in a piece that cannot be divided."""

_DIVISIBLE = {
    "resourceSpans": "",
    "resourceLogs": "",
    "resourceMetrics": "",
    "batches": "",
    "data": "",
    "events": "",
    "scopeSpans": "resource",
    "scopeLogs": "resource",
    "spans": "scope",
    "logRecords": "scope",
}
"""The lists along which a document may be divided, each with the key that its members need to have come before."""

_ESCAPE = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)
_UNDECODED = re.compile("[\ud800-\udfff]")
_SPACE = re.compile(r"[\s\ufeff]*")  # joining files leaves byte-order marks between documents
_LENIENT = json.JSONDecoder(parse_constant=str)


def parse(text: str | bytes) -> Any:
    """Also takes what real senders write against the standard: NaN, and a string cut within a surrogate pair."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return _parse_leniently(text if isinstance(text, str) else text.decode("utf-8-sig"))


def _parse_leniently(text: str) -> Any:
    if _UNDECODED.search(text):
        raise ValueError("the text is not UTF-8; save the file as UTF-8")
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
                document = orjson.loads(line)
            except orjson.JSONDecodeError:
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
            skip(*broken.args)
            scanner.find_next_document()


class _Broken(Exception):
    """Holds a line number and a reason."""


class _TooLong(_Broken):
    pass


class _Scanner:
    """A window on the text, for whatever is not a short document on a line of its own."""

    def __init__(self, text: TextIO) -> None:
        self.line = 1
        self._text = text
        self._window = ""
        self._at = 0

    def is_empty(self) -> bool:
        self._pass_space()
        return self._at == len(self._window)

    def hold(self, line: str) -> None:
        self._window, self._at = line, 0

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

    def find_next_document(self) -> None:
        # A fault found at the start of a line may be the fault of the line before, but that line was passed by then.
        while (found := self._window.find("\n{", self._at)) < 0:
            self._advance(max(self._at, len(self._window) - 1))
            if not self._widen():
                self._advance(len(self._window))
                return
        self._advance(found + 1)

    def _divided(self) -> Iterator[tuple[int, Any]]:
        line, divided = self.line, False
        fields: dict[str, Any] = {}
        for _ in self._entries("{", "}"):
            key = str(self._value(LARGEST))
            self._expect(":")
            if key in _DIVISIBLE and _DIVISIBLE[key] in ("", *fields) and self.peek() == "[":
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
            raise _Broken(self.line, f"not JSON: expected {mark!r}" if found else "the JSON is cut off")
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
                if end < len(self._window) or not self._widen():  # a number may go on
                    return end

    def _widen_after(self, error: json.JSONDecodeError, longest: int) -> None:
        """Raises unless more text may mend the error."""
        at_edge = error.msg.startswith("Unterminated") or len(self._window) - error.pos <= len(r"\ud800\udc00")
        line = self.line + self._window[self._at : error.pos + 1].rstrip().count("\n")
        cut = (at_edge and not self._window[error.pos :].strip()) or self._window[error.pos : error.pos + 1] == "\n"
        if at_edge and len(self._window) - self._at >= longest:
            raise _TooLong(self.line, f"one value is longer than {longest // 2**20} MiB")
        if not (at_edge and self._widen()):
            cut = cut or error.msg.startswith("Unterminated")
            raise _Broken(line, "the JSON is cut off" if cut else f"not JSON: {error.msg.removesuffix(' at').lower()}")

    def _widen(self) -> bool:
        """Doubles what is held. It stops at the end of a line if it can, so that the quick path can take over."""
        held = self._window[self._at :]
        more = self._text.read(max(len(held), WHOLE // 64)) + self._text.readline(WHOLE // 64)
        self._window, self._at = held + more, 0
        return bool(more)

    def _pass_space(self) -> None:
        if space := _SPACE.match(self._window, self._at):
            self._advance(space.end())

    def _advance(self, to: int) -> None:
        self.line += self._window.count("\n", self._at, to)
        self._at = to
