"""When a token is renewed, on a clock that the tests set."""

import asyncio

import pytest
from aiokafka.errors import KafkaConnectionError
from pydantic import SecretStr

from seamwatch.primitives.errors import Unavailable
from seamwatch.runtime.kafka.credentials import Token
from seamwatch.runtime.kafka.tokens import Tokens


class Issuer:
    """Its tokens last 100 s, and are named for when they were made."""

    def __init__(self):
        self.now, self.asked, self.is_away = 0, 0, False
        self.tokens = Tokens(self._issue, {}, lambda: self.now)

    def _issue(self):
        self.asked += 1
        if self.is_away:
            raise Unavailable("the issuer is away")
        return Token(SecretStr(f"made-at-{self.now}"), 100)

    async def token_at(self, now):
        self.now = now
        token = await self.tokens.token()
        await asyncio.wrap_future(self.tokens._renewal)
        return token


async def test_a_token_is_renewed_halfway_with_nobody_waiting_and_never_used_near_its_end():
    issuer = Issuer()
    given = [await issuer.token_at(now) for now in (0, 49, 50, 51, 141)]
    assert given == ["made-at-0", "made-at-0", "made-at-0", "made-at-50", "made-at-141"]


async def test_clients_in_several_threads_share_one_request():
    issuer = Issuer()
    elsewhere = [asyncio.to_thread(asyncio.run, issuer.tokens.token()) for _ in range(3)]
    assert set(await asyncio.gather(issuer.tokens.token(), *elsewhere)) == {"made-at-0"}
    assert issuer.asked == 1


async def test_the_last_token_bridges_an_outage_and_the_issuer_is_not_flooded(caplog):
    issuer = Issuer()
    await issuer.token_at(0)
    issuer.is_away = True
    assert {await issuer.token_at(now) for now in (60, 60, 61, 70)} == {"made-at-0"}
    assert (issuer.asked, caplog.messages) == (3, ["the issuer is away; using the last token while it lasts"])
    with pytest.raises(KafkaConnectionError, match="the issuer is away"):
        await issuer.token_at(95)
    issuer.is_away = False
    assert await issuer.token_at(100) == "made-at-100"


async def test_a_refused_token_is_replaced_early_and_left_out_of_the_reason():
    issuer = Issuer()
    await issuer.token_at(0)
    assert issuer.tokens.note_refusal("made-at-0 is\nrevoked") == "*** is revoked"
    await issuer.token_at(5)
    assert await issuer.token_at(6) == "made-at-5"
