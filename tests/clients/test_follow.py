import asyncio
import time
from contextlib import closing

import pytest

from seamwatch.clients import remote
from seamwatch.clients.braintrust import Braintrust
from seamwatch.clients.cursor import Cursor
from seamwatch.clients.follow import pull_once
from seamwatch.clients.langfuse import Langfuse
from seamwatch.clients.sender import Sender
from seamwatch.model.span import SECOND, LogRecord
from seamwatch.primitives.errors import Unavailable, UnusableInput
from tests.support.exports import RUN, braintrust_row, iso, langfuse_observation
from tests.support.receiver import running_receiver
from tests.support.telemetry import NOON, TRACE
from tests.support.vendors import running_vendors

ROOT, CHAT = RUN[-1], RUN[1]
EVERY_STEP = [step.id for step in RUN]


class Project:
    """Each round is a new start, with nothing but the cursor's file."""

    def __init__(self, vendors, receiver, path):
        self.vendors, self.intake, self.path = vendors, receiver.intake, path
        self.endpoint = f"http://{receiver.bound.http}"
        self.now = NOON
        self.warnings = []

    async def round(self, after=30, since=NOON, last=False):
        """What arrived."""
        self.now += after * SECOND
        before = len(self.intake.items)

        def run():
            source = self.source()
            with closing(Cursor(self.path, source.name)) as cursor:
                pull_once(source, cursor, Sender(self.endpoint, pytest.fail), since=since, now=self.now, last=last)

        await asyncio.to_thread(run)
        return self.intake.items[before:]


class OnLangfuse(Project):
    def source(self):
        return Langfuse(self.vendors.url, "pk", "sk", self.warnings.append)

    def write(self, step, finished=True, **fields):
        fields = {"updatedAt": iso(self.now)} | ({} if finished else {"endTime": None}) | fields
        others = [row for row in self.vendors.observations if row["id"] != step.id]
        self.vendors.observations = [*others, langfuse_observation(step, **fields)]

    def score(self, step, name):
        subject = {"kind": "observation", "id": step.id, "traceId": TRACE}
        score = {"id": name, "name": name, "value": 1, "dataType": "NUMERIC", "source": "EVAL", "subject": subject}
        self.vendors.scores.append(score | {"timestamp": iso(self.now)})


class OnBraintrust(Project):
    def source(self):
        return Braintrust(self.vendors.url, "bt", "depot", self.warnings.append)

    def write(self, step, finished=True, **fields):
        self.vendors.write(
            braintrust_row(step, **fields, **{} if finished else {"metrics": {"start": step.start / SECOND}})
        )

    def score(self, step, name):
        self.write(step, scores={name: 1})


@pytest.fixture(params=[OnLangfuse, OnBraintrust])
async def project(request, tmp_path, monkeypatch):
    monkeypatch.setattr(remote, "RETRY", remote.RETRY.new(total=1, backoff_factor=0))
    async with running_vendors() as vendors, running_receiver() as receiver:
        project = request.param(vendors, receiver, tmp_path / "cursor")
        for step in RUN[:-1]:
            project.write(step)
        project.write(ROOT, finished=False)
        yield project


def ids(items):
    return [item.span_id for item in items]


async def test_everything_is_sent_once_oldest_first_with_its_content(project):
    project.write(ROOT)
    assert await project.round() == [], "a trace that has just changed waits a round"
    sent = await project.round()
    assert ids(sent) == EVERY_STEP
    assert "PX-7731" in sent[1].attributes["input.value"]
    assert await project.round() == await project.round(after=7 * 86400) == await project.round() == []


async def test_a_span_is_sent_when_it_ends_however_late(project):
    assert ids(await project.round(last=True)) == EVERY_STEP[:-1]
    await project.round(after=1200)
    project.write(ROOT)
    [root] = await project.round()
    assert (root.span_id, root.end) == (ROOT.id, ROOT.end)


async def test_an_update_replaces_what_waits_and_repeats_nothing(project):
    await project.round()
    project.write(CHAT, output="Corrected.")
    assert await project.round() == []
    assert (await project.round())[1].attributes["output.value"] == "Corrected."
    project.write(CHAT, output="Too late.")
    assert await project.round(last=True) == []


async def test_a_late_score_is_sent_alone(project):
    await project.round(last=True)
    await project.round(after=7200)
    project.score(CHAT, "helpful")
    [score] = await project.round(last=True)
    assert isinstance(score, LogRecord)
    assert (score.trace_id, score.span_id, score.attributes["gen_ai.evaluation.name"]) == (TRACE, CHAT.id, "helpful")
    assert await project.round(last=True) == []


async def test_a_new_cursor_starts_where_it_is_told(project):
    assert ids(await project.round(since=NOON + 5 * SECOND, last=True)) == EVERY_STEP[3:-1]


async def test_a_rate_limit_is_waited_out(project):
    project.vendors.statuses = [None, 429]
    started = time.monotonic()
    assert ids(await project.round(last=True)) == EVERY_STEP[:-1]
    assert time.monotonic() - started >= 1


@pytest.mark.parametrize("good_requests", range(4))
async def test_an_outage_of_the_api_at_any_page_loses_nothing(project, good_requests):
    project.vendors.statuses = [None] * good_requests + [503, 503]
    with pytest.raises(Unavailable, match="answered 503"):
        await project.round(last=True)
    assert ids(await project.round(after=7200)) == EVERY_STEP[:-1]


async def test_an_outage_of_the_endpoint_loses_nothing(project):
    project.intake.troubles = [Unavailable("the disk is full")] * 2
    with pytest.raises(Unavailable, match="the disk is full"):
        await project.round(last=True)
    assert ids(await project.round(after=7200)) == EVERY_STEP[:-1]


async def test_a_bad_row_costs_only_itself(project):
    project.write(ROOT, startTime="tomorrow", span_parents=7)
    assert ids(await project.round(last=True)) == EVERY_STEP[:-1]
    assert [ROOT.id in warning for warning in project.warnings] == [True]


@pytest.mark.parametrize("project", [OnLangfuse], indirect=True)
async def test_langfuse_is_asked_for_long_metadata_and_for_each_content_once(project):
    project.write(CHAT, metadata={"attributes.gen_ai.system_instructions": "word " * 100})
    assert (await project.round(last=True))[1].attributes["gen_ai.system_instructions"] == "word " * 100
    project.vendors.requests.clear()
    await project.round()
    assert {request.query["fields"] for request in project.vendors.requests} == {"core,time", "details,subject"}


@pytest.mark.parametrize("project", [OnBraintrust], indirect=True)
async def test_braintrusts_history_is_not_read_again_and_again(project):
    assert {span.service for span in await project.round(last=True)} == {"depot"}
    await project.round()
    project.vendors.requests.clear()
    await project.round()
    assert [request.method for request in project.vendors.requests] == ["GET", "POST"]


def test_a_cursor_serves_one_pull_of_one_project(tmp_path):
    with closing(Cursor(tmp_path / "cursor", "first")), pytest.raises(UnusableInput, match="another pull is using it"):
        Cursor(tmp_path / "cursor", "first")
    with pytest.raises(UnusableInput, match="is the cursor of first"):
        Cursor(tmp_path / "cursor", "second")
