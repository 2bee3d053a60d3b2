"""The token and certificates with which a command talks to a server."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from seamwatch.model.errors import UnusableInput

if TYPE_CHECKING:
    import requests

TOKEN_VARIABLE = "SEAMWATCH_TOKEN"
HOW_TO_GIVE_A_TOKEN = f"Give the token with --token-file or {TOKEN_VARIABLE}"

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _remembered(flag: str, **details: Any) -> Decorator:
    """An option that `present` reads, so that no command has to pass it on."""

    def remember(context: click.Context, _: click.Parameter, value: Path | None) -> None:
        context.meta[flag] = value

    file = click.Path(exists=True, dir_okay=False, path_type=Path)
    return click.option(flag, type=file, expose_value=False, callback=remember, **details)


# A token is never a flag's value, which other users could read in the list of processes.
token_option = _remembered("--token-file", help=f"Holds the bearer token.  [default: the value of {TOKEN_VARIABLE}]")
ca_option = _remembered("--ca", envvar="SEAMWATCH_CA", help="The authorities to trust for https, in PEM.")
cert_option = _remembered("--cert", help="A client certificate in PEM, for mutual TLS.")
key_option = _remembered("--key", help="Its key, unless that is in the same file.")


def together(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def present(session: "requests.Session") -> None:
    """Have the session show what the running command was given."""
    from seamwatch.access.tokens import checked_token, only_token

    given = context.meta if (context := click.get_current_context(silent=True)) else {}
    file, variable = given.get("--token-file"), os.environ.get(TOKEN_VARIABLE, "").strip()
    if token := only_token(file) if file else variable and checked_token(variable, TOKEN_VARIABLE):

        def bearer(request: "requests.PreparedRequest") -> "requests.PreparedRequest":
            request.headers["Authorization"] = f"Bearer {token}"
            return request

        session.auth = bearer  # as a plain header, it would lose to an entry in ~/.netrc
    if ca := given.get("--ca"):
        session.verify = str(ca)
    cert, key = given.get("--cert"), given.get("--key")
    if key and not cert:
        raise UnusableInput("--key needs --cert")
    if cert:
        from seamwatch.access.tls import load_pair

        load_pair(cert, key or cert)  # for its message, if they are unusable
        session.cert = (str(cert), str(key or cert))
