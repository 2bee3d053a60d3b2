import os
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from seamwatch.cli.wiring.options import FILE, credential_files, duration, endpoint_options
from seamwatch.primitives.errors import Unavailable, UnusableInput

if TYPE_CHECKING:
    from seamwatch.clients.follow import Source

_POLL_SECONDS = 30


@click.command()
@click.argument("tool", type=click.Choice(["langfuse", "braintrust"]))
@click.option("--project", metavar="NAME", help="The Braintrust project, by name or id.")
@endpoint_options
@click.option("--cursor", "cursor_path", type=FILE, help="Where progress is saved.  [default: seamwatch-TOOL.cursor]")
@click.option("--since", type=duration, default="1h", show_default=True, help="How far back a new cursor starts.")
@click.option("--once", is_flag=True, help="Send what there is, and stop.")
def pull(tool: str, project: str | None, endpoint: str, cursor_path: Path | None, since: float, once: bool) -> None:
    """Follow a Langfuse or Braintrust project, and send its traces and scores on.

    \b
    Langfuse:   LANGFUSE_PUBLIC_KEY, LANGFUSE_SECRET_KEY, LANGFUSE_BASE_URL
    Braintrust: BRAINTRUST_API_KEY, BRAINTRUST_API_URL
    """
    from seamwatch.cli.output.terminal import warn
    from seamwatch.cli.wiring.client import sender_to, tell_sent
    from seamwatch.cli.wiring.outputs import refuse_overwrites
    from seamwatch.clients.cursor import Cursor
    from seamwatch.clients.follow import pull_once

    path = cursor_path or Path(f"seamwatch-{tool}.cursor")
    refuse_overwrites({"--cursor": [path, Path(f"{path}-journal")]}, credential_files())
    start = max(0, time.time_ns() - int(since * 10**9))
    source, sender = _source(tool, project), sender_to(endpoint)
    with closing(Cursor(path, source.name)) as cursor, suppress(KeyboardInterrupt):
        click.echo(f"Pulling {source.name}; the cursor is in {path}", err=True)
        while True:
            before = sender.taken.total()
            try:
                pull_once(source, cursor, sender, since=start, now=time.time_ns(), last=once)
            except Unavailable as error:
                if once:
                    raise click.ClickException(str(error)) from error
                warn(f"{error}; trying again in {_POLL_SECONDS} s")
            if once or sender.taken.total() > before:
                tell_sent(sender)
            if once:
                return
            time.sleep(_POLL_SECONDS)


def _source(tool: str, project: str | None) -> "Source":
    from seamwatch.cli.output.terminal import warn
    from seamwatch.clients.braintrust import Braintrust
    from seamwatch.clients.langfuse import Langfuse

    if tool == "langfuse":
        if project:
            raise UnusableInput("Langfuse's keys choose the project; leave out --project")
        url = os.environ.get("LANGFUSE_BASE_URL") or os.environ.get("LANGFUSE_HOST") or "https://cloud.langfuse.com"
        return Langfuse(url, _required("LANGFUSE_PUBLIC_KEY"), _required("LANGFUSE_SECRET_KEY"), warn)
    if not project:
        raise UnusableInput("name the Braintrust project with --project")
    url = os.environ.get("BRAINTRUST_API_URL") or "https://api.braintrust.dev"
    return Braintrust(url, _required("BRAINTRUST_API_KEY"), project, warn)


def _required(variable: str) -> str:
    if not (value := os.environ.get(variable, "").strip()):
        raise UnusableInput(f"set {variable} in the environment")
    if not value.isascii():
        raise UnusableInput(f"{variable} holds a character that no key has, such as a typographic quote")
    return value
