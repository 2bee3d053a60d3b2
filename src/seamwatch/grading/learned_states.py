"""What a pipeline's graders have learned, each under its own version."""

from collections.abc import Callable
from typing import Any

from msgspec import msgpack

from seamwatch.grading.api import AnyGrader
from seamwatch.primitives.codec import pack, unpack


class LearnedStates:
    """A state is unpacked when its grader first asks for it, so that of an absent grader is kept as it was."""

    def __init__(self, packed: dict[str, bytes], versions: dict[str, int]) -> None:
        """Both dicts belong to the pipeline's stored state, and `save` brings them up to date."""
        self._packed, self._versions = packed, versions
        self._in_use: dict[str, tuple[int, Any]] = {}

    def of(self, grader: AnyGrader) -> Any:
        """If what is stored cannot be read, this raises once, and the grader learns again from its next turn on."""
        if grader.name not in self._in_use:
            self._in_use[grader.name] = grader.version, grader.learned_type()
            if (stored := self._read(grader)) is not None:
                self._in_use[grader.name] = grader.version, stored
        return self._in_use[grader.name][1]

    def save(self, on_error: Callable[[str, Exception], None]) -> None:
        for name, (version, learned) in self._in_use.items():
            try:
                self._packed[name], self._versions[name] = pack(learned), version
            except (TypeError, AttributeError, OverflowError, RecursionError, UnicodeError) as error:
                on_error(name, error)

    def _read(self, grader: AnyGrader) -> Any:
        if (packed := self._packed.get(grader.name)) is None:
            return None
        if (version := self._versions.get(grader.name, 1)) == grader.version:
            return unpack(packed, grader.learned_type)
        return grader.migrate(version, msgpack.decode(packed))
