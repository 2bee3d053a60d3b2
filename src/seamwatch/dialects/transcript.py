"""Chat messages in any provider's shape: GenAI, OpenAI, Anthropic, Gemini, Bedrock, LangChain, the AI SDK.

Conventions say where messages are kept, but instrumentors put whatever their framework gave them there.
"""

import re
from typing import Any

from seamwatch.dialects import hosted_tools, values
from seamwatch.dialects.results import is_flagged, result_text
from seamwatch.dialects.values import first_of
from seamwatch.model.observation import Message

ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "chatbot", "tool-call", "AIMessageChunk"), "assistant"),
    **dict.fromkeys(("tool", "function", "tool-response", "ipython"), "tool"),
    **dict.fromkeys(("reasoning", "thinking"), "reasoning"),
}
THOUGHTS = frozenset({"reasoning", "reasoning_text", "thinking", "redacted_thinking", "redacted-reasoning"})
_TEXTS = frozenset({"text", "input_text", "output_text", "summary_text", "refusal"})
_CALLS = frozenset({"tool_call", "tool-call", "tool_use", "function_call", "function"})
_RESULTS = frozenset({"tool_call_response", "tool-result", "tool_result", "function_call_output"})
_MEDIA = frozenset({"blob", "file", "uri", "image", "image_url", "input_image", "input_file", "input_audio", "audio"})
_ENVELOPES = ("messages", "message", "choices", "generations", "candidates", "contents", "output", "update")
_THINK_TAG = re.compile(r"\s*<(think|thinking)>(.*?)</\1>\s*", re.DOTALL)
"""Open models write their reasoning at the head of their text."""
_DEEPEST = 12


