"""What happened in a trace, in the same types for every framework.

Content that was not captured is None, which grades as `unknown`; empty content can fail. Within a turn, times are
corrected for clock skew.
"""

from typing import Literal

from msgspec import Struct

from seamwatch.model.span import Link


class Message(Struct, frozen=True, omit_defaults=True):
    """One part of a chat message. Arguments and results are text: JSON where the span held a structure."""

    role: Literal["user", "assistant", "tool"]
    text: str
    kind: Literal["text", "reasoning", "call", "result"] = "text"
    tool: str = ""
    call_id: str = ""
    author: str = ""
    failed: bool = False
    """It is a result that was flagged as an error."""


def task_of(messages: list[Message]) -> str:
    """The last that a model was told in the user's role."""
    return next((m.text for m in reversed(messages) if m.role == "user" and m.kind == "text"), "")


class Failure(Struct, frozen=True):
    """A real error. An exception that a framework raises for control flow is not one."""

    type: str
    message: str


class Deployment(Struct, frozen=True, omit_defaults=True):
    """The service and release that an agent ran in."""

    service: str
    pipeline: str = ""
    """The `seamwatch.pipeline` attribute, if any."""
    environment: str = ""
    version: str = ""
    commit: str = ""


class _Observation(Struct, kw_only=True, omit_defaults=True, tag_field="is", tag=str.lower):
    """The span id and times that every observation has."""

    span_id: str
    start: int
    end: int


class Visit(_Observation, kw_only=True):
    """One run of one agent, known by its span id."""

    agent: str
    deployment: Deployment
    caller: str = ""
    """The visit that waits for this one, if any."""
    input: str | None = None
    """The input that the agent's own span records. The input of its first model call is more reliable."""
    output: str | None = None
    """Its final output: what it handed on or answered."""
    failure: Failure | None = None
    partial: bool = False
    """`input` or `output` was cut, or is only a part of what there was."""
    paused: bool = False
    """It stopped to wait for a person, and is neither done nor failed."""
    segment: str = ""
    """The part of the traffic that it served, such as a customer tier. Causes are compared within one."""
    trace_id: str = ""
    follows: list[str] = []
    """The visits of its trace that passed control to it."""
    links: list[Link] = []
    """Spans outside its turn that it was started from."""
    hands_to: list[str] = []
    """The agents that it named to run next, as it spelled them. They may never have run."""
    expected_route: str = ""
    """The agent that should get the work next, if the application says so."""
    waits: list[tuple[int, int]] = []
    """The start and end of its longest tool calls, in which another service's agent may have run."""
    dialects: tuple[str, ...] = ()
    """The conventions and frameworks that its spans were read as, the most general first."""
    through: str = ""
    """The span of its caller's tool call that it ran in, if any."""
    step_limit: str = ""
    """The sign by which its framework said that it stopped it for taking too many steps, if it did."""
    is_adrift: bool = False
    """The spans above it are missing, so its time alone does not tell whom it follows."""


class ToolDefinition(Struct, frozen=True, omit_defaults=True):
    """A tool as it was described to the model."""

    name: str
    description: str = ""
    parameters: str = ""
    """A JSON Schema, as text."""
    read_only: bool | None = None
    """Whether it changes nothing, if its annotations say."""


FinishReason = Literal["stop", "length", "tool_call", "content_filter"]
Unseen = Literal["history", "compaction", "upload", "hosted_tool"]


class ModelCall(_Observation, kw_only=True):
    """One request to a model, and its response."""

    visit: str
    system: str | None = None
    inputs: list[Message] | None = None
    """In a visit's first call, all that the model was sent beside `system`. In later ones, only what is new."""
    outputs: list[Message] | None = None
    """Empty if the response was recorded and had nothing in it."""
    partial: bool = False
    """Some input was cut, dropped or never recorded, so that an absence proves nothing."""
    request_model: str = ""
    response_model: str = ""
    response_id: str = ""
    parameters: dict[str, str] | None = None
    """Sampling settings such as the temperature, and nothing that varies from call to call."""
    tools: list[ToolDefinition] | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    failure: Failure | None = None
    finish_reason: FinishReason | None = None
    lacks_task: bool = False
    """The visit's task has just left the history, so `inputs` are all that is left of that."""
    continues: str = ""
    """The provider keeps what came before `inputs`, under this id of a response, a conversation or a tool call."""
    conversation: str = ""
    """The provider's conversation that it adds to."""
    unseen: Unseen | None = None
    """What the model read that no span holds."""


class ToolCall(_Observation, kw_only=True):
    """One use of a tool. If only the model's messages show it, it has the span id of the model call that asked."""

    visit: str
    tool: str
    call_id: str = ""
    arguments: str | None = None
    result: str | None = None
    """What the tool returned, without the framework's wrapping."""
    partial: bool = False
    control: bool = False
    """It only moves control (a transfer, a call to another agent, a final answer) and finds out nothing itself."""
    failure: Failure | None = None
    read_only: bool | None = None
    """Whether the tool changes nothing, if the annotations on its span or in its definition say."""


class Score(_Observation, kw_only=True):
    """An outside evaluator's opinion of the span `span_id`."""

    name: str
    value: float | None = None
    passed: bool | None = None
    label: str = ""
    """In lower case. With no value and no label, the evaluator could not tell."""
    agent: str = ""
    """The agent that it judges, if the score itself names one."""
    on_root: bool = False
    visit: str = ""
    """Empty when it judges the whole run, or came without the span that it judges."""
    response_id: str = ""


HandoffKind = Literal["transfer", "delegate", "return"]


class Handoff(_Observation, kw_only=True):
    """Work passing from one agent to another. It starts when the receiver has it."""

    kind: HandoffKind
    sender: str
    receiver: str
    sender_visit: str
    receiver_visit: str


Observation = Visit | ModelCall | ToolCall | Score | Handoff
