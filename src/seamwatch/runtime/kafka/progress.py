"""Where a stage partition stands in its input, and where it goes on if that input has been replaced."""

import logging
from datetime import UTC, datetime

from aiokafka import TopicPartition
from msgspec import Struct, field

from seamwatch.primitives.errors import UnusableInput
from seamwatch.runtime.kafka.bookmark import Bookmark, has_moved
from seamwatch.runtime.kafka.client import Client, OutgoingRecord

AFRESH = "Restore the topics, or start afresh under another kafka.prefix."
COPIED = "Saved state holds only at its own offsets: go back to the cluster that wrote it, or use another kafka.prefix."
_CLOCKS_DIFFER_SECONDS = 60
"""By how much two brokers' clocks may differ. What is read twice for that is dropped as a repeat."""

log = logging.getLogger(__name__)


class Progress(Struct):
    """The runtime's own part of a checkpoint: the input position, and the outputs to send."""

    position: int = 0
    """The offset of the next input record."""
    needs: list[int] = []
    """The offsets of the records that the stage must be given again on restore."""
    unfinished: list[int] = []
    outgoing_records: list[OutgoingRecord] = field(default_factory=list, name="letters")
    bookmark: Bookmark | None = None


async def position_in_new_log(
    client: Client, where: TopicPartition, progress: Progress, stage_time: float, *, is_first_stage: bool
) -> int:
    """The start of a topic that was created again. In one that only lost its end, about where it did so."""
    read_until = progress.bookmark.time if progress.bookmark else stage_time
    position = await client.end_of_older(where.topic, where.partition, read_until - _CLOCKS_DIFFER_SECONDS)
    # A later stage knows repeats by their numbers. The first would count a copy's spans again.
    if is_first_stage and progress.bookmark and await has_moved(client, where, position, progress.bookmark):
        raise UnusableInput(f"{where.topic} has its records at other offsets than before, as a mirror does. {COPIED}")
    log.error(
        "%s/%d was created again or cut short. It had been read up to %s, and whatever else it held is lost. "
        "Going on from offset %d in place of %d",
        *where,
        datetime.fromtimestamp(read_until, UTC).isoformat(timespec="seconds"),
        position,
        progress.position,
    )
    return position
