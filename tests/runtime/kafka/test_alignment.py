from collections import Counter
from random import Random

import pytest

from seamwatch.runtime.kafka.alignment import Alignment
from seamwatch.stages.core.merge import SourceMerge
from seamwatch.stages.core.records import Hold, Record

ROOM, RECORDS = 60, 500


@pytest.mark.parametrize("seed", range(5))
def test_partitions_of_any_speed_finish_a_backlog_without_overflowing_the_next_stage(seed):
    dice, inbox, hits = Random(seed), SourceMerge(3), Counter()
    paces, done, released = [Alignment(3, 2**26) for _ in range(3)], [0, 0, 0], []
    while min(done) < RECORDS:
        slowest = [min(done[:at] + done[at + 1 :]) for at in range(3)]
        free = [at for at in range(3) if done[at] < RECORDS and not paces[at].must_wait(slowest[at], ROOM)]
        assert free, "all wait for each other"
        [at], sent = dice.choices(free, weights=[100**at for at in free]), 0
        while done[at] < RECORDS and not paces[at].is_a_stride(sent, 0, ROOM) and dice.random() < 0.95:
            done[at], sent = done[at] + 1, sent + 1
            released += inbox.admit(Record(done[at], Hold("", "", "", None), at, done[at]), ROOM, hits)
        paces[at].sent(done[at], sent, 0)
    assert not hits
    assert [record.time for record in released] == sorted(record.time for record in released)
