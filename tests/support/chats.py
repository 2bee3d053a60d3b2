"""Scripted conversations as GenAI spans, and what the stages make of them."""

import json
from hashlib import blake2b
from itertools import count

from seamwatch.config.rules import Rules
from seamwatch.model.grading import Grading
from seamwatch.model.span import SECOND, Span
from seamwatch.model.verdict import Judged
from seamwatch.runtime.batch import Batch

START = 1_800_000_000 * SECOND
_STEP = SECOND // 100
_numbers = count()


def text(value):
    return value if isinstance(value, str) else json.dumps(value)


def _said(role, content):
    return {"role": role, "parts": [{"type": "text", "content": text(content)}]}


class Chat:
    """One session. Chats follow one another in time in the order in which they were made."""

    def __init__(self, prompts=None, tools=None):
        number = next(_numbers)
        self.id, self.now = f"chat-{number}", START + number * 20 * SECOND
        self.prompts, self.tools = prompts or {}, tools or {}
        self.spans, self.history = [], []

    def user(self, message, agent="front"):
        """Starts a turn. The agent that takes it sees the whole conversation."""
        self.now += SECOND
        self.history.append(_said("user", message))
        return Agent(self, agent, [self.span("invoke_workflow chat", [])], self.history)

    def span(self, name, ancestors, **attributes):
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


class Agent:
    def __init__(self, chat, name, ancestors, messages, on_answer=None):
        self.chat, self.name, self.messages, self._on_answer = chat, name, messages, on_answer
        self.span = chat.span(f"invoke_agent {name}", ancestors, **{"agent.name": name})
        self._path = [*ancestors, self.span]

    def call(self, tool, arguments, result):
        """A result that is an exception is raised."""
        span, finish = self._begin(tool, arguments)
        finish(result)
        if isinstance(result, Exception):
            del span.attributes["gen_ai.tool.call.result"]
            fail(span, result)
        return self

    def ask(self, agent, task):
        """Delegates to an agent that sees only its task."""
        span, finish = self._begin(f"ask_{agent}", {"task": text(task)})
        return Agent(self.chat, agent, [*self._path, span], [_said("user", task)], finish)

    def say(self, answer):
        self.think(_said("assistant", answer))
        if self._on_answer:
            self._on_answer(answer)
        return self

    def pass_to(self, agent, note, *, with_history=False):
        self.say(note)
        return Agent(self.chat, agent, self._path[:-1], list(self.messages) if with_history else [_said("user", note)])

    def think(self, output):
        prompt, tools = self.chat.prompts.get(self.name), self.chat.tools.get(self.name)
        definitions = [
            {"type": "function", "name": name, "parameters": schema} for name, schema in (tools or {}).items()
        ]
        attributes = {
            "input.messages": json.dumps(self.messages),
            "output.messages": output and json.dumps([output]),
            "system_instructions": prompt and json.dumps([{"type": "text", "content": prompt}]),
            "tool.definitions": tools and json.dumps(definitions),
        }
        self.messages += [output] if output else []
        return self.chat.span("chat model", self._path, **attributes)

    def _begin(self, tool, arguments):
        call_id = f"call_{len(self.chat.spans)}"
        part = {"type": "tool_call", "id": call_id, "name": tool, "arguments": arguments}
        self.think({"role": "assistant", "parts": [part]})
        attributes = {"tool.name": tool, "tool.call.id": call_id, "tool.call.arguments": text(arguments)}
        span = self.chat.span(f"execute_tool {tool}", self._path, **attributes)

        def finish(result):
            response = f"Error: {result}" if isinstance(result, Exception) else text(result)
            span.attributes["gen_ai.tool.call.result"] = response
            part = {"type": "tool_call_response", "id": call_id, "response": response}
            self.messages.append({"role": "tool", "parts": [part]})

        return span, finish


def fail(span, error):
    span.failed, span.status_message = True, str(error)
    span.attributes["error.type"] = type(error).__name__


def model_calls(chat, agent):
    visits = {span.span_id for span in chat.spans if span.name == f"invoke_agent {agent}"}
    return [span for span in chat.spans if span.name == "chat model" and span.parent_id in visits]


def rules(enough=5, **sections):
    return Rules.model_validate({"learning": {"sessions": enough}, **sections})


class Graded:
    """What became of one session."""

    def __init__(self):
        self.verdicts, self.gradings, self.origin, self.sample = [], [], None, None

    def of(self, dimension, outcome):
        return [v for v in self.verdicts if (v.dimension, v.outcome) == (dimension, outcome)]

    def failures(self, dimension):
        return [(verdict.field, verdict.reason, verdict.agent) for verdict in self.of(dimension, "fail")]

    @property
    def failed(self):
        """The dimensions in which it failed, but for plain errors."""
        return {verdict.dimension for verdict in self.verdicts if verdict.outcome == "fail"} - {"error"}


def grade_spans(spans, with_rules=None):
    """By session id."""
    sessions, batch = {}, Batch(with_rules or rules())
    for message in batch.run(spans):
        if isinstance(message, Grading | Judged):
            graded = sessions.setdefault(message.session_id, Graded())
            if isinstance(message, Grading):
                graded.gradings.append(message)
                graded.sample = message.sample or graded.sample
            else:
                graded.verdicts += message.verdicts
                graded.origin = graded.origin or message.origin
    assert not batch.published().report().events.get("set_aside")
    return sessions


def grade_all(chats, with_rules=None):
    sessions = grade_spans([span for chat in chats for span in chat.spans], with_rules)
    return [sessions[chat.id] for chat in chats]


def grade(*chats, with_rules=None):
    """The last chat, with the others to learn from."""
    return grade_all(chats, with_rules)[-1]
