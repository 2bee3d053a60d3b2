"""The simulated queue works off one unit a second, or five while it is sampled."""

from contextlib import closing

import pytest

from seamwatch.config.rules import SessionRules
from seamwatch.formats import otlp
from seamwatch.model.export import Export
from seamwatch.primitives.errors import Unavailable
from seamwatch.runtime.embedded.store import Store
from seamwatch.runtime.embedded.worker import Worker
from seamwatch.runtime.overload import OverloadWatch
from seamwatch.stages.core.records import Record, Tick
from seamwatch.testing import Chat

ROOM = 512


at_once_or_not = pytest.mark.parametrize("at_once", [True, False])


def run(inflow, seconds, at_once=True, rules=None):
    """The seconds in which it was overloaded, and those in which spans were refused."""
    watch, rules = OverloadWatch(ROOM, acts_at_once=at_once), rules or SessionRules()
    logged, processed, queue, on, refusing = 0, 0, [], [], []
    for second in range(seconds):
        watch.note(second, logged, processed, rules)
        on += [second] * watch.is_on
        if logged - processed > ROOM:
            refusing.append(second)
        else:
            logged += (came := inflow(second))
            queue.append([came, watch.is_on])
        time = 1.0
        while queue and time > 0:
            size, was_on = queue[0]
            speed = 5 if (watch.is_on if at_once else was_on) else 1
            done = min(size, time * speed)
            processed, time, queue[0][0] = processed + done, time - done / speed, size - done
            if done < size:
                break
            queue.pop(0)
    return on, refusing


@at_once_or_not
@pytest.mark.parametrize("rate", [1.2, 2, 4])
def test_a_lasting_overload_is_sampled_before_anything_is_refused(rate, at_once):
    on, refusing = run(lambda _: rate, 6_000, at_once)
    assert on
    assert refusing == []


@at_once_or_not
@pytest.mark.parametrize(("size", "seconds"), [(30, 2), (300, 5), (370, 20), (100, 100)])
def test_a_burst_that_fits_is_not_sampled(size, seconds, at_once):
    assert run(lambda second: 0.3 + size / seconds * (60 <= second < 60 + seconds), 1_000, at_once) == ([], [])


def test_a_burst_that_fills_the_room_is_not_sampled_once_it_is_over():
    assert run(lambda second: 100 * (60 <= second < 65), 1_000)[0] == []


def test_an_overload_that_filled_the_room_at_once_is_sampled_all_the_same():
    _, refusing = run(lambda second: 4 + 100 * (second < 5), 2_000)
    assert refusing[-1] < 60


@at_once_or_not
def test_sampling_ends_when_the_backlog_has_gone(at_once):
    on, _ = run(lambda second: 3 if second < 300 else 0.5, 2_000, at_once)
    assert 0 < on[-1] < 600


def test_it_can_be_switched_off():
    on, refusing = run(lambda _: 3, 600, rules=SessionRules(sample_overload=False))
    assert on == [] != refusing


def test_a_replay_leaves_out_the_same_sessions_though_the_overload_is_over(tmp_path, caplog):
    def worked(store, is_overloaded):
        worker = Worker(store, checkpoint_every=1)
        worker.is_overloaded = is_overloaded
        worker.stop(within=60)
        worker.run()
        worker.archive.database.close()
        return worker.published.report()

    def stays_unsaved(*_, **__):
        raise Unavailable("the disk is full")

    chats = [Chat() for _ in range(100)]
    for chat in chats:
        chat.user("Is it done?").say("It is.")
    exports = [Export("default", *encoded) for chat in chats for encoded in otlp.encode(chat.spans)]
    with closing(Store(tmp_path)) as store:
        store.append([*(Record(1.0, export) for export in exports), *(Record(n + 2.0, Tick()) for n in range(400))])
        store.checkpoint = stays_unsaved
        assert worked(store, is_overloaded=True).totals.sessions == 0
        del store.checkpoint
        [pipeline] = worked(store, is_overloaded=False).pipelines
        assert pipeline.sessions + pipeline.uncounted.sampled_out == 100
        assert pipeline.uncounted.sampled_out > 30
        assert "`overload` was reached for the first time. The busiest pipeline is sampled" in caplog.text
        caplog.clear()
        worked(store, is_overloaded=False)
    assert "overload" not in caplog.text
