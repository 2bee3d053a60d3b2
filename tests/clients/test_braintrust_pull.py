import asyncio
import logging
import traceback

import pytest
from aiohttp import web

from seamwatch.clients import signed_link
from seamwatch.primitives.errors import Unavailable, UnusableInput
from tests.support.exports import RUN, braintrust_row
from tests.support.vendors.braintrust import SIGNATURE, refusal
from tests.support.vendors.projects import CHAT, EVERY_STEP, ROOT, OnBraintrust, ids

pytestmark = pytest.mark.parametrize("project", [OnBraintrust], indirect=True)


async def test_its_history_is_not_read_again_and_again(project):
    assert {span.service for span in await project.round(last=True)} == {"depot"}
    await project.round()
    project.api.requests.clear()
    await project.round()
    assert [request.method for request in project.api.requests] == ["GET", "POST"]


async def test_what_runs_under_a_review_is_left_out_and_its_scores_go_to_the_reviewed_span(project):
    automation, scorer, judge = (CHAT._replace(number=n, parent=above) for n, above in [(20, 4), (21, 20), (22, 21)])
    project.write(automation, span_attributes={"type": "automation"})
    project.write(scorer, span_attributes={"type": "score"}, scores={"fair": 1})
    project.write(judge)
    sent = await project.round(last=True)
    assert sorted(ids(sent)) == sorted([*EVERY_STEP[:-1], CHAT.id])
    assert [item.span_id for item in sent if "gen_ai.evaluation.name" in item.attributes] == [CHAT.id]


@pytest.mark.parametrize("headers", [{"Content-Encoding": "gzip"}, {"Content-Type": "application/gzip"}])
async def test_a_large_page_is_downloaded_without_any_credential_of_ours(project, headers, tmp_path, monkeypatch):
    project.api.largest_inline, project.api.bucket.headers = 100, headers
    assert ids(await project.round(last=True)) == EVERY_STEP[:-1]
    (netrc := tmp_path / "netrc").write_text("default login me password mine")
    monkeypatch.setenv("NETRC", str(netrc))
    assert await asyncio.to_thread(signed_link.download, project.api.bucket.put(b"{}")) == b"{}"
    assert {request.headers.get("Authorization") for request in project.api.bucket.requests} == {None}


def _hang_up(request, body):
    request.transport.abort()
    return web.Response()


SPOILED = {
    "answered 403": lambda request, body: refusal(request, 403),
    "answered 307": lambda request, body: web.Response(status=307, headers={"Location": request.path_qs}),
    "cut off or damaged": lambda request, body: web.Response(body=body[:-20]),
    "ConnectionError": _hang_up,
}


@pytest.mark.parametrize("words", SPOILED)
async def test_a_failed_download_is_an_outage_that_keeps_the_signature_secret(project, words, caplog):
    caplog.set_level(logging.DEBUG, "urllib3")
    project.api.largest_inline, project.api.bucket.spoil = 100, SPOILED[words]
    with pytest.raises(Unavailable, match=f"from {project.api.bucket.url}: .*{words}") as raised:
        await project.round(last=True)
    assert raised.value.__context__ is None
    assert "/fetch" in caplog.text
    assert SIGNATURE not in caplog.text + "".join(traceback.format_exception(raised.value))
    project.api.bucket.spoil = None
    assert ids(await project.round(last=True)) == EVERY_STEP[:-1]


@pytest.mark.parametrize("start", ["", "/large", "file:///large", "http://[large", "http://127.0.0.1:port/large"])
async def test_a_link_that_is_no_address_is_not_printed_either(project, start):
    project.api.largest_inline, project.api.bucket.url = 100, start
    with pytest.raises(Unavailable, match="cannot download a large page") as raised:
        await project.round()
    assert SIGNATURE not in "".join(traceback.format_exception(raised.value))


async def test_a_download_that_is_no_page_is_not_quoted(project):
    project.api.largest_inline, project.api.bucket.spoil = 100, lambda request, body: refusal(request, 200)
    with pytest.raises(Unavailable, match="holds no JSON list of `events`") as raised:
        await project.round()
    assert "X-Amz" not in "".join(traceback.format_exception(raised.value))


async def test_another_redirect_is_named_without_its_query(project):
    project.api.largest_inline, project.api.redirect = 100, 302
    with pytest.raises(UnusableInput, match=f"answered 302: '{project.api.bucket.url}/0'$"):
        await project.round()
    assert project.api.bucket.requests == []


async def test_a_page_that_inflates_past_the_bound_is_asked_for_in_smaller_ones(project, monkeypatch):
    monkeypatch.setattr(signed_link, "LARGEST", 2**20)
    project.api.largest_inline = 100
    for trace in "ab":
        project.api.write(braintrust_row(CHAT, id=trace, root_span_id=trace, output="x" * 600_000))
    assert len(await project.round(last=True)) == len(RUN[:-1]) + 2
    assert project.warnings == []


async def test_one_trace_past_the_bound_is_a_warning_and_later_ones_still_come(project, monkeypatch):
    monkeypatch.setattr(signed_link, "LARGEST", 2**20)
    await project.round(last=True)
    project.api.largest_inline = 100
    project.api.write(braintrust_row(CHAT, id="a", root_span_id="a", output="x" * 2**21))
    project.write(ROOT)
    assert ids(await project.round(last=True)) == [ROOT.id]
    assert ["a trace of over 1 MiB" in warning for warning in project.warnings] == [True]
