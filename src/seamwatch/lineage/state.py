"""What is kept of a session's values between its turns."""

from collections import Counter
from collections.abc import Iterable
from heapq import nsmallest

from msgspec import Struct

from seamwatch.lineage.values import TracedValue
from seamwatch.model.fact import USER, Fact
from seamwatch.model.observation import Visit
from seamwatch.model.verdict import Quote
from seamwatch.primitives.bounded import keep_latest

_MOST_AGENTS = 64


class Statement(Struct, array_like=True, gc=False):
    """A value that the user or an agent said to another."""

    speaker: str
    listener: str
    visit: str
    """The listener's visit if it is a delegate, which knows nothing of its other runs."""
    turn: int
    time: int
    value: TracedValue
    quote: Quote
    is_news: bool = True
    """False when the user repeats what was said before, such as a quoted price."""


def latest(statements: list[Statement], most: int) -> list[Statement]:
    """Half of the room is kept for the user's: they come first and agents say far more, but they are the task."""
    if len(statements) <= most:
        return statements
    kept = set([at for at, said in enumerate(statements) if said.speaker == USER][-(most // 2) :])
    kept.update([at for at in range(len(statements)) if at not in kept][len(kept) - most :])
    return [statements[at] for at in sorted(kept)]


class Lineage(Struct):
    """Every value of a session so far, with where it came from."""

    facts: list[Fact] = []
    """The values that have a field: those of results, of structured answers, and the user's."""
    sources: dict[str, str] = {}
    """The tools and agents whose result could be read whole, each with the visit that last got one."""
    held: dict[str, dict[str, None]] = {}
    """By agent, the fields that it has learned or been told."""
    visits: list[Visit] = []
    """The first, which shows where users enter, and the latest."""
    handoffs: int = 0
    turns: int = 0
    statements: list[Statement] = []
    """Oldest first."""
    requests: list[str] = []
    """The user's latest messages."""
    vague_turn: int = 0
    """The last turn in which the user gave a date by words such as "next week"."""
    incomplete: dict[str, list[str]] = {}
    """The sources and fields that have had more values than `facts` holds. Each source has the paths that are whole."""

    def note_incomplete(self, source: str, whole: Iterable[str] = ()) -> None:
        self.sources.pop(source, None)
        known = self.incomplete.get(source)
        self.incomplete[source] = [path for path in dict.fromkeys(whole) if known is None or path in known]

    def may_lack_values_of(self, fact: Fact) -> bool:
        if not self.incomplete:
            return False
        return fact.field in self.incomplete or fact.path not in self.incomplete.get(fact.source, (fact.path,))

    def trim(self, most: int) -> int:
        """Forget facts past `most`, and say how many. Long lists go first, so that they do not push out the rest."""
        if (surplus := len(self.facts) - most) > 0:
            self._forget(surplus)
            fields = {fact.field for fact in self.facts}
            self.held = {agent: dict.fromkeys(filter(fields.__contains__, own)) for agent, own in self.held.items()}
        keep_latest(self.held, _MOST_AGENTS)
        keep_latest(self.sources, most)
        keep_latest(self.incomplete, most)
        return max(surplus, 0)

    def _forget(self, count: int) -> None:
        later: Counter[str] = Counter()
        ranks = []
        for at, fact in reversed(list(enumerate(self.facts))):
            ranks.append((-later[fact.field], at))
            later[fact.field] += 1
        gone = {at: rank for rank, at in nsmallest(count, ranks)}
        for at, rank in gone.items():
            self.incomplete[self.facts[at].field] = []
            if not rank:  # its field's last value, so its source would seem to have lacked that field
                self.sources.pop(self.facts[at].source, None)
        self.facts = [fact for at, fact in enumerate(self.facts) if at not in gone]
