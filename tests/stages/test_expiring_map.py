import tracemalloc
from random import Random

import pytest

from seamwatch.stages.core.expiring_map import ExpiringMap


def saved_over(parts, recent):
    return {name: part for name, part in (parts | recent.save()).items() if part is not None}


@pytest.mark.parametrize(("keys", "size"), [(8, 100_000), (300, 10_000), (3, 1), (3_000, 1)])
def test_it_is_a_map_in_order_of_putting_through_any_restart(keys, size):
    dice, recent, plain, parts = Random(1), ExpiringMap("r"), {}, {}
    for now in range(6_000):
        [action] = dice.choices(["put", "pop", "expire", "save", "restart"], [200, 60, 3, 3, 1])
        key = str(dice.randrange(keys))
        if action == "put":
            plain.pop(key, None)
            plain[key] = (now, bytes([now % 256]) * size)
            recent.put(key, plain[key][1], now)
        elif action == "pop":
            assert recent.pop(key) == plain.pop(key, (0, None))[1]
        elif action == "expire":
            fresh = [item for item in plain.items() if item[1][0] > now - keys]
            plain = dict(fresh[-(keys // 2) :])
            assert recent.forget(put_by=now - keys, keep_at_most=keys // 2) == len(fresh) - len(plain)
        else:
            parts = saved_over(parts, recent)
        if action == "restart":
            (recent := ExpiringMap("r")).load(parts)
        assert (len(recent), recent.oldest()) == (len(plain), next(iter(plain), None))
        assert recent.get(key) == plain.get(key, (0, None))[1]


def test_a_snapshot_holds_the_page_that_is_being_filled_and_only_the_marks_of_others():
    recent = ExpiringMap("r")
    for now in range(10_000):
        recent.put(str(now), b"x", now)
    recent.save()
    recent.forget(put_by=3, keep_at_most=10_000)
    recent.put("5000", b"y", 10_000)
    assert set(recent.save()) == {"r/0.live", "r/9.live", "r/19", "r/19.live"}
    assert recent.save() == {}


def test_a_few_entries_that_stay_do_not_keep_their_neighbours():
    dice, recent = Random(1), ExpiringMap("r")
    for now in range(2_000):
        recent.put(str(now), dice.randbytes(2_000), now)
    parts = saved_over({}, recent)
    for now in range(2_000):
        if now % 100:
            recent.pop(str(now))
    assert sum(map(len, saved_over(parts, recent).values())) < 2**18 + 4 * 20 * 2_000


def test_entries_that_are_alike_take_little_room():
    dice, recent = Random(1), ExpiringMap("r")
    common = dice.randbytes(1_000)
    tracemalloc.start()
    try:
        for now in range(20_000):
            recent.put(dice.randbytes(16).hex(), common + dice.randbytes(8), now)
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < 20_000 * 150
