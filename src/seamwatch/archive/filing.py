"""Filing one batch of records, within a transaction. A record that is filed again changes nothing."""

import sqlite3
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from zlib import crc32

from msgspec import DecodeError, structs

from seamwatch.archive.database import FAILED, IN_AN_INCIDENT, MEASURE, OUTCOMES, PASS, STEPS
from seamwatch.model.kept import Kept, Pinned
from seamwatch.model.session import PipelineKey
from seamwatch.model.span import SECOND
from seamwatch.model.verdict import STANDING, WATCHED, Verdict
from seamwatch.primitives.codec import compress, decompress, pack, unpack

_MOST_RECORDS = 200
"""Of one session, which loses its oldest. So does its text."""
_AGAINST = (*WATCHED, STANDING)

_Key = tuple[str, str, str, str]
"""A check's sender, receiver, dimension and field."""


class Filing:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._pipelines: dict[PipelineKey, int] = {}
        self._ids: dict[tuple[object, ...], int] = {}
        self._asked: Counter[tuple[int, int]] = Counter()
        self._failed: Counter[tuple[int, int]] = Counter()
        """Like `_asked`, by check and the start of the shortest step."""

    def pin(self, pinned: Pinned, received: float) -> None:
        pipeline = self._pipeline(pinned.pipeline, received)
        rows = ((IN_AN_INCIDENT, name, pipeline) for name in pinned.session_ids)
        self._db.executemany("UPDATE sessions SET rank = ? WHERE name = ? AND pipeline = ?", rows)

    def add(self, kept: Kept, sequence: int, received: float) -> None:
        db, judged, pipeline = self._db, kept.judged, self._pipeline(kept.pipeline, received)
        session, began, known = db.execute(
            """INSERT INTO sessions (pipeline, name, began, ended, received, first_received) VALUES (?, ?, ?, ?, ?5, ?5)
               ON CONFLICT DO UPDATE SET began = max(began, excluded.began), ended = max(ended, excluded.ended),
                   received = max(received, ?5), first_received = min(first_received, ?5)
               RETURNING id, began, (SELECT count(*) FROM records WHERE session = sessions.id)""",
            (pipeline, judged.session_id, kept.began, kept.end, received),
        ).fetchone()
        earlier = self._earlier(session, kept.stretch) if known and judged.verdicts else []
        body = compress(pack(_record(kept)))
        if not db.execute(
            "INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?)", (session, sequence, received, body)
        ).rowcount:
            return
        if judged.trace_id and judged.trace_id != judged.session_id:
            db.execute("INSERT OR IGNORE INTO traces VALUES (?, ?)", (session, judged.trace_id))
        texts = [(session, crc32(turn), received, compress(turn)) for turn in kept.turns]
        if texts:
            texts.append(
                (session, -sequence, received, compress(pack([verdict.evidence for verdict in judged.verdicts])))
            )
        db.executemany("INSERT OR IGNORE INTO texts VALUES (?, ?, ?, ?)", texts)
        self._index(session, began, pipeline, kept)
        self._count(pipeline, kept, earlier)
        for table, most in (("records", _MOST_RECORDS), ("texts", 2 * _MOST_RECORDS)) if known >= _MOST_RECORDS else ():
            newest = f"SELECT rowid FROM {table} WHERE session = ?1 ORDER BY rowid DESC LIMIT {most}"
            db.execute(f"DELETE FROM {table} WHERE session = ?1 AND rowid NOT IN ({newest})", (session,))
        has_failed = any(verdict.outcome == "fail" for verdict in judged.verdicts)
        db.execute(
            f"UPDATE sessions SET has_failed = max(has_failed, ?), rank = max(rank, ?), {MEASURE} WHERE id = ?",
            (has_failed, IN_AN_INCIDENT if kept.is_in_an_incident else FAILED * has_failed, session),
        )

    def finish(self) -> None:
        asked, failed = Counter[tuple[int, int, int]](), Counter[tuple[int, int, int]]()
        for (check, start), sessions in self._asked.items():
            for step, _ in STEPS.values():
                asked[where := (check, step, start - start % step)] += sessions
                failed[where] += self._failed[check, start]
        self._db.executemany(
            """INSERT INTO rates VALUES (?, ?, ?, ?, ?)
               ON CONFLICT DO UPDATE SET sessions = sessions + excluded.sessions, failed = failed + excluded.failed""",
            ((*where, sessions, failed[where]) for where, sessions in asked.items()),
        )

    def _index(self, session: int, began: int, pipeline: int, kept: Kept) -> None:
        places = {self._place(pipeline, hop.sender, hop.receiver): PASS for hop in kept.judged.handoffs}
        flags = set()
        for verdict in kept.judged.verdicts:
            key, outcome = _key(verdict), OUTCOMES.index(verdict.outcome)
            place = self._place(pipeline, key[0], key[1])
            places[place] = max(places.get(place, PASS), outcome)
            if outcome != PASS:
                flags.add((session, self._check(pipeline, key), outcome, verdict.reason or "", place))
        self._db.executemany(
            """INSERT INTO visits VALUES (?, ?, ?, ?)
               ON CONFLICT DO UPDATE SET outcome = max(outcome, excluded.outcome), began = excluded.began""",
            ((session, place, began, outcome) for place, outcome in places.items()),
        )
        self._db.executemany("INSERT OR IGNORE INTO flags VALUES (?, ?, ?, ?, ?)", flags)

    def _count(self, pipeline: int, kept: Kept, earlier: list[Verdict]) -> None:
        """A session counts once for a check, however many turns it has."""
        counted, second = _failures(earlier), kept.began // SECOND
        start = second - second % min(step for step, _ in STEPS.values())
        for key, failed in _failures(kept.judged.verdicts).items():
            where = self._check(pipeline, key), start
            self._asked[where] += key not in counted
            self._failed[where] += failed and not counted.get(key)

    def _earlier(self, session: int, stretch: int) -> list[Verdict]:
        """A session that ended and came back under the same id counts anew."""
        verdicts = []
        for (body,) in self._db.execute("SELECT body FROM records WHERE session = ?", (session,)):
            with suppress(DecodeError):  # whoever opens the session is told
                record = unpack(decompress(body), Kept)
                verdicts += record.judged.verdicts if record.stretch == stretch else []
        return verdicts

    def _pipeline(self, key: PipelineKey, received: float) -> int:
        if key not in self._pipelines:
            (self._pipelines[key],) = self._db.execute(
                """INSERT INTO pipelines (tenant, name, environment, received) VALUES (?, ?, ?, ?)
                   ON CONFLICT DO UPDATE SET received = max(received, excluded.received) RETURNING id""",
                (*structs.astuple(key), received),
            ).fetchone()
        return self._pipelines[key]

    def _place(self, pipeline: int, sender: str, receiver: str) -> int:
        return self._id("places", "pipeline, sender, receiver", pipeline, sender, receiver)

    def _check(self, pipeline: int, key: _Key) -> int:
        return self._id("checks", "place, dimension, field", self._place(pipeline, key[0], key[1]), key[2], key[3])

    def _id(self, table: str, columns: str, *values: object) -> int:
        if (known := self._ids.get(key := (table, *values))) is None:
            row = self._db.execute(f"SELECT id FROM {table} WHERE ({columns}) = (?, ?, ?)", values).fetchone()
            new = f"INSERT INTO {table} ({columns}) VALUES (?, ?, ?) RETURNING id"
            known = self._ids[key] = (row or self._db.execute(new, values).fetchone())[0]
        return known


def _record(kept: Kept) -> Kept:
    """What a pass rests on would be most of its size, and goes with the text."""
    verdicts = [structs.replace(v, evidence=None) if v.outcome == "pass" else v for v in kept.judged.verdicts]
    return structs.replace(kept, judged=structs.replace(kept.judged, verdicts=verdicts), turns=[])


def _key(verdict: Verdict) -> _Key:
    return verdict.sender or "", verdict.receiver or "", verdict.dimension, verdict.field or ""


def _failures(verdicts: Iterable[Verdict]) -> dict[_Key, bool]:
    found: dict[_Key, bool] = {}
    for verdict in verdicts:
        failed = verdict.outcome == "fail" or verdict.reason in _AGAINST
        if failed or verdict.outcome == "pass":
            key = _key(verdict)
            found[key] = found.get(key, False) or failed
    return found
