"""Read model and tool calls, each once, however many instrumentors recorded it."""

from seamwatch.dialects import provider_side, tool_hints, values
from seamwatch.dialects.passes.failures import failure
from seamwatch.dialects.tree import MODEL, STATED, TOOL, Node
from seamwatch.model.observation import ModelCall, ToolCall

_SCRUBBED = "logfire.scrubbed"
_MODEL_FIELDS = (
    *("system", "inputs", "outputs", "parameters", "tools"),
    *("request_model", "response_model", "response_id", "input_tokens", "output_tokens", "finish_reason"),
    *("continues", "conversation", "unseen"),
)


def read_calls(nodes: list[Node]) -> None:
    """Sets `call` on the node that stands for each call."""
    outer: dict[Node | None, Node] = {}
    inner: dict[Node, list[Node]] = {}
    responses = []
    for node in nodes:
        above = outer.get(node.parent)
        if node.role is MODEL:
            node.call = _model_call(node)
            responses += [node.call.response_id] if node.call.response_id else []
        elif node.role is TOOL:
            node.call = _tool_call(node)
        else:
            if above and node.claim < STATED:
                outer[node] = above
            continue
        if above and above.role is node.role:
            inner.setdefault(above, []).append(node)
        outer[node] = node
    for node in reversed(nodes) if inner else ():
        if node in inner:
            _merge_nested(node, inner[node])
    if len(set(responses)) < len(responses):
        _merge_twins(nodes)
    if responses:
        provider_side.infer_chains([node.call for node in nodes if type(node.call) is ModelCall])


def _model_call(node: Node) -> ModelCall:
    call = ModelCall(span_id=node.span.span_id, start=node.start, end=node.end, visit="", failure=failure(node))
    for dialect in node.dialects:
        dialect.read_model(node, call)
    provider_side.read(node, call)
    if _SCRUBBED in node.attributes:
        call.partial |= any(values.is_partly_scrubbed(message.text) for message in call.inputs or ())
    if node.cut or node.span.dropped_attributes:
        call.partial = True
    # Some instrumentors write an empty text where content is off, or for a response that only calls tools.
    elif node.blank and call.outputs is None and call.inputs and not (call.partial or call.failure):
        call.outputs = None if call.finish_reason == "tool_call" else []
    return call


def _tool_call(node: Node) -> ToolCall:
    call = ToolCall(span_id=node.span.span_id, start=node.start, end=node.end, visit="", tool="", failure=failure(node))
    for dialect in node.dialects:
        dialect.read_tool(node, call)
    call.tool = call.tool or node.span.name.removeprefix("execute_tool ").removeprefix("tools/call ")
    call.read_only = tool_hints.of_span(node.attributes)
    if node.cut or node.span.dropped_attributes:
        call.partial = True
    elif _SCRUBBED in node.attributes:
        call.partial |= any(map(values.is_partly_scrubbed, (call.arguments, call.result)))
    return call


def _merge_nested(node: Node, nested: list[Node]) -> None:
    call = node.call
    if isinstance(call, ToolCall):
        for other in nested:
            if isinstance(other.call, ToolCall) and _is_same_call(call.tool, other.call.tool, other):
                call.call_id = call.call_id or other.call.call_id
                call.arguments = call.arguments or other.call.arguments
                call.result = call.result or other.call.result
                call.failure = call.failure or other.call.failure
                call.read_only = other.call.read_only if call.read_only is None else call.read_only
                other.call = None
    elif sum(other.call is None or other.call.failure is None for other in nested) > 1:
        node.call = None  # a loop around several calls, not a second record of one
    else:
        _absorb(node, max(nested, key=lambda other: other.start))
        for other in nested:
            other.call = None


def _is_same_call(outer: str, inner: str, node: Node) -> bool:
    is_mcp = "mcp.method.name" in node.attributes or "mcp" in node.span.scope or node.span.name.startswith("tools/")
    return values.is_same_tool(outer, inner) if is_mcp else values.slug(outer) == values.slug(inner)


def _merge_twins(nodes: list[Node]) -> None:
    """Merge model calls that two instrumentors each recorded: the same response id, at the same time."""
    seen: dict[str, Node] = {}
    for node in nodes:
        if isinstance(node.call, ModelCall) and node.call.response_id:
            twin = seen.setdefault(node.call.response_id, node)
            if twin.span.scope != node.span.scope and node.start < twin.end and twin.start < node.end:
                _absorb(twin, node)
                node.call = None


def _absorb(node: Node, other: Node) -> None:
    """Merge `other`'s model call into `node`'s. `other` is nearer the wire, so it wins unless it is less complete."""
    call, extra = node.call, other.call
    if not (isinstance(call, ModelCall) and isinstance(extra, ModelCall)):
        return
    better = extra.inputs is not None and (call.inputs is None or call.partial or not extra.partial)
    for name in _MODEL_FIELDS:
        value = getattr(extra, name)
        if getattr(call, name) is None or (value and (better or not getattr(call, name))):
            setattr(call, name, value)
    call.response_model = extra.response_model or call.response_model
    call.partial = (extra.partial if better else call.partial) or call.unseen == "compaction"
    node.dialects += tuple(dialect for dialect in other.dialects if dialect not in node.dialects)
    if not node.claim:
        node.agent, node.claim = other.agent, other.claim
