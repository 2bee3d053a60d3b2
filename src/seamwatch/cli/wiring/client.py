"""Talking to a running server, with the token and certificates that the command was given."""

import os
from typing import TypeVar

import click
import msgspec
import requests
from urllib3.exceptions import ProtocolError

from seamwatch.access.tokens import checked_token, only_token
from seamwatch.cli.output.terminal import warn
from seamwatch.cli.wiring.options import DEFAULT_SERVER, TOKEN_VARIABLE
from seamwatch.clients.sender import Sender
from seamwatch.primitives.errors import UnusableInput
from seamwatch.primitives.phrases import many, printable

_T = TypeVar("_T")
_HOW_TO_GIVE_A_TOKEN = f"Give the token with --token-file or {TOKEN_VARIABLE}"


def fetch(server: str | None, route: str, kind: type[_T], body: object = None, **query: str) -> _T:
    """With a `body`, that is posted as JSON."""
    server = server or DEFAULT_SERVER
    url = (server if "://" in server else f"http://{server}").rstrip("/") + route
    try:
        with requests.Session() as session:
            _present(session)
            method = "GET" if body is None else "POST"
            response = session.request(method, url, query, json=body, timeout=30, verify=session.verify)
        if response.status_code == 401:
            raise UnusableInput(f"{server} answered {response.text.strip()!r:.200}. {_HOW_TO_GIVE_A_TOKEN}")
        if response.status_code in (400, 404, 409, 503) and "text/plain" in response.headers.get("Content-Type", ""):
            raise UnusableInput(f"{server} answered: {printable(response.text.strip()):.300}")
        response.raise_for_status()
        return msgspec.json.decode(response.content, type=kind)
    except requests.exceptions.SSLError as error:
        raise UnusableInput(f"no TLS connection to {server}. Does it speak TLS, and need --ca-file? {error}") from error
    except requests.ConnectionError as error:
        if error.args and isinstance(error.args[0], ProtocolError):
            raise UnusableInput(f"{server} hung up without an answer. If it speaks TLS, begin with https://") from error
        raise UnusableInput(f"nothing answers at {server}: name trace files, or a web port with --server") from error
    except (requests.RequestException, msgspec.DecodeError) as error:
        raise UnusableInput(f"{server} did not answer as seamwatch's web port does: {error}") from error


def sender_to(endpoint: str) -> Sender:
    sender = Sender(endpoint, warn)
    _present(sender.session)
    return sender


def tell_sent(sender: Sender) -> None:
    sent = f"{many(sender.taken['traces'], 'span')} and {many(sender.taken['logs'], 'log record')}"
    rejected = f", which rejected {sender.rejected:,} more" if sender.rejected else ""
    click.echo(f"Sent {sent} to {sender.name}{rejected}")


def _present(session: requests.Session) -> None:
    given = context.meta if (context := click.get_current_context(silent=True)) else {}
    file, variable = given.get("--token-file"), os.environ.get(TOKEN_VARIABLE, "").strip()
    if token := only_token(file) if file else variable and checked_token(variable, TOKEN_VARIABLE):
        present_token(session, token)
    if ca := given.get("--ca-file"):
        session.verify = str(ca)
    cert, key = given.get("--cert-file"), given.get("--key-file")
    if key and not cert:
        raise UnusableInput("--key-file needs --cert-file")
    if cert:
        from seamwatch.access.tls import load_pair

        load_pair(cert, key or cert)  # for its message, if they are unusable
        session.cert = (str(cert), str(key or cert))


def present_token(session: requests.Session, token: str) -> None:
    def bearer(request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {token}"
        return request

    session.auth = bearer  # as a plain header, it would lose to an entry in ~/.netrc
