from seamwatch.runtime.kafka.client import IncomingRecord
from seamwatch.runtime.kafka.mailbox import Mailbox
from seamwatch.runtime.memory import Share


def share(room=2**30):
    share = Share(0, "mailboxes")
    share.room = room
    return share


async def offsets(mailbox, position):
    return [incoming.offset for incoming in await mailbox.next_from(position, within=0.01)]


async def test_it_pauses_its_partition_when_full_and_resumes_it_when_half_empty():
    calls = []
    mailbox = Mailbox(calls.append, share())
    for offset in range(9):
        assert not calls
        mailbox.put(IncomingRecord(offset, 0, bytes(1_000_000)))
    assert await offsets(mailbox, 4) == [4, 5, 6, 7, 8]
    assert calls == [True]
    await offsets(mailbox, 5)
    assert calls == [True, False]


async def test_it_gives_records_only_as_far_as_none_is_missing():
    mailbox = Mailbox(print, share())
    for offset in (3, 4, 7, 8):
        mailbox.put(IncomingRecord(offset, 0, b""))
    assert [await offsets(mailbox, position) for position in (0, 5, 9)] == [[3, 4], [7, 8], []]


async def test_all_together_stay_within_their_share_and_count_each_pause():
    common = share(room=2_500_000)
    mailboxes = [Mailbox(lambda paused: None, common) for _ in range(5)]
    for offset in range(3):
        for mailbox in mailboxes:
            mailbox.put(IncomingRecord(offset, 0, bytes(900_000)))
    assert 1_800_000 < common.held <= common.room
    assert common.pushbacks == 5
    for mailbox in mailboxes:
        mailbox.clear()
    assert common.held == 0
