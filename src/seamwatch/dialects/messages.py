"""Reading a span's messages and system prompt into its model call."""

from seamwatch.dialects import cuts, values
from seamwatch.dialects.memo import memo
from seamwatch.dialects.transcript import Transcript
from seamwatch.dialects.tree import Node
from seamwatch.model.observation import Message, ModelCall

_HISTORIES = 4


def read_history(node: Node, value: object) -> Transcript:
    """Parse a model's input messages. If they extend a list seen earlier in the trace, only the rest is parsed."""
    raw = value.encode(errors="replace") if isinstance(value, str) else value
    if not (isinstance(raw, bytes) and raw.endswith(b"}]")):
        return _whole_history(node, value)
    transcript, rest = Transcript(), raw
    for whole, earlier in node.histories:
        if raw.startswith(b",", len(whole) - 1) and raw.startswith(memoryview(whole)[:-1]):
            transcript.system, transcript.messages = earlier.system.copy(), earlier.messages.copy()
            transcript.hidden, transcript.compacted = earlier.hidden, earlier.compacted
            rest = b"[" + raw[len(whole) :]
            break
    if not isinstance(messages := values.parse(rest.decode(errors="replace")), list):
        return _whole_history(node, value)
    transcript.add(messages, "user")
    node.histories[:] = [(raw, transcript), *node.histories[: _HISTORIES - 1]]
    return transcript


def _whole_history(node: Node, value: object) -> Transcript:
    return Transcript(node.data(value.decode(errors="replace") if isinstance(value, bytes) else value))


def set_inputs(node: Node, call: ModelCall, transcript: Transcript) -> None:
    call.inputs = transcript.recorded
    if transcript.hidden and call.inputs is not None:
        call.partial = True
    if transcript.compacted:
        call.unseen, call.partial = "compaction", True
    # When nothing follows the system prompt in a span that was cut, the cut fell inside it.
    if transcript.system and call.system is None and (transcript.messages or not node.cut):
        call.system = "\n".join(transcript.system)


def set_outputs(node: Node, call: ModelCall, transcript: Transcript) -> None:
    """An empty response is only noted, since another dialect may know where its content is."""
    call.outputs = transcript.recorded
    if transcript.compacted:
        call.unseen, call.partial = "compaction", True
    if transcript.hosted and call.outputs:
        answered = {message.call_id for message in call.outputs if message.kind == "result"}
        unanswered = (asked for asked in transcript.hosted if asked.call_id not in answered)
        call.outputs += [Message("tool", "", "result", asked.tool, asked.call_id) for asked in unanswered]
        call.unseen = call.unseen or "hosted_tool"
    node.blank |= transcript.blank and not (transcript.hidden or transcript.has_media)


def read_system(node: Node, value: object) -> str | None:
    """A system prompt, as text or as parts. None if it was cut, since half a prompt would look like an edit."""
    if isinstance(value, str):
        if not node.is_at_limit(value) and (system := _whole_system(value)):
            return system
        if node.is_cut(value):
            node.cut = True
            return None
    return _system(node.data(value))


@memo
def _whole_system(raw: str) -> str | None:
    if cuts.looks_cut(raw):
        return None
    parsed = values.parse(raw)
    return _system(raw if parsed is None and cuts.salvage(raw) is None else parsed)


def _system(value: object) -> str | None:
    transcript = Transcript(value, "system")
    return "\n".join(transcript.system) if transcript.system and not transcript.hidden else None


def last_words(messages: list[Message] | None) -> str | None:
    """The text that a transcript ends with."""
    return next((message.text for message in reversed(messages or ()) if message.kind == "text"), None)


def all_words(messages: list[Message] | None) -> str | None:
    return "\n\n".join(message.text for message in messages if message.kind != "reasoning") if messages else None
