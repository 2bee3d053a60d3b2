"""State: does a value that the user settled stay as it is, until the user changes it?

A value is settled by being used as a tool's argument. Which arguments are the same thing under other names, and
which of them stay put, is learned.
"""

from collections.abc import Iterable, Iterator
from typing import ClassVar, Literal

from msgspec import Struct

from seamwatch.grading.api import DecideContext, Grader
from seamwatch.grading.learning import Habit
from seamwatch.grading.view import TurnView
from seamwatch.lineage.activity import Action, Argument
from seamwatch.lineage.origins import mentions_key
from seamwatch.model.dimension import STATE
from seamwatch.model.fact import USER
from seamwatch.model.verdict import Verdict
from seamwatch.text.parsed import read

_MOST_SLOTS, _MOST_VALUES = 48, 8
_CHANGES_TO_LEARN = 4
"""Users seldom change their minds, so this must be learned from fewer sessions than the rest."""
_DECLARED, _NEWEST = "(declared)", "(newest)"
"""Anchors beside the slots and `USER`: what a contract holds stable, and the user's latest value of a sort."""

Reason = Literal["contradicted", "stale"]


class Slot(Struct, array_like=True):
    """What one argument of one tool last held."""

    kind: str
    sort: str
    keys: list[str]
    turn: int
    former: dict[str, int] = {}
    """What it held before, each with the turn in which the user changed it."""


class Memory(Struct, array_like=True):
    slots: dict[str, Slot] = {}
    stable: dict[str, Slot] = {}
    """By name, the fields that a contract declares stable."""


class Clash(Struct, array_like=True):
    anchor: str
    reason: Reason
    by_sender: bool
    """The agent's task had the wrong value, and not the right one."""


class Use(Struct, array_like=True, omit_defaults=True):
    slot: str
    agrees: list[str] = []
    clashes: list[Clash] = []
    looked_up: bool = False
    """The value is a tool's or is worked out, so this argument is not one that always takes the user's."""


class Call(Struct, array_like=True):
    agent: str
    span_id: str
    position: float
    sender: tuple[str, str, int] | None
    """Its agent, span and position."""
    uses: list[Use]


class Links(Struct):
    by_pair: dict[tuple[str, str], Habit] = {}


class _Given(Struct):
    """An argument's value, and what the user had to do with it."""

    argument: Argument
    kind: str
    key: str
    sort: str = ""
    """Empty unless the value is the user's, or follows from theirs."""
    last_said: int = 0


def observe(view: TurnView, memory: Memory) -> list[Call] | None:
    if not view.activity.actions:
        return None
    calls = _Review(view, memory).run()
    return calls or None


