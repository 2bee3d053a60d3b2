from pathlib import Path
from typing import BinaryIO

import click

from seamwatch.cli.wiring.options import PATHS, config_option, format_option


@click.command()
@click.argument("paths", nargs=-1, required=True, type=PATHS)
@click.option(
    "--diff",
    type=click.File("rb"),
    default="-",
    metavar="FILE",
    help="The output of `git diff`. By default, standard input.",
)
@config_option
@format_option("text", "json", "markdown")
def impact(paths: tuple[Path, ...], diff: BinaryIO, config: Path | None, form: str) -> None:
    """Say which agents, handoffs and checks a diff touches.

    PATHS are recorded traces, which show each agent's prompt and tools:

    \b
        git diff main... | seamwatch impact traces/
    """
    from seamwatch.cli.output.document import present
    from seamwatch.cli.wiring.settings import checked_settings
    from seamwatch.cli.wiring.sources import reading
    from seamwatch.lab.impact import reach
    from seamwatch.lab.impact.edits import read_diff
    from seamwatch.lab.impact.inventory import Inventory
    from seamwatch.lab.impact.report import document
    from seamwatch.lab.recordings import record

    if diff.isatty():
        raise click.UsageError("pipe the output of `git diff` in, or name a file with --diff")
    settings = checked_settings(config)
    files, inventory = read_diff(diff.read().decode("utf-8-sig", errors="replace")), Inventory()
    with reading(paths) as (items, on_progress):
        recordings = record(items, settings.rules, on_progress, inventory.add)
    found = reach.impact(files, inventory, recordings, settings.rules, settings.impact.paths)
    present(found, document(found), form)
