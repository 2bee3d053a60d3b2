"""What the archive keeps, finds and gives up."""

import sqlite3
from contextlib import closing
from random import Random

import pytest

from seamwatch.archive.database import FILE_NAME, FORMAT, Database
from seamwatch.archive.reader import ArchiveReader, Wanted
from seamwatch.archive.writer import ArchiveWriter
from seamwatch.config.rules import Retention
from seamwatch.model.incident import Counts
from seamwatch.model.kept import Kept, Pinned
from seamwatch.model.observation import Deployment, Visit
from seamwatch.model.session import PipelineKey, Turn
from seamwatch.model.span import SECOND
from seamwatch.model.verdict import Hop, Judged
from seamwatch.primitives.codec import pack
from seamwatch.primitives.errors import Unavailable, UnusableInput
from tests.support.streams import KEY, START, field

NOW = START / SECOND
MEGABYTE = 2**20


def turn(number, *, fails=False, size=0, key=KEY, name=None, trace=None, **details):
    name, trace, began = name or f"session-{number}", trace or f"{number:032x}", START + number * SECOND
    visit = Visit(span_id="1", start=began, end=began, agent="a", deployment=Deployment("desk"))
    visit.output = Random(trace).randbytes(size).hex()
    turns = [pack(Turn(session_id=name, trace_id=trace, observations=[visit]))] if size else []
    judged = Judged(
        pipeline=key,
        session_id=name,
        trace_id=trace,
        handoffs=[Hop("transfer", "a", "b")],
        verdicts=[field("ab", "f", fails), field("ab", "g", False)],
        origin=None,
        opens=True,
        final=False,
    )
    return Kept(judged=judged, began=began, end=began, turns=turns, **details)


class Archive:
    def __init__(self, folder=None, **retention):
        self.database, self.retention, self.sequence = Database(folder), Retention(**retention), 0
        self.writer, self.reader = ArchiveWriter(self.database), ArchiveReader(self.database)

    def add(self, messages, now=NOW):
        for message in messages:
            self.sequence += 1
            self.writer.take(message, self.sequence, now + self.sequence / 1e6, self.retention)
        self.writer.flush(self.retention, now)
        return self

    def ids(self, **wanted):
        return [entry.id for entry in self.reader.find(Wanted(**wanted), 0, 10_000).sessions]

    def rates(self):
        trends = self.reader.trends(KEY, ("a", "b"), 1_800)
        return {trend.check.field: sum((point.counts for point in trend.points), Counts()) for trend in trends}


def test_a_session_is_found_by_any_part_of_its_id_or_of_a_traces():
    archive = Archive().add(
        [turn(1, name="Chat-ABC_1"), turn(2, name="chat%2", trace="feed" * 8), turn(3, name="x'--")]
    )
    found = {part: archive.ids(part=part) for part in ("t-abc", "EDFE", "%", "_", "'--", "chat", "none")}
    assert found == {
        "t-abc": ["Chat-ABC_1"],
        "EDFE": ["chat%2"],
        "%": ["chat%2"],
        "_": ["Chat-ABC_1"],
        "'--": ["x'--"],
        "chat": ["chat%2", "Chat-ABC_1"],
        "none": [],
    }
    assert archive.ids(part="abc", is_prefix=True) == []


def test_an_edges_sessions_are_filtered_by_outcome_reason_and_check():
    archive = Archive().add(turn(number, fails=number % 3 == 0) for number in range(6))
    here, failed = {"pipeline": KEY, "place": ("a", "b")}, ["session-3", "session-0"]
    assert archive.ids(**here, outcome="fail") == archive.ids(**here, reason="missing") == failed
    assert archive.ids(**here, check=("payload", "f")) == archive.ids(outcome="fail") == failed
    assert archive.ids(**here, check=("payload", "g")) == archive.ids(**here, reason="altered") == []
    assert len(archive.ids(**here, outcome="pass")) == 4
    assert archive.reader.reasons(KEY, ("a", "b")) == [("fail", "missing", 2)]


