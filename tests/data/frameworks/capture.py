"""Run an application of the library desk against a scripted model on loopback, and print the OTLP that it sends.

pip install opentelemetry-proto
python capture.py SCRIPT COMMAND... | xz > acme-builtin/healthy.jsonl.xz

The application finds the model, the receiver and an A2A peer at $DESK_URL. Each capture_* file gives its own commands.
"""

import base64
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path

from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

NOTE = "Loan LN-48213 is due on 2027-03-14 and has a fine of 12.50 EUR."
RULING = "Renew LN-48213, due on 2027-03-14, once the 12.50 EUR is paid."
DONE = "Loan LN-48213 is renewed."
FIND, RENEW = ("find_loan", {"loan_id": "LN-48213"}), ("renew_loan", {"loan_id": "LN-48213", "fine": 12.5})
SIGNALS = {"/v1/traces": ExportTraceServiceRequest, "/v1/logs": ExportLogsServiceRequest}
IDENTITY = re.compile(r'("key": ?"(?:host\.id|host\.name|user\.id)", ?"value": ?\{"stringValue": ?")[^"]*')
IDS = count(1)


def nested(ask):
    return {"desk": [FIND, ask("rules", NOTE), DONE], "rules": [ask("ledger", RULING), DONE], "ledger": [RENEW, DONE]}


def led(ask, *strangers):
    """The desk asks each of the others itself. The strangers do not exist."""
    desk = [FIND, *(ask(name, NOTE) for name in (*strangers, "rules")), ask("ledger", RULING), DONE]
    return {"desk": desk, "rules": [RULING], "ledger": [RENEW, DONE]}


def deep(name, task):
    return "task", {"subagent_type": name, "description": task}


def claude(name, task):
    return "Agent", {"subagent_type": name, "description": f"Ask {name}", "prompt": task, "run_in_background": False}


def in_background(name, task):
    return "Agent", claude(name, task)[1] | {"run_in_background": True}


SCRIPTS = {
    "chain": {"desk": [FIND, NOTE], "rules": [RULING], "ledger": [RENEW, DONE]},
    "transfers": {
        "desk": [FIND, ("transfer_to_rules", {"note": NOTE})],
        "rules": [("transfer_to_ledger", {"note": RULING})],
        "ledger": [RENEW, DONE],
    },
    "tools": nested(lambda name, task: (f"ask_{name}", {"task": task})),
    "mastra": nested(lambda name, task: (f"agent-{name}", {"prompt": task})),
    "deepagents": led(deep),
    "deepagents_stranger": led(deep, "archive"),
    "claude": led(claude),
    "claude_stranger": led(claude, "archive"),
    "background": {"desk": [FIND, in_background("rules", NOTE), "I have asked.", RULING], "rules": [RULING]},
    "peer": {
        "desk": [FIND, ("ask_rules", {"task": NOTE}), ("transfer_to_ledger", {"note": RULING})],
        "ledger": [RENEW, DONE],
    },
}


def chat_completion(request, number, text, tool, arguments):
    message = {"role": "assistant", "content": text}
    if tool:
        function = {"name": tool, "arguments": json.dumps(arguments)}
        message["tool_calls"] = [{"index": 0, "id": f"call_{number}", "type": "function", "function": function}]
    choice = {"index": 0, "finish_reason": "tool_calls" if tool else "stop"}
    usage = {"prompt_tokens": 90, "completion_tokens": 20, "total_tokens": 110}
    reply = {"id": f"chatcmpl-{number}", "created": 1, "model": "gpt-4o-2024-08-06", "usage": usage}
    if not request.get("stream"):
        return reply | {"object": "chat.completion", "choices": [choice | {"message": message}]}
    chunk = reply | {"object": "chat.completion.chunk", "choices": [choice | {"delta": message}]}
    return f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n"


