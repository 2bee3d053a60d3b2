"""Telling a server's log of the rules that its traffic has not matched."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from seamwatch.config.rules import Rules
from seamwatch.diagnostics.unmatched import unmatched_on_server
from seamwatch.primitives.phrases import printable
from seamwatch.runtime.protocol import Runtime

log = logging.getLogger(__name__)

LOOK_EVERY = 60.0


@asynccontextmanager
async def warning_of_unmatched(rules: Callable[[], Rules], runtime: Runtime) -> AsyncIterator[None]:
    async def look() -> None:
        told: list[str] = []
        while True:
            await asyncio.sleep(LOOK_EVERY)
            if rules().contracts or rules().assertions:
                warnings = unmatched_on_server(rules(), await asyncio.to_thread(runtime.published.pipelines))
                for warning in (warning for warning in warnings if warning not in told):
                    log.warning("%s", printable(warning))
                told = warnings

    task = asyncio.create_task(look())
    try:
        yield
    finally:
        task.cancel()
