"""A unified diff as edits: runs of changed lines, each with its surroundings."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from unidiff.errors import UnidiffParseError
from unidiff.patch import Hunk, PatchSet

from seamwatch.primitives.errors import UnusableInput

_DEFINITION = re.compile(
    r"\b(?:def|function|func|fn|class)\s+(\w+)|\b(?:const|let|var)\s+(\w+)\s*=\s*(?:async|tool|\()"
)


class Line(NamedTuple):
    """A removed line with its old number, or an added one with its new number."""

    number: int
    text: str
    within: list[str]
    """The functions and classes around it, as far as the diff shows."""


class Edit(NamedTuple):
    """One run of changed lines in a diff, or those of them that belong to one prompt or tool."""

    removed: list[Line]
    added: list[Line]
    before: str
    after: str
    """This and `before` are the unchanged lines next to the run."""

    @property
    def line(self) -> int:
        return (self.added or self.removed)[0].number


class ChangedFile(NamedTuple):
    """A file in a diff, with its edits."""

    path: str
    edits: list[Edit]


def read_diff(text: str) -> list[ChangedFile]:
    if text.startswith("\x1b"):
        raise UnusableInput("the diff has colour codes in it: make it with `git diff --no-color`")
    try:
        patch = PatchSet(text)
    except UnidiffParseError as error:
        raise UnusableInput(f"the diff is damaged or cut short: {error}") from error
    if text.strip() and not patch:
        raise UnusableInput("this is not a unified diff: expected the output of `git diff`, in UTF-8")
    return [ChangedFile(_unquoted(file.path), [edit for hunk in file for edit in _edits(hunk)]) for file in patch]


def _unquoted(path: str) -> str:
    """Decode a path that Git has quoted as a C string of its UTF-8 bytes."""
    if not path.startswith('"'):
        return path
    return path[1:-1].encode().decode("unicode_escape", "replace").encode("latin-1", "replace").decode(errors="replace")


def _edits(hunk: Hunk) -> Iterator[Edit]:
    lines = [line for line in hunk if line.is_context or line.is_added or line.is_removed]
    groups = [list(group) for _, group in groupby(lines, key=lambda line: line.is_context)]
    old, new = _Scopes(hunk.section_header), _Scopes(hunk.section_header)
    for at, group in enumerate(groups):
        removed = [old.read(line.source_line_no, line.value) for line in group if not line.is_added]
        added = [new.read(line.target_line_no, line.value) for line in group if not line.is_removed]
        if not group[0].is_context:
            before = groups[at - 1][-1].value if at else ""
            yield Edit(removed, added, before, after=groups[at + 1][0].value if at + 1 < len(groups) else "")


class _Scopes:
    """Follows the definitions that are open on one side of a hunk, judged by indentation."""

    def __init__(self, header: str) -> None:
        self._open: list[tuple[int, str]] = []
        self.read(0, header)

    def read(self, number: int | None, text: str) -> Line:
        if not text.strip():
            return Line(number or 0, text, [])
        # The bracket that ends a long signature is as far left as its definition.
        if not text.lstrip().startswith(")"):
            self._open = [(depth, name) for depth, name in self._open if depth < _depth(text)]
        line = Line(number or 0, text, [name for _, name in self._open])
        if found := _DEFINITION.search(text):
            self._open.append((_depth(text), found[1] or found[2]))
        return line


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())
