"""A stand-in for the routes of Braintrust that `pull` uses, and for the bucket that holds its large pages.

The routes follow its API definition. Its server is not public, so the redirect and `row` follow its documentation.
"""

import gzip
import json
from collections import defaultdict
from contextlib import asynccontextmanager

from aiohttp import web

from seamwatch.model.span import SECOND, Span
from tests.support.vendors.api import Api, loaded, nested, serving, text

PROJECT_ID = "6f1e2d3c-4b5a-4c6d-8e7f-901a2b3c4d5e"
SIGNATURE = "5ec7e75ec7e7"

_TYPES = {"chat": "llm", "execute_tool": "tool", "LLM": "llm", "TOOL": "tool"}
_SOURCES = {
    "input": ("gen_ai.input.messages", "llm.input_messages", "gen_ai.tool.call.arguments", "input.value"),
    "output": ("gen_ai.output.messages", "llm.output_messages", "gen_ai.tool.call.result", "output.value"),
}
_METRICS = {
    "prompt_tokens": ("gen_ai.usage.input_tokens", "llm.token_count.prompt"),
    "completion_tokens": ("gen_ai.usage.output_tokens", "llm.token_count.completion"),
}


class BraintrustApi(Api):
    authorization = "Bearer bt"

    def __init__(self):
        super().__init__()
        self.writes = []
        self.largest_inline = 4 * 2**20
        self.redirect = 303
        self.bucket = Bucket()

    def write(self, row):
        self.writes.append(row | {"_xact_id": str(1000 + len(self.writes))})

    def ingest(self, telemetry):
        for item in telemetry:
            if isinstance(item, Span):
                self.write(row(item))

    def routes(self):
        return [
            web.get("/v1/project", self.list_projects),
            web.post(f"/v1/project_logs/{PROJECT_ID}/fetch", self.fetch_logs),
        ]

    @asynccontextmanager
    async def running(self):
        async with serving([web.get("/{key}", self.bucket.get)]) as self.bucket.url, super().running():
            yield self

    async def list_projects(self, request):
        return {"objects": [{"id": PROJECT_ID, "name": "depot"}] * (request.query["project_name"] == "depot")}

    async def fetch_logs(self, request):
        """Whole traces, the last written first. It walks the whole history, so later pages hold outdated copies."""
        query = await request.json()
        history = self.writes[: int(query.get("cursor", len(self.writes)))]
        versions = defaultdict(dict)
        for written in history:
            versions[written["root_span_id"]][written["id"]] = written
        traces = {}
        for _ in range(self.page_size):
            if not history or len(traces | {(trace := history[-1]["root_span_id"]): None}) > query["limit"]:
                break
            traces[trace] = versions[history.pop()["root_span_id"]]
        events = [written for rows in traces.values() for written in rows.values()]
        body = json.dumps({"events": events} | ({"cursor": str(len(history))} if events else {})).encode()
        if len(body) <= self.largest_inline:
            return web.Response(body=body, content_type="application/json")
        link = self.bucket.put(body)
        return web.Response(status=self.redirect, headers={"Location": link}, text=f"See Other. Redirecting to {link}")


class Bucket:
    """Like S3, it refuses a second kind of credential, and repeats the signature in its errors."""

    def __init__(self):
        self.url = ""
        self.objects, self.requests = [], []
        self.headers = {"Content-Encoding": "gzip"}
        self.spoil = None
        """Given the request and the object, it answers instead."""

    def put(self, body):
        self.objects.append(gzip.compress(body, compresslevel=1))
        return f"{self.url}/{len(self.objects) - 1}?X-Amz-Credential=key%2Fs3&X-Amz-Signature={SIGNATURE}"

    async def get(self, request):
        self.requests.append(request)
        if "Authorization" in request.headers or request.query.get("X-Amz-Signature") != SIGNATURE:
            return refusal(request, 400)
        body = self.objects[int(request.match_info["key"])]
        return self.spoil(request, body) if self.spoil else web.Response(body=body, headers=self.headers)


def refusal(request, status):
    return web.Response(status=status, text=f"<Error><CanonicalRequest>{request.path_qs}</CanonicalRequest></Error>")


def row(span):
    """A span in the GenAI or OpenInference convention, as Braintrust's own hosting stores it.

    What is parsed into a field leaves the metadata, and messages take OpenAI's shape. The documentation promises no
    place for the resource or the scope, so they are dropped.
    """
    left = dict(span.attributes)
    kind = _TYPES.get(left.get("openinference.span.kind") or left.get("gen_ai.operation.name"), "task")
    content = {}
    for side, keys in _SOURCES.items():
        if key := next((key for key in keys if nested(left, key) and (kind == "llm" or "llm." not in key)), None):
            value = loaded(nested(left, key))
            content[side] = [flat for one in value for flat in _as_openai(one)] if "messages" in key else value
            left = {name: value for name, value in left.items() if not name.startswith(key)}
    metrics = {name: left.pop(key) for name, keys in _METRICS.items() for key in keys if key in left}
    if model := left.pop("gen_ai.request.model", None):
        left["model"] = model
    if tools := loaded(left.pop("gen_ai.tool.definitions", None)):
        left["tools"] = [{"type": "function", "function": {k: v for k, v in t.items() if k != "type"}} for t in tools]
    return content | {
        "id": span.span_id,
        "span_id": span.span_id,
        "root_span_id": span.trace_id,
        "span_parents": [span.parent_id] if span.parent_id else None,
        "is_root": not span.parent_id,
        "span_attributes": {"name": span.name, "type": kind},
        "metrics": metrics | {"start": span.start / SECOND, "end": span.end / SECOND},
        "metadata": left,
        "error": span.status_message or "error" if span.failed else None,
    }


def _as_openai(message):
    if flattened := message.get("message"):
        calls = [{"type": "function"} | call["tool_call"] for call in flattened.get("tool_calls", ())]
        yield flattened | ({"tool_calls": calls} if calls else {})
        return
    parts = defaultdict(list)
    for part in message["parts"]:
        parts[part["type"]].append(part)
    for part in parts["tool_call_response"]:
        yield {"role": "tool", "tool_call_id": part["id"], "content": text(part.get("response", part.get("result")))}
    calls = [
        {"id": part["id"], "type": "function", "function": {"name": part["name"], "arguments": text(part["arguments"])}}
        for part in parts["tool_call"]
    ]
    if calls or parts["text"]:
        said = "\n".join(part["content"] for part in parts["text"]) or None
        yield {"role": message["role"], "content": said} | ({"tool_calls": calls} if calls else {})
