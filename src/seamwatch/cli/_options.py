"""Options that several commands share."""

from pathlib import Path

import click

DEFAULT_SERVER = "http://127.0.0.1:9464"

config_option = click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Settings in YAML. None is needed.",
)
server_option = click.option(
    "--server", metavar="URL", help=f"A running server's web port. Without files: {DEFAULT_SERVER}."
)
PATHS = click.Path(allow_dash=True, path_type=Path)
