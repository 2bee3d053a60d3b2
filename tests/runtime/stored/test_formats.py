"""What a release has stored, every later one reads and goes on from. Never change these tests or their data to pass.

A field with a default may be added at the end of a stored class. Anything else needs a new format and a migration.
"""

import json
import lzma
import shutil
from contextlib import aclosing, closing
from pathlib import Path

import pytest
from msgspec import msgpack, structs

from seamwatch.archive.database import Database
from seamwatch.archive.reader import ArchiveReader, Wanted
from seamwatch.metrics.health import Health
from seamwatch.model.export import Export
from seamwatch.runtime.embedded.runtime import embedded
from seamwatch.runtime.kafka.client import OutgoingRecord
from seamwatch.runtime.kafka.runtime import on_kafka
from seamwatch.runtime.kafka.topics import Topics
from seamwatch.stages.core.records import FORMAT
from tests.support.live import deliver, quick_settings, settled
from tests.support.shapes import all_shapes, reads

STORED = Path(__file__).parents[2] / "data" / "stored"


@pytest.fixture(params=range(1, FORMAT + 1))
def folder(request):
    return STORED / str(request.param)


@pytest.fixture
def story(folder):
    return json.loads((folder / "story.json").read_text())


def unpacked(file):
    return msgpack.decode(lzma.decompress(file.read_bytes()))


async def check_that_it_goes_on(runtime, folder, story):
    [incident] = runtime.published.report().incidents
    assert (incident.id, incident.cause.kind) == (story["incident"], "prompt")
    stored_samples = {sample.session.id: sample for sample in runtime.published.samples()}
    assert stored_samples[incident.examples[0].session_id].session.turns[0].observations

    await deliver(runtime, *(Export(*fields) for fields in unpacked(folder / "sequel.msgpack.xz")))
    report = await settled(runtime)

    assert list(structs.astuple(report.totals)) == story["totals"]
    assert report.events["duplicates"] == story["duplicates"]
    assert not report.events.keys() & {"set_aside", "lost_records", "unplaced"}
    [later] = report.incidents
    assert (later.id, later.field, later.ruling) == (incident.id, "fetch_invoice.currency", "real")
    assert later.after.failed > story["failed"], "what was learned still fails the new sessions"
    app, desk = runtime.published.pipelines()
    assert [entry.note for entry in desk.reviews.log] == ["as it was stored"]
    scores = [(tally.outcome, tally.count) for tally in app.verdicts if tally.dimension == "score" and tally.count]
    assert scores == [("fail", 1)]


async def test_a_data_directory_is_opened_and_gone_on_from(folder, story, tmp_path):
    own = {"data_dir": shutil.copytree(folder / "data-dir", tmp_path / "data"), "checkpoint_every": "500ms"}
    async with embedded(quick_settings(embedded=own, **story["rules"]), Health()) as runtime:
        await check_that_it_goes_on(runtime, folder, story)


def test_a_stored_archive_is_read(tmp_path):
    with closing(Database(shutil.copytree(STORED / str(FORMAT) / "data-dir", tmp_path / "data"))) as database:
        archive = ArchiveReader(database)
        entry = archive.find(Wanted(outcome="fail", has_text=True)).sessions[0]
        [sample] = archive.session(entry.pipeline, entry.id).samples
    assert sample.session.turns[0].observations and any(verdict.evidence for verdict in sample.verdicts)


async def test_kafka_records_are_read_and_gone_on_from(folder, story, broker):
    settings = broker.settings(story["kafka"]["prefix"], story["kafka"], **story["rules"])
    async with aclosing(broker.client()) as client, client.admin() as admin:
        await Topics(settings.kafka).ensure(admin)
        await client.write(OutgoingRecord(*fields) for fields in unpacked(folder / "kafka.msgpack.xz"))
    async with on_kafka(settings, Health()) as runtime:
        await check_that_it_goes_on(runtime, folder, story)


def test_no_stored_field_is_renamed_moved_or_dropped():
    now, then = all_shapes(), json.loads((STORED / str(FORMAT) / "shapes.json").read_text())
    # A class may be renamed or moved, and is then looked for by its shape.
    candidates = {name: [now[name]] if name in now else now.values() for name in then}
    broken = [name for name, shape in then.items() if not any(reads(found, shape) for found in candidates[name])]
    assert {name: (then[name], now.get(name)) for name in broken} == {}


@pytest.mark.parametrize(
    ("now", "is_read"),
    [
        ("array None a b?", True),
        ("array None a? b? c?", True),
        ("array None a b? c", False),
        ("array None a renamed?", False),
        ("array None b a?", False),
        ("array None a", False),
        ("map None a b?", False),
    ],
)
def test_only_a_field_with_a_default_at_the_end_keeps_a_shape(now, is_read):
    assert reads(now, "array None a b?") == is_read
