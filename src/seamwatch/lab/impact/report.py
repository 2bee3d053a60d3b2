"""A diff's impact, for people."""

from collections import Counter
from collections.abc import Iterator

from seamwatch.lab.document import Block, Heading, Line
from seamwatch.lab.impact.reach import Impact, PipelineImpact, Touched
from seamwatch.primitives.phrases import many, some

_TOUCHES, _NAMES = 10, 12


def document(impact: Impact) -> Iterator[Block]:
    for pipeline in impact.pipelines:
        yield from _pipeline(pipeline)
    if not impact.pipelines:
        yield Heading("No prompt, tool or model that these traces show is touched")
    elif impact.unmatched or impact.unused_paths:
        yield Heading("Not traced")
    if impact.unmatched:
        files = some([f"`{path}`" for path in impact.unmatched])
        yield Line(f"{many(len(impact.unmatched), 'changed file')} could not be tied to an agent: {files}.")
    for pattern in impact.unused_paths:
        yield Line(f"`impact.paths` gives `{pattern}` to agents that are not in these traces.", "doubt")


def _pipeline(pipeline: PipelineImpact) -> Iterator[Block]:
    agents = list(dict.fromkeys(touched.agent for touched in pipeline.touched))
    yield Heading(f"{pipeline.name}: this change touches {some(agents)}")
    for lost in pipeline.unmentioned:
        name, edge = lost.field.rpartition(".")[2], f"{lost.sender} → {lost.receiver}"
        yield Line(f"{lost.sender}'s prompt no longer mentions `{name}`, which {edge} needs.", "bad")
    places: dict[str, list[str]] = {}
    for touched in pipeline.touched:
        places.setdefault(_what(touched), []).append(f"`{touched.path}{f':{touched.line}' if touched.line else ''}`")
    yield from (Line(f"{what}: {some(where, 3)}") for what, where in list(places.items())[:_TOUCHES])
    if len(places) > _TOUCHES:
        yield Line(f"… and {len(places) - _TOUCHES:,} more, in the JSON.")
    if pipeline.downstream:
        yield Line(f"Downstream: {some(pipeline.downstream, _NAMES)}")
    if pipeline.handoffs:
        yield Line(f"Handoffs: {some([f'{edge.sender} → {edge.receiver}' for edge in pipeline.handoffs], _NAMES)}")
    if dimensions := Counter(check.dimension for check in pipeline.checks):
        yield Line(f"Checks: {', '.join(f'{count:,} {dimension}' for dimension, count in dimensions.most_common())}")


def _what(touched: Touched) -> str:
    if touched.through == "path":
        return f"{touched.agent}, by the pattern `{touched.subject}`"
    return f"{touched.agent}'s {touched.through}" + (f" `{touched.subject}`" if touched.subject else "")
