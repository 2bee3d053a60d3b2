"""`seamwatch canary`"""

import time
from pathlib import Path

import click

from seamwatch.cli._options import DEFAULT_SERVER
from seamwatch.cli.send import endpoint_option, sender_to
from seamwatch.model.errors import Unavailable

_POLL_SECONDS = 1


@click.command()
@endpoint_option
@click.option(
    "--ingest-token-file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Holds the token to send with. The other token then only reads.",
)
@click.option("--server", default=DEFAULT_SERVER, show_default=True, metavar="URL", help="The server's web port.")
@click.option(
    "--wait", type=click.IntRange(1), default=180, show_default=True, metavar="SECONDS", help="When to give up."
)
def canary(endpoint: str, ingest_token_file: Path | None, server: str, wait: int) -> None:
    """Send a running server one bad handoff, and check that it is found.

    It goes to a reserved pipeline that pages nobody. The exit status is 1 if it is not found in time.
    """
    from seamwatch.access.tokens import only_token
    from seamwatch.cli._sources import fetch
    from seamwatch.contracts.canary import FIELD, RECEIVER, SENDER
    from seamwatch.lab.canary import bad_session, times_found
    from seamwatch.model.report import Report

    sender = sender_to(endpoint)
    if ingest_token_file:
        # The receiver takes a token as the password of a login, too.
        sender.session.auth = ("canary", only_token(ingest_token_file))
    before = times_found(fetch(server, "/api/report", Report))
    session = bad_session(time.time_ns())
    try:
        sender.send(session)
    except Unavailable as error:
        raise click.ClickException(str(error)) from error
    click.echo(f"Sent trace {session[0].trace_id}, in which `{FIELD}` is missing from {SENDER} → {RECEIVER}.")

    sent = time.monotonic()
    while times_found(fetch(server, "/api/report", Report)) <= before:
        if time.monotonic() - sent > wait:
            raise click.ClickException(
                f"it was taken, but not found within {wait} s. Grading takes about twice sessions.turn_grace. "
                "Is a worker running, are both addresses one server's, and are both tokens one tenant's?"
            )
        time.sleep(_POLL_SECONDS)
    click.echo(f"Found after {time.monotonic() - sent:.0f} s.")
