"""What is particular to the SQLite runtime."""

import signal
import sqlite3
import time
from contextlib import closing
from random import Random

import pytest

from seamwatch.metrics.health import Health
from seamwatch.model.export import Export
from seamwatch.primitives.errors import Unavailable
from seamwatch.runtime.embedded.runtime import embedded
from seamwatch.runtime.embedded.store import FILE_NAME, Store
from seamwatch.runtime.embedded.worker import Worker
from tests.support import traffic
from tests.support.live import quick_settings
from tests.support.server import Server

PATIENT = {"SEAMWATCH_SESSIONS__TURN_GRACE": "1h", "SEAMWATCH_EMBEDDED__CHECKPOINT_EVERY": "1h"}


def query(folder, sql):
    with closing(sqlite3.connect(folder / FILE_NAME)) as db, db:
        return db.execute(sql).fetchall()


def export(sessions=1):
    return Export("default", "traces", traffic.bodies(traffic.spans([traffic.HEALTHY] * sessions))[0])


def test_kills_at_any_moment_lose_nothing_and_count_nothing_twice(tmp_path):
    dice, spans = Random(1), traffic.prompt_edit()
    bodies = traffic.bodies(spans)
    kills, shown = dice.sample(range(len(bodies)), 4), 0
    with Server(tmp_path) as server:
        for number, body in enumerate(bodies):
            server.send(body)
            if number in kills:
                time.sleep(dice.random() / 2)
                shown = server.report()["totals"]["spans"]
                server.stop(signal.SIGKILL)
                server.start()
                assert server.report()["totals"]["spans"] >= shown
                server.send(body)
        server.report_after(400)
        assert server.stop() == 0
        server.start()
        report = server.report()
    assert report["totals"] == {"spans": len(spans), "sessions": 400, "handoffs": 800}
    assert [incident["field"] for incident in report["incidents"]] == ["fetch_invoice.currency"]
    assert query(tmp_path, "SELECT count(*) FROM log WHERE size > 10000") == [(0,)]


def test_sigterm_processes_the_backlog_and_keeps_open_traces_for_the_next_start(tmp_path):
    spans = traffic.spans([traffic.HEALTHY] * 50)
    with Server(tmp_path, env=PATIENT) as server:
        for body in traffic.bodies(spans):
            server.send(body)
        assert server.stop() == 0
    with closing(Store(tmp_path)) as store:
        assert Worker(store, 1).published.report().totals.spans == len(spans)
    with Server(tmp_path) as server:
        assert server.report_after(50)["totals"] == {"spans": len(spans), "sessions": 50, "handoffs": 100}


async def test_a_backlog_past_its_bound_is_pushed_back(tmp_path, monkeypatch):
    monkeypatch.setattr(Store, "read_after", lambda self, position: [])
    settings = quick_settings(embedded={"data_dir": tmp_path, "max_backlog_bytes": 20_000})
    async with embedded(settings, Health()) as runtime:
        await runtime.append(export(5))
        with pytest.raises(Unavailable, match="wait to be processed"):
            await runtime.append(export())
        assert "wait to be processed" in runtime.why_not_ready()
