from seamwatch.runtime.kafka.client import IncomingRecord
from seamwatch.runtime.kafka.mailbox import Mailbox


async def test_it_pauses_its_partition_when_full_and_resumes_it_when_half_empty():
    calls = []
    mailbox = Mailbox(calls.append)
    for offset in range(9):
        assert not calls
        mailbox.put(IncomingRecord(offset, 0, bytes(1_000_000)))
    assert [(await mailbox.get(within=0)).offset for _ in range(4)] == [0, 1, 2, 3]
    assert calls == [True]
    await mailbox.get(within=0)
    assert calls == [True, False]


async def test_an_empty_one_gives_nothing():
    assert await Mailbox(print).get(within=0.01) is None
