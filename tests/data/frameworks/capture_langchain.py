"""deepagents, and LangChain agents whose tools pass their config on to a sub-agent.

pip install deepagents langchain-openai openinference-instrumentation-langchain \\
    opentelemetry-sdk opentelemetry-exporter-otlp-proto-http
python capture.py deepagents python capture_langchain.py deepagents | xz > deepagents-openinference/healthy.jsonl.xz
python capture.py deepagents_stranger python capture_langchain.py deepagents \\
    | xz > deepagents-openinference/stranger.jsonl.xz
python capture.py tools python capture_langchain.py config | xz > langgraph-openinference/config.healthy.jsonl.xz
"""

import sys

from deepagents import create_deep_agent
from langchain.agents import create_agent
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from library_desk import REQUEST, SESSION, URL, export_spans, find_loan, prompt, renew_loan
from openinference.instrumentation.langchain import LangChainInstrumentor

MODEL = ChatOpenAI(model="gpt-4o", api_key="unused", base_url=f"{URL}/v1")


def agent(name, *tools):
    return create_agent(MODEL, list(tools), system_prompt=prompt(name), name=name)


def as_tool(callee):
    @tool(f"ask_{callee.name}", description=f"Give the {callee.name} agent a task.")
    def ask(task: str, config: RunnableConfig) -> str:
        return callee.invoke({"messages": [("user", task)]}, config)["messages"][-1].content

    return ask


def deep_agent():
    team = [
        {"name": name, "description": f"Knows the {name}.", "system_prompt": prompt(name), "tools": tools}
        for name, tools in (("rules", []), ("ledger", [renew_loan]))
    ]
    return create_deep_agent(MODEL, [find_loan], system_prompt=prompt("desk"), subagents=team, name="desk")


if __name__ == "__main__":
    export_spans()
    LangChainInstrumentor().instrument()
    if sys.argv[1] == "deepagents":
        desk = deep_agent()
    else:
        desk = agent("desk", find_loan, as_tool(agent("rules", as_tool(agent("ledger", renew_loan)))))
    desk.invoke({"messages": [("user", REQUEST)]}, {"configurable": {"thread_id": SESSION}})
