"""Telling the instrumentation scope of a span from a store that keeps none. Some dialects go by nothing else."""

import re

from seamwatch.model.span import Span

_OPENINFERENCE = "openinference.instrumentation."
_BY_NAME = {
    _OPENINFERENCE + "llama_index": r"\w+\.(run_agent_step|call_tool|_prepare_chat\w*)|FunctionTool\.a?call",
    _OPENINFERENCE + "smolagents": r"\w*Model\.(generate|generate_stream|__call__)|SimpleTool|FinalAnswerTool",
    _OPENINFERENCE + "openai_agents": r"handoff( to .+)?|Agent workflow",
    _OPENINFERENCE + "claude_agent_sdk": r"ClaudeAgentSDK\..+",
    "com.anthropic.claude_code": r"claude_code\..+",
    "autogen": r"autogen \w+ .+",
    "a2a-python-sdk": r"a2a\.(client|server)\..+",
}
_BY_ATTRIBUTE = (
    (_OPENINFERENCE + "langchain", "metadata", '"langgraph_node"'),
    (_OPENINFERENCE + "smolagents", "input.value", '"sanitize_inputs_outputs"'),
    ("opentelemetry.instrumentation.openai_agents", "gen_ai.agent.name", "OpenAI Agent"),
    (_OPENINFERENCE + "claude_agent_sdk", "input.value", '"subagent_type"'),
    ("logfire.openai_agents", "logfire.msg_template", "Agent run:"),
    ("logfire.openai_agents", "logfire.msg_template", "Function: "),
    ("logfire.openai_agents", "logfire.msg_template", "Handoff: "),
    ("logfire.openai_agents", "model_settings", '"parallel_tool_calls"'),
    ("logfire.openai_agents", "logfire.msg_template", "Chat completion with {gen_ai."),
    ("autogen", "gen_ai.system", "autogen"),
)


def likely_scope(span: Span) -> str:
    for scope, key, sign in _BY_ATTRIBUTE:
        if sign in str(span.attributes.get(key)):
            return scope
    for scope, name in _BY_NAME.items():
        is_possible = "openinference.span.kind" in span.attributes or not scope.startswith(_OPENINFERENCE)
        if is_possible and re.fullmatch(name, span.name):
            return scope
    return ""
