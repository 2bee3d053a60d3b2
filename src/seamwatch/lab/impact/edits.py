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


class Edit(NamedTuple):
    """One run of changed lines in a diff."""

    line: int
    removed: list[str]
    added: list[str]
    before: str
    after: str
    """This and `before` are the unchanged lines next to the edit."""
    within: list[str]
    """The functions and classes around it, as far as the diff shows."""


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
    above = [hunk.section_header]
    for at, group in enumerate(groups):
        if not group[0].is_context:
            yield Edit(
                line=next((line.target_line_no for line in group if line.target_line_no), group[0].source_line_no or 0),
                removed=[line.value for line in group if line.is_removed],
                added=[line.value for line in group if line.is_added],
                before=groups[at - 1][-1].value if at else "",
                after=groups[at + 1][0].value if at + 1 < len(groups) else "",
                within=_enclosing(above, [line.value for line in group]),
            )
        above += [line.value for line in group if not line.is_removed]


def _enclosing(above: list[str], changed: list[str]) -> list[str]:
    """The names of the definitions around the changed lines, innermost first, judged by indentation."""
    depth = min((_depth(line) for line in changed if line.strip()), default=0)
    names = []
    for line in reversed(above):
        # The bracket that ends a long signature is as far left as its definition.
        if line.strip() and not line.lstrip().startswith(")") and _depth(line) < depth:
            depth = _depth(line)
            names += [found[1] or found[2]] if (found := _DEFINITION.search(line)) else []
    return names


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())
