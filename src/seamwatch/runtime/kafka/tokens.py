"""The OAUTHBEARER token that all of a process's Kafka clients share, and its renewal."""

import asyncio
import logging
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from aiokafka import conn, errors
from aiokafka.abc import AbstractTokenProvider

from seamwatch.primitives.errors import Unavailable, UnusableInput
from seamwatch.runtime.kafka.credentials import Token, TokenSource, quoted

_RENEW_AFTER, _USE_UNTIL = 0.5, 0.9
"""Shares of a token's lifetime."""
_RETRY_SECONDS = 2

log = logging.getLogger(__name__)


class Tokens(AbstractTokenProvider):  # type: ignore[misc]
    """Gives each new connection a token. Faust asks from a thread and an event loop of its own."""

    def __init__(
        self, source: TokenSource, extensions: dict[str, str], clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._source, self._extensions, self._clock = source, extensions, clock
        self._lock, self._thread = threading.Lock(), ThreadPoolExecutor(1, "kafka-token")
        self._renewal: Future[Token | Exception] | None = None
        self._held: Token | None = None
        self._asked_at = self._renew_at = self._use_until = -math.inf
        self._warned = False

    async def current(self) -> str:
        """A token that has not expired, or `UnusableInput` or `Unavailable`. It waits only when it holds none."""
        with self._lock:
            now = self._clock()
            if not self._renewal or (self._renewal.done() and now >= self._renew_at):
                self._renewal = self._thread.submit(self._renew)
            if self._held and now < self._use_until:
                return self._held.value.get_secret_value()
            renewal = self._renewal
        outcome = await asyncio.shield(asyncio.wrap_future(renewal))
        if isinstance(outcome, Exception):
            raise type(outcome)(str(outcome))
        return outcome.value.get_secret_value()

    async def token(self) -> str:
        try:
            return await self.current()
        except (Unavailable, UnusableInput) as error:
            # Any other kind of error would end aiokafka's background tasks for good.
            raise errors.KafkaConnectionError(str(error)) from error

    def extensions(self) -> dict[str, str]:
        return self._extensions

    def note_refusal(self, reason: str) -> str:
        """Renew early, since the token may have been revoked. Gives the broker's reason, fit to be logged."""
        with self._lock:
            self._renew_at = min(self._renew_at, self._asked_at + _RETRY_SECONDS)
            return quoted(reason, self._held.value.get_secret_value() if self._held else "")

    def _renew(self) -> Token | Exception:
        began = self._asked_at = self._clock()
        try:
            token = self._source()
        except (Unavailable, UnusableInput) as error:
            self._renew_at = self._clock() + _RETRY_SECONDS
            if self._clock() < self._use_until and not self._warned:
                log.warning("%s; using the last token while it lasts", error)
                self._warned = True
            return error
        with self._lock:
            self._held, self._warned = token, False
            self._renew_at = began + _RENEW_AFTER * token.lifetime
            self._use_until = began + _USE_UNTIL * token.lifetime
        return token


class _HeedsRefusal(conn.OAuthAuthenticator):  # type: ignore[misc]
    """A broker refuses a token with a challenge (RFC 7628, section 3.2.2), which aiokafka 0.14 takes for a welcome."""

    async def step(self, payload: bytes | None) -> Any:
        if payload:
            raise errors.SaslAuthenticationFailed(payload.decode(errors="replace"))
        return await super().step(payload)


# Neither aiokafka's clients nor Faust take an authenticator as an argument.
conn.OAuthAuthenticator = _HeedsRefusal
