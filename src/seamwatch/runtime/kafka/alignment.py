"""Keeping the partitions of one stage close together in log time.

The next stage holds a partition's records back until the slowest partition has reached their time. If one ran far
ahead through a backlog, that queue would overflow, and the backlog would give other sessions than live traffic.
"""

from collections import deque
from typing import NamedTuple

_LEAD_BYTES = 8 * 2**20


class _Sent(NamedTuple):
    """The amount of output that one checkpoint sent, and its log time."""

    time: float
    records: int
    size: int


class Alignment:
    """Tracks how much output one partition has sent beyond the log time of its stage's slowest partition."""

    def __init__(self, partitions: int, room_bytes: int) -> None:
        """`room_bytes` is what all of the stage's partitions together may be ahead by."""
        self._partitions, self._stride_bytes = partitions, min(_LEAD_BYTES, room_bytes // (2 * partitions))
        self._lead: deque[_Sent] = deque()

    def is_a_stride(self, records: int, size: int, room: int) -> bool:
        """Whether this much output is the most that may be sent at once, given the `room` in the next stage's queue.

        A partition is at most two such strides ahead, so all partitions together fit.
        """
        return size > self._stride_bytes or records >= max(1, room // (2 * self._partitions))

    def sent(self, time: float, records: int, size: int) -> None:
        if records:
            self._lead.append(_Sent(time, records, size))

    def must_wait(self, slowest: float, room: int) -> bool:
        """Whether this partition is a stride ahead of `slowest`, the least log time that another has reached."""
        while self._lead and self._lead[0].time <= slowest:
            self._lead.popleft()
        return self.is_a_stride(sum(sent.records for sent in self._lead), sum(sent.size for sent in self._lead), room)
