"""The simulated queue works off one unit a second, or five while it is sampled."""

from collections import deque
from contextlib import closing
from functools import partial

import pytest

from seamwatch.config.rules import SessionRules
from seamwatch.formats import otlp
from seamwatch.model.export import Export
from seamwatch.primitives.errors import Unavailable
from seamwatch.runtime.embedded.store import Store
from seamwatch.runtime.embedded.worker import Worker
from seamwatch.runtime.overload import BacklogWatch, LagWatch
from seamwatch.stages.core.records import Record, Tick
from seamwatch.testing import Chat

ROOM = 512


def run(inflow, seconds, rules=None):
    """The seconds in which it was overloaded, and those in which spans were refused."""
    watch, rules = BacklogWatch(ROOM), rules or SessionRules()
    logged, processed, on, refusing = 0, 0, [], []
    for second in range(seconds):
        watch.note(second, logged, processed, rules)
        on += [second] * watch.is_on
        if logged - processed > ROOM:
            refusing.append(second)
        else:
            logged += inflow(second)
        processed = min(logged, processed + (5 if watch.is_on else 1))
    return on, refusing


def run_on_kafka(inflow, seconds, rules=None, saves_every=2):
    """The same, where the watch sees only the log time of the last checkpoint, and marks what is logged next."""
    watch, rules = LagWatch(ROOM), rules or SessionRules()
    queue, saved, on, refusing = deque(), 0, [], []
    for second in range(seconds):
        reached = queue[0][0] if queue else second
        saved = saved if second % saves_every else reached
        if second - reached > ROOM:
            refusing.append(second)
        else:
            watch.note(second, saved, rules)
            on += [second] * watch.is_on
            queue.append([second, inflow(second) / (5 if watch.is_on else 1)])
        time = 1.0
        while queue and queue[0][1] <= time:
            time -= queue.popleft()[1]
        if queue:
            queue[0][1] -= time
    return on, refusing


on_each_runtime = pytest.mark.parametrize(
    "run", [run, run_on_kafka, partial(run_on_kafka, saves_every=13)], ids=["embedded", "kafka", "kafka, saving seldom"]
)


@on_each_runtime
@pytest.mark.parametrize("rate", [1.2, 2, 4])
def test_a_lasting_overload_is_sampled_before_anything_is_refused(rate, run):
    on, refusing = run(lambda _: rate, 6_000)
    assert on
    assert refusing == []


@pytest.mark.parametrize(("size", "seconds"), [(30, 2), (300, 5), (370, 20), (100, 100)])
def test_a_burst_that_fits_is_not_sampled(size, seconds):
    assert run(lambda second: 0.3 + size / seconds * (60 <= second < 60 + seconds), 1_000) == ([], [])


@pytest.mark.parametrize("saves_every", [2, 13])
@pytest.mark.parametrize(("size", "seconds"), [(30, 2), (45, 20), (100, 100)])
def test_on_kafka_a_burst_that_is_soon_worked_off_is_not_sampled(size, seconds, saves_every):
    def inflow(second):
        return 0.3 + size / seconds * (60 <= second < 60 + seconds)

    assert run_on_kafka(inflow, 1_000, saves_every=saves_every) == ([], [])


@pytest.mark.parametrize("saves_every", [2, 13])
def test_workers_that_are_catching_up_start_no_sampling(saves_every):
    watch = LagWatch(ROOM)
    for second in range(300, 1_200):
        watch.note(second, (second - second % saves_every - 300) * 1.25, SessionRules())
        assert not watch.is_on


def test_a_burst_that_fills_the_room_is_not_sampled_once_it_is_over():
    assert run(lambda second: 100 * (60 <= second < 65), 1_000)[0] == []


def test_an_overload_that_filled_the_room_at_once_is_sampled_all_the_same():
    _, refusing = run(lambda second: 4 + 100 * (second < 5), 2_000)
    assert refusing[-1] < 60


@on_each_runtime
def test_sampling_ends_when_the_backlog_has_gone(run):
    on, _ = run(lambda second: 3 if second < 300 else 0.5, 2_000)
    assert 0 < on[-1] < 600


@on_each_runtime
def test_it_can_be_switched_off(run):
    on, refusing = run(lambda _: 3, 1_000, rules=SessionRules(sample_overload=False))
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
