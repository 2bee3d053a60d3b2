"""Following the config file while the server runs. A file that does not load leaves the rules as they were."""

import asyncio
import logging
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from seamwatch.cli.wiring.settings import checked_settings
from seamwatch.config.rules import Rules
from seamwatch.config.settings import Settings, Sources
from seamwatch.metrics.catalogue import CONFIG_LOADED
from seamwatch.metrics.health import Health
from seamwatch.primitives.errors import Unavailable, UnusableInput
from seamwatch.runtime.protocol import Runtime

log = logging.getLogger(__name__)

_LOOK_EVERY = 1.0


class Reloader:
    def __init__(self, settings: Settings, sources: Sources, runtime: Runtime, health: Health) -> None:
        self.rules = settings.rules
        """Those in force."""
        self._started_with, self._sources, self._runtime, self._health = settings, sources, runtime, health
        self._asked = asyncio.Event()

    @asynccontextmanager
    async def following(self) -> AsyncIterator[None]:
        if not self._sources.file:
            yield
            return
        self._health.set(CONFIG_LOADED, to=1)
        asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, self._asked.set)
        task = asyncio.create_task(self._follow(self._sources.file))
        try:
            yield
        finally:
            task.cancel()

    async def _follow(self, file: Path) -> None:
        """Content is compared, since a mounted ConfigMap changes by a swap of links. A pipe can be read only once."""
        if not file.is_file():
            return
        previous = tried = b"\0"
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._asked.wait(), _LOOK_EVERY)
            content = await asyncio.to_thread(_content, file)
            # The same twice running, or a file caught while it is being written would drop its later half.
            if self._asked.is_set() or content == previous != tried:
                self._asked.clear()
                try:
                    await self._reload()
                    tried = content
                except Unavailable as error:
                    log.error("cannot log the new settings, and will try again: %s", error)
            previous = content

    async def _reload(self) -> None:
        try:
            settings = await asyncio.to_thread(checked_settings, *self._sources)
        except UnusableInput as error:
            self._health.set(CONFIG_LOADED, to=0)
            log.error("keeping the old settings: %s", error)
            return
        if settings.rules != self.rules:
            await self._runtime.configure(settings.rules)
            self.rules = settings.rules
            log.info("reloaded %s", self._sources.file)
        self._health.set(CONFIG_LOADED, to=1)
        for name, section in settings:
            if name not in Rules.model_fields and section != getattr(self._started_with, name):
                log.warning("the change under `%s` takes a restart", name)


def _content(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        return f"\0{error}".encode()
