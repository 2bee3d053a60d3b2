"""Record a scripted session as the OpenTelemetry GenAI spans that a framework would emit for it.

A workflow is a module with PIPELINE, AGENTS, FAULTS, CHANGES and `play(run)`; see README.md.
"""

import json
import random
from dataclasses import dataclass, field, replace
from types import ModuleType
from typing import Any, Literal

from seamwatch.model.span import SECOND

Json = dict[str, Any]

KINDS = {
    "value": {
        "value_dropped",
        "value_altered",
        "value_invented",
        "state_contradicted",
        "state_stale",
        "conflict_ignored",
    },
    "action": {"false_success", "premature_done", "loop", "duplicate_work", "misrouted"},
    "meaning": {
        "constraint_dropped",
        "constraint_reversed",
        "caveat_dropped",
        "source_dropped",
        "empty_or_cut",
        "asks_again",
        "result_contradicted",
    },
}


@dataclass(frozen=True)
class Agent:
    prompt: str
    model: str
    tools: dict[str, str] = field(default_factory=dict)  # name: description


@dataclass(frozen=True)
class Fault:
    kind: str  # one of KINDS
    agent: str  # who goes wrong
    about: str


@dataclass(frozen=True)
class Change:
    kind: Literal["prompt", "model", "tool"]
    agent: str
    after: str  # the new prompt or model; for a tool its name, and `play` changes what it returns
    fault: str | None = None  # the fault that it makes common; None if it is harmless


def attribute(key: str, value: str) -> Json:
    return {"key": key, "value": {"stringValue": value}}


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def message(role: str, text: str | None, *parts: Json) -> Json:
    return {"role": role, "parts": [*([{"type": "text", "content": text}] if text is not None else ()), *parts]}


class Run:
    """One session. `fault` names the one fault to plant, and `changes` those that are in force."""

    def __init__(self, flow: ModuleType, rng: random.Random, start: int, fault: str | None, changes: set[str]) -> None:
        self.rng, self.fault, self.changes = rng, fault, changes
        self.id, self.now = f"session-{rng.getrandbits(48):012x}", start
        self.spans: list[Json] = []
        self.tags: list[str] = []
        self.transcript: list[str] = []
        self.agents: dict[str, Agent] = dict(flow.AGENTS)
        self.memories: dict[str, list[Json]] = {}
        for change in (flow.CHANGES[name] for name in sorted(changes)):
            if change.kind != "tool":
                self.agents[change.agent] = replace(self.agents[change.agent], **{change.kind: change.after})

    def tag(self, name: str) -> None:
        """Marks something sound in this session that might be taken for a fault."""
        self.tags.append(name)

    def user(self, text: str, to: str) -> "Visit":
        """The user's message opens a trace. The agent remembers its earlier turns of this session."""
        self.now += 4 * SECOND
        self.root = self.span("invoke_workflow", "session", None, self.now)
        self.transcript.append(f"user → {to}: {text}")
        return Visit(self, to, self.root, self.now, self.memories.setdefault(to, []), text)

    def span(self, operation: str, name: str, parent: Json | None, start: int, **values: Any) -> Json:
        values |= {"operation__name": operation, "conversation__id": self.id}
        span = {
            "traceId": parent["traceId"] if parent else self.rng.randbytes(16).hex(),
            "spanId": self.rng.randbytes(8).hex(),
            "parentSpanId": parent["spanId"] if parent else "",
            "name": f"{operation} {name}",
            "kind": 1,
            "startTimeUnixNano": str(start),
            "endTimeUnixNano": str(start),
            "attributes": [attribute("gen_ai." + k.replace("__", "."), as_text(v)) for k, v in values.items()],
        }
        self.spans.append(span)
        return span

    def close(self, span: Json, end: int) -> None:
        span["endTimeUnixNano"] = str(end)
        self.now = max(self.now, end)
        self.root["endTimeUnixNano"] = str(self.now)


