"""State: does a value that the user settled stay as it is, until the user changes it?

A value is settled by being used as a tool's argument. Which arguments are the same thing under other names, and
which of them stay put, is learned.
"""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from seamwatch.contracts.declared import declared
from seamwatch.contracts.habits import Habit
from seamwatch.facts.text import read
from seamwatch.graders.base import Bench, Grader, Scene
from seamwatch.model.fact import USER
from seamwatch.model.verdict import Verdict
from seamwatch.sessions.account import Action, Argument
from seamwatch.sessions.provenance import Provenance, mentions_key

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


class Memory(Struct):
    slots: dict[str, Slot] = {}
    stable: dict[str, Slot] = {}
    """By name, the fields that a contract declares stable."""


class Clash(Struct, array_like=True):
    anchor: str
    reason: Reason
    by_sender: bool
    """The agent's task had the wrong value, and not the right one."""


class Use(Struct, array_like=True):
    agent: str
    slot: str
    span_id: str
    position: float
    sender: tuple[str, str, int] | None
    """Its agent, span and position."""
    agrees: list[str]
    clashes: list[Clash]
    looked_up: bool = False
    """The value is a tool's or is worked out, so this argument is not one that always takes the user's."""


class Links(Struct):
    by_pair: dict[tuple[str, str], Habit] = {}


def observe(scene: Scene) -> list[Use] | None:
    if not scene.account.actions:
        return None
    with scene.memory("state", Memory) as memory:
        return _Review(scene, memory).run() or None


