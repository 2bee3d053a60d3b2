"""Typed values, where they came from, and what became of them."""

from typing import Literal

from msgspec import Struct

from seamwatch.model.quantity import Quantity

USER = "user"

FactKind = Literal["id", "number", "date", "currency", "name", "flag"]

Fate = Literal["arrived", "altered", "missing", "unseen"]
"""`unseen` means not found in an input that was itself incomplete."""


class Value(Struct, frozen=True, array_like=True, gc=False):
    """A typed value in normal form: `$50,500`, `50500 USD` and `50500.0` have the same `canonical` spelling."""

    kind: FactKind
    canonical: str

    @property
    def shown(self) -> str:
        is_code = self.kind in ("id", "currency") and self.canonical.isalnum()
        return self.canonical.upper() if is_code else self.canonical


class Fact(Struct, frozen=True, array_like=True, gc=False):
    """A value with its origin: the user, a field of a tool's result, or a key of an agent's answer."""

    source: str
    """A tool, an agent or `USER`."""
    path: str
    value: Value
    agent: str
    """The agent that learned it first."""
    visit: str
    span_id: str
    turn: int = 0
    about: tuple[str, ...] = ()
    """The ids and names of the entity that the value describes."""
    spelling: str = ""
    """The value as its source wrote it, with its key or the words around it."""
    quantity: Quantity | None = None
    written: str = ""
    """The value alone as its source wrote it, unless that is what `spelling` has after the key."""

    @property
    def shown(self) -> str:
        """For people, who will search the source for it."""
        return self.written or self.spelling.removeprefix(f"{self.name}: ") or self.value.shown

    @property
    def field(self) -> str:
        return f"{self.source}.{self.path}"

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]
