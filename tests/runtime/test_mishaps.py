"""Trouble with the disk, the data directory or a port is named in plain words, and costs nothing acknowledged."""

import asyncio
import os
import resource
import shutil
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.error import HTTPError

import pytest

from seamwatch.metrics.health import Health
from seamwatch.model.export import Export
from seamwatch.primitives.errors import Unavailable, UnusableInput
from seamwatch.runtime.embedded.runtime import embedded
from seamwatch.runtime.embedded.store import FILE_NAME, Store
from seamwatch.stages.core.records import Record
from tests.support import traffic
from tests.support.live import quick_settings
from tests.support.server import Server

SPANS = 11
"""In a session."""


def session(seed):
    [body] = traffic.bodies(traffic.spans([traffic.HEALTHY], seed=seed))
    return body


def running(folder):
    return embedded(quick_settings(embedded={"data_dir": folder}, sessions={"turn_grace": "1h"}), Health())


def refusal(server, **options):
    """The last words of a start that must fail."""
    result = subprocess.run(server.command, capture_output=True, text=True, timeout=60, **options)
    assert result.returncode == 2 and "Traceback" not in result.stderr, result.stderr
    return result.stderr.splitlines()[-1]


def query(file, sql):
    with closing(sqlite3.connect(file)) as db, db:
        return db.execute(sql).fetchall()


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """A stopped server's directory, with five open traces."""

    async def fill(folder):
        async with running(folder) as runtime:
            for seed in range(5):
                await runtime.append(Export("default", "traces", session(seed)))
        return folder

    return asyncio.run(fill(tmp_path_factory.mktemp("sound")))


def test_a_second_server_on_the_same_directory_is_refused_and_the_first_goes_on(tmp_path):
    with Server(tmp_path) as first:
        first.send(session(1))
        assert f"another seamwatch is using {tmp_path}" in refusal(Server(tmp_path))
        assert first.report_after(1)["totals"]["spans"] == SPANS


@pytest.mark.parametrize(("port", "flag"), [("grpc", "--otlp-grpc"), ("http", "--otlp-http"), ("web", "web")])
def test_a_port_in_use_is_named(tmp_path, port, flag):
    server = Server(tmp_path)
    host, number = getattr(server, port).split(":")
    with socket.create_server((host, int(number))):
        said = refusal(server)
    assert all(words in said for words in (f"{host}:{number}", "already in use", flag))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can change the limits of a running process")
def test_while_files_cannot_grow_spans_are_pushed_back_and_then_all_goes_on(tmp_path, capfd):
    with Server(tmp_path) as server:
        _, unlimited = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (500_000, unlimited))
        with pytest.raises(HTTPError) as refused:
            for acknowledged in range(1_000):
                server.post(session(acknowledged))
        assert refused.value.code == 503
        assert f"the disk that holds {tmp_path}" in refused.value.read().decode(errors="replace")
        assert server.get("/healthz") == "ok\n"
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        server.send(session(-1_000))
        assert server.report_after(acknowledged + 1)["totals"]["spans"] == (acknowledged + 1) * SPANS
    assert "Traceback" not in capfd.readouterr().err


@pytest.mark.parametrize("is_new", [True, False])
async def test_a_start_without_room_is_refused_and_a_later_one_finds_everything(sound, tmp_path, is_new):
    if not is_new:
        shutil.copy(sound / FILE_NAME, tmp_path)
    said = refusal(Server(tmp_path), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)))
    assert f"the disk that holds {tmp_path}" in said
    async with running(tmp_path) as runtime:
        assert runtime.published.report().totals.spans == (0 if is_new else 5 * SPANS)


def test_a_full_disk_is_called_full(tmp_path):
    with closing(Store(tmp_path)) as store:
        store._db.execute("PRAGMA max_page_count = 1")
        with pytest.raises(Unavailable, match=f"the disk that holds {tmp_path} is full"):
            store.append([Record(0, Export("default", "traces", os.urandom(100_000)))])
        assert store.progress() == (0, 0)


def flip(file, sql):
    """One bit, in the middle of the value that the query gives."""
    [(value,)] = query(file, sql)
    middle = value[len(value) // 2 :][:24]
    file.write_bytes(file.read_bytes().replace(middle, bytes([middle[0] ^ 1]) + middle[1:]))


def overwrite(file, start, garbage):
    with file.open("r+b") as opened:
        opened.seek(start)
        opened.write(garbage)


DAMAGE = {
    "emptied": lambda file: os.truncate(file, 0),
    "cut within its header": lambda file: os.truncate(file, 50),
    "cut in half": lambda file: os.truncate(file, file.stat().st_size // 2),
    "garbage": lambda file: file.write_text("not a database " * 100),
    "a page of garbage": lambda file: overwrite(file, 2 * 8_192, b"\xff" * 8_192),
    "a bit of a part": lambda file: flip(file, "SELECT value FROM parts ORDER BY length(value) DESC LIMIT 1"),
    "a bit of an open trace": lambda file: flip(file, "SELECT record FROM log LIMIT 1"),
    "a part gone": lambda file: query(file, "DELETE FROM parts WHERE name = 'core'"),
    "only its write-ahead log left": lambda file: file.rename(f"{file}-wal"),
}


@pytest.mark.parametrize("damage", DAMAGE)
async def test_a_damaged_directory_is_refused_and_left_as_it_is(sound, tmp_path, damage):
    shutil.copy(sound / FILE_NAME, tmp_path)
    DAMAGE[damage](tmp_path / FILE_NAME)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(UnusableInput, match=f"{FILE_NAME} is damaged .* Restore a backup"):
        async with running(tmp_path):
            pass
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


async def test_a_damaged_record_that_was_still_to_be_processed_is_set_aside_alone(tmp_path):
    with closing(Store(tmp_path)) as store:
        store.append([Record(1, Export("default", "traces", session(seed))) for seed in range(3)])
    flip(tmp_path / FILE_NAME, "SELECT record FROM log WHERE position = 2")
    async with running(tmp_path) as runtime:
        pass
    assert runtime.published.report().totals.spans == 2 * SPANS
    assert query(tmp_path / FILE_NAME, "SELECT stage, key FROM set_aside") == [("turns", "offset 2")]


def test_a_later_format_is_refused(sound, tmp_path):
    query(shutil.copy(sound / FILE_NAME, tmp_path), "PRAGMA user_version = 99")
    with pytest.raises(UnusableInput, match="has format 99"):
        Store(tmp_path)


def test_a_file_in_place_of_the_directory_is_named(tmp_path):
    (tmp_path / "data").touch()
    with pytest.raises(UnusableInput, match="data: it is a file"):
        Store(tmp_path / "data")


@contextmanager
def without_privilege():
    """Root may write anywhere. Permissions are asked of the real user, so that alone is changed."""
    if os.getuid():
        yield
        return
    os.setreuid(65_534, -1)
    try:
        yield
    finally:
        os.setreuid(0, -1)


def test_a_read_only_directory_is_named():
    with TemporaryDirectory() as name:
        (folder := Path(name)).chmod(0o555)
        with without_privilege(), pytest.raises(UnusableInput, match=f"{folder} is read-only"):
            Store(folder)
