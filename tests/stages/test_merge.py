from collections import Counter
from random import Random

import pytest

from seamwatch.stages.core.merge import SourceMerge
from seamwatch.stages.core.records import Hold, Record


def stream(source, dice, length=30):
    times = sorted(dice.randrange(50) for _ in range(length - 1))
    return [Record(time, Hold("", "", "", 0), source, number) for number, time in enumerate([*times, 99], 1)]


@pytest.mark.parametrize("seed", range(10))
def test_the_order_ignores_interleaving_and_replays(seed):
    dice, inbox, released = Random(seed), SourceMerge(3), []
    streams = [stream(source, dice) for source in range(3)]
    sent = [0, 0, 0]
    while sent != [30] * 3:
        source = dice.choice([source for source in range(3) if sent[source] < 30])
        for record in streams[source][max(0, sent[source] - dice.choice([0, 0, 5])) : sent[source] + 1]:
            released += inbox.admit(record, 1000, Counter())
        sent[source] += 1
    merged = sorted((record for records in streams for record in records), key=lambda r: (r.time, r.source))
    assert released == merged[:-2]


def test_a_silent_source_holds_back_no_more_than_the_limit():
    inbox, hits = SourceMerge(2), Counter()
    records = stream(0, Random(0))
    assert [ready for record in records for ready in inbox.admit(record, 10, hits)] == records[:20]
    assert hits == {"waiting_records": 20}
