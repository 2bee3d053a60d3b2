"""Noticing that a tool's values have changed under the same shape: another scale, or a new vocabulary."""

import math
from functools import lru_cache

from msgspec import Struct

from seamwatch.model.change import VALUES, Fingerprint, Part, Reading
from seamwatch.primitives.digest import digest
from seamwatch.primitives.room import Door, Table, is_roomy, putting_out_of

_LEARNED_FROM = 100
_MAX_VOCABULARY = 12
_MAX_FIELDS = 500
_POWERS = (-3, -2, -1, 1, 2, 3)
_CERTAINTY = 6.0
"""The bound on a field's log likelihood ratio for a new scale, which carries over from one session to the next."""


class _Field(Struct, omit_defaults=True):
    """The usual scale or vocabulary of one field of a tool's result, learned from its first values."""

    seen: int = 0
    total: float = 0.0
    squares: float = 0.0
    lowest: float = math.inf
    highest: float = -math.inf
    words: list[str] = []
    power: int = 0
    """The shift, in powers of ten, that has best fitted the recent values."""
    evidence: float = -_CERTAINTY

    def oddity(self, value: float | str) -> str | None:
        self.seen += 1
        if self.seen > _LEARNED_FROM:
            return self._new_word(value) if isinstance(value, str) else self._new_scale(value)
        if not isinstance(value, str):
            self.total, self.squares = self.total + value, self.squares + value * value
            self.lowest, self.highest = min(self.lowest, value), max(self.highest, value)
        elif value not in self.words and len(self.words) <= _MAX_VOCABULARY:
            self.words.append(value)
        return None

    def _new_word(self, word: str) -> str | None:
        is_vocabulary = 0 < len(self.words) <= _MAX_VOCABULARY
        return "has a value that it never had" if is_vocabulary and word not in self.words else None

    def _new_scale(self, power_of_ten: float) -> str | None:
        mean = self.total / _LEARNED_FROM
        spread = max(0.2, math.sqrt(max(0.0, self.squares / _LEARNED_FROM - mean * mean)))
        offset = power_of_ten - mean
        distinct = [power for power in _POWERS if abs(power) >= 3 * spread]
        if self.words or not distinct:
            return None
        if self.evidence <= 0:
            self.power = min(distinct, key=lambda power: abs(offset - power))
        # Amounts are skewed, so one odd value is never proof, and one within the learned range adds no evidence.
        most = 0 if self.lowest <= power_of_ten <= self.highest else _CERTAINTY * 0.8
        self.evidence += min((offset**2 - (offset - self.power) ** 2) / (2 * spread**2), most)
        self.evidence = max(-_CERTAINTY, min(self.evidence, _CERTAINTY))
        return f"is on a much {'larger' if self.power > 0 else 'smaller'} scale" if self.evidence > 0 else None


class ToolValues(Struct):
    """What is usual for each field of each tool's results in a pipeline."""

    fields: dict[tuple[str, str], _Field] = {}

    def fingerprints(self, readings: list[Reading], door: Door) -> list[Fingerprint]:
        """A fingerprint per tool that lists its unusual fields, so that the ledger tracks them like any other part."""
        oddities: dict[tuple[str, str], list[str]] = {}
        table = Table("tool_fields", _MAX_FIELDS, self.fields, putting_out_of(self.fields))
        has_room = is_roomy(self.fields, _MAX_FIELDS, len(readings))
        for reading in readings:
            found = oddities.setdefault((reading.agent, reading.tool), [])
            key = (reading.tool, reading.path)
            if not (has_room or door.admits(table, key)):
                continue
            field = self.fields.get(key) or self.fields.setdefault(key, _Field())
            if oddity := field.oddity(reading.value):
                found.append(f"`{reading.path}` {oddity}")
        return [_fingerprint(agent, tool, ", ".join(found)) for (agent, tool), found in oddities.items()]


@lru_cache(maxsize=256)
def _fingerprint(agent: str, tool: str, oddities: str) -> Fingerprint:
    text = oddities or "all are as usual"
    return Fingerprint(Part("tool", agent, VALUES, tool), digest(text), text)