class _Review:
    def __init__(self, view: TurnView, memory: Memory) -> None:
        self.view, self.slots, self.stable = view, memory.slots, memory.stable
        self.provenance = view.activity.provenance
        self.turn = view.lineage.turns
        self.news = self.provenance.news_since(1) if self.turn > 1 else []
        """Only what the user says after the first turn can change anything."""
        self.in_use = {key for slot in self.slots.values() for key in (*slot.keys, *slot.former)}
        self.newest: dict[str, list[str]] = {}

    def run(self) -> list[Call]:
        actions = [(action, self._by_slot(action)) for action in self.view.activity.actions]
        # First, since of two parallel calls the one with the old value may well start before the one with the new.
        for _, by_slot in actions if self.slots else ():
            for name, values in by_slot.items():
                if name in self.slots:
                    self._note_change(name, values)
        calls = []
        for action, by_slot in actions:
            uses = [self._use(action, name, values) for name, values in by_slot.items()]
            for use in uses:
                if not use.clashes or all(clash.reason != "stale" for clash in use.clashes):
                    self._settle(use.slot, by_slot[use.slot])
            if self.view.declared.contracts:
                uses += self._declared(action)
            if uses := [use for use in uses if use.agrees or use.clashes or use.looked_up]:
                call, task = action.call, action.briefing
                sender = (task.handoff.sender, task.handoff.sender_visit, task.position) if task else None
                calls.append(Call(action.visit.agent, call.span_id, self.view.position(call.start), sender, uses))
        return calls

    def _given(self, argument: Argument) -> _Given:
        given, said = _Given(argument, argument.value.kind, argument.key), argument.statement
        if said:
            given.sort = said.sort if said.is_news or argument.source == USER else ""
            given.last_said = said.last
        elif given.kind == "name":
            given.last_said = self.provenance.turn_of_words(given.key)
            given.sort = "name" if given.last_said else ""
        elif given.kind == "date" and argument.source == "derived":
            given.sort = "date"
        return given

    def _may_have_changed(self, slot: Slot, given: _Given) -> bool:
        if slot.turn == self.turn:
            return False
        if given.last_said > slot.turn or (slot.kind == "date" and self.provenance.vague_turn > slot.turn):
            return True
        for news in reversed(self.news):
            if news.first <= slot.turn:
                break
            if slot.kind == "date" and news.sort in ("date", "duration"):
                return True
            if slot.kind != "date" and news.sort == slot.sort and news.could_change(slot.keys[0]):
                return True
        return False

    def _by_slot(self, action: Action) -> dict[str, list[_Given]]:
        by_slot: dict[str, list[_Given]] = {}
        for argument in action.arguments if not action.call.partial else ():
            if argument.value.kind in ("id", "date", "number", "name"):
                values = by_slot.setdefault(f"{action.call.tool}.{argument.path}", [])
                if len(values) < _MOST_VALUES:
                    values.append(self._given(argument))
                    self.in_use.add(argument.key)
        return by_slot

    def _note_change(self, name: str, values: list[_Given]) -> None:
        slot = self.slots[name]
        fresh = [given for given in values if given.sort and given.key not in slot.keys]
        if fresh and self._may_have_changed(slot, fresh[0]):
            keys = self.newest[name] = [given.key for given in values]
            changed = fresh[0].last_said if fresh[0].last_said > slot.turn else self.turn
            former = slot.former | dict.fromkeys(slot.keys, changed)
            slot.former = dict([item for item in former.items() if item[0] not in keys][-_MOST_VALUES:])

    def _settle(self, name: str, values: list[_Given]) -> None:
        settled = [given for given in values if given.sort]
        if settled and (name in self.slots or len(self.slots) < _MOST_SLOTS):
            former = self.slots[name].former if name in self.slots else {}
            keys = [given.key for given in settled]
            self.slots[name] = Slot(settled[0].kind, settled[0].sort, keys, self.turn, former)

    def _use(self, action: Action, name: str, values: list[_Given]) -> Use:
        use = Use(name)
        for given in values:
            kind, key = given.kind, given.key
            for anchor, slot in self.slots.items():
                if slot.kind != kind:
                    continue
                right = self.newest.get(anchor, slot.keys)
                if key in slot.former and given.last_said <= slot.former[key]:
                    use.clashes.append(_clash(anchor, "stale", action, key, right))
                elif key in slot.keys:
                    use.agrees.append(anchor)
                elif key not in right and not self._may_have_changed(slot, given):
                    use.clashes.append(_clash(anchor, "contradicted", action, key, right))
            if kind != "name" and given.argument.source is not None:
                self._compare_with_user(use, action, given)
        return use

    def _compare_with_user(self, use: Use, action: Action, given: _Given) -> None:
        """For a value that no earlier call has used, or a change that none has taken up."""
        said, source = given.argument.statement, given.argument.source
        if said or given.sort:
            use.agrees.append(USER)
        elif source != "invented" and (len(given.key) > 2 or any(news.sort == "number" for news in self.news)):
            use.looked_up = True
        elif self.provenance.has_said(given.kind):
            use.clashes.append(_clash(USER, "contradicted", action, given.key, []))
        if not (said and (alike := [news for news in self.news if news.sort == said.sort])):
            return
        statements = self.provenance.statements.values()
        used_since = [other.first for other in statements if other.sort == said.sort and other.key in self.in_use]
        if said.is_news and used_since and min(used_since) < said.first:
            use.agrees.append(_NEWEST)
        for newer in alike:
            is_newer = newer.first > said.first and newer.first >= said.last
            if is_newer and newer.key not in self.in_use and newer.could_change(said.key):
                has_one_rival = sum(first < newer.first for first in used_since) == 1
                if has_one_rival or said.last == newer.first:
                    use.clashes.append(_clash(_NEWEST, "stale", action, given.key, [newer.key]))

    def _declared(self, action: Action) -> Iterator[Use]:
        """A declared field is held against its last value under that name, in any tool's arguments or result."""
        declared = self.view.declared
        if not any(contract.stable for contract in declared.contracts):
            return
        cells = read(action.call.result).cells if action.call.result and action.trouble is None else []
        results = [
            Argument(cell.path, cell.value, "tool", False, self.provenance.statement(cell.value)) for cell in cells
        ]
        for argument in (*action.arguments, *results):
            field, name = f"{action.call.tool}.{argument.path}", argument.name
            if not (declared.is_stable(field) or declared.is_stable(f"{USER}.{name}")):
                continue
            given, slot = self._given(argument), self.stable.get(name)
            if slot and given.key not in slot.keys and not self._may_have_changed(slot, given):
                reason: Reason = "stale" if given.key in slot.former else "contradicted"
                yield Use(field, clashes=[_clash(_DECLARED, reason, action, given.key, slot.keys)])
            elif slot or len(self.stable) < _MOST_SLOTS:
                former = slot.former if slot else {}
                if slot and given.key not in slot.keys:
                    former = dict.fromkeys(slot.keys, self.turn)
                self.stable[name] = Slot(given.kind, given.sort, [given.key], self.turn, former)
                yield Use(field, agrees=[_DECLARED])


