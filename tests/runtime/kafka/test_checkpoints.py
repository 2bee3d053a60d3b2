import asyncio
from contextlib import aclosing
from random import Random

import pytest

from seamwatch.runtime.kafka import checkpoints
from seamwatch.runtime.kafka.checkpoints import Checkpoints, Superseded
from tests.support.kafka import COMPACT_AT_ONCE


@pytest.fixture
async def store(broker, prefix):
    """Gives a new reader and writer of one partition, with what it has read."""
    await broker.create_topic(prefix, **COMPACT_AT_ONCE)

    async def opened():
        store = Checkpoints(client, prefix, 0)
        return store, await store.load()

    async with aclosing(client := broker.client()):
        yield opened


async def test_a_writer_that_missed_anothers_write_changes_nothing(store):
    frozen, _ = await store()
    await frozen.save({"a": b"1", "b": b"1"})
    successor, _ = await store()
    await successor.save({"a": b"2"})
    with pytest.raises(Superseded):
        await frozen.replace({"a": b"stale"})
    assert (await store())[1] == {"a": b"2", "b": b"1"}


async def test_a_checkpoint_larger_than_a_record_counts_whole_or_not_at_all(store, monkeypatch):
    first, second, cut = Random(1).randbytes(2_500_000), Random(2).randbytes(2_500_000), checkpoints.cut
    writer, _ = await store()
    await writer.save({"large": first})
    with monkeypatch.context() as killed_midway:
        killed_midway.setattr(checkpoints, "cut", lambda data: cut(data)[:-1])
        await writer.save({"large": second})
    writer, parts = await store()
    assert parts == {"large": first}
    await writer.save({"small": b"1"})
    assert (await store())[1] == {"large": first, "small": b"1"}


async def test_compaction_leaves_little_to_read_and_the_same_parts(store, broker, prefix, monkeypatch):
    monkeypatch.setattr(checkpoints, "_MAX_CHAIN", 5)
    dice, expected = Random(1), {}
    writer, _ = await store()
    for step in range(600):
        name, part = dice.choice("abcdef"), dice.choice([None, dice.randbytes(20)])
        await writer.save({name: part})
        expected[name] = part
        if step % 10 == 9:
            writer, parts = await store()
            assert parts == {name: part for name, part in expected.items() if part}
            if step > 50 and sum(entry.value is not None for entry in await broker.entries(prefix)) < step / 2:
                return
            await asyncio.sleep(0.3)
    pytest.fail("the topic never shrank")


async def test_writers_that_cross_are_not_taken_for_a_mirror_but_a_shift_midway_is(store, broker, prefix):
    first, _ = await store()
    await first.save({"a": b"1"})
    second, _ = await store()
    await first.save({"a": b"2"})
    for writer in (second, first):
        with pytest.raises(Superseded):
            await writer.save({"a": b"lost"})
    writer, parts = await store()
    assert (parts, writer.is_displaced) == ({"a": b"2"}, False)
    for value in (b"3", b"4"):
        await writer.save({"a": value})

    entries, scanner = await broker.entries(prefix), checkpoints.Scanner()
    for offset, entry in enumerate([*entries[:2], *entries[1:]]):  # a mirror wrote one twice
        scanner.take(entry._replace(offset=offset))
    assert scanner.is_displaced
