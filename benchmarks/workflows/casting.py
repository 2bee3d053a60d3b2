"""Two ways for a script to draw a session's hard cases and its wording. A script may also bring its own."""

import re
from random import Random
from typing import Any

from benchmarks.workflows.recorder import Run

_CHOICE = re.compile(r"<([^<>]*)>")
_SENTENCE_START = re.compile(r"(?:^|[.!?] |\n(?:- )?)[a-z]")


class _Session:
    """A subclass sets these."""

    run: Run
    rng: Random
    fault: str | None
    words: dict[str, Any]

    def _choose(self, text: str) -> str:
        return _CHOICE.sub(lambda found: self.rng.choice(found[1].split("|")), text)


class Planned(_Session):
    """Its hard cases are drawn at the start."""

    cases: list[str]

    def say(self, *variants: str, **values: Any) -> str:
        """Picks a variant, settles each <this|that> in it, and fills in the values."""
        return self._choose(self.rng.choice(variants)).format(**self.words | values)

    def meets(self, case: str) -> bool:
        if case in self.cases and not self.fault:
            self.run.tag(case)
        return case in self.cases

    def code(self, prefix: str, digits: int) -> str:
        return f"{prefix}{self.rng.randrange(10 ** (digits - 1), 10**digits)}"


class Improvised(_Session):
    """Its hard cases are drawn as it comes to them."""

    def chance(self, share: float, *faults: str) -> bool:
        return self.rng.random() < share or self.fault in faults

    def hard(self, tag: str, share: float, fault: str = "") -> bool:
        """Draws a hard case, which `fault` always needs and then mishandles."""
        happens = self.chance(share, fault)
        if happens and self.fault != fault:
            self.run.tag(tag)
        return happens

    def spin(self, text: str) -> str:
        """Picks one alternative from each <a|b>, innermost first."""
        while _CHOICE.search(text):
            text = self._choose(text)
        return text

    def say(self, *parts: str, **values: Any) -> str:
        text = self.spin(" ".join(parts).format(**self.words, **values))
        text = re.sub(r" *\n *", "\n", re.sub(" +", " ", text)).strip()
        return _SENTENCE_START.sub(lambda found: found[0].upper(), text)
