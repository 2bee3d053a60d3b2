"""A session's facts by field, and what becomes of each field at a handoff."""

from collections.abc import Iterable

from msgspec.structs import replace

from seamwatch.lineage.activity import Action
from seamwatch.lineage.crossings import Crossing, Followed
from seamwatch.lineage.matching import as_written, carries, stand_in
from seamwatch.lineage.state import Lineage
from seamwatch.model.fact import USER, Fact, Value
from seamwatch.model.observation import Visit
from seamwatch.text.mentions import Mentions
from seamwatch.text.parsed import Cell, Text, read, subjects
from seamwatch.text.structures import is_identifier
from seamwatch.text.tokens import Token, day_of

_FROM_USER = f"{USER}."
_MOST_ALTERNATIVES, _LONG_CODE = 20, 9
_TELLING = 3
"""A value with fewer digits than this is in many a text by chance."""

_Finding = tuple[Cell, tuple[str, ...]]
"""A value, and what it tells of."""


class FieldIndex:
    """Adds facts to a lineage, and follows them."""

    def __init__(self, lineage: Lineage) -> None:
        self._lineage = lineage
        self._by_field: dict[str, dict[Value, Fact]] = {}
        self._known: set[str] = set()
        self._named: set[Value] = set()
        self._index(lineage.facts)

    def learn_from_user(self, said: str, visit: Visit, span_id: str) -> None:
        text = read(said)
        cells = text.cells if text.is_structured else _numbered(text.cells)
        self._learn(USER, text, [(cell, ()) for cell in cells], visit, span_id)

    def learn_from_tool(self, action: Action) -> list[Fact]:
        """Gives the facts that it found out: a tool that repeats what it was given has found nothing out."""
        call, visit, result = action.call, action.visit, action.findings
        given = read(call.arguments or "").cells
        asked_about = tuple([cell.value.canonical for cell in given if is_identifier(cell.path, cell.value)])
        echoes = {_identity(cell) for cell in given}
        found = [(cell, () if _identity(cell) in echoes else about) for cell, about in subjects(result, asked_about)]
        facts = self._learn(call.tool, result, found, visit, call.span_id)
        if action.is_skimmed or call.partial or not result.is_read_whole:
            self._lineage.note_incomplete(call.tool, (cell.path for cell in result.skimmed.cells))
        elif call.tool not in self._lineage.incomplete:
            self._lineage.sources[call.tool] = call.visit
        return [fact for fact in facts if _identity(fact) not in echoes]

    def cross(self, crossing: Crossing, sender: Visit | None, scope: set[str]) -> None:
        """Follow the fields that the visits in `scope` found or, if it is empty, all."""
        is_captured = crossing.messages is not None
        fields, followed = self._fields(scope), {}
        if is_captured:
            # Before the sender's own facts are added, or a value that it altered would have an origin.
            sent = read(sender.output).mentions if sender and sender.output and not sender.partial else None
            followed = {name: self._fate(facts, crossing, sent) for name, facts in fields.items()}
            for name, facts in fields.items():
                followed[name].alternatives = len(facts)
        for name in dict.fromkeys(fact.field for fact in self._learn_from_output(sender)) if sender else ():
            fields[name] = [fact for fact in self._by_field[name].values() if not scope or fact.visit in scope]
            if is_captured:
                followed[name] = self._fate(fields[name], crossing, None)
        crossing.followed = list(followed.values())
        crossing.sources = [name for name, visit in self._lineage.sources.items() if not scope or visit in scope]
        kept = [name for name in fields if not is_captured or followed[name].fate in ("arrived", "unseen")]
        self._hold(crossing.handoff.receiver, kept)

    def _hold(self, agent: str, fields: Iterable[str]) -> None:
        held = self._lineage.held
        held[agent] = held.pop(agent, {})
        held[agent].update(dict.fromkeys(fields))

    def _index(self, facts: list[Fact]) -> None:
        for fact in facts:
            value = fact.value
            self._by_field.setdefault(fact.field, {})[value] = fact
            self._known.add(value.canonical)
            if fact.source != USER:
                self._named.add(value)
            if value.kind == "date":
                self._known.add(day_of(value.canonical))

    def _learn(self, source: str, text: Text, found: list[_Finding], visit: Visit, span_id: str) -> list[Fact]:
        origin = (visit.agent, visit.span_id, span_id, self._lineage.turns)
        distinct = {(cell.path, cell.value, about): cell for cell, about in found}
        facts = [
            Fact(source, path, value, *origin, about, _spelling(cell, text), cell.quantity, _written(cell, text))
            for (path, value, about), cell in distinct.items()
        ]
        self._lineage.facts += facts
        self._index(facts)
        self._hold(visit.agent, (fact.field for fact in facts))
        return facts

    def _learn_from_output(self, visit: Visit) -> list[Fact]:
        """A key of a structured answer is the agent's own fact, such as a decision, unless it repeats another."""
        if not visit.output or self._lineage.sources.get(visit.agent) == visit.span_id:
            return []
        if not (text := read(visit.output)).is_structured:
            return []
        prefix = f"{visit.agent}."
        taken = {name.rpartition(".")[2] for name in self._by_field if not name.startswith(prefix)}
        own: list[_Finding] = [
            (cell, ())
            for cell in text.cells
            if cell.path.rpartition(".")[2] not in taken
            and (cell.value.canonical not in self._known or prefix + cell.path in self._by_field)
        ]
        if not visit.partial and text.is_read_whole:
            self._lineage.sources[visit.agent] = visit.span_id
        return self._learn(visit.agent, text, own, visit, visit.span_id)

    def _fields(self, scope: set[str]) -> dict[str, list[Fact]]:
        """What the user said and a tool repeated is followed once, under the tool's name for it."""
        fields = {}
        for name, by_value in self._by_field.items():
            facts = [fact for fact in by_value.values() if fact.visit in scope] if scope else [*by_value.values()]
            if name.startswith(_FROM_USER):
                facts = [fact for fact in facts if not (fact.source == USER and fact.value in self._named)]
            if facts:
                fields[name] = facts
        return fields

    def _fate(self, facts: list[Fact], crossing: Crossing, sent: Mentions | None) -> Followed:
        received = crossing.mentions
        arrived = _carried(received, reversed(facts))
        if arrived and sent and sent is not received and not _carried(sent, reversed(facts)):
            # The history still shows the right value, but the sender's own word for it is wrong.
            instead = stand_in(sent, facts, self._is_explained)
            if instead and instead in received.flat:
                return Followed(arrived, "altered", instead, written=as_written(received, instead, arrived))
        if arrived and (mixed_up := self._mix_up(facts, arrived, sent or received)):
            return mixed_up
        if arrived or (arrived := _carried(read(crossing.prompt).mentions, facts) if crossing.prompt else None):
            return Followed(arrived, "arrived")
        if crossing.partial or self._lineage.may_lack_values_of(facts[-1]):
            return Followed(facts[-1], "unseen")
        inherited = facts[-1].field not in self._lineage.held.get(crossing.handoff.sender, ())
        instead = stand_in(received, facts, self._is_explained)
        written = instead and as_written(received, instead, facts[-1])
        return Followed(facts[-1], "altered" if instead else "missing", instead, inherited, written=written)

    def _mix_up(self, facts: list[Fact], arrived: Fact, text: Mentions) -> Followed | None:
        """A list's items are alternatives. The text names one of them, and gives it another's value."""
        spelling = arrived.value.canonical
        if len(facts) < 2 or not arrived.about or spelling not in text.readings or len(spelling.strip("0.")) < _TELLING:
            return None
        rows = [f for f in self._lineage.facts if f.span_id == arrived.span_id and f.path == arrived.path and f.about]
        names = [name for row in rows for name in set(row.about)]
        if not 1 < len(rows) <= _MOST_ALTERNATIVES:
            return None
        own = {name for name in names if names.count(name) == 1 and (name in text.readings or text.says(name))}
        chosen = [row for row in rows if not own.isdisjoint(row.about)]
        if len(chosen) != 1 or carries(text, chosen[0]):
            return None
        is_also_elsewhere = any(f.value == arrived.value and f.field != arrived.field for f in self._lineage.facts)
        if is_also_elsewhere:
            return None
        return Followed(chosen[0], "altered", spelling, written=text.written(text.by_reading[spelling][-1]))

    def _is_explained(self, token: Token) -> bool:
        return not self._known.isdisjoint(token.readings)


