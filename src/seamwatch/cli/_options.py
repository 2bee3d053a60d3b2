"""Options that several commands share."""

from pathlib import Path

import click

from seamwatch.cli._credentials import ca_option, together, token_option

DEFAULT_SERVER = "http://127.0.0.1:9464"

config_option = click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Settings in YAML. None is needed.",
)
server_option = together(
    click.option("--server", metavar="URL", help=f"A running server's web port. Without files: {DEFAULT_SERVER}."),
    token_option,
    ca_option,
)
PATHS = click.Path(allow_dash=True, path_type=Path)