def response(request, number, text, tool, arguments):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    if tool:
        item = {"type": "function_call", "call_id": f"call_{number}", "name": tool, "arguments": json.dumps(arguments)}
    echoed = {key: request.get(key) for key in ("instructions", "tools", "temperature")}
    output = [item | {"id": f"item_{number}", "status": "completed"}]
    return echoed | {"id": f"resp_{number}", "object": "response", "model": "gpt-4o-2024-08-06", "output": output}


def anthropic_message(request, number, text, tool, arguments):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
    if tool:
        offered = next(known["name"] for known in request["tools"] if known["name"].endswith(tool))
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": offered, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    usage = {"input_tokens": 90, "output_tokens": 20}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": [], "usage": usage}
    events = {
        "message_start": {"message": message | {"model": request["model"]}},
        "content_block_start": {"index": 0, "content_block": block},
        "content_block_delta": {"index": 0, "delta": delta},
        "content_block_stop": {"index": 0},
        "message_delta": {"delta": {"stop_reason": "tool_use" if tool else "end_turn"}, "usage": usage},
        "message_stop": {},
    }
    return "".join(f"event: {kind}\ndata: {json.dumps({'type': kind} | event)}\n\n" for kind, event in events.items())


APIS = {"/v1/chat/completions": chat_completion, "/v1/responses": response, "/v1/messages": anthropic_message}


class Desk(BaseHTTPRequestHandler):
    def do_POST(self):
        path, body = self.path.partition("?")[0], self.body()
        if path in SIGNALS:
            if "json" not in self.headers["Content-Type"]:
                decoded = MessageToDict(SIGNALS[path].FromString(body), use_integers_for_enums=True)
                body = json.dumps(json.loads(json.dumps(decoded), object_hook=hex_ids)).encode()
            self.server.received.append(body.decode())
            self.reply("")
        elif path in APIS and (agent := re.search(rb"You are the (\w+) agent", body)):
            step = self.server.script[agent[1].decode()].pop(0)
            said = (step, None, None) if isinstance(step, str) else (None, *step)
            self.reply(APIS[path](json.loads(body), next(IDS), *said))
        elif path == "/a2a":
            message = {"messageId": "message-2", "role": "ROLE_AGENT", "parts": [{"text": RULING}]}
            self.reply({"jsonrpc": "2.0", "id": json.loads(body)["id"], "result": {"message": message}})
        else:
            self.send_error(404)

    def body(self):
        if "Content-Length" in self.headers:
            return self.rfile.read(int(self.headers["Content-Length"]))
        chunks = iter(lambda: self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2], b"")
        return b"".join(chunks)

    def reply(self, content):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if isinstance(content, str) else "application/json")
        self.end_headers()
        self.wfile.write((content if isinstance(content, str) else json.dumps(content)).encode())

    def log_message(self, *_):
        pass


def hex_ids(holder):
    """OTLP/JSON writes ids in hex, where protobuf's JSON has base64."""
    ids = holder.keys() & {"traceId", "spanId", "parentSpanId"}
    return holder | {key: base64.b64decode(holder[key]).hex() for key in ids}


def main(script, *command):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Desk)
    server.script, server.received = SCRIPTS[script], []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    with tempfile.TemporaryDirectory() as home:
        # A bare environment, so that no key or setting of the user's reaches the framework.
        settings = {"PATH": os.environ["PATH"], "HOME": home, "DESK_URL": url, "OTEL_EXPORTER_OTLP_ENDPOINT": url}
        settings |= {"OTEL_SERVICE_NAME": "library-desk", "PYTHONDONTWRITEBYTECODE": "1"}
        subprocess.run(command, env=settings, stdout=sys.stderr, check=True)
    for line in server.received:
        for folder in (home, sys.prefix, sys.base_prefix + "/lib", Path(__file__).resolve().parent, Path.cwd()):
            line = line.replace(str(folder), "/app")
        line = re.sub(r"/tmp/claude-[\w/.-]+", "/app/task.output", line)
        line = IDENTITY.sub(r"\1x", line)
        print(line)


if __name__ == "__main__":
    main(*sys.argv[1:])
