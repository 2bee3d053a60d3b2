"""Writing to the terminal. What comes from spans is only ever passed as `Text`, so it stays text."""

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from seamwatch.primitives.phrases import printable

out = Console(highlight=False)
err = Console(highlight=False, stderr=True)

Piece = str | tuple[str, str]
"""Text, or text and its style."""


def text(*pieces: Piece) -> Text:
    styled = [(piece, "") if isinstance(piece, str) else piece for piece in pieces]
    return Text.assemble(*((printable(words), style) for words, style in styled))


def say(*pieces: Piece, indent: int = 0) -> None:
    if out.is_terminal:
        out.print(Padding(text(*pieces), (0, 0, 0, indent), expand=False))
    else:
        out.print(text(" " * indent, *pieces), soft_wrap=True)


def warn(message: str) -> None:
    err.print(text(("warning: ", "yellow"), message), soft_wrap=True)
