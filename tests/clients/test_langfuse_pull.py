import pytest

from seamwatch.primitives.errors import Unavailable
from tests.support.exports import RUN, langfuse_observation
from tests.support.vendors.projects import CHAT, EVERY_STEP, ROOT, OnLangfuse, OnLangfuse3, ids

on_both = pytest.mark.parametrize("project", [OnLangfuse, OnLangfuse3], indirect=True)
on_version_3 = pytest.mark.parametrize("project", [OnLangfuse3], indirect=True)


@on_both
@pytest.mark.parametrize("length", [200, 500])
async def test_long_metadata_arrives_whole(project, length):
    project.write(CHAT, metadata={"attributes": {"gen_ai.system_instructions": "x" * length}})
    chat = (await project.round(last=True))[1]
    assert (chat.attributes["gen_ai.system_instructions"], chat.dropped_attributes) == ("x" * length, 0)


@pytest.mark.parametrize("project", [OnLangfuse], indirect=True)
async def test_metadata_that_no_longer_fits_in_the_request_counts_as_dropped(project):
    project.write(CHAT, metadata={"attributes": {letter * 2000: "x" * 500 for letter in "ab"}})
    chat = (await project.round(last=True))[1]
    assert (chat.attributes["a" * 2000], chat.dropped_attributes) == ("x" * 500, 1)
    assert "b" * 2000 not in chat.attributes


@on_both
async def test_content_that_was_sent_is_not_asked_for_again(project):
    project.write(ROOT)
    await project.round(last=True)
    project.api.requests.clear()
    await project.round()
    assert project.api.requests
    assert not [request for request in project.api.requests if {"filter", "traceId"} & request.query.keys()]


@on_both
@pytest.mark.parametrize("rows", [1, 10])
async def test_a_query_that_times_out_is_asked_again_for_fewer_rows(project, rows):
    project.api.times_out_over = rows
    assert ids(await project.round(last=True)) == EVERY_STEP[:-1]


@on_version_3
async def test_smaller_numbered_pages_go_on_where_the_large_ones_ended(project):
    project.api.observations = [langfuse_observation(CHAT._replace(number=number)) for number in range(10, 135)]
    project.api.statuses = [None, None, None, 422]
    assert len(await project.round(last=True)) == 125
    assert {"page": "11", "limit": "10"}.items() <= project.api.requests[4].query.items()


@on_both
async def test_a_database_that_always_times_out_is_an_outage(project):
    project.api.times_out_over = 0
    with pytest.raises(Unavailable, match=r"answered 422.*timed out"):
        await project.round(last=True)
    project.api.times_out_over = 1000
    assert ids(await project.round()) + ids(await project.round(last=True)) == EVERY_STEP[:-1]


@on_both
@pytest.mark.parametrize("own", ["langfuse-llm-as-a-judge", "langfuse-prompt-experiment", "sdk-experiment"])
async def test_judges_and_experiments_are_no_traffic(project, own):
    for step in RUN[:2]:
        project.write(step, traceId="other", environment=own)
    project.score(CHAT, "of an experiment", environment=own)
    project.score(RUN[2], "of a judge")
    *spans, score = await project.round(last=True)
    assert ids(spans) == EVERY_STEP[2:-1]
    assert score.attributes["gen_ai.evaluation.name"] == "of a judge"


@on_version_3
async def test_version_3_has_the_session_and_release_on_the_trace(project):
    project.write(CHAT, sessionId="s1", release="v2")
    spans = await project.round(last=True)
    assert {(span.attributes["session.id"], span.resource["service.version"]) for span in spans} == {("s1", "v2")}


@on_version_3
async def test_a_version_3_that_answers_not_implemented_is_followed_too(project):
    project.api.statuses = [501]
    assert ids(await project.round(last=True)) == EVERY_STEP[:-1]
