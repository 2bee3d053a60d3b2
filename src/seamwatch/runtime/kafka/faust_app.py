"""The Faust app: membership of the workers' group, and an agent for each stage that delivers its records.

Faust's acks, tables and transactions can each lose data, so none is used.
"""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress
from typing import Any

import faust
from aiokafka import TopicPartition
from faust.app.base import BootStrategy
from faust.types import TP

from seamwatch.model.status import StageName
from seamwatch.runtime.kafka.client import IncomingRecord, disregard
from seamwatch.runtime.kafka.cluster import Cluster
from seamwatch.runtime.kafka.connection import Connection
from seamwatch.runtime.kafka.topics import STAGES, StagePartition

_STOPPING_SECONDS = 8
_COMMIT_SECONDS = 5
_METADATA_SECONDS = 10
"""How often metadata is refreshed. A starting broker may list no topics, and nothing is assigned until it does."""


class _ConsumerOnly(BootStrategy):
    """Starts Faust without its producer."""

    enable_kafka_producer = False


class FaustApp:
    """Reports Faust's assignments and records through callbacks, and pauses and commits partitions."""

    def __init__(
        self,
        cluster: Cluster,
        on_assigned: Callable[[set[StagePartition]], None],
        on_record: Callable[[StagePartition, IncomingRecord], None],
        fetch_bytes: int,
    ) -> None:
        self._fetch_bytes = fetch_bytes
        self._cluster, self._on_assigned, self._on_record = cluster, on_assigned, on_record
        self._app: Any = None
        self._committing: Future[None] | None = None

    @asynccontextmanager
    async def member(self) -> AsyncIterator["asyncio.Task[None]"]:
        """Join the workers' group for the length of the context. Yields a task that ends if Faust crashes."""
        with tempfile.TemporaryDirectory() as folder:
            app = self._app = self._make_app(folder)
            running = asyncio.create_task(_run(app))
            try:
                yield running
            finally:
                running.cancel()
                self._app = self._committing = None
                await _stop(app)

    def set_paused(self, stage_partition: StagePartition, paused: bool) -> None:
        where = TP(*self._cluster.topics.input_of(stage_partition))
        if self._app and not self._app.rebalancing:
            consumer = self._app.consumer
            (consumer.pause_partitions if paused else consumer.resume_partitions)({where})

    async def commit(self, offsets: dict[TopicPartition, int]) -> None:
        """Commit offsets, as a best effort: they only tell Faust where to start, and receivers how far the workers are.

        It runs on aiokafka's consumer, in that one's thread: Faust's own commit crashes the app when it fails.
        """
        if not self._app or self._app.rebalancing or (self._committing and not self._committing.done()):
            return
        thread = self._app.consumer._thread
        self._committing = asyncio.run_coroutine_threadsafe(thread._consumer.commit(offsets), thread.thread_loop)
        committed = asyncio.wrap_future(self._committing)
        committed.add_done_callback(disregard)
        await asyncio.wait([committed], timeout=_COMMIT_SECONDS)

    def _make_app(self, folder: str) -> Any:
        settings, topics = self._cluster.settings, self._cluster.topics
        connection = self._cluster.client.connection
        app: Any = faust.App(
            topics.workers,
            loop=asyncio.get_running_loop(),
            broker=[f"kafka://{broker}" for broker in connection.brokers],
            broker_client_id="seamwatch",
            broker_credentials=_credentials(connection),
            broker_session_timeout=settings.session_timeout,
            broker_heartbeat_interval=settings.session_timeout / 10,
            broker_rebalance_timeout=max(30, settings.session_timeout),
            broker_request_timeout=max(60, 2 * settings.session_timeout),
            consumer_auto_offset_reset="earliest",
            consumer_max_fetch_size=self._fetch_bytes,
            consumer_metadata_max_age_ms=_METADATA_SECONDS * 1_000,
            stream_buffer_maxsize=256,
            stream_wait_empty=False,
            table_standby_replicas=0,
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,
            datadir=folder,
        )
        app.boot_strategy = _ConsumerOnly(app)
        stage_partitions = {
            tuple(topics.input_of(stage_partition)): stage_partition for stage_partition in topics.stage_partitions
        }

        async def on_assigned(sender: Any, assigned: set[TP], **_: Any) -> None:
            if app is self._app:
                self._on_assigned(
                    {stage_partitions[tuple(where)] for where in assigned if tuple(where) in stage_partitions}
                )

        app.on_partitions_assigned.connect(on_assigned)
        for stage in STAGES:
            topic = app.topic(topics.inputs[stage], key_serializer="raw", value_serializer="raw", acks=False)
            app.agent(topic, name=stage)(self._agent(stage))
        app.finalize()
        return app

    def _agent(self, stage: StageName) -> Callable[[Any], Any]:
        async def deliver(stream: Any) -> None:
            async for event in stream.events():
                message = event.message
                incoming = IncomingRecord(message.offset, message.timestamp, message.value)
                self._on_record(StagePartition(stage, message.partition), incoming)

        return deliver


async def _run(app: Any) -> None:
    await app.start()
    await app.wait_until_stopped()


async def _stop(app: Any) -> None:
    """Stop the app, with a timeout: after a crash, or without a broker, stopping may raise or hang."""
    with suppress(Exception):
        await asyncio.wait_for(app.stop(), _STOPPING_SECONDS)


def _credentials(connection: Connection) -> Any:
    security = connection.security
    if connection.tokens:
        return faust.OAuthCredentials(oauth_cb=connection.tokens, ssl_context=security["ssl_context"])
    if "sasl_mechanism" in security:
        return faust.SASLCredentials(
            username=security["sasl_plain_username"],
            password=security["sasl_plain_password"],
            mechanism=security["sasl_mechanism"],
            ssl_context=security["ssl_context"],
        )
    return faust.SSLCredentials(security["ssl_context"]) if security["ssl_context"] else None
