"""Putting back the content that AWS's distro of OpenTelemetry moves from a span into a log record.

The record lists the values as `input` and `output` messages, without the keys that they had. First come whole
attributes and span events, and then the texts of numbered messages, whose roles stay on the span.
"""

import re
from typing import Any

from msgspec import structs

from seamwatch.dialects import values
from seamwatch.formats.values import SDK_ATTRIBUTE_LIMIT
from seamwatch.model.span import Attributes, Event, LogRecord, Span

_Messages = list[dict[str, Any]]

_SIDES = ("input", "output")
_FAMILIES = {"input": ("gen_ai.prompt", "llm.input_messages"), "output": ("gen_ai.completion", "llm.output_messages")}
_NUMBERED = re.compile(r"((\w+\.\w+)\.(\d{1,6})\.(?:message\.)?)role")
_WHOLE_VALUES = {
    "openinference.span.kind": ("input.value", "output.value"),
    "traceloop.span.kind": ("traceloop.entity.input", "traceloop.entity.output"),
    "langsmith.span.kind": ("gen_ai.prompt", "gen_ai.completion"),
}
"""By the key that marks a convention, where it keeps a span's input and output."""


def restore(spans: list[Span], logs: list[LogRecord]) -> list[Span]:
    moved = {log.span_id: sides for log in sorted(logs, key=lambda log: log.time) if (sides := _sides(log.body))}
    return [_restored(span, moved[span.span_id]) if span.span_id in moved else span for span in spans]


def _sides(body: object) -> dict[str, _Messages] | None:
    if not (isinstance(body, dict) and body and body.keys() <= {*_SIDES}):
        return None
    listed = {side: values.items(values.record(body.get(side)).get("messages")) for side in _SIDES}
    sides = {side: [message for message in listed[side] if isinstance(message, dict)] for side in _SIDES}
    return sides if any(sides.values()) else None


def _restored(span: Span, sides: dict[str, _Messages]) -> Span:
    attributes: Attributes = {}
    events, is_whole = [], True
    for side, messages in sides.items():
        texts = []
        for message in messages:
            role, content = str(message.get("role")), message.get("content")
            if isinstance(content, dict):
                name = "gen_ai.choice" if "message" in content else f"gen_ai.{role}.message"
                events.append(Event(name, span.end, content))
            elif role == "system":
                attributes.setdefault("gen_ai.system_instructions", content)
            elif _are_messages(content, span.attributes):
                attributes.setdefault(f"gen_ai.{side}.messages", content)
            elif isinstance(content, str):
                texts.append(content)
        keys, is_certain = _keys(span.attributes, side, len(texts))
        attributes |= zip(keys, texts, strict=False)
        is_whole &= is_certain
    attributes = {key: value for key, value in attributes.items() if value is not None} | span.attributes
    # Of the events of one name only the last is kept, so a history with an earlier answer in it may lack messages.
    is_whole &= not any(event.name == "gen_ai.assistant.message" for event in events)
    # The count of dropped attributes is reset, so a full span is taken to have lost some.
    is_whole &= len(attributes) < SDK_ATTRIBUTE_LIMIT
    dropped = span.dropped_attributes or int(not is_whole)
    return structs.replace(span, attributes=attributes, events=[*span.events, *events], dropped_attributes=dropped)


def _are_messages(content: object, attributes: Attributes) -> bool:
    """Whether it was `gen_ai.input.messages` or `gen_ai.output.messages`."""
    sign = "role" if attributes.keys().isdisjoint(_WHOLE_VALUES) else "parts"
    is_gen_ai = any(key.startswith("gen_ai.") for key in attributes)
    return is_gen_ai and any(isinstance(message, dict) and sign in message for message in values.items(content))


def _keys(attributes: Attributes, side: str, count: int) -> tuple[list[str], bool]:
    """The keys of one side's `count` texts, and whether those are all. Where in doubt, only the whole value's."""
    whole = [keys[_SIDES.index(side)] for mark, keys in _WHOLE_VALUES.items() if mark in attributes][:1]
    found = (key for key in map(_NUMBERED.fullmatch, attributes) if key and key[2] in _FAMILIES[side])
    prefixes = [key[1] for key in sorted(found, key=lambda key: (key[2], int(key[3])))]
    if not prefixes:
        return whole, True
    # A message with tool calls or with parts may have had a text or not.
    calls, parts = ({key.partition(word)[0] for key in attributes} for word in ("tool_calls.", "contents."))
    choices = {
        tuple(f"{prefix}content" for prefix in prefixes if prefix not in without)
        for without in (calls | parts, calls, parts, ())
    }
    is_sure_of_whole = f"{side}.mime_type" in attributes
    for first in [whole] if is_sure_of_whole else [whole, []]:
        if fitting := [keys for keys in choices if len(first) + len(keys) == count]:
            return ([*first, *fitting[0]], True) if len(fitting) == 1 else (first, False)
    return whole if is_sure_of_whole else [], False
