"""Options and arguments that several commands share, so that each is spelled one way."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

DEFAULT_SERVER = "http://127.0.0.1:9464"
TOKEN_VARIABLE = "SEAMWATCH_TOKEN"

PATHS = click.Path(allow_dash=True, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def duration(text: str) -> float:
    """Seconds, from text as the settings spell it. Click takes this for an option's type."""
    from seamwatch.config.types import seconds

    try:
        return seconds(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from error


def format_option(*forms: str) -> Decorator:
    return click.option("--format", "form", type=click.Choice(forms), default=forms[0], show_default=True)


def _credential(flag: str, **details: Any) -> Decorator:
    """An option that the client reads from the context, so that no command has to pass it on."""

    def remember(context: click.Context, _: click.Parameter, value: Path | None) -> None:
        context.meta[flag] = value

    return click.option(flag, type=EXISTING_FILE, expose_value=False, callback=remember, **details)


def credential_files() -> list[Path]:
    """Those that the running command was given."""
    return [value for value in click.get_current_context().meta.values() if isinstance(value, Path)]


def _together(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


config_option = click.option("--config", type=FILE, help="Settings in YAML. None is needed.")
seed_option = click.option("--seed", type=int, default=1, show_default=True, help="The same seed gives the same run.")
server_url_option = click.option("--server", metavar="URL", help=f"A server's web port.  [default: {DEFAULT_SERVER}]")

_trust_options = _together(
    # A token is never a flag's value, which other users could read in the list of processes.
    _credential("--token-file", help=f"Holds the bearer token.  [default: the value of {TOKEN_VARIABLE}]"),
    _credential("--ca-file", envvar="SEAMWATCH_CA_FILE", help="The authorities to trust for https, in PEM."),
)
server_options = _together(server_url_option, _trust_options)
judge_answers_option = click.option(
    "--judge-answers",
    multiple=True,
    type=EXISTING_FILE,
    help="Take the judge's answers from the results of the OpenAI Batch API, and call no model. May be repeated.",
)
judge_options = _together(
    click.option(
        "--judge-requests", type=FILE, help="Write the judge's open questions for that API, and call no model."
    ),
    judge_answers_option,
)
endpoint_options = _together(
    click.option(
        "--endpoint", default="http://127.0.0.1:4318", show_default=True, metavar="URL", help="An OTLP/HTTP port."
    ),
    _trust_options,
    _credential("--cert-file", help="A client certificate in PEM, for mutual TLS."),
    _credential("--key-file", help="Its key, unless that is in the same file."),
)