def _clash(anchor: str, reason: Reason, action: Action, wrong: str, right: list[str]) -> Clash:
    brief = action.brief
    told = bool(brief and mentions_key(brief, wrong) and not any(mentions_key(brief, key) for key in right))
    return Clash(anchor, reason, told)


def decide(calls: list[Call], links: Links, context: DecideContext) -> list[Verdict]:
    verdicts: dict[tuple[str, str], Verdict] = {}
    for call in calls:
        for use in call.uses:
            key = (call.agent, use.slot)
            firm = use.clashes and [clash for clash in use.clashes if _is_firm(links, use.slot, clash.anchor)]
            if firm and not (key in verdicts and verdicts[key].outcome == "fail"):
                verdicts[key] = _failure(call, use.slot, firm)
            elif key not in verdicts and any(_is_firm(links, use.slot, anchor) for anchor in use.agrees):
                verdicts[key] = Verdict("state", None, *key, "pass", None, call.agent, call.span_id, call.position)
    _learn([use for call in calls for use in call.uses], links, context)
    return list(verdicts.values())


def _learn(uses: list[Use], links: Links, context: DecideContext) -> None:
    """Once a turn for each pair, however often its tool was called."""
    lessons = {(use.slot, anchor): True for use in uses for anchor in use.agrees}
    for use in uses:
        for clash in use.clashes:
            lessons[use.slot, clash.anchor] = False
        if use.looked_up:
            lessons[use.slot, USER] = False
    for pair, held in lessons.items():
        if pair[1] == _NEWEST:
            context.habit(links.by_pair, pair).note(held, min(context.enough, _CHANGES_TO_LEARN))
        elif pair[1] != _DECLARED and (held or pair in links.by_pair):
            context.habit(links.by_pair, pair).note(held, context.enough)


def _is_firm(links: Links, slot: str, anchor: str) -> bool:
    habit = links.by_pair.get((slot, anchor))
    return habit.is_firm if habit else anchor == _DECLARED


def _failure(call: Call, slot: str, clashes: list[Clash]) -> Verdict:
    clash = min(clashes, key=lambda clash: (clash.reason != "stale", clash.anchor == USER))
    where = (call.agent, call.span_id, call.position)
    if clash.by_sender and call.sender:
        where = (call.sender[0], call.sender[1], call.sender[2] + 0.2)
    return Verdict("state", None, call.agent, slot, "fail", clash.reason, *where)


def _sample_key(calls: list[Call]) -> object:
    clashes = [(use.slot, clash) for call in calls for use in call.uses for clash in use.clashes]
    return sorted({(slot, clash.reason) for slot, clash in clashes if clash.anchor in (USER, slot)})


class SettledValuesGrader(Grader[list[Call], Memory, Links]):
    name = "state"
    dimensions = (STATE,)
    reasons: ClassVar = {
        "contradicted": "it differs from what was settled earlier, and the user has not changed it",
        "stale": "the user has since changed it, and this is the old value",
    }

    def observe(self, view: TurnView, memory: Memory) -> list[Call] | None:
        return observe(view, memory)

    def decide(self, evidence: list[Call], learned: Links, context: DecideContext) -> Iterable[Verdict]:
        return decide(evidence, learned, context)

    def sample_key(self, evidence: list[Call]) -> object:
        return _sample_key(evidence)
