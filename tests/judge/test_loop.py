"""The judge between real stages and a stand-in endpoint on loopback."""

import asyncio
import json
from types import SimpleNamespace

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Listener

from seamwatch.config.rules import Rules
from seamwatch.config.scores import JudgeRules
from seamwatch.formats import otlp
from seamwatch.judge.loop import Judge, RequestBudget
from seamwatch.metrics.health import Health
from seamwatch.model.grading import Grading
from seamwatch.model.verdict import Sample
from seamwatch.testing.chats import Chat
from tests.support import traffic
from tests.support.server import Server
from tests.support.services import until
from tests.support.stages import Rig

EDGE = {"edges": [{"sender": "front", "receiver": "clerk", "intent": "Every caveat is passed on."}]}


def saying(content):
    return web.json_response({"choices": [{"message": {"content": content}}], "usage": {"total_tokens": 9}})


@pytest.fixture
async def endpoint():
    stand_in = SimpleNamespace(requests=[], delay=0, answer=lambda: saying('{"reason": "Lost.", "verdict": "fail"}'))

    async def complete(request):
        stand_in.requests.append((request.headers.get("Authorization"), await request.json()))
        await asyncio.sleep(stand_in.delay)
        return stand_in.answer()

    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    async with Listener(app) as listener:
        stand_in.url, stand_in.stop = str(listener.make_url("/v1")), listener.close
        yield stand_in


def talk():
    chat = Chat()
    front = chat.user("Book it for ann@example.com, but only if refundable.").call("find", {}, {"room": 12})
    front.pass_to("clerk", "Book room 12.").say("Booked.")
    return chat


class ReviewEffects:
    def __init__(self, endpoint, contract=EDGE, **judge):
        judge = {"endpoint": endpoint.url, "model": "m", "one_in": 1, "api_key": "k-1\n"} | judge
        sections = {"judge": judge, "contracts": [contract], "sessions": {"turn_grace": "1s", "idle": "2s"}}
        self.rig, self.health, self.own_published = Rig(**sections), Health(), self
        self.judge = Judge(lambda: Rules.model_validate(sections), self, self.health)

    def samples(self):
        return [Sample(grading.sample, []) for grading in self.rig.all(Grading) if grading.sample]

    async def append(self, export):
        self.rig.send(otlp.decode(export.signal, export.body))

    async def hear(self, *chats):
        async with aiohttp.ClientSession() as http:
            await self.judge.look(http)
            self.rig.send([span for chat in chats for span in chat.spans])
            self.rig.finish()
            await self.judge.look(http)
            await self.judge.look(http)
        self.rig.finish()
        found = [verdict for verdicts in self.rig.verdicts().values() for verdict in verdicts]
        return [(v.field, v.receiver, v.outcome) for v in found if v.dimension == "score"]

    def counted(self, result):
        return self.health.registry.get_sample_value("seamwatch_judge_questions_total", {"result": result})


async def test_a_verdict_on_redacted_text_comes_back_as_the_senders_score(endpoint):
    assert await ReviewEffects(endpoint).hear(talk()) == [("intent.clerk", "front", "fail")]
    ((authorization, request),) = endpoint.requests
    case = json.loads(request["messages"][1]["content"])
    assert (authorization, request["model"], case["receiver_got"]) == ("Bearer k-1", "m", ["Book room 12."])
    assert "only if refundable" in case["user_said"][0]
    assert "ann@example.com" not in json.dumps(request)


async def test_a_pipelines_intent_is_judged_end_to_end(endpoint):
    endpoint.answer = lambda: saying('Not "verdict": "fail", but:\n```json\n{"verdict": "PASS"}\n```')
    assert await ReviewEffects(endpoint, {"intent": "The room is booked."}).hear(talk()) == [("intent", None, "pass")]
    case = json.loads(endpoint.requests[0][1]["messages"][1]["content"])
    assert (case["reply"], [call["tool"] for call in case["tool_calls"]]) == ("Booked.", ["find"])


@pytest.mark.parametrize(
    "answer",
    [
        lambda: web.Response(status=429),
        lambda: web.Response(status=307, headers={"Location": "/v1/chat/completions"}),
        lambda: web.Response(text="<html>"),
        lambda: web.json_response({"choices": []}),
        lambda: saying(None),
        lambda: saying("x" * 2**21),
        "slow",
        "down",
    ],
)
async def test_any_failure_gives_unknown_and_is_not_retried(endpoint, answer):
    effects = ReviewEffects(endpoint, timeout="50ms" if answer == "slow" else "30s")
    if answer == "down":
        await endpoint.stop()
    elif answer == "slow":
        endpoint.delay = 1
    else:
        endpoint.answer = answer
    assert await effects.hear(talk()) == [("intent.clerk", "front", "unknown")]
    assert effects.counted("error") == 1 >= len(endpoint.requests)


async def test_it_asks_nothing_when_off_or_when_the_case_is_too_long(endpoint):
    assert await ReviewEffects(SimpleNamespace(url="")).hear(talk()) == []
    assert await ReviewEffects(endpoint, max_characters=50).hear(talk()) == [("intent.clerk", "front", "unknown")]
    assert not endpoint.requests


async def test_sessions_are_chosen_by_id_alone(endpoint):
    chats = [talk() for _ in range(30)]
    chosen = sum(JudgeRules(endpoint=endpoint.url, model="m", one_in=3).picks(chat.id) for chat in chats)
    assert len(await ReviewEffects(endpoint, one_in=3, requests_per_hour=999).hear(*chats)) == chosen


async def test_questions_past_the_budget_are_counted_and_not_asked(endpoint):
    effects = ReviewEffects(endpoint, requests_per_hour=12)
    assert len(await effects.hear(*(talk() for _ in range(5)))) == len(endpoint.requests) == 2
    assert effects.counted("over_budget") == 3


@pytest.mark.parametrize("per_hour", [1, 7, 120])
def test_no_hour_exceeds_the_budget(per_hour):
    budget = RequestBudget()
    spent = [second for second in range(0, 3 * 3600, 5) if budget.spend(second, per_hour)]
    assert max(sum(start <= second < start + 3600 for second in spent) for start in spent) == per_hour


async def test_a_running_server_judges(endpoint, tmp_path):
    judge = {"endpoint": endpoint.url, "model": "m", "one_in": 1}
    edge = {"sender": "intake", "receiver": "approval", "intent": "The currency is named."}
    env = {"SEAMWATCH_JUDGE": json.dumps(judge), "SEAMWATCH_CONTRACTS": json.dumps([{"edges": [edge]}])}

    def run():
        with Server(tmp_path, env=env | {"SEAMWATCH_JUDGE__API_KEY": "k-2", "no_proxy": "127.0.0.1"}) as server:
            server.send(*traffic.bodies(traffic.spans([traffic.HEALTHY])))
            server.report_after(1)
            wanted = {"dimension": "score", "sender": None, "receiver": "intake", "outcome": "fail", "count": 1}
            until(lambda: wanted in server.report()["pipelines"][0]["verdicts"], "the judge's verdict")

    await asyncio.to_thread(run)
    assert [authorization for authorization, _ in endpoint.requests] == ["Bearer k-2"]
