"""Taking the trends stage's records into the archive, a batch at a time."""

import logging
import math

from seamwatch.archive import trimming
from seamwatch.archive.database import Database
from seamwatch.archive.filing import Filing
from seamwatch.config.rules import Retention
from seamwatch.model.kept import Kept, Pinned
from seamwatch.primitives.errors import Unavailable

_MOST_RECORDS, _MOST_TEXT = 500, 4 * 2**20
_BATCHES_IN_A_BUDGET = 50

log = logging.getLogger(__name__)


class ArchiveWriter:
    """For one thread. If the archive cannot be written, its records are lost and counted, and nothing is raised."""

    def __init__(self, database: Database) -> None:
        self.database, self.lost = database, 0
        self._waiting: list[tuple[Kept | Pinned, int, float]] = []
        self._text = 0
        self._expired = self._tidied = -math.inf

    def take(self, message: Kept | Pinned, sequence: int, received: float, retention: Retention) -> None:
        self._waiting.append((message, sequence, received))
        self._text += sum(map(len, message.turns)) if isinstance(message, Kept) else 0
        room = min(_MOST_TEXT, retention.session_bytes / _BATCHES_IN_A_BUDGET)
        if len(self._waiting) >= _MOST_RECORDS or self._text >= room:
            self.flush(retention)

    def flush(self, retention: Retention, now: float | None = None) -> None:
        """With the time, what has expired is deleted too."""
        waiting, self._waiting, self._text = self._waiting, [], 0
        is_due = now is not None and abs(now - self._expired) >= retention.sweep_every
        if not (waiting or is_due):
            return
        try:
            with self.database.transaction() as db:
                filing = Filing(db)
                for message, sequence, received in waiting:
                    if isinstance(message, Kept):
                        filing.add(message, sequence, received)
                    else:
                        filing.pin(message, received)
                filing.finish()
                if now is not None and is_due:
                    trimming.expire(db, retention, now)
                    self._expired = now
                if now is not None and abs(now - self._tidied) >= 60 * retention.sweep_every:
                    trimming.forget_unused_checks(db)
                    self._tidied = now
                trimming.make_room(db, retention.session_bytes)
        except Unavailable as error:
            if not self.database.trouble:
                log.error("%s. Grading goes on, and sessions are not kept meanwhile", error)
            self.database.trouble, self.lost = str(error), self.lost + len(waiting)
        else:
            self.database.trouble = None
