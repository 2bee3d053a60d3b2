"""`seamwatch send`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from seamwatch.model.errors import Unavailable

if TYPE_CHECKING:
    from seamwatch.receiver.forwarding.sender import Sender

endpoint_option = click.option(
    "--endpoint",
    default="http://127.0.0.1:4318",
    show_default=True,
    metavar="URL",
    help="Where OTLP over HTTP is taken.",
)


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path, allow_dash=True))
@endpoint_option
def send(paths: tuple[Path, ...], endpoint: str) -> None:
    """Replay trace files to an OTLP endpoint.

    PATHS are files or folders in any format that `analyze` reads, or - for standard input.
    """
    from seamwatch.cli._terminal import warn
    from seamwatch.formats import files
    from seamwatch.receiver.forwarding.sender import Sender

    sender = Sender(endpoint, warn)
    try:
        sender.send(files.replay(paths, warn))
    except Unavailable as error:
        raise click.ClickException(f"{error}. Is `seamwatch serve` running, and is that its HTTP port?") from error
    finally:
        if sender.taken:
            click.echo(summary(sender))


def summary(sender: "Sender") -> str:
    from seamwatch.cli._terminal import many

    sent = (
        f"Sent {many(sender.taken['traces'], 'span')} and {many(sender.taken['logs'], 'log record')} to {sender.name}"
    )
    return f"{sent}, which rejected {sender.rejected:,} more" if sender.rejected else sent
