"""A stage that runs out of memory, with topics in memory in place of a broker."""

import json

import pytest

from seamwatch.graders.error import ErrorGrader
from seamwatch.plugins import Visit
from seamwatch.stages.core.records import Tick
from seamwatch.stages.turns.stage import Turns
from seamwatch.testing import Chat
from tests.runtime.stored.write import InTopics, exports
from tests.support.live import quick_settings


async def logged(*answers):
    """A session for each answer, and the ticks that end them."""
    settings = quick_settings(kafka={"brokers": "127.0.0.1:1", "partitions": 1})
    topics, chats = InTopics(settings), [Chat() for _ in answers]
    await topics.intake.configure(settings.rules)
    for chat, answer in zip(chats, answers, strict=True):
        chat.user("Hello").say(answer)
        await topics.log(*exports(chat.spans))
    for _ in range(120):
        topics.now += 5
        await topics.log(Tick())
    return topics, chats


async def new_worker(topics):
    """The sessions that have ended once it has worked through every topic, and the dead letters."""
    topics.states.clear()
    for _ in range(3):
        await topics.work()
    letters = [json.loads(entry.value) for entry in topics.entries[topics.topics.dead_letters, 0]]
    return topics.published.report().totals.sessions, [(letter["key"], letter["reason"]) for letter in letters]


@pytest.fixture
def greedy_grader(monkeypatch):
    def grade(self, view, grade=ErrorGrader.grade):
        if any(visit.output == "poison" for visit in view.turn.all(Visit)):
            raise MemoryError
        return grade(self, view)

    monkeypatch.setattr(ErrorGrader, "grade", grade)


async def test_one_death_ends_the_worker_and_costs_nothing(greedy_grader, monkeypatch):
    topics, _ = await logged("fine", "poison", "fine")
    with pytest.raises(MemoryError):
        await new_worker(topics)
    monkeypatch.undo()
    assert await new_worker(topics) == (3, [])


async def test_after_two_deaths_only_that_session_is_set_aside(greedy_grader):
    topics, (_, poisoned, _) = await logged("fine", "poison", "fine")
    for _ in range(2):
        with pytest.raises(MemoryError):
            await new_worker(topics)
    assert await new_worker(topics) == (2, [(poisoned.id, "the worker ran out of memory twice while working on it")])


async def test_two_deaths_outside_any_session_set_the_record_aside(monkeypatch):
    def handle(self, message, offset, handle=Turns._handle):
        if b"poison" in message.body:
            raise MemoryError
        handle(self, message, offset)

    monkeypatch.setattr(Turns, "_handle", handle)
    topics, _ = await logged("fine", "poison", "fine")
    for _ in range(2):
        with pytest.raises(MemoryError):
            await new_worker(topics)
    sessions, [(key, _)] = await new_worker(topics)
    assert sessions == 2
    assert key.startswith("seamwatch.spans/0@")
