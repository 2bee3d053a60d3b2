"""A result of the lab's, in the format that was asked for."""

from collections.abc import Iterable

import click
import msgspec
from rich.cells import cell_len

from seamwatch.cli.output.terminal import out, say, text
from seamwatch.lab.document import Block, Heading, Line, Table, markdown
from seamwatch.primitives.phrases import printable

_STYLES = {"plain": "", "good": "green", "doubt": "yellow", "bad": "red"}


def present(result: msgspec.Struct, blocks: Iterable[Block], form: str) -> None:
    if form == "text":
        _show(blocks)
    else:
        click.echo(written(result, blocks, form), nl=False)


def written(result: msgspec.Struct, blocks: Iterable[Block], form: str) -> str:
    return msgspec.json.encode(result).decode() + "\n" if form == "json" else markdown(blocks)


def _show(blocks: Iterable[Block]) -> None:
    for number, block in enumerate(blocks):
        if isinstance(block, Heading):
            if number:
                say()
            say((block.text, f"bold {_STYLES[block.tone]}"))
        elif isinstance(block, Line):
            say((block.text, _STYLES[block.tone]), indent=2 * block.depth)
        else:
            _show_table(block)


def _show_table(table: Table) -> None:
    """Cells are padded and never cut, whatever width a CI log claims to have."""
    rows = [[printable(cell) for cell in row] for row in (table.columns, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for number, row in enumerate(rows):
        line = "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        out.print(text(("  " + line.rstrip(), "" if number else "dim")), soft_wrap=True)