@pytest.mark.parametrize("seed", range(3))
def test_order_repeats_and_batching_change_nothing(seed):
    dice = Random(seed)
    turns = [turn(n // 3, fails=n % 7 == 0, size=20, trace=f"{n:032x}") for n in range(60)]
    plain, shuffled = Archive().add(turns), Archive()
    numbered = list(enumerate(turns, 1))
    for sequence, kept in dice.sample(numbered * 2, k=120):
        shuffled.writer.take(kept, sequence, NOW, shuffled.retention)
        if dice.random() < 0.2:
            shuffled.writer.flush(shuffled.retention)
    shuffled.writer.flush(shuffled.retention)
    assert shuffled.rates() == plain.rates() == {"f": Counts(20, 9), "g": Counts(20, 0)}
    assert shuffled.reader.find(Wanted()) == plain.reader.find(Wanted())
    assert [len(sample.session.turns) for sample in shuffled.reader.session(KEY, "session-4").samples] == [3]


def test_a_session_that_begins_again_keeps_its_parts_apart():
    archive = Archive().add([turn(1, name="s", size=9), turn(900, name="s", size=9, fails=True)])
    parts = archive.reader.session(KEY, "s").samples
    assert [(len(part.session.turns), part.verdicts[0].outcome) for part in parts] == [(1, "pass"), (1, "fail")]
    assert archive.rates()["f"] == Counts(2, 1)


def test_an_endless_session_is_bounded():
    archive = Archive().add(turn(0, size=9, trace=f"{number:032x}") for number in range(500))
    assert len(archive.reader.session(KEY, "session-0").samples[0].session.turns) == 200


def test_within_the_budget_sound_sessions_lose_their_text_first_and_an_incidents_last(tmp_path):
    archive = Archive(tmp_path, session_bytes=3 * MEGABYTE)
    archive.add([turn(0, size=10_000), Pinned(KEY, ["session-0"]), turn(1, size=10_000, fails=True)])
    archive.add(turn(number, size=10_000) for number in range(2, 500))
    assert {"session-0", "session-1", "session-499"} < set(archive.ids(has_text=True))
    assert archive.reader.session(KEY, "session-2").entry.text == "made_room"
    archive.add(turn(number, size=10_000, fails=True) for number in range(500, 900))
    assert [archive.reader.session(KEY, f"session-{n}").entry.text for n in (0, 1, 499)] == ["kept", *["made_room"] * 2]
    assert len(archive.ids()) == 900
    archive.database.close()
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 3 * MEGABYTE


def test_records_alone_stay_within_the_budget_and_are_counted_as_they_go(tmp_path):
    archive = Archive(tmp_path, session_bytes=MEGABYTE).add(turn(number, fails=number < 5) for number in range(4_000))
    status = archive.reader.status()
    assert (status.sessions + status.removed, len(archive.ids(outcome="fail"))) == (4_000, 5)
    archive.database.close()
    assert (tmp_path / FILE_NAME).stat().st_size <= MEGABYTE


def test_one_tenant_neither_sees_nor_pushes_out_anothers():
    quiet, loud = PipelineKey("quiet", "desk"), PipelineKey("loud", "desk")
    archive = Archive(session_bytes=2 * MEGABYTE).add(turn(number, size=5_000, key=quiet) for number in range(20))
    archive.add(turn(number, size=5_000, key=loud, fails=True) for number in range(600))
    own = ArchiveReader(archive.database, "quiet")
    assert (own.status().sessions, own.status().with_text, own.find(Wanted(part="session")).total) == (20, 20, 20)
    assert own.session(loud, "session-1") is None
    assert (own.find(Wanted(pipeline=loud)).total, own.trends(loud, ("a", "b"), 120)) == (0, [])


def test_sessions_go_after_their_retention_and_rates_after_theirs():
    archive = Archive(samples="1d", history="3d").add([turn(1, size=9, fails=True)])
    assert (archive.add([], NOW + 2 * 86_400).ids(), archive.rates()["f"]) == ([], Counts(1, 1))
    assert archive.add([], NOW + 4 * 86_400).rates() == {}


def test_a_session_that_keeps_coming_back_loses_its_old_turns_and_is_listed_by_its_latest():
    archive = Archive(samples="7d")
    for day in (0, 5, 10):
        archive.add([turn(day * 86_400, name="regular", size=9)], NOW + day * 86_400)
    assert [len(part.session.turns) for part in archive.reader.session(KEY, "regular").samples] == [1, 1]
    assert archive.ids(since=START + 9 * 86_400 * SECOND) == ["regular"]


def test_turns_whose_times_were_put_right_by_different_amounts_are_one_part():
    archive = Archive().add(turn(late, name="s", size=9, moved_by=late * SECOND) for late in range(3))
    assert [len(part.session.turns) for part in archive.reader.session(KEY, "s").samples] == [3]
    assert archive.rates()["f"].sessions == 1


def test_a_damaged_record_costs_only_its_own_session():
    archive = Archive().add([turn(1), turn(2)])
    with archive.database.transaction() as db:
        db.execute("UPDATE records SET body = x'00' WHERE sequence = 1")
    archive.add([turn(1, trace="f" * 32), turn(3)])
    assert (len(archive.ids()), bool(archive.reader.session(KEY, "session-2"))) == (3, True)
    with pytest.raises(Unavailable, match="damaged"):
        archive.reader.session(KEY, "session-1")


def test_a_budget_of_nothing_empties_it():
    archive = Archive().add(turn(number, size=100) for number in range(50))
    archive.retention = Retention(session_bytes=0)
    assert archive.add([], NOW + 60).ids() == []


def test_it_is_there_after_a_restart(tmp_path):
    Archive(tmp_path).add([turn(1)]).database.close()
    assert Archive(tmp_path).ids() == ["session-1"]


def test_a_damaged_file_is_left_alone_and_named(tmp_path, caplog):
    (tmp_path / FILE_NAME).write_bytes(b"not a database" * 100)
    archive = Archive(tmp_path).add([turn(1)])
    assert (archive.ids(), FILE_NAME in archive.reader.status().trouble) == (["session-1"], True)
    assert FILE_NAME in caplog.text and (tmp_path / FILE_NAME).read_bytes().startswith(b"not a")


def test_a_later_format_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        db.execute(f"PRAGMA user_version = {FORMAT + 1}")
    with pytest.raises(UnusableInput, match="upgrade"):
        Database(tmp_path)


def test_a_full_disk_costs_only_what_could_not_be_written():
    archive = Archive().add([turn(1)])
    with archive.database.transaction() as db:
        db.execute("PRAGMA max_page_count = 30")
    archive.add([turn(2, size=400_000)])
    assert (archive.writer.lost, "full" in archive.reader.status().trouble) == (1, True)
    assert (archive.add([turn(3)]).ids(), archive.reader.status().trouble) == (["session-3", "session-1"], None)
