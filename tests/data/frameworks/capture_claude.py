"""The Claude Agent SDK under OpenInference, and the spans of the Claude Code that it runs.

pip install claude-agent-sdk openinference-instrumentation-claude-agent-sdk \\
    opentelemetry-sdk opentelemetry-exporter-otlp-proto-http
python capture.py SCRIPT python capture_claude.py SWITCHES... | xz > FILE.jsonl.xz

FILE                                SCRIPT           SWITCHES
claude-openinference/healthy        claude           openinference
claude-openinference/stranger       claude_stranger  openinference
claude-openinference/background     background       openinference
claude-openinference/both.healthy   claude           openinference builtin
claude-builtin/healthy              claude           builtin content detailed
claude-builtin/logs.healthy         claude           builtin content logs
claude-builtin/no_content           claude           builtin logs
claude-builtin/stranger             claude_stranger  builtin content
claude-builtin/background           background       builtin content detailed
"""

import asyncio
import json
import os
import sys

import claude_agent_sdk as sdk
from library_desk import REQUEST, URL, export_spans, find_loan, prompt, renew_loan
from openinference.instrumentation.claude_agent_sdk import ClaudeAgentSDKInstrumentor

OFFLINE = {
    "ANTHROPIC_BASE_URL": URL,
    "ANTHROPIC_API_KEY": "unused",
    **dict.fromkeys(("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY"), "1"),
}
SWITCHES = {
    "openinference": {},
    "builtin": {
        "CLAUDE_CODE_ENABLE_TELEMETRY": "1",
        "CLAUDE_CODE_ENHANCED_TELEMETRY_BETA": "1",
        "OTEL_TRACES_EXPORTER": "otlp",
        "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf",
    },
    "content": dict.fromkeys(("OTEL_LOG_USER_PROMPTS", "OTEL_LOG_TOOL_DETAILS", "OTEL_LOG_TOOL_CONTENT"), "1"),
    "logs": {"OTEL_LOGS_EXPORTER": "otlp"},
    "detailed": {"ENABLE_BETA_TRACING_DETAILED": "1", "BETA_TRACING_ENDPOINT": URL},
}


def as_tool(function):
    async def run(arguments):
        return {"content": [{"type": "text", "text": json.dumps(function(**arguments))}]}

    schema = {name: kind for name, kind in function.__annotations__.items() if name != "return"}
    return sdk.tool(function.__name__, function.__doc__, schema)(run)


async def main(switches):
    options = sdk.ClaudeAgentOptions(
        system_prompt=prompt("desk"),
        model="claude-sonnet-4-6",
        tools=["Agent"],
        allowed_tools=["Agent", "mcp__library__find_loan", "mcp__library__renew_loan"],
        mcp_servers={"library": sdk.create_sdk_mcp_server("library", tools=[as_tool(find_loan), as_tool(renew_loan)])},
        agents={name: sdk.AgentDefinition(f"Knows the {name}.", prompt(name)) for name in ("rules", "ledger")},
        cwd=os.environ["HOME"],
        env=OFFLINE | {key: value for switch in switches for key, value in SWITCHES[switch].items()},
    )
    async for _ in sdk.query(prompt=REQUEST, options=options):
        pass


if __name__ == "__main__":
    if "openinference" in sys.argv:
        export_spans()
        ClaudeAgentSDKInstrumentor().instrument()
    asyncio.run(main(sys.argv[1:]))
