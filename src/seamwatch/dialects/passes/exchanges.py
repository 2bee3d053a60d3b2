"""The back and forth within one run: what each model call was newly told, and which tool answered which request."""

from bisect import bisect_left, bisect_right, insort
from itertools import islice

from msgspec.structs import replace

from seamwatch.dialects import values
from seamwatch.dialects.passes import transfers
from seamwatch.dialects.passes.run import START, Run
from seamwatch.dialects.results import flagged_failure
from seamwatch.model.observation import Message, ModelCall, ToolCall, task_of

_NEARBY = 64
"""How far among the tool spans a request is looked for, if no id leads to it."""


def keep_what_is_new(models: list[ModelCall]) -> None:
    """Trim each later model call's inputs to what is new, since it repeats the earlier calls and their answers."""
    history: list[Message] = []
    tools: dict[str, str] = {}
    answer: list[Message] | None = None
    task = task_of(models[0].inputs or []) if models else ""
    for call in models:
        if (inputs := call.inputs) is not None:
            if task and not call.continues and not any(task in message.text for message in inputs):
                call.lacks_task, task = True, ""
            known = [] if call.lacks_task or call.continues else history
            call.inputs = new = _news(inputs, known, answer) if history else inputs.copy()
            _note_calls(new, tools)
            for index, message in enumerate(new):
                if message.kind == "result" and message.call_id and not message.tool:
                    new[index] = replace(message, tool=tools.get(message.call_id, ""))
            history = inputs
        if answer := call.outputs:
            _note_calls(answer, tools)


def _news(inputs: list[Message], history: list[Message], answer: list[Message] | None) -> list[Message]:
    if inputs[: len(history)] == history:
        new = inputs[len(history) :]
    else:
        old = set(history)
        new = [message for message in inputs if message not in old]
    echoes = 0
    while answer is not None and echoes < len(new) and (new[echoes].role == "assistant" or new[echoes] in answer):
        echoes += 1
    return new[echoes:]


def _note_calls(messages: list[Message], tools: dict[str, str]) -> None:
    for message in messages:
        if message.kind == "call":
            tools[message.call_id] = message.tool


def take_hosted_calls(run: Run) -> None:
    """A call whose result is in the same response was run by the provider. It becomes a tool call like any other."""
    for model in run.models:
        if not (model.unseen and model.outputs):
            continue
        results = {message.call_id: message for message in model.outputs if message.kind == "result"}
        hosted = [message for message in model.outputs if message.kind == "call" and message.call_id in results]
        for request in hosted:
            call = _unrecorded(model, request, results[request.call_id], model.start, model.end)
            call.result = call.result or None
            insort(run.tools, call, key=START)
        model.outputs = [message for message in model.outputs if message.kind != "result" and message not in hosted]


def _unrecorded(model: ModelCall, request: Message, answer: Message, start: int, end: int) -> ToolCall:
    call = ToolCall(span_id=model.span_id, start=start, end=end, visit="", tool=request.tool)
    call.call_id, call.arguments, call.result = request.call_id, request.text, answer.text
    call.failure = flagged_failure(answer.text) if answer.failed else None
    return call


def complete_tools(run: Run, callee_starts: list[int]) -> None:
    """Fill in a run's tool calls from its model's messages, and add the calls that only those messages show."""
    if not run.tools and len(run.models) < 2:
        return
    unrecorded = []
    by_id = {tool.call_id: tool for tool in run.tools if tool.call_id}
    for model, following in zip(run.models, [*run.models[1:], None], strict=False):
        if not (asked := [message for message in model.outputs or () if message.kind == "call"]):
            continue
        until = following.start if following else run.end
        spans = _spans_between(run.tools, model.start, until, len(asked) + _NEARBY)
        answers = _answers(following, unnamed=len(asked) == 1)
        for request in asked:
            answer = answers.get(request.call_id)
            if tool := _span_of(request, _namesakes(request.tool, spans), by_id):
                spans.get(tool.tool, {}).pop(tool.span_id, None)
                _fill(tool, request, answer, bool(following and following.partial))
            elif following and answer is not None:
                start = max(model.start, min(model.end, until))
                call = _unrecorded(model, request, answer, start, max(start, until))
                call.partial = model.partial or following.partial
                delegated = bisect_left(callee_starts, model.start) < bisect_right(callee_starts, until)
                call.control = delegated or transfers.target(request.tool, None) is not None
                unrecorded.append(call)
    run.tools += unrecorded


def _spans_between(tools: list[ToolCall], start: int, end: int, most: int) -> dict[str, dict[str, ToolCall]]:
    """The first `most` tool calls that start between the two times, by tool and span id."""
    first = bisect_left(tools, start, key=START)
    found: dict[str, dict[str, ToolCall]] = {}
    for tool in tools[first : first + most]:
        if tool.start > end:
            break
        found.setdefault(tool.tool, {})[tool.span_id] = tool
    return found


def _namesakes(asked: str, spans: dict[str, dict[str, ToolCall]]) -> dict[str, ToolCall]:
    if asked in spans:
        return spans[asked]
    return next((named for ran, named in spans.items() if values.is_same_tool(asked, ran)), {})


def _answers(call: ModelCall | None, *, unnamed: bool) -> dict[str, Message]:
    """The tool results in a model call's input, by call id. One without an id counts only if `unnamed`."""
    found: dict[str, Message] = {}
    for message in (call.inputs or ()) if call else ():
        if message.kind == "result" and (message.call_id or unnamed):
            found.setdefault(message.call_id, message)
    return found


def _span_of(request: Message, spans: dict[str, ToolCall], by_id: dict[str, ToolCall]) -> ToolCall | None:
    named = list(islice(spans.values(), _NEARBY))
    for tool in named:
        if tool.call_id == request.call_id:
            return tool
    if request.call_id in by_id:
        return by_id[request.call_id]
    if len(named) > 1:
        wanted = values.record(request.text)
        same = (tool for tool in named if values.record(tool.arguments) == wanted or tool.arguments in wanted.values())
        return next(same, named[0])
    return named[0] if named else None


def _fill(tool: ToolCall, request: Message, answer: Message | None, partial: bool) -> None:
    tool.call_id = tool.call_id or request.call_id
    if request.text and not (tool.arguments or "").startswith("{"):
        tool.arguments = request.text
    if tool.failure is None and answer is not None:
        if tool.result is None:
            tool.result, tool.partial = answer.text, tool.partial or partial
        if answer.failed:
            tool.failure = flagged_failure(answer.text)


def note_read_only(run: Run) -> None:
    """Give each tool call what the annotations in its tool's definition say, unless its own span has said."""
    offered = next((model.tools for model in reversed(run.models) if model.tools), ())
    if stated := {tool.name: tool.read_only for tool in offered if tool.read_only is not None}:
        for call in run.tools:
            if call.read_only is None:
                call.read_only = stated.get(call.tool)
