from pathlib import Path

import click

from seamwatch.cli._options import PATHS, config_option


@click.command()
@click.argument("paths", nargs=-1, required=True, type=PATHS)
@config_option
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", show_default=True)
def analyze(paths: tuple[Path, ...], config: Path | None, form: str) -> None:
    """Grade recorded traces, and report incidents with their causes.

    PATHS are files or folders, in any order, or - for standard input.
    """
    import msgspec

    from seamwatch.cli._sources import reading
    from seamwatch.cli._summary import show_report
    from seamwatch.config.settings import load_settings
    from seamwatch.runtime.batch import Batch

    rules = load_settings(config).rules
    with reading(paths) as (items, on_progress):
        report = Batch(rules, on_progress).report(items, with_sessions=form == "json")
    if form == "json":
        click.echo(msgspec.json.encode(report))
    else:
        show_report(report)
