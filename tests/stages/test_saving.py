"""A snapshot writes what has changed, and no more, and restores to the same."""

import pytest

from seamwatch.drift.history import LENGTH, History, SessionRow
from seamwatch.model.grading import Grading
from seamwatch.model.verdict import Sample
from seamwatch.primitives.codec import pack, unpack
from seamwatch.stages.trends.reorder import ReorderBuffer
from seamwatch.stages.trends.samples import Samples
from tests.support.streams import KEY, field


class Disk(dict):
    def write(self, changes):
        """Gives the names that were written."""
        for name, part in changes.items():
            self.pop(name, None)
            self.update({name: part} if part else {})
        return [name for name, part in changes.items() if part]


def test_the_history_writes_only_the_pages_that_changed():
    history, disk = History(), Disk()
    for number in range(2 * LENGTH):
        history.add(SessionRow(f"s{number}", "t", "", number, number, {0: 1}, (0,), {0: (1.0, 5)}, ()), 1, number)
        if number % 70 == 0:
            assert len(disk.write(history.changes())) <= 3
    disk.write(history.changes())
    history.reopen(f"s{LENGTH + 500}").answer({3: True})
    history.drop(f"s{LENGTH + 900}")
    assert len(disk.write(history.changes())) == 2
    restored = unpack(pack(history), History)
    restored.load(disk)
    assert list(restored.rows.items()) == list(history.rows.items())
    assert restored.changes() == {}


def test_a_waiting_grading_is_written_once_and_judged_once():
    waiting, disk = ReorderBuffer(), Disk()
    for now, ends in enumerate([(1, 5), (2, 9)]):
        for end in ends:
            waiting.add(Grading(pipeline=KEY, session_id="s", trace_id="t", began=0, end=end), {}, now)
        assert len(disk.write(waiting.save())) == 2
    assert [grading.end for grading, _ in waiting.due(now=10, wait=10)] == [1, 2, 5]
    assert disk.write(waiting.save()) == ["waiting"]
    restored = ReorderBuffer()
    restored.load(disk)
    assert [grading.end for grading, _ in restored.due(now=11, wait=10)] == [9]
    disk.write(restored.save())
    assert list(disk) == ["waiting"]


@pytest.mark.parametrize("restarts", [False, True])
def test_a_sample_gathers_its_verdicts_across_snapshots(restarts):
    samples, disk, verdicts = Samples(KEY, {}, {}), Disk(), [field("ab", "f", False), field("ab", "g", True)]
    samples.keep("s", [], verdicts[:1], pinned=())
    disk.write(samples.changes())
    if restarts:
        samples = Samples(KEY, samples.failed, disk)
    assert samples.changes() == {}
    samples.amend("s", verdicts[1:])
    [name] = disk.write(samples.changes())
    assert (unpack(disk[name], Sample).verdicts, samples.failed) == (verdicts, {"s": True})
    samples.drop("s")
    assert samples.changes() == {name: None}
