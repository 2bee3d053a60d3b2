"""A table of outcomes, sessions by series, for counting over a whole history at once."""

from bisect import bisect_left
from collections import Counter
from itertools import compress
from operator import attrgetter

import numpy as np

from seamwatch.drift.history import FAILED, PASSED, SessionRow
from seamwatch.drift.statistics import rise
from seamwatch.model.incident import Counts

_WITHOUT_REASON = bytes(min(cell, FAILED) for cell in range(256))


class OutcomeTable:
    """Each series' outcomes are a column of bytes, quick to slice and count. An onset needs rows in order of start."""

    def __init__(self, rows: list[SessionRow]) -> None:
        self.rows = rows
        outcomes = [row.outcomes for row in rows]
        self._width = max(map(len, outcomes), default=0)
        self._cells = b"".join([cells.ljust(self._width, b"\0") for cells in outcomes])

    def column(self, *series: int) -> bytes:
        """Of several series, a session has the worst outcome."""
        columns = [self._with_reasons(number).translate(_WITHOUT_REASON) for number in series]
        if len(columns) == 1:
            return columns[0]
        return bytes(np.maximum.reduce([np.frombuffer(column, np.uint8) for column in columns]))

    def _with_reasons(self, series: int) -> bytes:
        return self._cells[series :: self._width] if series < self._width else bytes(len(self.rows))

    def counts(self, *series: int) -> Counts:
        return _count(self.column(*series))

    def reason_that_rose(self, series: int, onset: int) -> int:
        """Its number, as in `Failures`. 0 if nothing has failed since."""
        cells, at = self._with_reasons(series), self.first_since(onset)
        before, after = (max(counts.sessions, 1) for counts in self.split(series, onset))
        rises = {
            cell: cells.count(cell, at) / after - cells.count(cell, 0, at) / before for cell in sorted(set(cells[at:]))
        }
        return max((cell for cell in rises if cell >= FAILED), key=rises.__getitem__, default=PASSED) - PASSED

    def first_since(self, onset: int) -> int:
        return bisect_left(self.rows, onset, key=attrgetter("began"))

    def asked(self, *series: int) -> tuple[list[SessionRow], list[bool]]:
        """The rows that have an outcome in the series, and whether each failed."""
        column = self.column(*series)
        return list(compress(self.rows, column)), [outcome == FAILED for outcome in column if outcome]

    def split(self, series: int, onset: int) -> tuple[Counts, Counts]:
        column, at = self.column(series), self.first_since(onset)
        return _count(column[:at]), _count(column[at:])

    def best_step(self, series: int, prior: Counts) -> tuple[int, float]:
        """The time and fit of the single rise that best explains the series. `prior` counts what preceded the rows."""
        column = self.column(series)
        total, sessions, failed = _count(column) + prior, prior.sessions, prior.failed
        best = (self.rows[-1].began, 0.0)
        for at, outcome in enumerate(column):
            if outcome == FAILED:
                before = Counts(sessions, failed)
                if (fit := rise(before, total - before)) > best[1]:
                    best = (self.rows[at].began, fit)
                failed += 1
            if outcome:
                sessions += 1
        return best

    def association(self, one: int, other: int, onset: int) -> float:
        """The evidence, as a log likelihood ratio, that two series fail in the same sessions since the onset."""
        at = self.first_since(onset)
        pairs = Counter(zip(self.column(one)[at:], self.column(other)[at:], strict=True))
        without, along = (
            Counts(pairs[first, PASSED] + pairs[first, FAILED], pairs[first, FAILED]) for first in (PASSED, FAILED)
        )
        return rise(without, along)


def _count(column: bytes) -> Counts:
    failed = column.count(FAILED)
    return Counts(column.count(PASSED) + failed, failed)
