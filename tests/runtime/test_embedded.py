"""What is particular to the SQLite runtime."""

import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from random import Random

import pytest

from seamwatch.config.settings import load_settings
from seamwatch.metrics.health import Health
from seamwatch.model.errors import Unavailable, UnusableInput
from seamwatch.model.export import Export
from seamwatch.runtime.embedded import embedded
from seamwatch.runtime.store import FILE_NAME, Store
from seamwatch.runtime.worker import Worker
from tests.support import traffic
from tests.support.server import Server

PATIENT = {"SEAMWATCH_SESSIONS__TURN_GRACE": "1h", "SEAMWATCH_EMBEDDED__CHECKPOINT_EVERY": "1h"}


def query(folder, sql):
    with closing(sqlite3.connect(folder / FILE_NAME)) as db, db:
        return db.execute(sql).fetchall()


def export(sessions=1):
    return Export("default", "traces", traffic.bodies(traffic.spans([traffic.HEALTHY] * sessions))[0])


def settings(folder, **embedded):
    flags = {f"embedded.{name}": value for name, value in {"data_dir": folder, **embedded}.items()}
    return load_settings(None, flags)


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
    assert query(tmp_path, "SELECT count(*) FROM log WHERE length(record) > 10000") == [(0,)]


def test_sigterm_processes_the_backlog_and_keeps_open_traces_for_the_next_start(tmp_path):
    spans = traffic.spans([traffic.HEALTHY] * 50)
    with Server(tmp_path, env=PATIENT) as server:
        for body in traffic.bodies(spans):
            server.send(body)
        assert server.stop() == 0
    with closing(Store(tmp_path)) as store:
        assert Worker(store, 1).board.report().totals.spans == len(spans)
    with Server(tmp_path) as server:
        assert server.report_after(50)["totals"] == {"spans": len(spans), "sessions": 50, "handoffs": 100}


def test_a_second_server_on_the_same_directory_is_refused(tmp_path):
    with Server(tmp_path):
        second = subprocess.run(Server(tmp_path).command, capture_output=True, text=True, timeout=60)
    assert second.returncode == 2
    assert f"another seamwatch is using {tmp_path}" in second.stderr


async def test_a_backlog_past_its_bound_is_pushed_back(tmp_path, monkeypatch):
    monkeypatch.setattr(Store, "read_after", lambda self, position: [])
    async with embedded(settings(tmp_path, max_backlog_bytes=20_000), Health()) as runtime:
        await runtime.append(export(5))
        with pytest.raises(Unavailable, match="wait to be processed"):
            await runtime.append(export())
        assert "wait to be processed" in runtime.why_not_ready()


async def test_a_full_disk_acknowledges_nothing_and_heals_by_itself(tmp_path):
    async with embedded(settings(tmp_path, checkpoint_every="1h"), Health()) as runtime:

        def limit_pages(count):
            with runtime._store._transaction() as db:
                db.execute(f"PRAGMA max_page_count = {count}")

        limit_pages(1)
        with pytest.raises(Unavailable, match="full"):
            await runtime.append(export(9))
        limit_pages(10**6)
        runtime._worker.trouble = None
        await runtime.append(export())
    assert runtime.board.report().totals.spans == 11


async def test_an_unreadable_record_is_set_aside(tmp_path):
    with closing(Store(tmp_path)) as store:
        store.append([b"\xc1 not a record"])
    async with embedded(settings(tmp_path), Health()) as runtime:
        await runtime.append(export())
    assert runtime.board.report().totals.spans == 11
    assert query(tmp_path, "SELECT stage, key FROM set_aside") == [("turns", "offset 1")]


@pytest.mark.parametrize(
    ("damage", "message"),
    [("PRAGMA user_version = 99", "has format 99"), ("UPDATE parts SET value = x'00'", "is damaged")],
)
async def test_state_that_cannot_be_read_is_refused_in_plain_words(tmp_path, damage, message):
    async with embedded(settings(tmp_path), Health()):
        pass
    query(tmp_path, damage)
    with pytest.raises(UnusableInput, match=message):
        async with embedded(settings(tmp_path), Health()):
            pass


def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / FILE_NAME).write_text("not a database " * 100)
    with pytest.raises(UnusableInput, match=FILE_NAME):
        Store(tmp_path)
