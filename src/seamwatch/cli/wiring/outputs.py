"""Keeping what a command writes clear of what it reads, and of its other outputs."""

import os
import stat
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TextIO

from seamwatch.formats import files
from seamwatch.primitives.errors import UnusableInput

_Identity = tuple[int, int] | str
"""A file's device and inode, or the real path of one that is yet to be made."""


def refuse_overwrites(
    outputs: Mapping[str, Iterable[Path | None]], inputs: Iterable[Path | None], traces: Sequence[Path] = ()
) -> None:
    """To be called before any work. `outputs` are by their option, and `traces` are as `files.read` takes them."""
    targets = [(flag, path, _identity(path)) for flag, paths in outputs.items() for path in paths if path]
    if not targets:
        return
    folders = [path for path in traces if str(path) != "-" and path.is_dir()]
    named = [*filter(None, inputs), *(path for path in traces if str(path) != "-")]
    taken = {_identity(path): f"{path}, which this command reads" for path in named}
    if Path("-") in traces:
        taken[_identity_of_stream(sys.stdin)] = "the file on standard input"
    taken.setdefault(_identity_of_stream(sys.stdout), "the file that standard output goes to")
    for flag, path, identity in targets:
        if identity and (other := taken.get(identity) or _traces_within(folders, identity)):
            raise UnusableInput(f"{flag} {path} would be written over {other}")
        # Unlike a report, the next run would read its lines as broken traces.
        if flag == "--judge-requests" and (folder := next((f for f in folders if _is_within(path, f)), None)):
            raise UnusableInput(f"{flag} {path} would be written into {folder}, which this command reads")
        taken[identity] = f"{path}, which {flag} writes"


def _traces_within(folders: Sequence[Path], identity: _Identity) -> str | None:
    """Only its content tells a file of traces from the last run's report beside it."""
    if isinstance(identity, tuple):
        for file in (file for folder in folders for file in files.within(folder)):
            if _identity(file) == identity and files.holds_telemetry(file):
                return f"the traces in {file}, which this command reads"
    return None


def _is_within(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def _identity(path: Path) -> _Identity | None:
    real = os.path.realpath(path)  # `new/../x` is `x` as soon as the command has made `new`
    for spelling in (path, real):
        try:
            return _identity_of_file(Path(spelling).stat())
        except OSError:
            continue
    return os.path.normcase(real)


def _identity_of_stream(stream: TextIO | None) -> _Identity | None:
    try:
        return _identity_of_file(os.fstat(stream.fileno())) if stream else None
    except (OSError, ValueError):
        return None


def _identity_of_file(status: os.stat_result) -> _Identity | None:
    """None for a pipe, or a device such as /dev/null, which has no content to lose."""
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
