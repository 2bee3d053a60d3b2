"""The embedded runtime's thread that follows the log through the stages.

All three are saved in one transaction with the position that they have reached. After a crash the log is replayed
from there, and since nothing was shown before it was saved, nothing is ever counted twice.
"""

import logging
import threading
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import closing

import msgspec

from seamwatch.archive.database import Database
from seamwatch.archive.writer import ArchiveWriter
from seamwatch.config.rules import Retention
from seamwatch.model.kept import Kept, Pinned
from seamwatch.primitives.errors import Unavailable, UnusableInput
from seamwatch.primitives.phrases import printable
from seamwatch.redaction import redact
from seamwatch.runtime.chain import Chain
from seamwatch.runtime.embedded.marking import marked_as_overloaded
from seamwatch.runtime.embedded.poison import PoisonTracker
from seamwatch.runtime.embedded.store import KEPT_ASIDE, Logged, Store
from seamwatch.runtime.output_log import log_first_hits, log_output
from seamwatch.runtime.published_state import PublishedState
from seamwatch.stages.core.records import Record, SetAside
from seamwatch.stages.core.shelf import Shelf

_WORK_PER_SAVE = 10
"""The least ratio of time between checkpoints to CPU time in one. With many busy pipelines, saving is costly."""

log = logging.getLogger(__name__)


class Worker:
    """Reads the log, runs the stages, and saves and publishes their state at each checkpoint."""

    def __init__(self, store: Store, checkpoint_every: float, shelf: Shelf | None = None) -> None:
        self.chain, self._shelf = Chain(), shelf or Shelf()
        self.published = PublishedState()
        self.trouble: str | None = None
        self.last_active = time.monotonic()
        self.processed_bytes = 0
        self.is_overloaded = False
        self._store, self._checkpoint_every = store, checkpoint_every
        self._wake = threading.Event()
        self._stop_by: float | None = None
        self._unsaved: defaultdict[str, dict[str, bytes | None]] = defaultdict(dict)
        self._set_aside: deque[tuple[float, str, str, str]] = deque(maxlen=KEPT_ASIDE)
        self._poison = PoisonTracker(store)
        self._saved_bytes = 0
        self.initial_backlog = self._restore()
        # Only now, so that a directory which is refused stays as it is.
        self.archive = ArchiveWriter(Database(store.folder))
        self.published.database = self.archive.database

    def wake(self) -> None:
        self._wake.set()

    def stop(self, within: float) -> None:
        """Ask `run` to return within this many seconds. What is left stays in the log for the next start."""
        self._stop_by = time.monotonic() + within
        self._wake.set()

    def run(self) -> None:
        with closing(self._poison):
            self._follow_log()

    def _follow_log(self) -> None:
        save_at = 0.0
        while True:
            self._wake.clear()
            stop_by = self._stop_by
            rows = self._store.read_after(self._done)
            self._process_all(rows)
            now = self.last_active = time.monotonic()
            stopping = stop_by is not None and (not rows or now > stop_by)
            if stopping or now >= save_at:
                began = time.thread_time()
                self._checkpoint()
                save_at = time.monotonic() + max(self._checkpoint_every, _WORK_PER_SAVE * (time.thread_time() - began))
            if stopping:
                return
            if not rows:
                self._wake.wait(self._checkpoint_every)

    def _restore(self) -> int:
        """Go back to the last checkpoint. Returns the size of the log after it."""
        self.chain.stages["turns"].release()
        self.chain, self.processed_bytes = Chain(), self._saved_bytes
        self._unsaved.clear()
        self._set_aside.clear()
        try:
            self._done, backlog = self._store.progress()
            for name, stage in self.chain.stages.items():
                stage.shelf = self._shelf
                stage.restore(parts := self._store.parts(name), self._needed())
                stage.on_work = self._poison.on_work
                self.published.post(name, 0, parts)
        except (msgspec.DecodeError, KeyError) as error:
            raise UnusableInput(self._store.damaged(f"its saved state cannot be read: {error}")) from error
        return backlog

    def _needed(self) -> Iterator[tuple[int, Record]]:
        position = 0
        while rows := [row for row in self._store.read_after(position) if row.position <= self._done]:
            for row in rows:
                if isinstance((record := row.record()).message, SetAside):
                    raise UnusableInput(self._store.damaged(f"an open trace needs an {record.message.reason}"))
                yield (position := row.position), record

    def _process_all(self, rows: list[Logged]) -> None:
        """Process rows, rolling back if a stage raises. `MemoryError` ends the process, and counts as a death there."""
        try:
            for row in rows:
                self._process(marked_as_overloaded(row, self._store) if self.is_overloaded else row)
        except MemoryError:
            raise
        except Exception as error:
            self._poison.condemn(reason := redact(f"{type(error).__name__}: {error}")[:500])
            log.error("a stage raised %s; going back to the checkpoint to set that record aside", printable(reason))
            self._poison.begin(0)
            self._restore()
        self._poison.begin(0)

    def _process(self, row: Logged) -> None:
        reason = self._poison.begin(row.position)
        record = Record(0, SetAside("turns", f"offset {row.position}", reason)) if reason else row.record()
        for output in self.chain.apply(record, row.position):
            if output.outlet in self.chain.stages:
                continue
            log_output(output)
            if isinstance(kept := output.record.message, Kept | Pinned):
                self.archive.take(kept, output.record.sequence, output.record.time, self._retention)
            if type(aside := output.record.message) is SetAside:
                self._set_aside.append((time.time(), aside.stage, aside.key, aside.reason))
        self._done = row.position
        self.processed_bytes += row.size

    @property
    def _retention(self) -> Retention:
        return self.chain.stages["trends"].rules.retention

    def _checkpoint(self) -> None:
        needs = []
        for name, stage in self.chain.stages.items():
            snapshot = stage.snapshot()
            self._unsaved[name] |= snapshot.parts
            needs += snapshot.needs
            log_first_hits(stage)
        turns = self.chain.stages["turns"]
        # First, since a replay files the same records again, and one that is lost would not come again.
        self.archive.flush(self._retention, turns.time)
        horizon = turns.time - turns.rules.retention.history
        try:
            self._store.checkpoint(self._done, self._unsaved, needs, self._set_aside, forget_before=horizon)
        except Unavailable as error:
            if not self.trouble:
                log.error("cannot save the results: %s; trying again", error)
            self.trouble = str(error)
            return
        for name, parts in self._unsaved.items():
            self.published.post(name, 0, parts)
        self._unsaved.clear()
        self._set_aside.clear()
        self._poison.forget(self._done)
        self.trouble, self._saved_bytes = None, self.processed_bytes