class Visit:
    """One run of one agent. It ends with `reply` or `transfer`."""

    def __init__(self, run: Run, name: str, parent: Json, now: int, history: list[Json], given: str | None) -> None:
        self.run, self.name, self.agent, self.now, self.history = run, name, run.agents[name], now + 1000, history
        self.span = run.span("invoke_agent", name, parent, self.now, agent__name=name)
        self.caller: tuple[Visit, Json, Json] | None = None
        if given is not None:
            history.append(message("user", given))

    def _pass_time(self, seconds: float) -> None:
        self.now += int(seconds * SECOND * self.run.rng.lognormvariate(0, 0.3))

    def _speak(self, text: str | None, *calls: tuple[str, Json]) -> list[Json]:
        parts = [
            {"type": "tool_call", "id": f"call_{self.run.rng.randbytes(12).hex()}", "name": tool, "arguments": args}
            for tool, args in calls
        ]
        said, model = message("assistant", text, *parts), self.agent.model
        span = self.run.span(
            "chat",
            model,
            self.span,
            self.now + 1000,
            request__model=model,
            response__model=model,
            system_instructions=[{"type": "text", "content": self.agent.prompt}],
            tool__definitions=[{"type": "function", "name": n, "description": d} for n, d in self.agent.tools.items()],
            input__messages=self.history,
            output__messages=[said | {"finish_reason": "tool_call" if calls else "stop"}],
        )
        self._pass_time(0.8)
        self.run.close(span, self.now)
        self.history.append(said)
        return parts

    def _open_tool(self, call: Json) -> Json:
        assert call["name"] in self.agent.tools, f"{self.name} has no tool {call['name']}"
        details = {"tool__name": call["name"], "tool__call__id": call["id"], "tool__call__arguments": call["arguments"]}
        return self.run.span("execute_tool", call["name"], self.span, self.now + 1000, **details)

    def _close_tool(self, call: Json, span: Json, result: Any, end: int) -> None:
        span["attributes"].append(attribute("gen_ai.tool.call.result", as_text(result)))
        self.run.close(span, end)
        self.now = max(self.now, end)
        answer = {"type": "tool_call_response", "id": call["id"], "response": result}
        self.history.append(message("tool", None, answer))

    def call(self, tool: str, arguments: Json, result: Any, *, say: str | None = None, raises: bool = False) -> None:
        """Calls a tool. With `raises`, the result is the text of its exception."""
        (call,) = self._speak(say, (tool, arguments))
        span = self._open_tool(call)
        if raises:
            span["status"] = {"code": 2, "message": as_text(result)}
        self._pass_time(0.3)
        self._close_tool(call, span, result, self.now)
        self.run.transcript.append(f"{self.name} calls {tool}({as_text(arguments)}) = {as_text(result)}")

    def delegate(self, *tasks: tuple[str, str], say: str | None = None) -> list["Visit"]:
        """Starts each (agent, brief) in parallel, through the tool `ask_AGENT`. Each sees its brief alone."""
        calls = self._speak(say, *((f"ask_{name}", {"task": brief}) for name, brief in tasks))
        visits = []
        for call, (name, brief) in zip(calls, tasks, strict=True):
            span = self._open_tool(call)
            visits.append(Visit(self.run, name, span, self.now + 2000, [], brief))
            visits[-1].caller = (self, call, span)
            self.run.transcript.append(f"{self.name} → {name}: {brief}")
        return visits

    def transfer(self, to: str, note: str, *, with_history: bool = False, delivered: str | None = None) -> "Visit":
        """Control moves on. The next agent gets the note (or `delivered`, if code alters it), or the whole history."""
        self._speak(note)
        self.run.close(self.span, self.now + 1000)
        memory = self.run.memories.setdefault(to, [])
        if with_history:
            memory[:] = self.history
        given = None if with_history else note if delivered is None else delivered
        self.run.transcript.append(f"{self.name} → {to}: {note + ' [and the history]' if given is None else given}")
        return Visit(self.run, to, self.run.root, self.now + 2000, memory, given)

    def reply(self, text: str, *, delivered: str | None = None) -> None:
        """Answers the caller, or else the user. `delivered` is what the caller gets, if code alters it."""
        self._speak(text)
        self.run.close(self.span, self.now + 1000)
        arrives = text if delivered is None else delivered
        if self.caller:
            caller, call, span = self.caller
            caller._close_tool(call, span, arrives, self.now + 2000)
        self.run.transcript.append(f"{self.name} → {self.caller[0].name if self.caller else 'user'}: {arrives}")


def record(flow: ModuleType, rng: random.Random, start: int, fault: str | None, changes: set[str]) -> Run:
    run = Run(flow, rng, start, fault, changes)
    flow.play(run)
    assert all(s["endTimeUnixNano"] != s["startTimeUnixNano"] for s in run.spans), "a visit never replied"
    return run
