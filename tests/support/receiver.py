"""A real receiver on free ports in front of an intake in memory, and plain clients for it."""

from contextlib import asynccontextmanager
from dataclasses import dataclass
from io import BytesIO

import aiohttp
import grpc

from seamwatch.config.receiver import ReceiverSettings
from seamwatch.metrics.health import Health
from seamwatch.receiver.grpc_server import SERVICES
from seamwatch.receiver.server import Bound, serving
from tests.support.telemetry import MemoryIntake

PROTOBUF, JSON = "application/x-protobuf", "application/json"


@dataclass
class Receiver:
    bound: Bound
    intake: MemoryIntake
    health: Health

    async def post(self, body, content_type=PROTOBUF, *, path="/v1/traces", encoding=None, method="POST"):
        """The response, with its bytes as `body`."""
        headers = {"Content-Type": content_type} | ({"Content-Encoding": encoding} if encoding else {})
        data = BytesIO(body) if isinstance(body, bytes) else body
        async with aiohttp.request(method, f"http://{self.bound.http}{path}", data=data, headers=headers) as response:
            response.body = await response.read()
            return response

    async def call(self, body, signal="traces", **options):
        async with grpc.aio.insecure_channel(str(self.bound.grpc)) as channel:
            return await channel.unary_unary(f"/{SERVICES[signal]}/Export")(body, timeout=60, **options)

    def counted(self, name, transport, signal="traces", **labels):
        labels |= {"signal": signal, "transport": transport}
        return self.health.registry.get_sample_value(f"seamwatch_receiver_{name}_total", labels)


@asynccontextmanager
async def running_receiver(memory=None, **settings):
    intake, health = MemoryIntake(), Health()
    anywhere = {"grpc": "127.0.0.1:0", "http": "127.0.0.1:0"}
    async with serving(ReceiverSettings(**anywhere | settings), intake, health, memory=memory) as bound:
        yield Receiver(bound, intake, health)
