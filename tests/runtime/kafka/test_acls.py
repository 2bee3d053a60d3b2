"""A login with no more rights than docs/kafka.md lists, under Kafka's standard authorizer."""

import re
from contextlib import aclosing, suppress
from pathlib import Path

import pytest
from aiokafka.errors import GroupCoordinatorNotAvailableError

from seamwatch.metrics.health import Health
from seamwatch.primitives.errors import UnusableInput
from seamwatch.runtime.kafka.client import OutgoingRecord
from seamwatch.runtime.kafka.runtime import on_kafka
from seamwatch.runtime.kafka.topics import Topics
from tests.support import traffic
from tests.support.live import eventually, send, settled
from tests.support.oauth import token_for, with_token_file

DOCS = Path(__file__).parents[3] / "docs/kafka.md"
SPANS = traffic.spans([traffic.HEALTHY] * 3)


@pytest.fixture
def login(broker, prefix, tmp_path):
    return with_token_file(broker, tmp_path / "token", token_for(prefix))


async def allow_as_documented(broker, prefix, without=None):
    section = DOCS.read_text(encoding="utf-8").partition("### ACLs")[2].partition("\n#")[0]
    rows = re.findall(r"^\| (.+?) \| (.+?) \| (.+?) \|", section, re.MULTILINE)[1:]
    names = {"Prefix `seamwatch.`": f"{prefix}.*", "Each Collector topic": f"collector-{prefix}"}
    for kind, name, operations in rows:
        for operation in set(operations.split(", ")) - {without}:
            await broker.allow(prefix, operation, kind, names[name])


async def test_the_documented_acls_are_enough(broker, prefix, login, caplog):
    await allow_as_documented(broker, prefix)
    await broker.create_topic(topic := f"collector-{prefix}")
    async with aclosing(broker.client()) as collector:
        await collector.write(OutgoingRecord(topic, 0, body) for body in [b"not OTLP", *traffic.bodies(SPANS)])

    async def has_committed(group):
        async with broker.client().admin() as admin:
            with suppress(GroupCoordinatorNotAvailableError):  # on a new broker
                return await admin.list_consumer_group_offsets(f"{prefix}.{group}")

    async with on_kafka(broker.settings(prefix, login | {"collector_traces_topic": topic}), Health()) as runtime:
        await eventually(lambda: has_committed("receivers.traces"), "the receiver's commit")
        report = await settled(runtime)
        await eventually(lambda: has_committed("workers"), "the worker's commit")
        kept = next(runtime.published.samples()).session
        await eventually(lambda: runtime.published.archive.session(kept.pipeline, kept.id), "the archive")
    assert report.totals.sessions == 3
    assert len(await broker.published(f"{prefix}.dead-letters")) == 1
    assert "Authorization" not in caplog.text


async def test_without_the_sessions_topic_or_the_right_to_create_it_grading_goes_on(broker, prefix, login, caplog):
    await allow_as_documented(broker, prefix, without="Create")
    settings = broker.settings(prefix, login)
    async with broker.client().admin() as admin:
        await Topics(settings.kafka).ensure(admin)
        await admin.delete_topics([f"{prefix}.sessions"])

        async def is_gone():
            return f"{prefix}.sessions" not in await admin.list_topics()

        await eventually(is_gone, "the deletion")
    async with on_kafka(settings, Health()) as runtime:
        await send(runtime, SPANS)
        assert (await settled(runtime)).totals.sessions == 3
        kept = next(runtime.published.samples()).session
        assert runtime.published.session(kept.pipeline, kept.id)
    [warning] = [message for message in caplog.messages if "Only a few sessions are kept" in message]
    assert f"would not create the topic {prefix}.sessions" in warning


@pytest.mark.parametrize(
    ("missing", "message"), [("Create", "this login may not create it"), ("DescribeConfigs", "would not describe")]
)
async def test_a_right_that_the_start_lacks_is_named(broker, prefix, login, missing, message):
    await allow_as_documented(broker, prefix, without=missing)
    with pytest.raises(UnusableInput, match=message):
        async with on_kafka(broker.settings(prefix, login | {"role": "receiver"}), Health()) as runtime:
            raise await runtime.failure()
