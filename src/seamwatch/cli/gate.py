from pathlib import Path

import click

from seamwatch.cli.wiring.options import FILE, PATHS, config_option, format_option, judge_options
from seamwatch.primitives.errors import UnusableInput

_SAVED_AS = {".json": "json", ".md": "markdown", ".xml": "junit"}


@click.command()
@click.argument("paths", nargs=-1, required=True, type=PATHS)
@click.option("--baseline", multiple=True, type=PATHS, help="Traces to compare with. May be repeated.")
@config_option
@click.option("--cases", type=FILE, help="Regression cases, as JSON lines.")
@click.option("--last", type=click.IntRange(min=1), metavar="N", help="Use only each pipeline's last N candidate runs.")
@format_option("text", *_SAVED_AS.values())
@click.option("--save", multiple=True, type=FILE, help="Also write a .json, .md or .xml file. May be repeated.")
@judge_options
def gate(
    paths: tuple[Path, ...],
    baseline: tuple[Path, ...],
    config: Path | None,
    cases: Path | None,
    last: int | None,
    form: str,
    save: tuple[Path, ...],
    judge_requests: Path | None,
    judge_answers: tuple[Path, ...],
) -> None:
    """Check a release candidate's traces, and exit 1 if it must not ship.

    PATHS are the candidate's files or folders. They are held to the config's contracts and assertions, and compared
    with the baseline's.
    """
    from seamwatch.cli.output.document import present, written
    from seamwatch.cli.wiring.judge import judging
    from seamwatch.cli.wiring.outputs import refuse_overwrites
    from seamwatch.cli.wiring.settings import checked_settings
    from seamwatch.cli.wiring.sources import matching, reading
    from seamwatch.lab.gate.cases import read_cases
    from seamwatch.lab.gate.decision import decide
    from seamwatch.lab.gate.report import document, junit
    from seamwatch.lab.recordings import Recordings, record

    if odd := next((file for file in save if file.suffix.lower() not in _SAVED_AS), None):
        raise click.BadParameter(f"{odd} must end in one of {', '.join(_SAVED_AS)}", param_hint="--save")
    if both := {path.resolve() for path in paths} & {path.resolve() for path in baseline}:
        raise click.UsageError(f"{min(both).name} is given as both the candidate and the baseline")
    inputs = [config, cases, *judge_answers]
    refuse_overwrites({"--save": save, "--judge-requests": [judge_requests]}, inputs, [*paths, *baseline])
    rules = checked_settings(config).rules
    kept = read_cases(cases) if cases else []

    with judging(rules, judge_requests, judge_answers) as judge, matching(rules) as traffic:

        def read(side: tuple[Path, ...]) -> Recordings:
            """A rule that matched in the baseline is spelled right. What the candidate lacks is the gate's matter."""
            with reading(side) as (items, on_progress):
                recordings = record(items, rules, on_progress, traffic.see, judge)
            for grading in (g for runs in recordings.by_pipeline.values() for run in runs for g in run.gradings):
                traffic.see(grading)
            return recordings

        result = decide(read(paths), read(baseline) if baseline else None, rules, kept, last, judge)
    if form == "junit":
        click.echo(junit(result), nl=False)
    else:
        present(result, document(result), form)
    for file in save:
        kind = _SAVED_AS[file.suffix.lower()]
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(junit(result) if kind == "junit" else written(result, document(result), kind), "utf-8")
        except OSError as error:
            raise UnusableInput(f"cannot write {file}: {error}") from error
    if result.status == "fail":
        raise SystemExit(1)
