"""Capture LlamaIndex's spans for a three-agent library desk. The framework is real; the model is a script on loopback.

pip install llama-index-core llama-index-llms-openai openinference-instrumentation-llama-index \\
    opentelemetry-sdk opentelemetry-exporter-otlp-proto-common
python capture_llamaindex.py handoff | xz > llamaindex-openinference/healthy.jsonl.xz
"""

import argparse
import asyncio
import base64
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import count

from google.protobuf.json_format import MessageToDict
from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent
from llama_index.llms.openai import OpenAI
from openinference.instrumentation import TraceConfig, using_session
from openinference.instrumentation.llama_index import LlamaIndexInstrumentor
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

REQUEST = "Please renew loan LN-48213."
NOTE = "Loan LN-48213 is due on 2027-03-14 and has a fine of 12.50 EUR."
RULING = "Renew LN-48213, due on 2027-03-14, once the 12.50 EUR is paid."
FIND, RENEW = ("find_loan", {"loan_id": "LN-48213"}), ("renew_loan", {"loan_id": "LN-48213", "fine": 12.5})
SCRIPTS = {
    "handoff": {
        "desk": [FIND, ("handoff", {"to_agent": "rules", "reason": NOTE})],
        "rules": [("handoff", {"to_agent": "ledger", "reason": RULING})],
        "ledger": [RENEW, "Loan LN-48213 is renewed."],
    },
    "chain": {"desk": [FIND, NOTE], "rules": [RULING], "ledger": [RENEW, "Loan LN-48213 is renewed."]},
    "tools": {
        "desk": [FIND, ("ask_rules", {"task": NOTE}), "Loan LN-48213 is renewed."],
        "rules": [("ask_ledger", {"task": RULING}), "Loan LN-48213 is renewed."],
        "ledger": [RENEW, "Loan LN-48213 is renewed."],
    },
}
IDS = count(1)


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        agent = re.match(r"You are the (\w+)", request["messages"][0]["content"])[1]
        step, number = self.server.script[agent].pop(0), next(IDS)
        delta = {"role": "assistant", "content": step}
        if not isinstance(step, str):
            function = {"name": step[0], "arguments": json.dumps(step[1])}
            call = {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
            delta = {"role": "assistant", "tool_calls": [call]}
        choice = {"index": 0, "delta": delta, "finish_reason": "stop" if isinstance(step, str) else "tool_calls"}
        chunk = {"id": f"chatcmpl-{number}", "object": "chat.completion.chunk", "created": 0, "choices": [choice]}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps(chunk | {'model': 'gpt-4o-2024-08-06'})}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, *_):
        pass


def find_loan(loan_id: str) -> dict:
    """Look a loan up."""
    return {"loan_id": loan_id, "due": "2027-03-14", "fine": 12.5, "currency": "EUR"}


def renew_loan(loan_id: str, fine: float) -> dict:
    """Renew a loan and charge its fine."""
    return {"loan_id": loan_id, "charged": fine, "status": "renewed"}


async def run(shape: str, port: int) -> None:
    llm = OpenAI(model="gpt-4o", api_key="unused", api_base=f"http://127.0.0.1:{port}/v1")

    def agent(name, *tools):
        prompt = f"You are the {name} agent of a library."
        return FunctionAgent(name=name, description=prompt, system_prompt=prompt, llm=llm, tools=list(tools))

    async def ask_rules(task: str) -> str:
        """Give the rules agent a task."""
        return str(await agent("rules", ask_ledger).run(user_msg=task))

    async def ask_ledger(task: str) -> str:
        """Give the ledger agent a task."""
        return str(await agent("ledger", renew_loan).run(user_msg=task))

    team = [agent("desk", find_loan), agent("rules"), agent("ledger", renew_loan)]
    if shape == "handoff":
        await AgentWorkflow(agents=team, root_agent="desk").run(user_msg=REQUEST)
    elif shape == "tools":
        await agent("desk", find_loan, ask_rules).run(user_msg=REQUEST)
    else:
        message = REQUEST
        for member in team:
            message = str(await member.run(user_msg=message))


def hex_ids(holder: dict) -> dict:
    """OTLP/JSON writes ids in hex, where protobuf's JSON has base64."""
    ids = holder.keys() & {"traceId", "spanId", "parentSpanId"}
    return holder | {key: base64.b64decode(holder[key]).hex() for key in ids}


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("shape", choices=SCRIPTS)
    parser.add_argument("--no-content", action="store_true")
    options = parser.parse_args()
    server = HTTPServer(("127.0.0.1", 0), Model)
    server.script = SCRIPTS[options.shape]
    threading.Thread(target=server.serve_forever, daemon=True).start()
    exporter = InMemorySpanExporter()
    provider = TracerProvider(resource=Resource({"service.name": "library-desk"}))
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    config = TraceConfig(hide_inputs=options.no_content, hide_outputs=options.no_content)
    LlamaIndexInstrumentor().instrument(tracer_provider=provider, config=config)
    with using_session("session-1"):
        asyncio.run(run(options.shape, server.server_port))
    request = MessageToDict(encode_spans(exporter.get_finished_spans()), use_integers_for_enums=True)
    print(json.dumps(json.loads(json.dumps(request), object_hook=hex_ids)))


if __name__ == "__main__":
    main()
