"""Turn runs into Visits: what each agent was given, what it did, and its final output."""

from operator import attrgetter

from msgspec.structs import replace

from seamwatch.dialects import registry
from seamwatch.dialects.passes import exchanges, step_limits, transfers
from seamwatch.dialects.passes.failures import failure, is_paused
from seamwatch.dialects.passes.run import Run
from seamwatch.dialects.passes.surroundings import Surroundings
from seamwatch.dialects.tree import DECLARED, MODEL, Node
from seamwatch.model.observation import ModelCall, Observation, ToolCall, Visit

_MOST_WAITS = 8
_END = attrgetter("end")


def read_visits(runs: list[Run], nodes: list[Node]) -> list[Observation]:
    """The visits, and then their calls."""
    callees: dict[Run, list[int]] = {}
    for run in runs:
        if run.through and type(run.through.call) is ToolCall:
            run.through.call.control = True
        elif run.caller and not run.through:
            callees.setdefault(run.caller, []).append(run.start)
    surroundings = Surroundings(runs, nodes)
    visits: list[Visit] = []
    calls: list[ModelCall | ToolCall] = []
    for run in runs:
        exchanges.keep_what_is_new(run.models)
        exchanges.take_hosted_calls(run)
        exchanges.complete_tools(run, callees.get(run, []))
        exchanges.note_read_only(run)
        visits.append(visit := _visit(run, surroundings))
        _read_content(run, visit)
        for node in run.nodes + run.members:
            node.visit = visit
        own: list[ModelCall | ToolCall] = [*run.models, *run.tools]
        for call in own:
            call.visit = run.id
        calls += own
    for node in nodes:
        if not node.visit and node.parent:
            node.visit = node.parent.visit
    step_limits.note_raised(nodes)
    _note_lost_callers(runs, nodes)
    if runs:
        surroundings.note_expected_routes(runs[0])
    return [*visits, *calls]


def _note_lost_callers(runs: list[Run], nodes: list[Node]) -> None:
    """A missing span that called a model was an agent. The runs below it were its delegates, not a chain."""
    lost = {node.span.parent_id for node in nodes if not node.parent and node.role is MODEL and not node.claim} - {""}
    for run in runs if lost else ():
        head = run.nodes[0]
        top = [head, *head.ancestors()][-1]
        if head.visit and head.role is None and not run.caller and top.span.parent_id in lost:
            head.visit.is_adrift = True


def _visit(run: Run, surroundings: Surroundings) -> Visit:
    head = run.nodes[0]
    last = head if len(run.nodes) == 1 else max(run.nodes, key=_END)
    dialects = set(head.dialects)
    for node in run.members:
        dialects.update(node.dialects)
    return Visit(
        span_id=run.id,
        start=run.start,
        end=run.end,
        agent=run.agent,
        deployment=surroundings.deployment(head),
        caller=run.caller.id if run.caller else "",
        failure=failure(last),
        paused=is_paused(last) or (bool(run.members) and is_paused(run.members[-1])),
        segment=surroundings.segment(head),
        trace_id=head.span.trace_id,
        follows=[earlier.id for earlier in run.follows],
        links=surroundings.links.get(run, []),
        hands_to=list(run.hands_to.values()),
        waits=_waits(run) if run.tools else [],
        dialects=tuple(sorted({dialect.name for dialect in dialects}, key=registry.dialects().names.index)),
        through=run.through.span.span_id if run.through and type(run.through.call) is ToolCall else "",
    )


def _waits(run: Run) -> list[tuple[int, int]]:
    spans = [(tool.start, tool.end) for tool in run.tools if not tool.control]
    # A peer's own spans may yet come, in another trace.
    spans += [(node.start, node.end) for node in run.members if node.remote]
    return sorted(spans, key=lambda span: span[0] - span[1])[:_MOST_WAITS]


def _read_content(run: Run, visit: Visit) -> None:
    models = run.models
    own = [node for node in run.nodes if node.role is None or node.callee or node.claim is DECLARED]
    if not models or models[0].inputs is None:
        given = (dialect.read_input(node) for node in own[:2] for dialect in reversed(node.dialects))
        visit.input = next((text for text in given if text is not None), None)
    if models and models[-1].outputs is not None:
        visit.output = _last_word(models[-1], run.tools)
        for node in run.members:
            if node.call is models[-1]:
                visit.partial = node.cut or node.span.dropped_attributes > 0
    own.sort(key=_END)
    _read_output(own, visit)
    outputs = models[-1].outputs if models and not run.hands_to else None
    if outputs is not None and (not outputs or outputs[-1].kind == "call"):
        _read_unspoken_output(own, models, visit)
    visit.step_limit = step_limits.notice(visit.output)
    for node in own:
        visit.partial |= node.cut
    if run.hands_to and (handed := _handed_on(models, run.tools)):
        visit.output = handed


def _read_output(own: list[Node], visit: Visit) -> None:
    for node in own[-2:]:
        for dialect in node.dialects:
            dialect.read_output(node, visit)


def _read_unspoken_output(own: list[Node], models: list[ModelCall], visit: Visit) -> None:
    """When its model ended on no text, the agent's own span may have an answer, or a framework's notice."""
    _read_output(own, stated := replace(visit, output=None))
    if step_limits.notice(stated.output):
        visit.output = stated.output
    elif stated.output and not visit.output and not models[-1].outputs:
        # A span that holds the whole conversation ends on something that was said before.
        said = (message.text for call in models for message in (*(call.inputs or ()), *(call.outputs or ())))
        visit.output = "" if stated.output in said else stated.output


def _last_word(call: ModelCall, tools: list[ToolCall]) -> str:
    """A model call's text, and the arguments of any tool call that never ran, which is a structured answer."""
    ran = {tool.tool for tool in tools if tool.start >= call.start} if tools else ()
    said = [
        message.text
        for message in call.outputs or ()
        if message.kind == "text"
        or (message.kind == "call" and message.tool not in ran and transfers.target(message.tool, None) is None)
    ]
    return "\n".join(said)


def _handed_on(models: list[ModelCall], tools: list[ToolCall]) -> str | None:
    """What an agent said as it handed over, in text and in the transfer call. Anything later is a sign-off."""
    for call in reversed(models):
        outputs = call.outputs or ()
        moves = [m for m in outputs if m.kind == "call" and transfers.target(m.tool, None) is not None]
        if moves:
            said = [message.text for message in outputs if message.kind == "text"]
            return "\n".join(filter(None, (*said, *(transfers.payload(move.tool, move.text) for move in moves))))
    moved = [tool for tool in tools if tool.control and transfers.target(tool.tool, None) is not None]
    return transfers.payload(moved[-1].tool, moved[-1].arguments or "") if moved else None
