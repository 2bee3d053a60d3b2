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
    from seamwatch.cli.output.terminal import warn
    from seamwatch.cli.wiring.settings import checked_settings
    from seamwatch.cli.wiring.sources import matching, sampled
    from seamwatch.diagnostics.unmatched import unmatched_on_server

    rules = checked_settings(config).rules
    with matching(rules) as traffic:
        report, samples = sampled(paths, server, rules, traffic=traffic)
        show_checkup(report, samples)
    for warning in () if paths else unmatched_on_server(rules, report.pipelines):
        warn(warning)
