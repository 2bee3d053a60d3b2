"""Secrets in files, which are replaced while the server runs."""

import logging
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Generic, TypeVar

from seamwatch.primitives.errors import UnusableInput

_T = TypeVar("_T")

LOOK_EVERY = 1.0

log = logging.getLogger(__name__)


class Watched(Generic[_T]):
    """A value loaded from files, and reloaded when they change. A failed reload keeps the last good value."""

    def __init__(self, files: Sequence[Path], load: Callable[[], _T]) -> None:
        self._files, self._load = files, load
        self._looked, self._seen = time.monotonic(), self._contents()
        self._value = load()

    def current(self) -> _T:
        if time.monotonic() - self._looked >= LOOK_EVERY:
            self._looked, contents = time.monotonic(), self._contents()
            if contents != self._seen:
                self._seen = contents
                try:
                    self._value = self._load()
                    log.info("read %s again", " and ".join(map(str, self._files)))
                except UnusableInput as error:
                    log.error("%s; what was read before stays in force", error)
        return self._value

    def _contents(self) -> list[bytes] | None:
        try:
            return [read_secret(file) for file in self._files]
        except UnusableInput:
            return None


def read_secret(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise UnusableInput(f"cannot read {file}: {error.strerror}") from error
