"""LangGraph marks no agents. Its metadata says which graph node each span ran in, whichever convention carries it."""

import re
from typing import ClassVar

import msgspec

from seamwatch.dialects import cuts, values
from seamwatch.dialects.conventions.langsmith import METADATA
from seamwatch.dialects.conventions.traceloop import PROPERTY
from seamwatch.dialects.dialect import Dialect, Gap
from seamwatch.dialects.results import flagged_failure
from seamwatch.dialects.transcript import Transcript
from seamwatch.dialects.tree import GUESS, MEMBER, TOOL, UNCLAIMED, Node
from seamwatch.model.observation import ModelCall, ToolCall
from seamwatch.model.span import Attributes


class _Metadata(msgspec.Struct):
    """The fields of LangGraph's metadata that say where in the graph a span ran."""

    lc_agent_name: str | int | None = None
    langgraph_checkpoint_ns: str | int | None = None
    langgraph_node: str | int | None = None
    langgraph_step: str | int | None = None


_decode = msgspec.json.Decoder(_Metadata).decode
_PREFIXES = (PROPERTY, METADATA)
_FLATTENED = {prefix + name: name for prefix in _PREFIXES for name in _Metadata.__struct_fields__}
_STOCK_ANSWERS = (
    "Sorry, need more steps to process this request.",
    "Agent stopped due to iteration limit or time limit.",
    "Agent stopped due to max iterations.",
)
_LOOP_NODES = ("agent", "model", "tools")
"""The nodes inside the prebuilt agents."""
_GRAPH_TITLE = re.compile(r"^invoke_agent |\.workflow$")
_NO_SUCH_SUBAGENT = "We cannot invoke subagent "
"""How the `task` tool of deepagents begins its refusal, which it reports as a success."""


class LangGraph(Dialect):
    name = "LangGraph"
    keys = tuple(prefix + "langgraph_node" for prefix in _PREFIXES)
    scopes = ("openinference.instrumentation.langchain", "opentelemetry.instrumentation.langchain")
    jumps = ("ParentCommand", "GraphBubbleUp")
    pauses = ("GraphInterrupt", "NodeInterrupt")
    step_limits = ("GraphRecursionError", "ModelCallLimitExceededError", "Model call limits exceeded", *_STOCK_ANSWERS)
    switches: ClassVar = {
        Gap.SESSION: 'invoke the graph with `config={"configurable": {"thread_id": id}}`',
        Gap.AGENT_NAMES: "pass `name=` to `create_agent`, or give each agent its own graph node",
    }

    def classify(self, node: Node) -> None:
        metadata = _metadata(node.attributes)
        if not (metadata.langgraph_node or metadata.lc_agent_name):
            if "gen_ai.workflow.nodes" in node.attributes:  # a graph, which Traceloop calls an agent
                node.name_agent("", UNCLAIMED)
            return
        is_step = node.span.name.endswith(str(metadata.langgraph_node))
        name = str(metadata.lc_agent_name or _agent(metadata))
        if metadata.lc_agent_name and "tools:" in str(metadata.langgraph_checkpoint_ns).rpartition("|")[0]:
            name = _sub_agent(node, metadata, is_step=is_step) or name
        node.name_agent(name, MEMBER if node.role else GUESS)
        node.piece = True
        if is_step and isinstance(metadata.langgraph_step, int):
            node.round = metadata.langgraph_step

    def read_model(self, node: Node, call: ModelCall) -> None:
        """Recover messages that the attribute limit dropped, from the prebuilt agent's `model` step above the call."""
        if node.span.dropped_attributes and node.parent and node.parent.span.name == "model":
            state = Transcript(values.record(node.parent.attributes.get("input.value")).get("messages"))
            if len(state.messages) > len(call.inputs or ()):
                call.inputs = state.recorded
            if call.outputs is None:
                update = values.parse(node.parent.word("output.value"))
                call.outputs = Transcript(update, "assistant").recorded

    def read_tool(self, node: Node, call: ToolCall) -> None:
        if call.result and call.result.startswith('{"graph"') and "goto" in (command := values.record(call.result)):
            # A `Command` carries a state update, in which the tool's own answer is the last message.
            update = Transcript(values.record(command.get("update")).get("messages")).messages
            call.result = update[-1].text if update else ""
            if isinstance(command["goto"], str) and command["goto"] != "__end__":
                node.target = command["goto"]
        elif call.result and call.result.startswith(_NO_SUCH_SUBAGENT):
            call.failure = call.failure or flagged_failure(call.result)


def _metadata(attributes: Attributes) -> _Metadata:
    given = attributes.get("metadata")
    if isinstance(given, str):
        try:
            return _decode(given)
        except (ValueError, RecursionError):
            given = values.parse(given) or cuts.salvage(given)
    elif given is None:
        given = {name: attributes[key] for key, name in _FLATTENED.items() if key in attributes}
    fields = values.record(given).items()
    return msgspec.convert({name: value for name, value in fields if type(value) in (str, int)}, _Metadata)


def _agent(metadata: _Metadata) -> str:
    namespace = str(metadata.langgraph_checkpoint_ns or metadata.langgraph_node)
    path = [segment.partition(":")[0] for segment in namespace.split("|")]
    name = path[-2] if len(path) > 1 and path[-1] in _LOOP_NODES else path[0]
    return "" if name in ("model", "tools") or name.startswith("__") else name


def _sub_agent(node: Node, metadata: _Metadata, *, is_step: bool) -> str:
    """The agent of a span in a graph that a tool runs, if its metadata names the tool's agent instead.

    A config that is passed on overrules the graph's own metadata, so that only the graph's span has its name.
    """
    if (parent := node.parent) is None:
        return ""
    above = _metadata(parent.attributes)
    if not is_step or above.langgraph_checkpoint_ns == metadata.langgraph_checkpoint_ns:
        return parent.agent if above.lc_agent_name == metadata.lc_agent_name else ""
    tool = next((outer for outer in parent.ancestors() if outer.role is TOOL), None)
    if parent.role or tool is None or _metadata(tool.attributes).lc_agent_name != metadata.lc_agent_name:
        return ""
    title = _GRAPH_TITLE.sub("", parent.span.name)
    parent.name_agent(tool.span.name.removeprefix("execute_tool ") if title == "LangGraph" else title, GUESS)
    return parent.agent