class _Review:
    def __init__(self, scene: Scene, memory: Memory) -> None:
        self.scene, self.slots, self.stable = scene, memory.slots, memory.stable
        self.provenance: Provenance = scene.account.provenance
        self.turn = scene.lineage.turns
        self.in_use = {key for slot in self.slots.values() for key in (*slot.keys, *slot.former)}
        self.newest: dict[str, list[str]] = {}

    def run(self) -> list[Use]:
        calls = [(action, _by_slot(action)) for action in self.scene.account.actions]
        # First, since of two parallel calls the one with the old value may well start before the one with the new.
        for _, by_slot in calls:
            for name, arguments in by_slot.items():
                self._note_change(name, arguments)
        uses = []
        for action, by_slot in calls:
            found = {name: self._use(action, name, arguments) for name, arguments in by_slot.items()}
            for name, arguments in by_slot.items():
                if all(clash.reason != "stale" for clash in found[name].clashes):
                    self._settle(name, arguments)
            uses += [
                use for use in (*found.values(), *self._declared(action)) if use.agrees or use.clashes or use.looked_up
            ]
        return uses

    def _sort(self, argument: Argument) -> str:
        """Empty unless the value is the user's, or follows from theirs."""
        if argument.statement:
            return argument.statement.sort if argument.statement.is_news or argument.source == USER else ""
        if argument.value.kind == "name":
            return "name" if self.provenance.turn_of_words(argument.key) else ""
        return "date" if argument.value.kind == "date" and argument.source == "derived" else ""

    def _last_said(self, argument: Argument) -> int:
        if argument.value.kind == "name":
            return self.provenance.turn_of_words(argument.key)
        return argument.statement.last if argument.statement else 0

    def _may_have_changed(self, slot: Slot, argument: Argument) -> bool:
        if self._last_said(argument) > slot.turn:
            return True
        if slot.kind == "date":
            is_vague = self.provenance.vague_turn > slot.turn
            return is_vague or bool(self.provenance.news_since(slot.turn, ("date", "duration")))
        return any(news.could_change(slot.keys[0]) for news in self.provenance.news_since(slot.turn, (slot.sort,)))

    def _note_change(self, name: str, arguments: list[Argument]) -> None:
        keys = [argument.key for argument in arguments]
        self.in_use.update(keys)
        slot = self.slots.get(name)
        fresh = [argument for argument in arguments if slot and argument.key not in slot.keys and self._sort(argument)]
        if slot and fresh and self._may_have_changed(slot, fresh[0]):
            changed = self._last_said(fresh[0]) or self.turn
            former = slot.former | dict.fromkeys(slot.keys, changed if changed > slot.turn else self.turn)
            slot.former = dict([item for item in former.items() if item[0] not in keys][-_MOST_VALUES:])
            self.newest[name] = keys

    def _settle(self, name: str, arguments: list[Argument]) -> None:
        settled = [argument for argument in arguments if self._sort(argument)]
        if settled and (name in self.slots or len(self.slots) < _MOST_SLOTS):
            former = self.slots[name].former if name in self.slots else {}
            keys = [argument.key for argument in settled]
            self.slots[name] = Slot(settled[0].value.kind, self._sort(settled[0]), keys, self.turn, former)

    def _use(self, action: Action, name: str, arguments: list[Argument]) -> Use:
        use = self._blank(action, name)
        for argument in arguments:
            for anchor, slot in self.slots.items():
                if slot.kind == argument.value.kind:
                    self._compare(use, action, argument, anchor, slot)
            self._compare_with_user(use, action, argument)
        return use

    def _compare(self, use: Use, action: Action, argument: Argument, anchor: str, slot: Slot) -> None:
        right = self.newest.get(anchor, slot.keys)
        if argument.key in slot.former and self._last_said(argument) <= slot.former[argument.key]:
            use.clashes.append(_clash(anchor, "stale", action, argument, right))
        elif argument.key in slot.keys:
            use.agrees.append(anchor)
        elif argument.key not in right and not self._may_have_changed(slot, argument):
            use.clashes.append(_clash(anchor, "contradicted", action, argument, right))

    def _compare_with_user(self, use: Use, action: Action, argument: Argument) -> None:
        """For a value that no earlier call has used, or a change that none has taken up."""
        said, kind = argument.statement, argument.value.kind
        if kind == "name" or argument.source is None:
            return
        if said or self._sort(argument):
            use.agrees.append(USER)
        elif argument.source != "invented" and (len(argument.key) > 2 or self.provenance.news_since(1, ("number",))):
            use.looked_up = True
        elif self.provenance.has_said(kind):
            use.clashes.append(_clash(USER, "contradicted", action, argument, []))
        if not said:
            return
        alike = [other for other in self.provenance.statements.values() if other.sort == said.sort]
        if said.is_news and any(other.first < said.first and other.key in self.in_use for other in alike):
            use.agrees.append(_NEWEST)
        for newer in self.provenance.news_since(max(said.first, said.last - 1), (said.sort,)):
            rivals = [other for other in alike if other.first < newer.first and other.key in self.in_use]
            if (
                newer.key not in self.in_use
                and newer.could_change(said.key)
                and (len(rivals) == 1 or said.last == newer.first)
            ):
                use.clashes.append(_clash(_NEWEST, "stale", action, argument, [newer.key]))

    def _declared(self, action: Action) -> Iterator[Use]:
        """A declared field is held against its last value under that name, in any tool's arguments or result."""
        contracts = declared(self.scene.rules, self.scene.pipeline.name)
        if not any(contract.stable for contract in contracts.contracts):
            return
        cells = read(action.call.result).cells if action.call.result and action.trouble is None else []
        results = [
            Argument(cell.path, cell.value, "tool", False, self.provenance.statement(cell.value)) for cell in cells
        ]
        for argument in (*action.arguments, *results):
            field, name = f"{action.call.tool}.{argument.path}", argument.name
            if not (contracts.is_stable(field) or contracts.is_stable(f"{USER}.{name}")):
                continue
            use, slot = self._blank(action, field), self.stable.get(name)
            if slot and argument.key not in slot.keys and not self._may_have_changed(slot, argument):
                reason: Reason = "stale" if argument.key in slot.former else "contradicted"
                use.clashes.append(_clash(_DECLARED, reason, action, argument, slot.keys))
            elif slot or len(self.stable) < _MOST_SLOTS:
                use.agrees.append(_DECLARED)
                former = dict.fromkeys(slot.keys, self.turn) if slot and argument.key not in slot.keys else None
                held = (argument.value.kind, self._sort(argument), [argument.key])
                self.stable[name] = Slot(*held, self.turn, former or (slot.former if slot else {}))
            yield use

    def _blank(self, action: Action, name: str) -> Use:
        call, crossing = action.call, action.briefing
        sender = (crossing.handoff.sender, crossing.handoff.sender_visit, crossing.position) if crossing else None
        return Use(action.visit.agent, name, call.span_id, self.scene.position(call.start), sender, [], [])


