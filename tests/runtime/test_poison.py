"""Input that makes the embedded runtime's stages raise, or kills its process."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from seamwatch.config.rules import Rules
from seamwatch.formats import otlp
from seamwatch.model.export import Export
from seamwatch.runtime.embedded.store import FILE_NAME, Store
from seamwatch.runtime.embedded.worker import Worker
from seamwatch.stages.core.records import Configure, Record, Tick
from seamwatch.stages.turns.stage import Turns
from seamwatch.testing import Chat

WORKER = """
import os, sys
from pathlib import Path
from seamwatch.graders.error import ErrorGrader
from seamwatch.plugins import Visit
from seamwatch.runtime.embedded.store import Store
from seamwatch.runtime.embedded.worker import Worker

def grade(self, view, grade=ErrorGrader.grade):
    if any(visit.output == "poison" for visit in view.turn.all(Visit)):
        {death}
    return grade(self, view)

ErrorGrader.grade = grade
worker = Worker(Store(Path(sys.argv[1])), 1)
worker.stop(within=60)
worker.run()
"""


def logged(folder, *answers):
    """A session for each answer, and the ticks that end them."""
    chats = [Chat() for _ in answers]
    messages = [Configure(0, Rules.model_validate({"sessions": {"turn_grace": "1s", "idle": "2s"}}).model_dump_json())]
    for chat, answer in zip(chats, answers, strict=True):
        chat.user("Hello").say(answer)
        messages += [Export("default", signal, body) for signal, body in otlp.encode(chat.spans)]
    with closing(Store(folder)) as store:
        store.append([Record(1000, message) for message in messages] + [Record(1001 + n, Tick()) for n in range(9)])
    return chats


def outcome(folder):
    with closing(Store(folder)) as store:
        worker = Worker(store, 1)
        worker.stop(within=60)
        worker.run()
    with closing(sqlite3.connect(folder / FILE_NAME)) as db:
        return worker.published.report(), db.execute("SELECT key, reason FROM set_aside").fetchall()


@pytest.mark.parametrize("death", ["os._exit(9)", "raise MemoryError"])
def test_after_two_deaths_the_session_is_skipped_counted_and_named(tmp_path, death):
    _, poisoned, _ = logged(tmp_path, "fine", "poison", "fine")
    command = [sys.executable, "-c", WORKER.format(death=death), tmp_path]
    assert [subprocess.run(command, capture_output=True).returncode == 0 for _ in range(3)] == [False, False, True]
    report, aside = outcome(tmp_path)
    assert (report.totals.sessions, report.events["set_aside"]) == (2, 1)
    assert aside == [(poisoned.id, "the process died twice while working on it")]


def test_one_death_costs_nothing(tmp_path):
    logged(tmp_path, "fine", "poison", "fine")
    assert subprocess.run([sys.executable, "-c", WORKER.format(death="os._exit(9)"), tmp_path]).returncode == 9
    report, aside = outcome(tmp_path)
    assert (report.totals.sessions, aside) == (3, [])


def test_a_record_that_makes_a_stage_raise_is_set_aside_and_nothing_counts_twice(tmp_path, monkeypatch):
    def handle(self, message, offset, handle=Turns._handle):
        handle(self, message, offset)
        if b"poison" in message.body:
            raise KeyError("half done")

    chats = logged(tmp_path, "fine", "poison", "fine")
    monkeypatch.setattr(Turns, "_handle", handle)
    report, aside = outcome(tmp_path)
    assert (report.totals.sessions, report.totals.spans) == (2, 2 * len(chats[0].spans))
    assert aside == [("offset 3", "KeyError: 'half done'")]
