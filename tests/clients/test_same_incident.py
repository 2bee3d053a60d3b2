"""The refund desk's prompt edit is found the same through each vendor as directly."""

import asyncio
from functools import cache
from itertools import cycle, islice

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from seamwatch.cli import main
from seamwatch.model.span import SECOND
from tests.support import traffic
from tests.support.receiver import running_receiver
from tests.support.recordings import refund_spans
from tests.support.vendors.braintrust import BraintrustApi
from tests.support.vendors.langfuse import Langfuse3Api, LangfuseApi

BEFORE, AFTER = 60, 16
_SLOWER = 20
"""The scripted model answered in milliseconds, which is all that Langfuse keeps of a time."""


@cache
def prompt_edit():
    spans = []
    for number, session in enumerate([*sessions("healthy", BEFORE), *sessions("dropped_field", AFTER)]):
        shift = traffic.START + number * 30 * SECOND - _SLOWER * min(span.start for span in session)
        for span in session:
            times = {"start": shift + _SLOWER * span.start, "end": shift + _SLOWER * span.end}
            named = {
                key: f"s{number}" for key in span.attributes if key.endswith(("conversation.id", "conversation_id"))
            }
            own, parent = (known and f"{number:04x}{known[4:]}" for known in (span.span_id, span.parent_id))
            ids = {"trace_id": f"{number + 1:032x}", "span_id": own, "parent_id": parent}
            spans.append(replace(span, attributes=span.attributes | named, **ids, **times))
    return spans


def sessions(scenario, count):
    traces = {}
    for span in refund_spans(scenario):
        traces.setdefault(span.trace_id, []).append(span)
    return islice(cycle(traces.values()), count)


def findings(spans):
    return [
        (it.dimension, it.sender, it.receiver, it.field, int(it.onset.timestamp()), it.cause.kind, it.cause.agent)
        for it in traffic.analyze(spans).incidents
    ]


@cache
def directly():
    return findings(prompt_edit())


@pytest.mark.parametrize("stand_in", [LangfuseApi, Langfuse3Api, BraintrustApi])
async def test_a_prompt_edit_opens_the_same_incident_with_the_same_cause(stand_in, tmp_path):
    async with stand_in().running() as api, running_receiver() as receiver:
        api.page_size, api.largest_inline = 1000, 2**20
        api.ingest(prompt_edit())
        keys = {"LANGFUSE_PUBLIC_KEY": "pk", "LANGFUSE_SECRET_KEY": "sk", "BRAINTRUST_API_KEY": "bt"}
        environment = keys | {"LANGFUSE_BASE_URL": api.url, "BRAINTRUST_API_URL": api.url}
        tool = ["braintrust", "--project=depot"] if stand_in is BraintrustApi else ["langfuse"]
        flags = ["--once", "--since=36500d", f"--cursor={tmp_path}/cursor", f"--endpoint=http://{receiver.bound.http}"]
        result = await asyncio.to_thread(CliRunner().invoke, main, ["pull", *tool, *flags], env=environment)
    assert result.stdout.startswith(f"Sent {len(prompt_edit()):,} spans")
    [(*check, _, kind, agent)] = directly()
    assert (*check, kind, agent) == ("payload", "intake", "policy", "lookup_order.currency", "prompt", "intake")
    assert findings(receiver.intake.items) == directly()
