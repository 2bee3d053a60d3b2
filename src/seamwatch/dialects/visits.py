"""Turn runs into Visits: what each agent was given, what it did, and its last word."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise

from msgspec.structs import replace

from seamwatch.dialects import transfers, values
from seamwatch.dialects.failures import failure, is_paused
from seamwatch.dialects.marks import PIPELINE
from seamwatch.dialects.order import WIDEST, sole_runs
from seamwatch.dialects.registry import DIALECTS
from seamwatch.dialects.run import Run
from seamwatch.dialects.tree import Claim, Node
from seamwatch.model.observation import Deployment, Message, ModelCall, Observation, ToolCall, Visit
from seamwatch.model.span import Link

_SEGMENT_KEYS = ("seamwatch.segment", "tenant.id", "customer.tier", "cloud.region")
_MOST_WAITS = 8
_RANKS = {dialect.name: rank for rank, dialect in enumerate(DIALECTS)}


def read_visits(runs: list[Run], nodes: list[Node]) -> Iterator[Observation]:
    pipeline = next((node.word(PIPELINE) for node in nodes if PIPELINE in node.attributes), "")
    segmented = any(key in node.attributes or key in node.span.resource for key in _SEGMENT_KEYS for node in nodes)
    links = _outside_links(runs, nodes)
    callees: dict[Run | None, list[Run]] = {}
    for run in runs:
        callees.setdefault(run.caller, []).append(run)
        if run.through and isinstance(run.through.call, ToolCall):
            run.through.call.control = True
    for run in runs:
        models, tools = run.models, run.tools
        _keep_what_is_new(models)
        tools += _complete_tools(models, tools, run, callees.get(run, []))
        visit = _visit(run, pipeline, segmented, links.get(run, []))
        visit.waits = _waits(tools)
        _read_content(run, visit, models, tools)
        for node in (*run.nodes, *run.members):
            node.visit = visit
        yield visit
        calls: list[ModelCall | ToolCall] = [*models, *tools]
        for call in calls:
            call.visit = run.id
            yield call
    for node in nodes:
        node.visit = node.visit or (node.parent.visit if node.parent else None)
    _read_expected_routes(runs, nodes)


def _read_expected_routes(runs: list[Run], nodes: list[Node]) -> None:
    """On a span outside every visit, the mark is for the agent that the request enters at."""
    entry = runs[0].nodes[0].visit if runs else None
    for node in nodes:
        if "seamwatch.expected_route" in node.attributes and (visit := node.visit or entry):
            visit.expected_route = values.agent_name(node.word("seamwatch.expected_route"))


def _visit(run: Run, pipeline: str, segmented: bool, links: list[Link]) -> Visit:
    head, last = run.nodes[0], max(run.nodes, key=lambda node: node.end)
    resource = head.span.resource
    names = {dialect.name for node in (head, *run.members) for dialect in node.dialects}
    deployment = Deployment(
        head.span.service,
        head.word(PIPELINE) or pipeline or str(resource.get(PIPELINE, "")),
        str(resource.get("deployment.environment.name") or resource.get("deployment.environment") or ""),
        str(resource.get("service.version", "")),
        str(resource.get("vcs.ref.head.revision") or resource.get("vcs.repository.ref.revision") or ""),
    )
    return Visit(
        span_id=run.id,
        start=run.start,
        end=run.end,
        agent=run.agent,
        deployment=deployment,
        caller=run.caller.id if run.caller else "",
        failure=failure(last),
        paused=any(map(is_paused, (last, *run.members[-1:]))),
        segment=_segment(head) if segmented else "",
        trace_id=head.span.trace_id,
        follows=[earlier.id for earlier in run.follows],
        links=links,
        hands_to=run.hands_to,
        dialects=tuple(sorted(names, key=lambda name: _RANKS.get(name, len(_RANKS)))),
    )


def _waits(tools: list[ToolCall]) -> list[tuple[int, int]]:
    spans = [(tool.start, tool.end) for tool in tools if not tool.control]
    return sorted(spans, key=lambda span: span[0] - span[1])[:_MOST_WAITS]


def _segment(head: Node) -> str:
    holders = [*(node.attributes for node in (head, *head.ancestors())), head.span.resource]
    return next((str(held[key]) for key in _SEGMENT_KEYS for held in holders if key in held), "")


def _outside_links(runs: list[Run], nodes: list[Node]) -> dict[Run, list[Link]]:
    """For the runs that open the trace: the links on their spans and on those above."""
    known = {node.span.span_id for node in nodes}
    if all(link.span_id in known for node in nodes for link in node.span.links):
        return {}
    found: dict[Run, list[Link]] = {}
    sole = sole_runs(runs, nodes)
    for run in runs:
        node: Node | None = run.nodes[0]
        while node and run.caller is None and (not run.follows or sole.get(node) is run):
            found.setdefault(run, []).extend(link for link in node.span.links[:WIDEST] if link.span_id not in known)
            node = node.parent
    return found


def _keep_what_is_new(models: list[ModelCall]) -> None:
    """A later call repeats the earlier ones and their answers."""
    history: list[Message] = []
    tools: dict[str, str] = {}
    answered = False
    for call in models:
        if (inputs := call.inputs) is not None:
            if inputs[: len(history)] == history:
                new = inputs[len(history) :]
            else:
                old = set(history)
                new = [message for message in inputs if message not in old]
            while answered and history and new and new[0].role == "assistant":
                new = new[1:]
            tools.update((message.call_id, message.tool) for message in new if message.kind == "call")
            call.inputs = [_with_tool(message, tools) for message in new]
            history = inputs
        answered = call.outputs is not None
        tools.update((message.call_id, message.tool) for message in call.outputs or () if message.kind == "call")


def _with_tool(message: Message, tools: dict[str, str]) -> Message:
    if message.kind == "result" and message.call_id and not message.tool:
        return replace(message, tool=tools.get(message.call_id, ""))
    return message


def _complete_tools(models: list[ModelCall], tools: list[ToolCall], run: Run, callees: list[Run]) -> list[ToolCall]:
    """Fill in tool spans from the model's messages, and return the calls that only those messages show."""
    unrecorded = []
    starts = [tool.start for tool in tools]
    by_id = {tool.call_id: tool for tool in tools if tool.call_id}
    for model, following in pairwise([*models, None]):
        if model is None or not (asked := [message for message in model.outputs or () if message.kind == "call"]):
            continue
        until = following.start if following else run.end
        spans = tools[bisect_left(starts, model.start) : bisect_right(starts, until)]
        answers = [message for message in (following.inputs if following else None) or () if message.kind == "result"]
        for request in asked:
            answer = next((message.text for message in answers if message.call_id == request.call_id), None)
            answer = answer if request.call_id or len(asked) == 1 else None
            if tool := _span_of(request, spans, by_id):
                spans = [other for other in spans if other is not tool]
                tool.call_id = tool.call_id or request.call_id
                if request.text and not (tool.arguments or "").startswith("{"):
                    tool.arguments = request.text
                if tool.result is None and tool.failure is None and following and answer is not None:
                    tool.result, tool.partial = answer, tool.partial or following.partial
            elif following and answer is not None:
                start = max(model.start, min(model.end, until))
                call = ToolCall(span_id=model.span_id, start=start, end=max(start, until), visit="", tool=request.tool)
                call.call_id, call.arguments, call.result = request.call_id, request.text, answer
                call.partial = model.partial or following.partial
                call.control = transfers.target(request.tool, None) is not None or any(
                    model.start <= callee.start <= until and not callee.through for callee in callees
                )
                unrecorded.append(call)
    return unrecorded


