"""The judge of a command that reads files: Batch API files, an endpoint, or none."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile

import click

from seamwatch.cli.output.terminal import err, text, warn
from seamwatch.config.rules import Rules
from seamwatch.judge.batch_files import BatchFiles
from seamwatch.primitives.errors import UnusableInput
from seamwatch.primitives.phrases import many
from seamwatch.runtime.batch import Judge


@contextmanager
def judging(
    rules: Rules, requests: Path | None = None, answers: Sequence[Path] = (), *, may_call: bool = True
) -> Iterator[Judge | None]:
    if requests and not requests.parent.is_dir():
        raise click.BadParameter(f"there is no folder {str(requests.parent)!r}", param_hint="--judge-requests")
    if requests or answers:
        yield from _by_file(rules, requests, answers)
    elif rules.judge.endpoint:
        from seamwatch.judge.cached import CachedJudge, cache_folder

        judge = CachedJudge(rules, cache_folder(), may_call=may_call)
        yield judge
        for warning in judge.warnings():
            warn(warning)
    else:
        yield None


def _by_file(rules: Rules, requests: Path | None, answers: Sequence[Path]) -> Iterator[Judge]:
    # Spooled, so that a run which fails leaves an earlier file as it was.
    with TemporaryFile() as spool:
        files = BatchFiles(rules, answers, spool.write if requests else len)
        yield files
        for warning in files.warnings():
            warn(warning)
        if not requests:
            return
        spool.seek(0)
        try:
            with requests.open("wb") as target:
                shutil.copyfileobj(spool, target)
        except OSError as error:
            raise UnusableInput(f"cannot write {requests}: {error.strerror}") from error
    err.print(text(f"Wrote {many(files.open_requests, 'request')} for the judge to {requests}."), soft_wrap=True)
    if files.open_requests and not rules.judge.model:
        warn("the requests name no model, which the Batch API needs: set `judge.model`")
