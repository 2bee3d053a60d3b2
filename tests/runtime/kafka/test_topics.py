import re

import pytest
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from seamwatch.primitives.errors import UnusableInput
from seamwatch.runtime.kafka.topics import Topics


async def ensure(broker, prefix, **settings):
    async with broker.client().admin() as admin:
        await Topics(broker.settings(prefix, settings).kafka).ensure(admin)


async def test_topics_that_it_created_fit_until_the_partitions_change(broker, prefix):
    await ensure(broker, prefix)
    await ensure(broker, prefix, retention="1d")
    with pytest.raises(UnusableInput, match=rf"{prefix}.spans has 3 partitions and needs 5 \(kafka.partitions\)"):
        await ensure(broker, prefix, partitions=5)


async def test_every_mismatch_of_a_topic_made_by_hand_is_named(broker, prefix):
    await broker.create_topic(f"{prefix}.spans", 3, retention_ms=1000, retention_bytes=5000, max_message_bytes=1000)
    await broker.create_topic(f"{prefix}.state", 9)
    with pytest.raises(UnusableInput) as refusal:
        await ensure(broker, prefix)
    assert [line.strip().removeprefix(prefix) for line in str(refusal.value).splitlines()[1:-1]] == [
        ".spans has max.message.bytes=1000 and needs at least 1000000",
        ".spans has retention.ms=1000 and needs at least 259200000",
        ".spans has retention.bytes=5000 and needs -1",
        ".spans has message.timestamp.type=CreateTime and needs LogAppendTime",
        ".state has cleanup.policy=delete and needs compact",
    ]


async def test_more_replicas_than_brokers_is_refused_with_kafkas_reason(broker, prefix):
    with pytest.raises(UnusableInput, match=r"would not create the topic .*replication factor of 3"):
        await ensure(broker, prefix, replicas=3)


async def test_refused_preferences_are_left_out_with_a_warning_and_the_rest_are_set(broker, prefix, caplog):
    prefix = broker.refusing(prefix, "segment.bytes", "min.cleanable.dirty.ratio", "min.insync.replicas")
    await ensure(broker, prefix)
    async with broker.client().admin() as admin:
        [answer] = await admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, f"{prefix}.state")])
    config = {setting: value for setting, value, *_ in answer.resources[0][-1]}
    assert (config["cleanup.policy"], config["segment.ms"]) == ("compact", "600000")
    assert config["min.cleanable.dirty.ratio"] == "0.5"
    [warning] = [message for message in caplog.messages if f"{prefix}.state," in message]
    assert re.findall(r"([\w.]+)=\S+ \(not on this plan\)", warning) == [
        "min.insync.replicas",
        "segment.bytes",
        "min.cleanable.dirty.ratio",
    ]
    assert any(f"{prefix}.sessions, which works" in message for message in caplog.messages)


async def test_a_refused_need_is_named_and_no_topic_is_made_without_it(broker, prefix):
    prefix = broker.refusing(prefix, "segment.ms", "message.timestamp.type")
    message = r"\.spans with message\.timestamp\.type=LogAppendTime, which seamwatch depends on \(not on this plan\)"
    with pytest.raises(UnusableInput, match=message):
        await ensure(broker, prefix)
    async with broker.client().admin() as admin:
        assert f"{prefix}.spans" not in await admin.list_topics()


async def test_a_refusal_of_any_topic_is_blamed_on_no_setting(broker, prefix):
    with pytest.raises(UnusableInput, match=r"would not create the topic \S+: no more topics$"):
        await ensure(broker, broker.refusing(prefix, "topics"))
