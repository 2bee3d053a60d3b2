import time
from contextlib import closing

import pytest

from seamwatch.clients.cursor import Cursor
from seamwatch.model.span import SECOND, LogRecord
from seamwatch.primitives.errors import Unavailable, UnusableInput
from tests.support.telemetry import NOON, TRACE
from tests.support.vendors.projects import CHAT, EVERY_STEP, ROOT, OnBraintrust, OnLangfuse, ids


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


@pytest.mark.parametrize("project", [OnLangfuse, OnBraintrust], indirect=True)
async def test_a_new_cursor_starts_where_it_is_told(project):
    assert ids(await project.round(since=NOON + 5 * SECOND, last=True)) == EVERY_STEP[3:-1]


async def test_a_rate_limit_is_waited_out(project):
    project.api.statuses = [None, 429]
    started = time.monotonic()
    assert ids(await project.round(last=True)) == EVERY_STEP[:-1]
    assert time.monotonic() - started >= 1


@pytest.mark.parametrize("good_requests", range(4))
async def test_an_outage_of_the_api_at_any_page_loses_nothing(project, good_requests):
    project.api.statuses = [None] * good_requests + [503, 503]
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


def test_a_cursor_serves_one_pull_of_one_project(tmp_path):
    with closing(Cursor(tmp_path / "cursor", "first")), pytest.raises(UnusableInput, match="another pull is using it"):
        Cursor(tmp_path / "cursor", "first")
    with pytest.raises(UnusableInput, match="is the cursor of first"):
        Cursor(tmp_path / "cursor", "second")
