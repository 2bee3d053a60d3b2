"""The OpenAI Agents SDK, instrumented by Logfire.

pip install openai-agents logfire
python capture.py transfers python capture_logfire.py responses | xz > openai-agents-logfire/healthy.jsonl.xz
python capture.py transfers python capture_logfire.py chat_completions \\
    | xz > openai-agents-logfire/chat.healthy.jsonl.xz
"""

import sys

import agents
import logfire
from library_desk import REQUEST, URL, find_loan, prompt, renew_loan
from openai import AsyncOpenAI
from pydantic import BaseModel


class Note(BaseModel):
    note: str


def agent(name, tools, then=None):
    handoffs = [agents.handoff(then, on_handoff=lambda _context, _note: None, input_type=Note)] if then else []
    return agents.Agent(
        name, instructions=prompt(name), model="gpt-4o", tools=[*map(agents.function_tool, tools)], handoffs=handoffs
    )


def run(desk, api):
    agents.set_trace_processors([])  # the default one uploads to OpenAI
    agents.set_default_openai_client(AsyncOpenAI(api_key="unused", base_url=f"{URL}/v1"), use_for_tracing=False)
    agents.set_default_openai_api(api)
    logfire.configure(send_to_logfire=False, console=False, metrics=False)
    logfire.instrument_openai_agents()
    # Logfire scrubs a value that holds the word "session".
    agents.Runner.run_sync(desk, REQUEST, run_config=agents.RunConfig(group_id="sess-1"))


if __name__ == "__main__":
    run(agent("desk", [find_loan], agent("rules", [], agent("ledger", [renew_loan]))), sys.argv[1])