def _by_slot(action: Action) -> dict[str, list[Argument]]:
    by_slot: dict[str, list[Argument]] = {}
    for argument in action.arguments if not action.call.partial else ():
        if argument.value.kind in ("id", "date", "number", "name"):
            by_slot.setdefault(f"{action.call.tool}.{argument.path}", []).append(argument)
    return {name: arguments[:_MOST_VALUES] for name, arguments in by_slot.items()}


def _clash(anchor: str, reason: Reason, action: Action, argument: Argument, right: list[str]) -> Clash:
    brief = action.brief
    told = bool(brief and mentions_key(brief, argument.key) and not any(mentions_key(brief, key) for key in right))
    return Clash(anchor, reason, told)


def decide(uses: list[Use], links: Links, bench: Bench) -> Iterator[Verdict]:
    verdicts: dict[tuple[str, str], Verdict] = {}
    for use in uses:
        firm = [clash for clash in use.clashes if _is_firm(links, use.slot, clash.anchor)]
        key = (use.agent, use.slot)
        if firm and not (key in verdicts and verdicts[key].outcome == "fail"):
            verdicts[key] = _failure(use, min(firm, key=lambda clash: (clash.reason != "stale", clash.anchor == USER)))
        elif any(_is_firm(links, use.slot, anchor) for anchor in use.agrees):
            verdicts.setdefault(key, Verdict("state", None, *key, "pass", None, use.agent, use.span_id, use.position))
    _learn(uses, links, bench)
    return iter(verdicts.values())


def _learn(uses: list[Use], links: Links, bench: Bench) -> None:
    """Once a turn for each pair, however often its tool was called."""
    lessons = {(use.slot, anchor): True for use in uses for anchor in use.agrees}
    lessons |= {(use.slot, clash.anchor): False for use in uses for clash in use.clashes}
    lessons |= {(use.slot, USER): False for use in uses if use.looked_up}
    enough = bench.rules.learning.sessions
    for (slot, anchor), held in lessons.items():
        if anchor == _NEWEST:
            bench.habit(links.by_pair, (slot, anchor)).note(held, min(enough, _CHANGES_TO_LEARN))
        elif anchor != _DECLARED and (held or (slot, anchor) in links.by_pair):
            bench.habit(links.by_pair, (slot, anchor)).note(held, enough)


def _is_firm(links: Links, slot: str, anchor: str) -> bool:
    return anchor == _DECLARED or ((slot, anchor) in links.by_pair and links.by_pair[slot, anchor].is_firm)


def _failure(use: Use, clash: Clash) -> Verdict:
    where = (use.agent, use.span_id, use.position)
    if clash.by_sender and use.sender:
        where = (use.sender[0], use.sender[1], use.sender[2] + 0.2)
    return Verdict("state", None, use.agent, use.slot, "fail", clash.reason, *where)


def _gist(uses: list[Use]) -> object:
    return sorted(
        {(use.slot, clash.reason) for use in uses for clash in use.clashes if clash.anchor in (USER, use.slot)}
    )


GRADER = Grader("state", list[Use], Links, observe, decide, _gist)
