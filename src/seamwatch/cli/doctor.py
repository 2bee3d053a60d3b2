from pathlib import Path

import click

from seamwatch.cli.wiring.options import PATHS, config_option, server_options


@click.command()
@click.argument("paths", nargs=-1, type=PATHS)
@server_options
@config_option
def doctor(paths: tuple[Path, ...], server: str | None, config: Path | None) -> None:
    """Say what these traces show and lack, and what is checked on each edge.

    It looks at the files in PATHS, or else at the samples that a running server keeps.
    """
    from seamwatch.cli.output.checkup import show_checkup
    from seamwatch.cli.wiring.settings import checked_settings
    from seamwatch.cli.wiring.sources import sampled

    show_checkup(*sampled(paths, server, checked_settings(config).rules))
