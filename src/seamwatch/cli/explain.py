from pathlib import Path

import click

from seamwatch.cli.wiring.options import PATHS, config_option, judge_answers_option, server_options


@click.command()
@click.argument("wanted", metavar="ID")
@click.argument("paths", nargs=-1, type=PATHS)
@server_options
@config_option
@judge_answers_option
def explain(
    wanted: str, paths: tuple[Path, ...], server: str | None, config: Path | None, judge_answers: tuple[Path, ...]
) -> None:
    """Show one session: its calls, replies and handoffs, and each verdict's evidence.

    ID is a session id or a trace id, or the start of one. It is looked for in PATHS, or else among the sessions that
    a running server keeps.
    """
    from seamwatch.cli.output.explanation import show_sample
    from seamwatch.cli.wiring.judge import judging
    from seamwatch.cli.wiring.settings import checked_settings
    from seamwatch.cli.wiring.sources import sampled, why_no_text
    from seamwatch.primitives.errors import UnusableInput

    rules = checked_settings(config).rules
    with judging(rules, answers=judge_answers, may_call=False) as judge:
        _, samples = sampled(paths, server, rules, wanted, judge)
    samples = [sample for sample in samples if sample.session.id == wanted] or samples
    if not samples:
        where = "in these files" if paths else f"with its text on the server. {why_no_text(server, wanted)}"
        raise UnusableInput(f"no session or trace {wanted!r} {where}")
    if len(names := sorted({sample.session.id for sample in samples})) > 1:
        raise UnusableInput(f"{wanted!r} fits {len(names)} sessions, such as {names[0]!r} and {names[1]!r}")
    for sample in samples:
        show_sample(sample)
