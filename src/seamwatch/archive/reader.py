"""Finding sessions in the archive. Nothing here shows one tenant another's."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from string import ascii_lowercase, ascii_uppercase
from typing import Any

from msgspec import DecodeError, Struct, structs

from seamwatch.archive.database import FAIL, OUTCOMES, STEPS, Database
from seamwatch.model.incident import Counts, Point
from seamwatch.model.kept import ArchiveStatus, CheckTrend, Flag, Kept, KeptSession, SessionEntry, SessionList
from seamwatch.model.session import PipelineKey, Session, Turn
from seamwatch.model.span import SECOND, as_datetime
from seamwatch.model.verdict import Check, Comparison, Outcome, Sample
from seamwatch.primitives.codec import decompress, unpack
from seamwatch.primitives.errors import Unavailable

PAGE = 50
_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)

_VISIBLE = "SELECT id FROM pipelines WHERE :tenant IS NULL OR tenant = :tenant"
_PIPELINE = f"{_VISIBLE} INTERSECT SELECT id FROM pipelines WHERE (tenant, name, environment) = (:of, :name, :in)"
_PLACE = f"SELECT id FROM places WHERE pipeline IN ({_PIPELINE}) AND (sender, receiver) = (:sender, :receiver)"


class Wanted(Struct, kw_only=True):
    """Which sessions to list. What is None does not matter."""

    part: str | None = None
    """Of a session's id or of one of its traces'."""
    is_prefix: bool = False
    pipeline: PipelineKey | None = None
    place: tuple[str, str] | None = None
    """A sender and a receiver, in `pipeline`. The sender is empty for one agent, and both are for the whole run."""
    outcome: Outcome | None = None
    """The worst, at `place` or else in the whole session."""
    reason: str | None = None
    check: tuple[str, str] | None = None
    """A dimension and a field. With this or `reason`, the outcome is that of one verdict at `place` that is no pass."""
    since: int | None = None
    has_text: bool = False


class ArchiveReader:
    def __init__(self, database: Database, tenant: str | None = None) -> None:
        self._database, self._tenant = database, tenant
        database.is_wanted.set()

    def find(self, wanted: Wanted, skip: int = 0, most: int = PAGE) -> SessionList:
        source, values = _matching(wanted), self._values(wanted.pipeline, wanted.place)
        # SQLite knows the lower case of ASCII alone.
        values |= {
            "part": wanted.part and wanted.part.translate(_LOWER),
            "reason": wanted.reason,
            "since": wanted.since,
            "skip": skip,
            "most": most,
        }
        values |= {"outcome": wanted.outcome and OUTCOMES.index(wanted.outcome)}
        values |= dict(zip(("dimension", "field"), wanted.check or (), strict=False))
        with self._database.transaction() as db:
            (total,) = db.execute(f"SELECT count(*) FROM ({source})", values).fetchone()
            if total <= skip:
                return SessionList([], total)
            page = db.execute(f"SELECT id FROM ({source}) ORDER BY began DESC LIMIT :most OFFSET :skip", values)
            return SessionList([_entry(db, number) for (number,) in page.fetchall()], total)

    def entries(self, pipeline: PipelineKey, session_ids: Iterable[str]) -> dict[str, SessionEntry]:
        with self._database.transaction() as db:
            numbers = ((name, self._number(db, pipeline, name)) for name in session_ids)
            return {name: _entry(db, number) for name, number in numbers if number}

    def session(self, pipeline: PipelineKey, session_id: str) -> KeptSession | None:
        with self._database.transaction() as db:
            if not (number := self._number(db, pipeline, session_id)):
                return None
            entry = _entry(db, number)
            query = "SELECT sequence, body FROM records WHERE session = ? ORDER BY sequence"
            records = db.execute(query, (number,)).fetchall()
            texts = dict(db.execute("SELECT name, body FROM texts WHERE session = ? ORDER BY rowid", (number,)))
        try:
            kept = [_with_evidence(body, texts.get(-sequence)) for sequence, body in records]
            turns = [unpack(decompress(body), Turn) for name, body in texts.items() if name >= 0]
        except DecodeError as error:
            raise Unavailable(f"this session is damaged in the archive: {error}") from error
        samples = {each.stretch: Sample(Session(session_id, pipeline, []), []) for each in kept}
        of_trace: dict[str, Sample] = {}
        for each in kept:
            samples[each.stretch].verdicts += each.judged.verdicts
            of_trace.setdefault(each.judged.trace_id, samples[each.stretch])
        for turn in sorted(turns, key=lambda turn: turn.start):
            of_trace.get(turn.trace_id, samples[kept[0].stretch]).session.turns.append(turn)
        versions = list(dict.fromkeys(version for each in kept for version in each.versions))
        return KeptSession(entry, list(samples.values()), versions)

    def reasons(self, pipeline: PipelineKey, place: tuple[str, str]) -> list[tuple[Outcome, str, int]]:
        """Each with its number of sessions, the failures and the commonest first."""
        with self._database.transaction() as db:
            rows = db.execute(
                f"""SELECT outcome, reason, count(DISTINCT session) FROM flags WHERE place = ({_PLACE})
                    GROUP BY 1, 2 ORDER BY 1 DESC, 3 DESC""",
                self._values(pipeline, place),
            )
            return [(OUTCOMES[outcome], reason, count) for outcome, reason, count in rows]

    def trends(self, pipeline: PipelineKey, place: tuple[str, str], step: int) -> list[CheckTrend]:
        """With a point for each `step` of so many seconds, within the range that has such steps."""
        found = defaultdict(list)
        with self._database.transaction() as db:
            rows = db.execute(
                f"""SELECT dimension, field, start, sessions, failed FROM checks JOIN rates ON "check" = checks.id
                    WHERE place = ({_PLACE}) AND step = :step AND sessions ORDER BY checks.id, start""",
                self._values(pipeline, place) | {"step": step},
            ).fetchall()
        earliest = max((row[2] for row in rows), default=0) - dict(STEPS.values())[step]
        for dimension, field, start, sessions, failed in rows:
            if start >= earliest:
                found[dimension, field].append(Point(as_datetime(start * SECOND), Counts(sessions, failed)))
        return [CheckTrend(_check(*place, *check), points) for check, points in found.items()]

    def status(self) -> ArchiveStatus:
        with self._database.transaction() as db:
            sessions, with_text, oldest, removed = db.execute(
                f"""SELECT count(*), total(text_bytes > 0), min(began),
                        (SELECT total(removed) FROM pipelines WHERE id IN ({_VISIBLE}))
                    FROM sessions WHERE pipeline IN ({_VISIBLE})""",
                {"tenant": self._tenant},
            ).fetchone()
        return ArchiveStatus(
            sessions=sessions,
            with_text=int(with_text),
            oldest=None if oldest is None else as_datetime(oldest),
            removed=int(removed),
            is_behind=self._database.is_behind,
            trouble=self._database.trouble or self._database.unusable,
        )

    def _number(self, db: sqlite3.Connection, pipeline: PipelineKey, session_id: str) -> int | None:
        query = f"SELECT id FROM sessions WHERE name = :session AND pipeline = ({_PIPELINE})"
        row = db.execute(query, self._values(pipeline) | {"session": session_id}).fetchone()
        return row[0] if row else None

    def _values(self, pipeline: PipelineKey | None, place: tuple[str, str] | None = None) -> dict[str, Any]:
        values = dict(zip(("of", "name", "in"), structs.astuple(pipeline) if pipeline else (), strict=False))
        return values | dict(zip(("sender", "receiver"), place or (), strict=False)) | {"tenant": self._tenant}


def _matching(wanted: Wanted) -> str:
    """A query for the sessions' `id` and `began`. All that people typed stays in its parameters."""
    is_by_verdict = wanted.place and (wanted.reason is not None or wanted.check)
    terms = {"began >= :since": wanted.since is not None}
    if wanted.place:
        source = f"SELECT session AS id, began FROM visits WHERE place = ({_PLACE})"
        terms["outcome = :outcome"] = bool(wanted.outcome) and not is_by_verdict
        terms["(SELECT text_bytes FROM sessions WHERE sessions.id = session)"] = wanted.has_text
    else:
        source = f"SELECT id, began FROM sessions WHERE pipeline IN ({_PIPELINE if wanted.pipeline else _VISIBLE})"
        terms[f"has_failed = (:outcome = {FAIL})"] = bool(wanted.outcome)
        terms["text_bytes"] = wanted.has_text
    if is_by_verdict:
        check = '"check" IN (SELECT id FROM checks WHERE (place, dimension, field) = (flags.place, :dimension, :field))'
        own = {"outcome = :outcome": bool(wanted.outcome), "reason = :reason": wanted.reason is not None}
        terms[
            f"id IN (SELECT session FROM flags WHERE place = ({_PLACE}){_all(own | {check: bool(wanted.check)})})"
        ] = True
    if wanted.part is not None:
        test = "= 1" if wanted.is_prefix else "> 0"
        traced = f"SELECT session FROM traces WHERE instr(name, :part) {test}"
        named = "(SELECT name FROM sessions WHERE sessions.id = session)" if wanted.place else "name"
        terms[f"(instr(lower({named}), :part) {test} OR id IN ({traced}))"] = True
    return source + _all(terms)


