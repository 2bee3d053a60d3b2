from pathlib import Path

import click

from seamwatch.cli.wiring.options import PATHS, config_option, format_option, seed_option


@click.command()
@click.argument("paths", nargs=-1, type=PATHS)
@click.option("--demo", is_flag=True, help="Use the demo's workflow, whose later agents react, in place of traces.")
@config_option
@click.option("--trials", type=click.IntRange(1, 200), default=20, show_default=True, help="For each fault and edge.")
@seed_option
@format_option("text", "json", "markdown")
def inject(paths: tuple[Path, ...], demo: bool, config: Path | None, trials: int, seed: int, form: str) -> None:
    """Put faults into recorded traces, and report which ones the checks miss.

    PATHS are files or folders of healthy traces. They are only read.
    """
    if demo == bool(paths):
        raise click.UsageError("give either files or --demo")

    from seamwatch.cli.output.document import present
    from seamwatch.cli.output.terminal import err
    from seamwatch.cli.wiring.settings import checked_settings
    from seamwatch.cli.wiring.sources import reading
    from seamwatch.lab.inject.campaign import Campaign, Subjects, campaign
    from seamwatch.lab.inject.cascade import Cascade, cascade
    from seamwatch.lab.inject.report import campaign_document, cascade_document
    from seamwatch.lab.recordings import record

    rules, subjects = checked_settings(config).rules, Subjects(seed)
    recordings = None
    if paths:
        with reading(paths) as (items, on_progress):
            recordings = record(items, rules, on_progress, subjects.add)
    with err.status("Injecting faults"):
        result: Campaign | Cascade = (
            campaign(recordings, subjects, rules, seed, trials) if recordings else cascade(rules, seed, trials)
        )
    present(result, campaign_document(result) if isinstance(result, Campaign) else cascade_document(result), form)
