from pathlib import Path

import click

from seamwatch.cli.wiring.options import FILE, PATHS, config_option, format_option, judge_options


@click.command()
@click.argument("paths", nargs=-1, required=True, type=PATHS)
@config_option
@format_option("text", "json")
@click.option("--html", type=FILE, help="Also write the overview, the incidents and failing sessions, as one file.")
@judge_options
def analyze(
    paths: tuple[Path, ...],
    config: Path | None,
    form: str,
    html: Path | None,
    judge_requests: Path | None,
    judge_answers: tuple[Path, ...],
) -> None:
    """Grade recorded traces, and report incidents with their causes.

    PATHS are files or folders, in any order, or - for standard input.
    """
    import msgspec

    from seamwatch.cli.output.summary import show_report
    from seamwatch.cli.wiring.judge import judging
    from seamwatch.cli.wiring.outputs import refuse_overwrites
    from seamwatch.cli.wiring.settings import checked_settings
    from seamwatch.cli.wiring.sources import matching, reading
    from seamwatch.runtime.batch import Batch

    if html and not html.parent.is_dir():
        raise click.BadParameter(f"there is no folder {str(html.parent)!r}", param_hint="--html")
    refuse_overwrites({"--html": [html], "--judge-requests": [judge_requests]}, [config, *judge_answers], paths)
    settings = checked_settings(config)
    rules = settings.rules
    with matching(rules) as traffic:
        with judging(rules, judge_requests, judge_answers) as judge, reading(paths) as (items, on_progress):
            batch = Batch(rules, on_progress, judge=judge, keeps_sessions=bool(html), on_message=traffic.see)
            report = batch.report(items, with_sessions=form == "json")
        if form == "json":
            click.echo(msgspec.json.encode(report))
        else:
            show_report(report)
    if html:
        from seamwatch.web.render import Pages

        # The report is passed around, so it names no folder of this machine.
        sources = ["standard input" if str(path) == "-" else path.resolve().name for path in paths]
        try:
            html.write_text(Pages(settings.web.trace_url).as_one_file(batch.published(), sources), "utf-8")
        except OSError as error:
            raise click.BadParameter(f"cannot write {str(html)!r}: {error.strerror}", param_hint="--html") from error
