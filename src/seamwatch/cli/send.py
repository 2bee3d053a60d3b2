from pathlib import Path

import click

from seamwatch.cli.wiring.options import PATHS, endpoint_options
from seamwatch.primitives.errors import Unavailable


@click.command()
@click.argument("paths", nargs=-1, required=True, type=PATHS)
@endpoint_options
def send(paths: tuple[Path, ...], endpoint: str) -> None:
    """Replay trace files to an OTLP endpoint.

    PATHS are files or folders in any format that `analyze` reads, or - for standard input.
    """
    from requests.exceptions import SSLError

    from seamwatch.cli.output.terminal import warn
    from seamwatch.cli.wiring.client import sender_to, tell_sent
    from seamwatch.formats import files

    sender = sender_to(endpoint)
    try:
        sender.send(files.replay(paths, warn))
    except Unavailable as error:
        hint = "Is `seamwatch serve` running, is that its HTTP port, and does it speak TLS?"
        if isinstance(error.__cause__, SSLError):
            hint = "Does it speak TLS, and does it need --ca-file, or --cert-file and --key-file?"
        raise click.ClickException(f"{error}. {hint}") from error
    finally:
        if sender.taken:
            tell_sent(sender)