def _all(terms: dict[str, bool]) -> str:
    return "".join(f" AND {term}" for term, is_wanted in terms.items() if is_wanted)


def _with_evidence(record: bytes, evidence: bytes | None) -> Kept:
    kept = unpack(decompress(record), Kept)
    for verdict, own in zip(
        kept.judged.verdicts, unpack(decompress(evidence), list[Comparison | None]) if evidence else (), strict=False
    ):
        structs.force_setattr(verdict, "evidence", own)
    return kept


def _entry(db: sqlite3.Connection, number: int) -> SessionEntry:
    name, began, ended, has_failed, text_bytes, made_room, *key = db.execute(
        """SELECT sessions.name, began, ended, has_failed, text_bytes, made_room, tenant, pipelines.name, environment
           FROM sessions JOIN pipelines ON pipeline = pipelines.id WHERE sessions.id = ?""",
        (number,),
    ).fetchone()
    flags = db.execute(
        """SELECT sender, receiver, dimension, field, outcome, reason
           FROM flags JOIN checks ON "check" = checks.id JOIN places ON flags.place = places.id
           WHERE session = ? ORDER BY outcome DESC, checks.id""",
        (number,),
    )
    return SessionEntry(
        id=name,
        pipeline=PipelineKey(*key),
        began=as_datetime(began),
        ended=as_datetime(ended),
        has_failed=bool(has_failed),
        text="kept" if text_bytes else "made_room" if made_room else "not_sent",
        flags=[Flag(_check(*check), OUTCOMES[outcome], reason or None) for *check, outcome, reason in flags],
        trace_ids=[trace for (trace,) in db.execute("SELECT name FROM traces WHERE session = ?", (number,))],
    )


def _check(sender: str, receiver: str, dimension: str, field: str) -> Check:
    return Check(dimension, sender or None, receiver or None, field or None)
