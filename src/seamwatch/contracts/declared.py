"""Looking up what the config declares for one pipeline. A declaration wins over anything learned."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from seamwatch.config.assertions import Assertion
from seamwatch.config.contracts import Contract, EdgeContract
from seamwatch.config.expressions import Bindings
from seamwatch.config.patterns import is_among, is_named, names_field
from seamwatch.config.rules import Rules
from seamwatch.contracts import canary
from seamwatch.model.fact import Fact, Value

CONFIG = "config"
"""The source of a quote of what was declared. It has no span."""


@dataclass(frozen=True, slots=True)
class Declared:
    """The contracts that fit a pipeline, in the order written."""

    contracts: tuple[Contract, ...]

    @property
    def intent(self) -> str:
        return next((contract.intent for contract in self.contracts if contract.intent), "")

    def edge(self, sender: str, receiver: str) -> EdgeContract | None:
        for contract in self.contracts:
            for edge in contract.edges:
                if is_named(sender, edge.sender) and is_named(receiver, edge.receiver):
                    return edge
        return None

    def needs(self, sender: str, receiver: str) -> tuple[str, ...] | None:
        """The edge's declared `needs`, to match with `names_field`. None if the learned fields apply."""
        edge = self.edge(sender, receiver)
        return edge.needs if edge else None

    def is_stable(self, field: str) -> bool:
        return any(names_field(entry, field) for contract in self.contracts for entry in contract.stable)

    def receivers(self, sender: str, request: str | None, facts: Iterable[Fact]) -> tuple[str, ...] | None:
        """Patterns for whom `sender` may hand this request to. None if no route applies, or that cannot be told."""
        bindings = None
        for route in (route for contract in self.contracts for route in contract.routes):
            if not is_named(sender, route.sender):
                continue
            if route.when is None:
                return route.receivers
            bindings = bindings or Bindings("route", {"request": request, "facts": fact_values(facts)})
            if (applies := bindings.holds(route.when)) is not False:
                return route.receivers if applies else None
        return None


_NOTHING = Declared(())
_BUILT_IN = Declared((canary.CONTRACT,))


def declared(rules: Rules, pipeline: str) -> Declared:
    if pipeline == canary.PIPELINE:
        return _BUILT_IN
    if not rules.contracts:
        return _NOTHING
    return Declared(tuple(contract for contract in rules.contracts if is_named(pipeline, contract.pipeline)))


def assertions_for(rules: Rules, pipeline: str) -> list[Assertion]:
    if pipeline == canary.PIPELINE or not rules.assertions:
        return []
    return [assertion for assertion in rules.assertions if is_among(pipeline, assertion.pipelines)]


def fact_values(facts: Iterable[Fact]) -> dict[str, Any]:
    """CEL's `facts`: each field's latest value, under its whole name and under its last part."""
    return {name: _plain(fact.value) for fact in facts for name in (fact.field, fact.name)}


def _plain(value: Value) -> str | float | bool:
    if value.kind == "number":
        try:
            return float(value.canonical)
        except ValueError:
            return value.canonical
    return value.canonical == "true" if value.kind == "flag" else value.shown
