"""What one visit has been shown so far, read only as far as a question needs."""

from collections.abc import Iterable, Sequence

from seamwatch.model.observation import ModelCall
from seamwatch.text.parsed import read

_SHORTEST_PART = 4


class Shown:
    def __init__(self, texts: Iterable[str], calls: Sequence[ModelCall] = ()) -> None:
        self.unread = list(texts)
        self._calls, self._calls_seen = calls, 0
        self._keys: set[str] = set()
        self._ids = ""

    def catch_up(self, now: int) -> None:
        """Take in its model calls' inputs, but for its own words in this visit, which would vouch for anything."""
        while self._calls_seen < len(self._calls) and (call := self._calls[self._calls_seen]).start <= now:
            if call.system and not (self._calls_seen and call.system == self._calls[self._calls_seen - 1].system):
                self.unread.append(call.system)
            self.unread += [m.text for m in call.inputs or () if not self._calls_seen or m.role != "assistant"]
            self._calls_seen += 1

    def find(self, keys: Sequence[str]) -> str | None:
        """One of the keys that it has met. A part of an id will do: its last digits, or the name in an address."""
        known, ids = self._keys, self._ids
        while True:
            for key in keys:
                if key in known or (len(key) >= _SHORTEST_PART and key in ids):
                    return key
            if not self.unread:
                return None
            mentions = read(self.unread.pop()).mentions
            ids = "".join([f"{token.readings[0]} " for token in mentions.tokens if token.kind == "id"])
            known.update(mentions.readings, mentions.days)
            self._ids += ids
