from hypothesis import given, settings
from hypothesis import strategies as st

from seamwatch.stages.recent import Recent

STEPS = st.lists(st.tuples(st.sampled_from(["put", "pop", "restart"]), st.sampled_from("abcdefgh")), max_size=60)


@given(STEPS)
@settings(derandomize=True, deadline=None)
def test_it_is_a_map_in_order_of_putting_through_any_restart(steps):
    recent, plain, saved = Recent("r"), {}, {}
    for now, (action, key) in enumerate(steps):
        if action == "restart":
            saved = {name: page for name, page in (saved | recent.save()).items() if page}
            (recent := Recent("r")).load(saved)
        elif action == "pop":
            assert recent.pop(key) == plain.pop(key, None)
        else:
            plain.pop(key, None)
            plain[key] = bytes([now]) * 100_000
            recent.put(key, plain[key], now)
        assert (len(recent), recent.oldest(), recent.get(key)) == (len(plain), next(iter(plain), None), plain.get(key))


def test_a_snapshot_holds_only_the_pages_that_changed():
    recent = Recent("r")
    for now in range(10_000):
        recent.put(str(now), b"x", now)
    assert len(recent.save()) == 20
    recent.forget(put_by=3, keep_at_most=10_000)
    recent.put("new", b"x", 10_000)
    assert len(recent.save()) == 2
