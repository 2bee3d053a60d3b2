"""The gate's rules, put together."""

from collections.abc import Iterator, Sequence

from seamwatch.config.rules import Rules
from seamwatch.contracts.declared import assertions_for, declared
from seamwatch.diagnostics.coverage import EdgeCoverage, edge_coverage, undecided_checks
from seamwatch.lab.document import title
from seamwatch.lab.gate.case_checks import AskedCase, CaseChecks
from seamwatch.lab.gate.cases import case_findings
from seamwatch.lab.gate.changes import changes
from seamwatch.lab.gate.compare import Compared
from seamwatch.lab.gate.declared import assertion_findings, contract_findings
from seamwatch.lab.gate.divergence import divergences
from seamwatch.lab.gate.fault_habits import fault_habits
from seamwatch.lab.gate.judged import ask_judge, unjudged_findings
from seamwatch.lab.gate.needed_fields import NeededFields
from seamwatch.lab.gate.result import GateFinding, GateResult, PipelineResult, worst
from seamwatch.lab.gate.tally import Answers, RunTally
from seamwatch.lab.recordings import Recording, Recordings
from seamwatch.model.dimension import ASSERTION, SCORE
from seamwatch.model.regression import RegressionCase
from seamwatch.primitives.errors import UnusableInput
from seamwatch.primitives.phrases import many, some
from seamwatch.runtime.batch import Judge

_ORDER = {"fail": 0, "inconclusive": 1, "pass": 2}


def decide(
    candidate: Recordings,
    baseline: Recordings | None,
    rules: Rules,
    cases: Sequence[RegressionCase] = (),
    last: int | None = None,
    judge: Judge | None = None,
) -> GateResult:
    _insist_on_runs(candidate, baseline)
    results = []
    for name, recordings in sorted(candidate.by_pipeline.items()):
        before = baseline.by_pipeline.get(name, []) if baseline else []
        own_cases = [case for case in cases if case.pipeline == name]
        runs = recordings[-last:] if last else recordings
        spent = ask_judge(judge, (runs, before), rules) if judge else None
        result = _decide_pipeline(name, runs, before, rules, own_cases)
        result.judge = spent
        result.findings += unjudged_findings(runs, before)
        if candidate.set_aside:
            message = f"{many(candidate.set_aside, 'candidate trace')} could not be processed, and went unchecked."
            result.findings.append(GateFinding(status="inconclusive", rule="sample", message=message))
        result.status = worst(finding.status for finding in result.findings)
        results.append(result)
    return GateResult(status=worst(result.status for result in results), pipelines=results)


def _insist_on_runs(candidate: Recordings, baseline: Recordings | None) -> None:
    for side, recordings in (("candidate", candidate), ("baseline", baseline)):
        if recordings and not recordings.by_pipeline:
            raise UnusableInput(f"no agent was recognised in the {side}'s traces: `seamwatch doctor` says why")
    if baseline and baseline.by_pipeline.keys().isdisjoint(candidate.by_pipeline):
        theirs, ours = (some(sorted(side.by_pipeline)) for side in (candidate, baseline))
        raise UnusableInput(
            f"the candidate ({theirs!r}) and the baseline ({ours!r}) have no pipeline in common: "
            "give both the same `service.name` or `seamwatch.pipeline`"
        )


def _decide_pipeline(
    name: str, candidate: list[Recording], baseline: list[Recording], rules: Rules, cases: list[RegressionCase]
) -> PipelineResult:
    graded = CaseChecks(rules, name, baseline, candidate)
    asked = [graded.ask(case) for case in cases]
    tally = RunTally(graded.baseline, graded.candidate)
    findings = [
        *assertion_findings(tally, rules, name),
        *case_findings(asked, tally),
        *contract_findings(tally, rules, name, {each.case.check for each in asked if each.case.before.failed}),
    ]
    findings += _set_aside_fault_habits(asked, tally, graded.fields, candidate)
    compared = Compared(tally)
    result = PipelineResult(
        name=name, status="pass", baseline_runs=len(baseline), candidate_runs=len(candidate), findings=[]
    )
    if baseline:
        findings += compared.findings()
        result.paired_cases = len(tally.shared_cases)
        result.threshold, result.smallest_drop = compared.threshold, compared.smallest_drop
        result.changes = changes(baseline, candidate, rules)
        result.divergences = divergences(tally.baseline, tally.candidate)
    elif not (cases or assertions_for(rules, name) or declared(rules, name).contracts):
        message = "There is nothing to hold it to: no baseline runs, contracts, assertions or regression cases."
        findings.append(GateFinding(status="inconclusive", rule="sample", message=message))
    sessions = [(run.hops, run.verdicts) for run in tally.candidate]
    result.edges, result.undecided = edge_coverage(sessions), undecided_checks(sessions)
    findings += _unchecked(result.edges, tally)
    result.checks, result.findings = compared.rows(), _in_order(findings, tally)
    return result


def _set_aside_fault_habits(
    asked: list[AskedCase], tally: RunTally, fields: NeededFields, candidate: list[Recording]
) -> Iterator[GateFinding]:
    """Take the checks that a faulty baseline taught out of the comparison, and say so."""
    cases = {each.case.check: each.case for each in asked}
    for case in cases.values():
        if habits := [check for check in fault_habits(case.check, tally, fields, candidate) if check not in cases]:
            tally.forget(habits)
            message = (
                f"The baseline has the fault of incident {case.incident}, so what it learned from that is not "
                f"compared: {some([title(check) for check in habits], 3)}."
            )
            yield GateFinding(status="pass", rule="regression_case", message=message)


def _unchecked(edges: list[EdgeCoverage], tally: RunTally) -> Iterator[GateFinding]:
    """A pass means little if no edge's content is checked, unless assertions or scores judge the runs instead."""
    if not edges or any(edge.is_mostly_checked for edge in edges):
        return
    checked, handoffs = sum(edge.content_checked for edge in edges), sum(edge.handoffs for edge in edges)
    asked = {check.dimension for check, answers in tally.answers.items() if answers.candidate}
    message = (
        f"{'Little' if checked else 'Nothing'} that is handed over is checked: "
        f"{checked:,} of {many(handoffs, 'handoff')}. A lost or changed value would pass. "
        "A contract can declare what an edge must carry."
    )
    is_judged_otherwise = not asked.isdisjoint((ASSERTION.name, SCORE.name))
    yield GateFinding(status="pass" if is_judged_otherwise else "inconclusive", rule="sample", message=message)


def _in_order(findings: list[GateFinding], tally: RunTally) -> list[GateFinding]:
    """The findings, gravest first and then furthest upstream, with only one for each check."""

    def rank(finding: GateFinding) -> tuple[int, tuple[bool, float], int]:
        answers = (finding.check and tally.answers.get(finding.check)) or Answers()
        return _ORDER[finding.status], answers.depth, -len(answers.failures)

    first: dict[object, GateFinding] = {}
    for finding in sorted(findings, key=rank):
        first.setdefault(finding.check or finding.message, finding)
    return list(first.values())