class Transcript:
    """Collects messages, and notes whether any of their content was withheld."""

    __slots__ = ("blank", "compacted", "has_media", "hidden", "hosted", "messages", "system")

    def __init__(self, value: object = None, role: str = "user") -> None:
        self.system: list[str] = []
        self.messages: list[Message] = []
        self.hosted: list[Message] = []
        """The calls among `messages` that the provider ran itself."""
        self.hidden = self.blank = self.has_media = self.compacted = False
        if value is not None:
            self.add(value, role)

    @property
    def recorded(self) -> list[Message] | None:
        """The messages, or None if there are none or all their content was withheld."""
        if not self.messages or (self.hidden and not any(message.text for message in self.messages)):
            return None
        return self.messages

    def add(self, value: Any, role: str, author: str = "", depth: int = 0) -> None:
        items, depth = (value, depth + 1) if type(value) is list else ((value,), depth)
        if depth > _DEEPEST:
            self.hidden = True
            return
        for item in items:
            if type(item) is dict:
                if "role" in item:
                    self._message(item, item["role"], role, depth)
                elif not self._part(item, role, author, depth):
                    self._envelope(item, role, author, depth)
            elif type(item) is list:
                self.add(item, role, author, depth)
            elif item is not None:
                self.say(item, role, author)

    def say(self, content: object, role: Any, author: str = "") -> None:
        if (text := values.text(content)) is None:
            self.hidden = True
        elif role == "system":
            self.system.append(text)
        elif role == "reasoning":
            self.think(text, author)
        elif role == "assistant" and (tagged := _THINK_TAG.match(text)):
            self.think(tagged[2], author)
            self.messages += [Message(role, rest, author=author)] if (rest := text[tagged.end() :]) else []
        elif text:
            self.messages.append(Message(role, text, "result" if role == "tool" else "text", "", "", author))

    def think(self, thought: object, author: str = "") -> None:
        if isinstance(thought, str) and values.text(thought):
            self.messages.append(Message("assistant", thought, "reasoning", author=author))

    def call(self, name: object, call_id: object, arguments: object) -> None:
        text = values.text(arguments)
        self.hidden |= text is None
        self.messages.append(Message("assistant", text or "", "call", str(name or ""), str(call_id or "")))

    def result(self, name: object, call_id: object, content: object, holder: object = None) -> None:
        text, failed = result_text(content), is_flagged(holder) or is_flagged(content)
        self.hidden |= text is None
        # One instrumentor writes each result twice, first as plain text.
        if self.messages and self.messages[-1] == Message("tool", text or "", "result"):
            self.messages.pop()
        self.messages.append(Message("tool", text or "", "result", str(name or ""), str(call_id or ""), "", failed))

    def _message(self, message: dict[str, Any], stated: object, default: str, depth: int) -> None:
        role = ROLES.get(stated, default) if isinstance(stated, str) else default
        name = message.get("name")
        content = message.get("parts") or message.get("blocks") or message.get("content")
        if role == "tool" and not _holds_results(content):
            self.result(name, message.get("tool_call_id") or message.get("id"), content, message)
            return
        calls = message.get("tool_calls")
        if content is None and not calls and role != "assistant":
            self.hidden = True
        self.blank |= content in ("", []) or message.get("parts") == []
        before = len(self.messages)
        self.add(content, role, name if isinstance(name, str) else "", depth + 1)
        if calls and not any(known.kind == "call" for known in self.messages[before:]):
            for call in values.items(calls):
                self._call(values.record(call))

    def _part(self, part: dict[str, Any], role: str, author: str, depth: int) -> bool:
        kind = part.get("type") or part.get("block_type")
        if not isinstance(kind, str):
            return self._untyped_part(part, role, author)
        if kind in _TEXTS:
            text = part.get("content") or first_of(part, "content", "text", "refusal")
            self.blank |= text == ""
            self.say(text, role, author)
        elif hosted_tools.is_call(kind, part):
            self._hosted_call(kind, part)
        elif kind in _CALLS:
            self._call(part)
        elif kind in _RESULTS:
            call_id = first_of(part, "call_id", "toolCallId", "tool_use_id", "id")
            content = first_of(part, "response", "result", "output", "content")
            self.result(first_of(part, "name", "toolName"), call_id, content, part)
        else:
            return self._rarer_part(kind, part, role, author, depth)
        return True

    def _rarer_part(self, kind: str, part: dict[str, Any], role: str, author: str, depth: int) -> bool:
        if kind in THOUGHTS or kind == "compaction":  # a summary is read by the model, and said to nobody
            self.compacted |= kind == "compaction"
            self.think(first_of(part, "content", "text", "thinking"), author)
        elif hosted_tools.is_result(kind):
            self.result("", first_of(part, "tool_use_id", "id"), hosted_tools.result_of(part) or "", part)
        elif kind in ROLES and ("data" in part or "content" in part):
            self._message(values.record(part.get("data")) or part, kind, role, depth)
        elif kind == "constructor":
            fields = values.record(part.get("kwargs"))
            self._message(fields, fields.get("type"), role, depth)
        else:
            self.has_media |= kind in _MEDIA
            return kind in _MEDIA
        return True

    def _hosted_call(self, kind: str, part: dict[str, Any]) -> None:
        name, arguments, result = hosted_tools.call_of(kind, part)
        self.call(name, call_id := first_of(part, "toolCallId", "id"), arguments)
        self.hosted.append(self.messages[-1])
        if result is not None:
            self.result(name, call_id, result)

    def _untyped_part(self, part: dict[str, Any], role: str, author: str) -> bool:
        if call := first_of(part, "toolUse", "function_call", "functionCall"):
            self._call({"args": {}} | values.record(call))
        elif answer := values.record(first_of(part, "toolResult", "function_response", "functionResponse")):
            content = first_of(answer, "response", "content")
            self.result(answer.get("name"), first_of(answer, "toolUseId", "id"), content, answer)
        elif isinstance(part.get("text"), str) and "message" not in part and len(part) <= 3:
            if part.get("thought"):
                self.think(part["text"], author)
            else:
                self.blank |= not part["text"]
                self.say(part["text"], role, author)
        elif "reasoningContent" in part:
            self.think(values.record(values.record(part["reasoningContent"]).get("reasoningText")).get("text"), author)
        else:
            return False
        return True

    def _envelope(self, value: dict[str, Any], role: str, author: str, depth: int) -> None:
        for key in _ENVELOPES:
            if isinstance(inner := value.get(key), list | dict):
                self.add(first_of(value, "system", "instructions"), "system", depth=depth + 1)
                self.add(inner, role, author, depth + 1)
                return
        if "tool_calls" in value or isinstance(value.get("content"), list | dict):
            self._message(value, role, role, depth)
        elif len(value) == 1 and (speaker := ROLES.get(next(iter(value)))):
            self.add(next(iter(value.values())), speaker, author, depth + 1)
        elif value:
            self.say(value, role, author)

    def _call(self, part: dict[str, Any]) -> None:
        function = part["function"] if isinstance(part.get("function"), dict) else part
        self.call(
            function.get("name") or first_of(function, "name", "toolName", "tool_name"),
            first_of(part, "call_id", "toolCallId", "toolUseId", "tool_call_id", "id"),
            function.get("arguments") or first_of(function, "arguments", "input", "args", "tool_kwargs"),
        )


def _holds_results(content: object) -> bool:
    for part in content if isinstance(content, list) else ():
        if isinstance(part, dict) and (
            str(part.get("type")) in _RESULTS or "toolResult" in part or "function_response" in part
        ):
            return True
    return False
