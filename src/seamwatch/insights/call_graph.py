"""The shape of a pipeline's call graph, and how it drifts. None of it pages anyone."""

from collections import Counter
from functools import lru_cache
from itertools import pairwise
from operator import attrgetter
from statistics import fmean

from seamwatch.drift.history import SessionRow
from seamwatch.drift.statistics import rise
from seamwatch.model.incident import Counts
from seamwatch.model.insight import EdgeShare, Structure

_RECENT = 200
_CLEARLY = 10.0
_MUCH = 0.1


def structure(rows: list[SessionRow], edges: list[tuple[str, str]]) -> Structure:
    recent = rows[-_RECENT:]
    runs = list(pairwise(row.hops for row in recent))
    return Structure(
        edges=edge_shares(rows[:-_RECENT], recent, edges),
        jaccard=round(fmean(jaccard(*pair) for pair in runs), 4) if runs else None,
        sequence=round(fmean(sequence_similarity(*pair) for pair in runs), 4) if runs else None,
    )


def edge_shares(earlier: list[SessionRow], recent: list[SessionRow], edges: list[tuple[str, str]]) -> list[EdgeShare]:
    taken_before, taken_now = _taken(earlier), _taken(recent)
    shares = []
    for edge in sorted(taken_before | taken_now):
        before, now = Counts(len(earlier), taken_before[edge]), Counts(len(recent), taken_now[edge])
        share = EdgeShare(
            sender=edges[edge][0],
            receiver=edges[edge][1],
            share=round(now.rate, 4),
            earlier=round(before.rate, 4) if earlier else None,
            drift=None,
        )
        if max(rise(before, now), rise(now, before)) >= _CLEARLY:
            reweighted = abs(now.rate - before.rate) >= _MUCH
            share.drift = "new" if not before.failed else "vanished" if not now.failed else None
            share.drift = share.drift or ("reweighted" if reweighted else None)
        shares.append(share)
    return shares


def _taken(rows: list[SessionRow]) -> Counter[int]:
    """By edge, the number of sessions that take it."""
    taken: Counter[int] = Counter()
    for hops, sessions in Counter(map(attrgetter("hops"), rows)).items():
        for edge in set(hops):
            taken[edge] += sessions
    return taken


@lru_cache(maxsize=1024)
def jaccard(one: tuple[int, ...], other: tuple[int, ...]) -> float:
    return len({*one} & {*other}) / len({*one, *other}) if one or other else 1.0


@lru_cache(maxsize=1024)
def sequence_similarity(one: tuple[int, ...], other: tuple[int, ...]) -> float:
    longest = [0] * (len(other) + 1)
    for edge in one:
        previous = longest[:]
        for at, other_edge in enumerate(other):
            longest[at + 1] = previous[at] + 1 if edge == other_edge else max(previous[at + 1], longest[at])
    return longest[-1] / max(len(one), len(other)) if one or other else 1.0
