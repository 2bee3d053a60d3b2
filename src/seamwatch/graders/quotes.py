"""State, in what the user is told: did a sum that an agent worked out and quoted hold up when a tool checked it?"""

from collections.abc import Iterator

from msgspec import Struct

from seamwatch.facts.language import only_reads
from seamwatch.facts.text import read
from seamwatch.graders.base import Bench, Grader, NothingLearned, Scene
from seamwatch.model.fact import USER
from seamwatch.model.verdict import Verdict
from seamwatch.sessions.account import Action

FIELD = "quoted_amount"
_MOST_QUOTES = 100


class Quote(Struct, array_like=True):
    agent: str
    span_id: str
    position: float
    refuted: bool = False


class Memory(Struct):
    quotes: dict[str, Quote] = {}
    """By amount, who first told it to the user."""


def observe(scene: Scene) -> list[Quote] | None:
    tested: dict[str, Quote] = {}
    with scene.memory("quotes", Memory) as memory:
        for action in scene.account.actions:
            if memory.quotes and not only_reads(action.call.tool) and (quote := _test(action, memory.quotes)):
                tested[quote.agent] = quote if quote.refuted else tested.get(quote.agent, quote)
        for said in scene.account.utterances:
            for claim in said.claims if said.listener == USER else ():
                if claim.sort == "money" and claim.source != USER:
                    quote = Quote(said.speaker.agent, said.speaker.span_id, scene.position(said.time) + 0.3)
                    memory.quotes.setdefault(claim.key, quote)
        memory.quotes = dict(list(memory.quotes.items())[-_MOST_QUOTES:])
    return list(tested.values()) or None


def _test(action: Action, quotes: dict[str, Quote]) -> Quote | None:
    """A tool refutes a quote by refusing the call, and naming the quoted amount beside another of about its size."""
    if action.trouble is None:
        return next((quotes[argument.key] for argument in action.arguments if argument.key in quotes), None)
    named = [t.readings[0] for t in read(action.trouble).mentions.tokens if t.kind == "number" and len(t.readings) == 1]
    given = [float(argument.key) for argument in action.arguments if _is_number(argument.key)]
    for amount in filter(_is_number, named):
        is_ours = amount in quotes and float(amount) <= sum(given)
        others = (float(other) for other in named if other != amount and other not in quotes and _is_number(other))
        if is_ours and any(0.1 < other / float(amount) < 10 for other in others):
            return Quote(quotes[amount].agent, action.call.span_id, quotes[amount].position, refuted=True)
    return None


def _is_number(reading: str) -> bool:
    return reading.isascii() and reading.replace(".", "", 1).isdigit()


def decide(quotes: list[Quote], _: NothingLearned, bench: Bench) -> Iterator[Verdict]:
    for quote in quotes:
        where = (quote.agent, quote.span_id, quote.position)
        if quote.refuted:
            yield Verdict("state", None, quote.agent, FIELD, "fail", "refuted", *where)
        else:
            yield Verdict("state", None, quote.agent, FIELD, "pass", None, *where)


def _gist(quotes: list[Quote]) -> object:
    return [quote.agent for quote in quotes if quote.refuted]


GRADER = Grader("quotes", list[Quote], NothingLearned, observe, decide, _gist)
