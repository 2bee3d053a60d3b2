"""Finding where a value in a message or a call came from."""

from collections.abc import Iterable, Sequence

from seamwatch.lineage.derivation import derivation
from seamwatch.lineage.state import Lineage
from seamwatch.lineage.values import MOST_VALUES, NUMERIC, Source, TracedValue, ValueSet, as_traced, find_in, values_in
from seamwatch.model.fact import USER, Fact
from seamwatch.model.observation import ModelCall, Visit
from seamwatch.text.parsed import read

_UNTRACED = frozenset({"name", "flag", "currency", "month"})
_WORKABLE = NUMERIC | {"date", "time"}
_ROUNDS = 3
"""A rounded total may stand before the total, and that before the products which it adds up."""
_MOST_DERIVED, _MOST_RESULTS = 12, 32
_MOST_AT_HAND = 500
_PER_DERIVATION = 10
"""To work a value out counts as so many searches."""
_RANKS: tuple[Source | None, ...] = ("user", "tool", "context", "derived", "plausible", None, "invented")


class OriginFinder:
    """Knows the values of a session up to the point that a turn has been read to."""

    def __init__(self, lineage: Lineage, calls: dict[str, list[ModelCall]], searches: int, *, is_whole: bool) -> None:
        self._calls, self._is_whole, self._unread = calls, is_whole, lineage.incomplete
        self._results: list[str] = []
        self.searches_left = searches
        self.has_left_out_values = self.has_left_out_origins = False
        self._inventors = {said.value.key: said.quote.span_id for said in lineage.statements}
        self.known = ValueSet(said.value for said in lineage.statements)
        self._values = [said.value for said in lineage.statements if said.value.source != "invented"]
        self._has_vague_date = lineage.vague_turn > 0
        self.add_facts(fact for fact in lineage.facts if fact.source not in (USER, fact.agent))

    def add_facts(self, facts: Iterable[Fact]) -> None:
        for fact in facts:
            if fact.value.kind not in _UNTRACED:
                value = as_traced(fact.value, fact.quantity, fact.path, fact.spelling)
                value.source = "tool"
                self.add(value)

    def add(self, value: TracedValue) -> None:
        self.known.add(value)
        if value.source != "invented":
            self._values.append(value)

    def note_result(self, result: str) -> None:
        self._results = [*self._results[-_MOST_RESULTS:], result]

    def note_vague_date(self) -> None:
        self._has_vague_date = True

    def trace(self, values: Sequence[TracedValue], writer: Visit, time: int, *, is_relayed: bool = False) -> None:
        """Fill in the source of each value of one message or call. An app may have added to a relayed task."""
        self.has_left_out_values |= len(values) >= MOST_VALUES
        traced = [value for value in values if value.sort not in _UNTRACED]
        for value in traced:
            value.source = self._look_up(value, writer, time, is_relayed=is_relayed)
        unfounded = [value for value in traced if value.source in (None, "invented")]
        if unfounded and self.searches_left > 0:
            self._respell_ids(unfounded)
            self._work_out(unfounded, traced, writer)
        for value in unfounded:
            if value.source == "invented":
                value.inherited = self._inventors.get(value.key, "") != writer.span_id
            elif not value.source and self._would_have_found(value) and self._sees_all_of(writer):
                value.source, self._inventors[value.key] = "invented", writer.span_id
        for value in traced:
            if value.source not in (None, "user", "tool"):
                self.add(value)

    def trace_spelled(self, values: list[TracedValue]) -> list[TracedValue]:
        """A number in words is the user's, or else it may count anything, as in "make two reservations"."""
        for value in values:
            is_users = any(other.source == "user" for other in self.known.matches(value))
            value.source = "user" if is_users else "plausible"
        return values

    def _look_up(self, value: TracedValue, writer: Visit, time: int, *, is_relayed: bool) -> Source | None:
        for same in self.known.by_key.get(value.key, ())[:1]:
            if same.source in ("user", "tool", "context") and same.quantities[:1] == value.quantities[:1]:
                return same.source
        if self.searches_left <= 0:
            return None
        self.searches_left -= max(1, len(value.quantities))
        best: Source | None = None
        for other in self.known.matches(value, as_origin=True):
            if other.source in ("user", "tool", "context"):
                return other.source
            best = min(best or other.source, other.source, key=_RANKS.index)
        if best:
            return best
        # Its digits are known, with another unit. The bare digits in a result's text would vouch for any.
        is_misread = bool(value.dimension) and any(other.dimension for other in self.known.by_key.get(value.key, ()))
        for text in self._shown(writer, time):
            if find_in(read(text).mentions, value, as_origin=True, by_unit=is_misread):
                return "context"
        if is_relayed:
            written = (message.text for call in self._calls[writer.span_id] for message in call.outputs or ())
            return None if any(find_in(read(text).mentions, value) for text in written) else "context"
        return None

    def _shown(self, visit: Visit, time: int) -> list[str]:
        """Newest first, and without its own words in this visit, which would vouch for anything."""
        texts = [visit.input or ""]
        for index, call in enumerate(self._calls[visit.span_id]):
            if call.start <= time:
                texts.append(call.system or "")
                texts += [message.text for message in call.inputs or () if not index or message.role != "assistant"]
        return [text for text in dict.fromkeys(reversed(self._results + texts)) if text]

    def _respell_ids(self, unfounded: list[TracedValue]) -> None:
        for value in unfounded:
            if not value.source and value.sort == "id":
                self.searches_left -= 1
                value.source = derivation(value, (), self._values[-_MOST_AT_HAND:])

    def _work_out(self, unfounded: list[TracedValue], message: list[TracedValue], writer: Visit) -> None:
        workable = [value for value in unfounded if not value.source and value.sort in _WORKABLE]
        if not workable:
            return
        prompt = next((call.system for call in self._calls[writer.span_id] if call.system), "")
        known = [*values_in(read(prompt)), *self._values[-_MOST_AT_HAND:]]
        self.has_left_out_origins |= any(value.quantities for value in self._values[:-_MOST_AT_HAND])
        self.has_left_out_values |= len(workable) > _MOST_DERIVED
        for value in workable[_MOST_DERIVED:]:
            value.source = "plausible"
        for _ in range(_ROUNDS):
            beside = [value for value in message if value.source not in (None, "invented") and not _is_guessed(value)]
            pending = [value for value in workable[:_MOST_DERIVED] if value.source != "derived"]
            self.searches_left -= _PER_DERIVATION * len(pending)
            for value in pending:
                is_vague = value.sort == "date" and self._has_vague_date
                value.source = derivation(value, beside, known) or value.source or ("plausible" if is_vague else None)
            if not any(value.source == "derived" for value in pending):
                break
        for source in ("derived", "plausible"):
            worked_out = ValueSet(value for value in workable if value.source == source)
            for value in workable:
                if value.source != "derived" and (same := next(worked_out.matches(value, as_origin=True), None)):
                    value.source = same.source

    def _would_have_found(self, value: TracedValue) -> bool:
        """A number may follow from rows that were not read, or that are too far back."""
        return self.searches_left > 0 and not ((self._unread or self.has_left_out_origins) and value.sort in NUMERIC)

    def _sees_all_of(self, visit: Visit) -> bool:
        calls = self._calls[visit.span_id]
        has_gaps = any(call.partial or call.unseen or call.inputs is None for call in calls)
        return self._is_whole and bool(calls) and not has_gaps


def _is_guessed(value: TracedValue) -> bool:
    """Two guesses would bear each other out."""
    return value.source == "plausible" and value.sort != "count"
