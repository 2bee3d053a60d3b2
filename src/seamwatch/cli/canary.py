import time
from pathlib import Path

import click

from seamwatch.cli.wiring.options import EXISTING_FILE, duration, endpoint_options, server_url_option
from seamwatch.primitives.errors import Unavailable

_POLL_SECONDS = 1


@click.command()
@endpoint_options
@click.option("--ingest-token-file", type=EXISTING_FILE, help="Holds the token to send with. The other only reads.")
@server_url_option
@click.option("--wait", type=duration, default="3m", show_default=True, help="When to give up.")
def canary(endpoint: str, ingest_token_file: Path | None, server: str | None, wait: float) -> None:
    """Send a running server one bad handoff, and check that it is found.

    It goes to a reserved pipeline that pages nobody. The exit status is 1 if it is not found in time.
    """
    from seamwatch.access.tokens import only_token
    from seamwatch.cli.wiring.client import fetch, present_token, sender_to
    from seamwatch.contracts.canary import FIELD, RECEIVER, SENDER
    from seamwatch.lab.scripted.canary import bad_session, times_found
    from seamwatch.model.report import Report

    sender = sender_to(endpoint)
    if ingest_token_file:
        present_token(sender.session, only_token(ingest_token_file))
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
                f"it was taken, but not found within {wait:g} s. Grading takes about twice sessions.turn_grace. "
                "Is a worker running, are both addresses one server's, and are both tokens one tenant's?"
            )
        time.sleep(_POLL_SECONDS)
    click.echo(f"Found after {time.monotonic() - sent:.0f} s.")
