import click

from seamwatch.cli.wiring.options import server_options


@click.command()
@click.argument("subject", metavar="[ID]", required=False)
@click.argument("answer", type=click.Choice(["real", "expected", "false-alarm", "fine"]), required=False)
@click.option("--note", default="", metavar="TEXT", help="Why, for the audit log.")
@click.option("--by", default="", envvar="USER", metavar="NAME", help="Who answers.  [default: the value of USER]")
@server_options
def review(subject: str | None, answer: str | None, note: str, by: str, server: str | None) -> None:
    """List what a running server has for review, or answer one item.

    \b
    An incident is one of:
      real         pin its check, and keep a failing session for `gate --cases`
      expected     resolve it, and take the new behaviour as the baseline
      false-alarm  resolve it, and loosen its check

    A standing finding is confirmed by real, and dismissed by any other answer.

    A verdict in the queue is real, meaning a fault, or fine.
    """
    from seamwatch.cli.output.reviews import show_outcome, show_waiting
    from seamwatch.cli.wiring.client import fetch
    from seamwatch.model.report import Report
    from seamwatch.model.review import PipelineReviews, Review, Reviewed

    if not subject:
        show_waiting(fetch(server, "/api/report", Report), fetch(server, "/api/reviews", list[PipelineReviews]))
    elif not answer:
        raise click.UsageError("give an answer too: real, expected or false-alarm, or for a verdict real or fine")
    else:
        given = {"subject": subject, "answer": answer.replace("-", "_"), "by": by, "note": note}
        show_outcome(fetch(server, "/api/reviews", Review | Reviewed, given))  # type: ignore[arg-type]
