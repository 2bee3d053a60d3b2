"""Reading new samples, asking within the budget, and logging the answers. Nothing ever waits for it."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import aiohttp
import orjson
from msgspec import structs

from seamwatch.config.rules import Rules
from seamwatch.config.scores import JudgeRules
from seamwatch.dialects.scores import as_record
from seamwatch.formats import otlp
from seamwatch.judge.endpoint import ask
from seamwatch.judge.questions import Question, questions
from seamwatch.metrics.catalogue import JUDGE_TOKENS, JUDGED
from seamwatch.metrics.health import Health
from seamwatch.model.export import Export
from seamwatch.model.session import Session
from seamwatch.model.verdict import Outcome
from seamwatch.primitives.errors import Unavailable
from seamwatch.runtime.protocol import Runtime

log = logging.getLogger(__name__)

_HOUR = 3_600
_BURSTS_PER_HOUR = 6


class RequestBudget:
    """Spread over the hour, or each hour's verdicts would all be about its first minutes."""

    def __init__(self) -> None:
        self._spent: deque[float] = deque()

    def spend(self, now: float, per_hour: int) -> bool:
        while self._spent and self._spent[0] <= now - _HOUR:
            self._spent.popleft()
        lately = sum(spent > now - _HOUR / _BURSTS_PER_HOUR for spent in self._spent)
        if has_room := len(self._spent) < per_hour and lately * _BURSTS_PER_HOUR < per_hour:
            self._spent.append(now)
        return has_room


class Judge:
    def __init__(self, rules: Callable[[], Rules], runtime: Runtime, health: Health) -> None:
        self._rules, self._runtime, self._health = rules, runtime, health
        self._budget = RequestBudget()
        self._met: set[tuple[str, str]] | None = None
        """The tenant and trace of each sampled turn at the last look. None until there has been one."""
        self._trouble = ""

    @asynccontextmanager
    async def sitting(self) -> AsyncIterator[None]:
        async with aiohttp.ClientSession(trust_env=True) as http:
            await self.look(http)
            task = asyncio.create_task(self._run(http))
            try:
                yield
            finally:
                task.cancel()
                await asyncio.wait([task])

    async def _run(self, http: aiohttp.ClientSession) -> None:
        while True:
            await asyncio.sleep(self._rules().sessions.turn_grace / 2)
            try:
                await self.look(http)
            except Exception:
                log.exception("the judge skipped some samples")

    async def look(self, http: aiohttp.ClientSession) -> None:
        """Samples from before the first look are left alone, so that a restart costs no budget."""
        rules = self._rules()
        if not rules.judge.endpoint:
            self._met = None
            return
        sessions = await asyncio.to_thread(lambda: [sample.session for sample in self._runtime.own_published.samples()])
        met, self._met = self._met, {(s.pipeline.tenant, turn.trace_id) for s in sessions for turn in s.turns}
        if met is None:
            return
        # Failing samples are kept longer than passing ones, so order by time to favour neither.
        for session in sorted(sessions, key=lambda session: session.turns[-1].end):
            for question in questions(session, rules) if rules.judge.picks(session.id) else ():
                if (session.pipeline.tenant, question.trace_id) not in met:
                    self._health.count(JUDGED, await self._settle(question, session, rules.judge, http))

    async def _settle(
        self, question: Question, session: Session, rules: JudgeRules, http: aiohttp.ClientSession
    ) -> str:
        """What became of the question."""
        case = orjson.dumps(question.case).decode()
        if question.case is None:
            result = "unknown"
        elif len(case) > rules.max_characters:
            result = "too_long"
        elif not self._budget.spend(time.monotonic(), rules.requests_per_hour):
            return "over_budget"
        else:
            result = await self._ask(case, question, rules, http) or "error"
        score = structs.replace(question.score, passed={"pass": True, "fail": False}.get(result))
        try:
            for signal, body in otlp.encode([as_record(score, question.trace_id)]):
                await self._runtime.append(Export(session.pipeline.tenant, signal, body))
        except Unavailable:
            return "unlogged"
        return result

    async def _ask(
        self, case: str, question: Question, rules: JudgeRules, http: aiohttp.ClientSession
    ) -> Outcome | None:
        try:
            answer = await ask(http, rules, case)
        except Unavailable as error:
            if self._trouble != str(error):
                log.warning("the judge's endpoint gave no verdict: %s", error)
            self._trouble = str(error)
            return None
        self._trouble = ""
        self._health.count(JUDGE_TOKENS, by=answer.tokens)
        if answer.outcome == "fail":
            log.info("the judge failed %r in trace %s: %r", question.score.name, question.trace_id, answer.reason)
        return answer.outcome
