"""A report as headings, lines and tables, written once for the terminal and for a pull request."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from seamwatch.model.verdict import Check
from seamwatch.primitives.phrases import printable
from seamwatch.wording.sentences import place

Tone = Literal["plain", "good", "doubt", "bad"]

_CODE = re.compile(r"`([^`]+)`")
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$#!]")
_LINKING = re.compile(r"@|:(?=//)|(?<=www)\.|#", re.IGNORECASE)


class Heading(NamedTuple):
    """A section's title."""

    text: str
    tone: Tone = "plain"


class Line(NamedTuple):
    """A bullet point, nested to `depth`."""

    text: str
    tone: Tone = "plain"
    depth: int = 1


class Table(NamedTuple):
    """Rows of text under column headings."""

    columns: Sequence[str]
    rows: Sequence[Sequence[str]]


Block = Heading | Line | Table


def title(check: Check) -> str:
    name = f"{check.dimension} `{check.field}`" if check.field else check.dimension
    return f"{name} {'on' if check.sender else 'of'} {place(check)}" if check.sender or check.receiver else name


def markdown(blocks: Iterable[Block]) -> str:
    lines: list[str] = []
    for block in blocks:
        if isinstance(block, Heading):
            lines += ["", f"### {_inert(block.text)}", ""]
        elif isinstance(block, Line):
            lines.append(f"{'  ' * (block.depth - 1)}- {_inert(block.text)}")
        else:
            head, *body = (f"| {' | '.join(map(_inert, row))} |" for row in (block.columns, *block.rows))
            lines += ["", head, "|---" * len(block.columns) + "|", *body, ""]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip() + "\n"


def _inert(text: str) -> str:
    """Escape text for Markdown. Names come from spans, and must not become markup, a link or a mention."""
    pieces = _CODE.split(printable(text))
    return "".join(_as_code(piece) if index % 2 else _as_words(piece) for index, piece in enumerate(pieces))


def _as_code(text: str) -> str:
    # In a table, a bar ends the cell even within a code span.
    return _as_words(text) if "|" in text else f"`{text}`"


def _as_words(text: str) -> str:
    return _LINKING.sub(r"\g<0>&#8203;", _MARKUP.sub(r"\\\g<0>", text))
