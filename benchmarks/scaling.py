"""Whether cost is linear: the three stages' CPU per unit, at a usual size and at ten times that.

    python -m benchmarks.scaling [--times 1 10 100] [SHAPE ...]

The stream is that of `load`. The others are scripted chats, in which no text comes twice but in a history.
"""

import argparse
import gc
import random
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from benchmarks import load
from seamwatch.model.export import Export
from seamwatch.runtime.chain import Chain
from seamwatch.stages.core.records import Record, Tick
from seamwatch.testing.chats import Chat, ChatAgent
from tests.support import traffic

_rng = random.Random(1)
_FILLER = "We looked into this with the regional office, and they will write to you about what happens next."
_WORDS = [
    "".join(_rng.choices("aeioubcdfghlmnprst", k=_rng.randrange(3, 10))) for _ in range(2_000)
] + _FILLER.split() * 50


def _case() -> dict[str, object]:
    return {"claim": f"CL-{_rng.randrange(10**6):06}", "amount": _rng.randrange(10**6) / 100, "currency": "EUR"}


def _look_up(agent: ChatAgent) -> str:
    case = _case()
    agent.call("get_claim", {"claim": case["claim"]}, case)
    return f"Claim {case['claim']} is for €{case['amount']}."


def _prose(characters: int) -> str:
    """Sentences that are new each time, with a number in one of four."""
    sentences: list[str] = []
    while sum(map(len, sentences)) < characters:
        number = [str(_rng.randrange(2, 10**4))] if _rng.random() < 0.25 else []
        sentences.append(" ".join([*_rng.choices(_WORDS, k=6), *number, *_rng.choices(_WORDS, k=6)]).capitalize() + ".")
    return " ".join(sentences)


def turns(size: int) -> Chat:
    chat = Chat()
    for _ in range(size):
        chat.history.clear()
        front = chat.user(f"Please see to my letter {_case()['claim']}.")
        front.pass_to("payer", _look_up(front)).say("It is on its way.")
    return chat


def history(size: int) -> Chat:
    chat = Chat()
    for number in range(size):
        part = {"type": "text", "content": f"About {_case()['claim']}. {_FILLER * 3}"}
        chat.history.append({"role": "assistant" if number % 2 else "user", "parts": [part]})
    front = chat.user("Please see to my claim.")
    front.pass_to("payer", _look_up(front), with_history=True).say("It is on its way.")
    return chat


def tool_calls(size: int) -> Chat:
    chat = Chat()
    front = chat.user("Please see to my claims.")
    for _ in range(size):
        del front.messages[1:-2]
        note = _look_up(front)
    front.pass_to("payer", note).say("It is on its way.")
    return chat


def handoffs(size: int) -> Chat:
    chat = Chat()
    front = chat.user("Please see to my claims.")
    for _ in range(size):
        del front.messages[1:-2]
        clerk = front.ask("clerk", f"See to letter {_case()['claim']}.")
        clerk.say(_look_up(clerk))
    front.say("They are on their way.")
    return chat


def agent_loop(size: int) -> Chat:
    """Each model call repeats the history, which grows by a result of 4 kB."""
    chat = Chat()
    front = chat.user("Please find out what applies to my claim.")
    for _ in range(size):
        pages = [{"page": f"DOC-{_rng.randrange(10**6):06}", "text": _prose(900)} for _ in range(4)]
        front.call("search", {"query": " ".join(_rng.choices(_WORDS, k=4))}, {"pages": pages})
    front.pass_to("payer", _look_up(front)).say("It is on its way.")
    return chat


def workers(size: int) -> Chat:
    """All are asked before any answers, and their lead then reads every answer."""
    chat = Chat()
    lead, clerks = chat.user("Please see to my claims."), []
    for _ in range(size):
        clerks.append(lead.ask("clerk", f"See to letter {_case()['claim']}."))
        del lead.messages[1:]
    for clerk in clerks:
        clerk.say(f"{_look_up(clerk)} {_prose(1_000)}")
    lead.say("They are on their way.")
    return chat


def long_chat(size: int) -> Chat:
    """Both agents are shown the whole conversation in each turn."""
    chat = Chat()
    for _ in range(size):
        front = chat.user(f"Please see to my letter {_case()['claim']}. {_prose(200)}")
        front.pass_to("payer", f"{_look_up(front)} {_prose(300)}", with_history=True).say("It is on its way.")
    return chat


class Shape(NamedTuple):
    unit: str
    usual: int
    script: Callable[[int], Chat] | None
    in_all: int = 0
    """How many units are measured at each size, in as many sessions as that takes."""

    def traffic(self, size: int) -> tuple[list[bytes], int]:
        """The requests, and how many units they hold."""
        if not self.script:
            return [request.body for request in load.requests(size)], size
        chats = [self.script(size) for _ in range(max(1, self.in_all // size))]
        by_end = (sorted(chat.spans, key=lambda span: span.end) for chat in chats)
        return [body for spans in by_end for body in traffic.bodies(spans)], size * len(chats)


SHAPES = {
    "sessions": Shape("sessions in the stream", 300, None),
    "turns": Shape("turns in a session", 5, turns, 500),
    "history": Shape("messages in a history", 20, history, 6_000),
    "tool_calls": Shape("tool calls in a turn", 10, tool_calls, 1_000),
    "handoffs": Shape("delegations in a turn", 5, handoffs, 500),
    "loop": Shape("calls in a loop that repeats its history", 10, agent_loop, 400),
    "workers": Shape("workers side by side", 10, workers, 300),
    "chat": Shape("turns in a chat that carries its history", 10, long_chat, 100),
}


def _records(bodies: list[bytes]) -> Iterator[Record]:
    for number, body in enumerate(bodies):
        yield Record(1 + number / 10, Export("default", "traces", body))
    for second in range(0, 340, 2):
        yield Record(2 + len(bodies) / 10 + second, Tick())


def _cpu_seconds(bodies: list[bytes]) -> dict[str, float]:
    """By stage, with a snapshot every few seconds of traffic."""
    spent, records = {}, list(_records(bodies))
    for name, stage in Chain().stages.items():
        emitted, saved, began = [], 0.0, time.process_time()
        for offset, record in enumerate(records):
            emitted += [output.record for output in stage.apply(record, offset) if output.outlet == stage.feeds]
            if not isinstance(record.message, Tick) and record.time - saved >= 5:
                saved = record.time
                stage.snapshot()
        spent[name], records = time.process_time() - began, emitted
        assert not (stage.counts["set_aside"] or len(stage))
    return spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", default=list(SHAPES), help=", ".join(SHAPES))
    parser.add_argument("--times", nargs="+", type=int, default=[1, 10])
    arguments = parser.parse_args()
    gc.set_threshold(50_000, 10, 10)
    _cpu_seconds(SHAPES["sessions"].traffic(50)[0])  # for the imports
    for name in arguments.shapes:
        shape = SHAPES[name]
        for size in (shape.usual * times for times in arguments.times):
            bodies, units = shape.traffic(size)
            costs = {stage: seconds / units * 1e6 for stage, seconds in _cpu_seconds(bodies).items()}
            parts = ", ".join(f"{stage} {cost:.0f}" for stage, cost in costs.items())
            print(f"{size:5} {shape.unit}: {sum(costs.values()):.0f} µs each ({parts})", flush=True)


if __name__ == "__main__":
    main()