def _span_of(request: Message, spans: list[ToolCall], by_id: dict[str, ToolCall]) -> ToolCall | None:
    named = [tool for tool in spans if tool.tool == request.tool]
    if exact := next((tool for tool in named if tool.call_id == request.call_id), by_id.get(request.call_id)):
        return exact
    if len(named) > 1:
        wanted = values.record(request.text)
        same = (tool for tool in named if values.record(tool.arguments) == wanted or tool.arguments in wanted.values())
        return next(same, named[0])
    return named[0] if named else None


def _read_content(run: Run, visit: Visit, models: list[ModelCall], tools: list[ToolCall]) -> None:
    own = [node for node in run.nodes if node.role is None or node.callee or node.claim is Claim.DECLARED]
    if not models or models[0].inputs is None:
        given = (dialect.read_input(node) for node in own[:2] for dialect in reversed(node.dialects))
        visit.input = next((text for text in given if text is not None), None)
    if models and models[-1].outputs is not None:
        visit.output = _last_word(models[-1], tools)
        last = next(node for node in reversed(run.members) if node.call is models[-1])
        visit.partial = last.cut or last.span.dropped_attributes > 0
    for node in sorted(own, key=lambda node: node.end)[-2:]:
        for dialect in node.dialects:
            dialect.read_output(node, visit)
    visit.partial |= any(node.cut for node in own)
    if run.hands_to and (handed := _handed_on(models, tools)):
        visit.output = handed


def _last_word(call: ModelCall, tools: list[ToolCall]) -> str:
    """Its text, and the arguments of a call that nothing ran: that is how a model gives a structured answer."""
    ran = {tool.tool for tool in tools if tool.start >= call.start}
    return "\n".join(
        message.text
        for message in call.outputs or ()
        if message.kind == "text"
        or (message.kind == "call" and message.tool not in ran and transfers.target(message.tool, None) is None)
    )


def _handed_on(models: list[ModelCall], tools: list[ToolCall]) -> str | None:
    """What it said as it handed over, in text and in the call. Anything after that is a sign-off."""
    for call in reversed(models):
        outputs = call.outputs or ()
        moves = [m for m in outputs if m.kind == "call" and transfers.target(m.tool, None) is not None]
        if moves:
            said = [message.text for message in outputs if message.kind == "text"]
            return "\n".join(filter(None, (*said, *(transfers.payload(move.tool, move.text) for move in moves))))
    moved = [tool for tool in tools if tool.control and transfers.target(tool.tool, None) is not None]
    return transfers.payload(moved[-1].tool, moved[-1].arguments or "") if moved else None
