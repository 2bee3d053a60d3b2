from random import Random

import pytest

from seamwatch.model.export import Export
from seamwatch.primitives.codec import compress, pack
from seamwatch.primitives.errors import UnusableInput
from seamwatch.runtime.kafka import framing
from seamwatch.runtime.kafka.client import IncomingRecord
from seamwatch.runtime.kafka.framing import Chunk, Unreadable, Unwrapper, wrap
from seamwatch.stages.core.records import FORMAT, Record, Tick


def large(seed):
    return [Record(0.0, Export("default", "traces", Random(seed).randbytes(2_000_000)))]


@pytest.mark.parametrize("seed", range(5))
def test_parcels_come_out_whole_however_their_pieces_interleave(seed):
    sent = [large(1), large(2), [Record(1.0, Tick()), Record(2.0, Tick())]]
    values = [value for records in sent for value in wrap(records)]
    assert max(map(len, values)) < 1_000_000
    Random(seed).shuffle(values)
    unwrapper = Unwrapper()
    got = [batch for offset, value in enumerate(values) if (batch := unwrapper.take(IncomingRecord(offset, 0, value)))]
    assert sorted(pack(batch.records) for batch in got) == sorted(map(pack, sent))
    assert sorted(offset for batch in got for offset in batch.offsets) == list(range(len(values)))
    assert unwrapper.needs() == []


@pytest.mark.parametrize(("offset", "time", "held"), [(1, 9_999, [0]), (9_999, 1, [0]), (9_999, 9_999, [])])
def test_a_piece_is_given_up_only_when_both_time_and_records_have_passed(offset, time, held):
    unwrapper = Unwrapper()
    unwrapper.take(IncomingRecord(0, 0, wrap(large(1))[0]))
    unwrapper.take(IncomingRecord(offset, time, wrap([])[0]))
    assert (unwrapper.needs(), unwrapper.overflows) == (held, 0)


def test_unfinished_parcels_are_bounded_and_counted(monkeypatch):
    monkeypatch.setattr(framing, "_MAX_UNFINISHED_BYTES", 2_000_000)
    unwrapper = Unwrapper()
    for offset in range(5):
        unwrapper.take(IncomingRecord(offset, 0, wrap(large(offset))[0]))
    assert (unwrapper.needs(), unwrapper.overflows) == ([2, 3, 4], 2)


@pytest.mark.parametrize(
    "value",
    [
        None,
        b'{"hello": "world"}',
        pack(Chunk(FORMAT, b"x", 0, 1, b"not compressed")),
        pack(Chunk(FORMAT, b"x", 0, 1, compress(pack(["no record"])))),
        pack(Chunk(FORMAT, b"x", 3, 1, b"")),
    ],
)
def test_what_seamwatch_did_not_write_is_unreadable(value):
    with pytest.raises(Unreadable):
        Unwrapper().take(IncomingRecord(0, 0, value))


def test_a_newer_format_stops_the_worker_rather_than_being_set_aside():
    with pytest.raises(UnusableInput, match="upgrade"):
        Unwrapper().take(IncomingRecord(0, 0, pack(Chunk(FORMAT + 1, b"x", 0, 1, b""))))
