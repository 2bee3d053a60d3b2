"""What the config demands of a candidate, with or without a baseline."""

from collections.abc import Iterator
from math import ceil

from seamwatch.config.assertions import Assertion
from seamwatch.config.patterns import is_named, names_field
from seamwatch.config.rules import Rules
from seamwatch.contracts.declared import Declared, assertions_for, declared
from seamwatch.lab.document import title
from seamwatch.lab.gate.result import GateFinding, Rule, Status
from seamwatch.lab.gate.tally import Answers, RunTally, counts
from seamwatch.lab.gate.wording import example, trouble
from seamwatch.model.verdict import Check
from seamwatch.primitives.phrases import many


def assertion_findings(tally: RunTally, rules: Rules, pipeline: str) -> Iterator[GateFinding]:
    for assertion in assertions_for(rules, pipeline):
        check = Check("assertion", None, None, assertion.id)
        if judged := _decide(assertion, tally.answers.get(check) or Answers(), len(tally.candidate)):
            rule: Rule = "zero_tolerance" if assertion.target == 1 else "target"
            yield GateFinding(status=judged[0], rule=rule, check=check, message=f"{title(check)} {judged[1]}")


def _decide(assertion: Assertion, answers: Answers, runs: int) -> tuple[Status, str] | None:
    counted, target = counts(answers.candidate), f"{assertion.target * 100:g}%"
    blocks = assertion.target == 1 or "block" in assertion.action
    demand = f" {assertion.description}" if assertion.description else ""
    if counted.failed and assertion.target == 1:
        return "fail", f"{trouble(answers)}, and tolerates none.{demand}{example(answers)}"
    if counted.sessions and counted.passed / counted.sessions < assertion.target:
        under = f"{trouble(answers)}, which is under its target of {target}"
        return ("fail", f"{under}.{demand}{example(answers)}") if blocks else ("pass", f"{under}. It does not block.")
    if not blocks:
        return None
    if counted.sessions * 2 < runs:
        return "inconclusive", f"could not be told in {runs - counted.sessions:,} of {many(runs, 'run')}."
    if assertion.target < 1 and counted.sessions < (needed := ceil(round(1 / (1 - assertion.target), 6))):
        return "inconclusive", f"held, but {many(counted.sessions, 'run')} cannot show {target}: that takes {needed:,}."
    return None


def contract_findings(tally: RunTally, rules: Rules, pipeline: str, known_to_slip: set[Check]) -> Iterator[GateFinding]:
    """A failure for each broken contract clause, except those with earlier violations, whose rate is compared."""
    contracts = declared(rules, pipeline)
    for check, answers in tally.answers.items():
        slips = check in known_to_slip or any(answers.baseline.values())
        if answers.failures and not slips and _is_declared(check, contracts):
            message = f"{title(check)} {trouble(answers)}, which breaks its contract.{example(answers)}"
            yield GateFinding(status="fail", rule="contract", check=check, message=message)


def _is_declared(check: Check, contracts: Declared) -> bool:
    sender, field = check.sender or "", check.field or ""
    if check.dimension == "payload" and (edge := contracts.edge(sender, check.receiver or "")):
        clauses = {"json_schema", *(f"rule.{n}" for n in edge.rules), *(f"vocabulary.{n}" for n in edge.vocabularies)}
        return field in clauses or any(names_field(entry, field) for entry in edge.needs or ())
    if check.dimension == "routing" and not check.receiver:
        return any(is_named(sender, route.sender) for contract in contracts.contracts for route in contract.routes)
    return check.dimension == "state" and contracts.is_stable(field)
