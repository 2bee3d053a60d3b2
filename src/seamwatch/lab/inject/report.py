"""What the injected faults showed, for people."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from seamwatch.lab.document import Block, Heading, Line, Table
from seamwatch.lab.inject import estimates
from seamwatch.lab.inject.campaign import Campaign, CampaignCell
from seamwatch.lab.inject.cascade import Cascade
from seamwatch.lab.inject.estimates import Estimate
from seamwatch.lab.inject.faults import FAULTS
from seamwatch.primitives.phrases import many, some

_SHORT = {
    "dropped_field": "dropped",
    "altered_field": "altered",
    "context_pollution": "polluted",
    "conflicting_outputs": "conflict",
    "premature_action": "premature",
    "tool_error": "tool error",
    "ambiguous_delegation": "misrouted",
}


def campaign_document(campaign: Campaign) -> Iterator[Block]:
    for pipeline in campaign.pipelines:
        cells = pipeline.cells
        yield Heading(f"{pipeline.name}: faults caught, with checks learned from {many(pipeline.sessions, 'session')}")
        rows = [[edge, *map(_caught, group)] for edge, group in groupby(cells, key=_edge)]
        yield Table(["Edge", *(_SHORT[fault.name] for fault in FAULTS)], rows)
        yield Heading("By coordination point")
        points = [[cell for cell in cells if cell.fault == fault.name and cell.injected] for fault in FAULTS]
        yield Table(["Point", "Fault", "Caught (95% interval)", "By"], [_point(alike) for alike in points if alike])
        blind = [[cell for cell in alike if cell.is_blind] for alike in points]
        yield Heading("Blind spots" if any(blind) else "No blind spots", "doubt" if any(blind) else "good")
        yield from (_blind_spot(alike) for alike in blind if alike)


def _edge(cell: CampaignCell) -> str:
    return f"{cell.sender} → {cell.receiver}"


def _caught(cell: CampaignCell) -> str:
    return f"{cell.caught}/{cell.injected}" if cell.injected else "-"


def _point(cells: list[CampaignCell]) -> list[str]:
    rate = estimates.rate(sum(cell.caught for cell in cells), sum(cell.injected for cell in cells))
    by = sum((Counter(cell.caught_by) for cell in cells), Counter())
    return [cells[0].point, _name(cells[0].fault), _rate(rate), ", ".join(name for name, _ in by.most_common())]


def _blind_spot(cells: list[CampaignCell]) -> Line:
    missed = sum((Counter(cell.missed) for cell in cells), Counter())
    subjects = f" (missed with {some([f'`{name}`' for name, _ in missed.most_common()], 3)})" if missed else ""
    return Line(f"{_name(cells[0].fault)} on {some([*map(_edge, cells)], 4)}{subjects}")


def cascade_document(cascade: Cascade) -> Iterator[Block]:
    faults = cascade.faults
    depths = [f"depth {at.depth}" for at in faults[0].by_depth]
    yield Heading(f"The demo's scripted invoice desk, {many(faults[0].injected, 'session')} for each fault")
    yield Table(
        ["Fault", "Recovered", "Caught", "Seconds to detection"],
        [[_name(f.fault), _rate(f.recovered), _rate(f.caught), _mean(f.seconds_to_detection)] for f in faults],
    )
    yield Heading("Cascade radius: later agents that were handed a wrong invoice")
    yield Table(["Fault", *depths], [[_name(f.fault), *(_mean(at.radius) for at in f.by_depth)] for f in faults])
    yield Heading("The radius that seamwatch reports from the traces alone")
    rows = [[_name(f.fault), *(_mean(at.reported_radius) for at in f.by_depth)] for f in faults]
    yield Table(["Fault", *depths], rows)
    yield Line("Brackets hold 95% intervals.")


def _name(fault: str) -> str:
    return fault.replace("_", " ")


def _rate(estimate: Estimate) -> str:
    return f"{estimate.value:.0%} ({estimate.low * 100:.0f}–{estimate.high * 100:.0f})"


def _mean(estimate: Estimate | None) -> str:
    return f"{estimate.value:.1f} ({estimate.low:.1f}–{estimate.high:.1f})" if estimate else "-"