def _spelling(cell: Cell, text: Text) -> str:
    if not text.has_secrets:
        return cell.spelling
    written = cell.spelling.removeprefix(f"{cell.path.rpartition('.')[2]}: ")
    return cell.spelling.removesuffix(written) + text.without_secrets(written)


def _written(cell: Cell, text: Text) -> str:
    return cell.written and text.without_secrets(cell.written)


def _identity(found: Cell | Fact) -> tuple[Value, str]:
    return found.value, found.quantity.dimension if found.quantity else ""


def _carried(text: Mentions, facts: Iterable[Fact]) -> Fact | None:
    return next((fact for fact in facts if carries(text, fact) or _is_grouped(text, fact.value.canonical)), None)


def _is_grouped(text: Mentions, spelling: str) -> bool:
    """As a phone number or an IBAN is, with spaces."""
    return len(spelling) >= _LONG_CODE and not spelling.isalpha() and spelling.isalnum() and spelling in text.squashed


def _numbered(cells: Iterable[Cell]) -> Iterable[Cell]:
    """`date`, `date_2`: two dates in one request are two fields."""
    seen: dict[str, int] = {}
    for (path, _), cell in {(cell.path, cell.value): cell for cell in cells}.items():
        if sort := path.partition(".")[2]:
            seen[sort] = seen.get(sort, 0) + 1
            yield replace(cell, path=sort if seen[sort] == 1 else f"{sort}_{seen[sort]}", record=())
