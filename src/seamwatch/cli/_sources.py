"""Getting telemetry from files, and results from files or a running server."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import click
import msgspec
import requests
from rich.progress import BarColumn, Progress, TextColumn
from urllib3.exceptions import ProtocolError

from seamwatch.cli._credentials import HOW_TO_GIVE_A_TOKEN, present
from seamwatch.cli._options import DEFAULT_SERVER
from seamwatch.cli._terminal import err, warn
from seamwatch.config.rules import Rules
from seamwatch.formats import files
from seamwatch.model.errors import UnusableInput
from seamwatch.model.grading import Grading
from seamwatch.model.report import Report
from seamwatch.model.session import PipelineKey
from seamwatch.model.span import Telemetry
from seamwatch.model.verdict import Judged, Sample
from seamwatch.model.wording import printable
from seamwatch.redaction import redact, redact_grading
from seamwatch.runtime.batch import Batch, OnProgress

_T = TypeVar("_T")
_MAX_SAMPLES = 500


@contextmanager
def reading(paths: Sequence[Path]) -> Iterator[tuple[Iterator[Telemetry], OnProgress]]:
    """The files' content, and what shows a batch's progress through it if anyone is watching."""
    columns = (TextColumn("{task.description}"), BarColumn(), TextColumn("{task.completed:,.0f} spans"))
    with Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as progress:
        task = progress.add_task("Reading", total=None)

        def show(done: int, total: int | None) -> None:
            progress.update(task, completed=done, total=total, description="Grading" if total else "Reading")

        yield files.read(paths, warn), show


def sampled(paths: Sequence[Path], server: str | None, rules: Rules, wanted: str = "") -> tuple[Report, list[Sample]]:
    """The report, and redacted sessions whose session or trace id begins with `wanted`."""
    if paths and server:
        raise click.UsageError("give either files or --server")
    wanted = redact(wanted)
    if not paths:
        url = server or DEFAULT_SERVER
        return fetch(url, "/api/report", Report), fetch(url, "/api/samples", list[Sample], id=wanted)
    every_session = rules.model_copy(update={"sessions": rules.sessions.model_copy(update={"sample_one_in": 1})})
    samples: dict[tuple[PipelineKey, str], Sample] = {}
    with reading(paths) as (items, on_progress):
        batch = Batch(every_session, on_progress)
        for message in batch.run(items):
            if isinstance(message, Grading):
                message = redact_grading(message)
            if isinstance(message, Grading) and message.sample and message.sample.is_known_as(wanted):
                key = (message.pipeline, message.session_id)
                if key in samples or len(samples) < _MAX_SAMPLES:
                    samples.setdefault(key, Sample(message.sample, [])).session = message.sample
            elif isinstance(message, Judged) and (sample := samples.get((message.pipeline, message.session_id))):
                sample.verdicts += message.verdicts
    return batch.board().report(), list(samples.values())


def fetch(server: str, route: str, kind: type[_T], body: object = None, **query: str) -> _T:
    """With a `body`, that is posted as JSON."""
    url = (server if "://" in server else f"http://{server}").rstrip("/") + route
    try:
        with requests.Session() as session:
            present(session)
            method = "GET" if body is None else "POST"
            response = session.request(method, url, query, json=body, timeout=30, verify=session.verify)
        if response.status_code == 401:
            raise UnusableInput(f"{server} answered {response.text.strip()!r:.200}. {HOW_TO_GIVE_A_TOKEN}")
        if response.status_code in (400, 404, 409, 503) and "text/plain" in response.headers.get("Content-Type", ""):
            raise UnusableInput(f"{server} answered: {printable(response.text.strip()):.300}")
        response.raise_for_status()
        return msgspec.json.decode(response.content, type=kind)
    except requests.exceptions.SSLError as error:
        raise UnusableInput(f"no TLS connection to {server}. Does it speak TLS, and need --ca? {error}") from error
    except requests.ConnectionError as error:
        if error.args and isinstance(error.args[0], ProtocolError):
            raise UnusableInput(f"{server} hung up without an answer. If it speaks TLS, begin with https://") from error
        raise UnusableInput(f"nothing answers at {server}: name trace files, or a web port with --server") from error
    except (requests.RequestException, msgspec.DecodeError) as error:
        raise UnusableInput(f"{server} did not answer as seamwatch's web port does: {error}") from error
