"""`seamwatch send`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from seamwatch.cli._credentials import ca_option, cert_option, key_option, present, together, token_option
from seamwatch.model.errors import Unavailable

if TYPE_CHECKING:
    from seamwatch.receiver.forwarding.sender import Sender

_url_option = click.option(
    "--endpoint",
    default="http://127.0.0.1:4318",
    show_default=True,
    metavar="URL",
    help="Where OTLP over HTTP is taken.",
)
endpoint_option = together(_url_option, token_option, ca_option, cert_option, key_option)


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path, allow_dash=True))
@endpoint_option
def send(paths: tuple[Path, ...], endpoint: str) -> None:
    """Replay trace files to an OTLP endpoint.

    PATHS are files or folders in any format that `analyze` reads, or - for standard input.
    """
    from requests.exceptions import SSLError

    from seamwatch.cli._terminal import warn
    from seamwatch.formats import files

    sender = sender_to(endpoint)
    try:
        sender.send(files.replay(paths, warn))
    except Unavailable as error:
        hint = "Is `seamwatch serve` running, is that its HTTP port, and does it speak TLS?"
        if isinstance(error.__cause__, SSLError):
            hint = "Does it speak TLS, and does it need --ca, or --cert and --key?"
        raise click.ClickException(f"{error}. {hint}") from error
    finally:
        if sender.taken:
            click.echo(summary(sender))


def sender_to(endpoint: str) -> "Sender":
    from seamwatch.cli._terminal import warn
    from seamwatch.receiver.forwarding.sender import Sender

    sender = Sender(endpoint, warn)
    present(sender.session)
    return sender


def summary(sender: "Sender") -> str:
    from seamwatch.cli._terminal import many

    sent = (
        f"Sent {many(sender.taken['traces'], 'span')} and {many(sender.taken['logs'], 'log record')} to {sender.name}"
    )
    return f"{sent}, which rejected {sender.rejected:,} more" if sender.rejected else sent
