"""Scripted conversations, recorded as the GenAI spans that a framework would emit."""

import json
from collections.abc import Callable
from hashlib import blake2b
from itertools import count
from typing import Any, Self

from seamwatch.model.span import SECOND, Span

START = 1_800_000_000 * SECOND
_STEP = SECOND // 100
_numbers = count()

_Message = dict[str, Any]


class Chat:
    """One session. Chats follow one another in time in the order in which they were made.

    chat = Chat()
    front = chat.user("Where is order A-1234?")
    front.ask("depot", "Find A-1234.").call("track", {"order": "A-1234"}, {"city": "Lyon"}).say("In Lyon.")
    front.say("It is in Lyon.")
    """

    def __init__(self, prompts: dict[str, str] | None = None, tools: dict[str, dict[str, Any]] | None = None) -> None:
        """Both are by agent: its system prompt, and its tools with their JSON Schemas."""
        number = next(_numbers)
        self.id, self.now = f"chat-{number}", START + number * 20 * SECOND
        self.prompts, self.tools = prompts or {}, tools or {}
        self.spans: list[Span] = []
        self.history: list[_Message] = []

    def user(self, message: object, agent: str = "front") -> "ChatAgent":
        """Starts a turn. The agent that takes it sees the whole conversation."""
        self.now += SECOND
        self.history.append(_said("user", message))
        return ChatAgent(self, agent, [self.span("invoke_workflow chat", [])], self.history)

    def span(self, name: str, ancestors: list[Span], **attributes: Any) -> Span:
        self.now += _STEP
        span_id = blake2b(f"{self.id}/{len(self.spans)}".encode(), digest_size=8).hexdigest()
        attributes |= {"operation.name": name.split()[0], "conversation.id": self.id}
        span = Span(
            trace_id=ancestors[0].trace_id if ancestors else span_id * 2,
            span_id=span_id,
            parent_id=ancestors[-1].span_id if ancestors else "",
            name=name,
            start=self.now,
            end=self.now + _STEP // 2,
            attributes={f"gen_ai.{key}": value for key, value in attributes.items() if value is not None},
            resource={"service.name": "desk"},
        )
        for depth, ancestor in enumerate(reversed(ancestors), 1):
            ancestor.end = span.end + depth * 1000
        self.spans.append(span)
        return span


class ChatAgent:
    """One run of one agent. Anything that is not a string is sent as JSON."""

    def __init__(
        self,
        chat: Chat,
        name: str,
        ancestors: list[Span],
        messages: list[_Message],
        on_answer: Callable[[object], None] | None = None,
    ) -> None:
        self.chat, self.name, self.messages, self._on_answer = chat, name, messages, on_answer
        self.span = chat.span(f"invoke_agent {name}", ancestors, **{"agent.name": name})
        self._path = [*ancestors, self.span]

    def call(self, tool: str, arguments: object, result: object) -> Self:
        """A result that is an exception is raised."""
        span, finish = self._begin(tool, arguments)
        finish(result)
        if isinstance(result, Exception):
            del span.attributes["gen_ai.tool.call.result"]
            fail(span, result)
        return self

    def ask(self, agent: str, task: object) -> "ChatAgent":
        """Delegates to an agent that sees only its task."""
        span, finish = self._begin(f"ask_{agent}", {"task": _text(task)})
        return ChatAgent(self.chat, agent, [*self._path, span], [_said("user", task)], finish)

    def say(self, answer: object, *, delivered: object = None) -> Self:
        """Answers its caller, or else the user. `delivered` is what the caller gets, if that differs."""
        self.think(_said("assistant", answer))
        if self._on_answer:
            self._on_answer(answer if delivered is None else delivered)
        return self

    def pass_to(self, agent: str, note: object, *, with_history: bool = False) -> "ChatAgent":
        """Transfers control."""
        self.say(note)
        messages = list(self.messages) if with_history else [_said("user", note)]
        return ChatAgent(self.chat, agent, self._path[:-1], messages)

    def think(self, output: _Message | None) -> Span:
        """One model call."""
        prompt, tools = self.chat.prompts.get(self.name), self.chat.tools.get(self.name) or {}
        definitions = [{"type": "function", "name": name, "parameters": schema} for name, schema in tools.items()]
        attributes = {
            "input.messages": json.dumps(self.messages),
            "output.messages": output and json.dumps([output]),
            "system_instructions": prompt and json.dumps([{"type": "text", "content": prompt}]),
            "tool.definitions": json.dumps(definitions) if tools else None,
        }
        self.messages += [output] if output else []
        return self.chat.span("chat model", self._path, **attributes)

    def _begin(self, tool: str, arguments: object) -> tuple[Span, Callable[[object], None]]:
        call_id = f"call_{len(self.chat.spans)}"
        part = {"type": "tool_call", "id": call_id, "name": tool, "arguments": arguments}
        self.think({"role": "assistant", "parts": [part]})
        attributes = {"tool.name": tool, "tool.call.id": call_id, "tool.call.arguments": _text(arguments)}
        span = self.chat.span(f"execute_tool {tool}", self._path, **attributes)

        def finish(result: object) -> None:
            response = f"Error: {result}" if isinstance(result, Exception) else _text(result)
            span.attributes["gen_ai.tool.call.result"] = response
            part = {"type": "tool_call_response", "id": call_id, "response": response}
            self.messages.append({"role": "tool", "parts": [part]})

        return span, finish


def fail(span: Span, error: Exception) -> None:
    span.failed, span.status_message = True, str(error)
    span.attributes["error.type"] = type(error).__name__


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _said(role: str, content: object) -> _Message:
    return {"role": role, "parts": [{"type": "text", "content": _text(content)}]}
