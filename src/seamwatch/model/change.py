"""The parts of an agent that can change, and their versions."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from seamwatch.model.session import PipelineKey
from seamwatch.model.verdict import Check

ChangeKind = Literal["prompt", "model", "tool", "parameters", "deploy"]
Reversal = Literal["rollback", "return"]

RESULT, VALUES = "result", "values"
"""The `Part.aspect` values that are read from a tool's results, rather than from its definition."""


class Part(Struct, frozen=True, array_like=True):
    """Something about an agent that has versions, such as its prompt, its model or one tool's definition."""

    kind: ChangeKind
    agent: str
    aspect: str
    """What is tracked, in words that fit "the agent's ... changed"."""
    subject: str | None = None


class Fingerprint(Struct, frozen=True, array_like=True):
    """The content of one part as one session saw it, with a digest to compare it by."""

    part: Part
    digest: str
    text: str | None
    """None when the text is long and was sent recently, so that the digest is enough."""


class Reading(Struct, frozen=True, array_like=True):
    """One field of a tool's result, reduced to a number's base-10 logarithm or a digest of a word."""

    agent: str
    tool: str
    path: str
    value: float | str


class Posted(Struct, kw_only=True, tag=True):
    """A change that somebody announced, since the spans would not show it."""

    pipeline: PipelineKey
    kind: ChangeKind
    agent: str | None
    subject: str | None
    summary: str
    time: int


class SideEffect(Struct, kw_only=True):
    """Another measure that moved with a change or at an incident's onset, and pages nobody."""

    measure: Literal["seconds", "tokens", "edge_share", "error_rate", "failure_rate"]
    subject: str
    before: float
    after: float


class Effect(Struct, kw_only=True):
    """Whether a change did harm, as far as the checks show."""

    verdict: Literal["harm", "suspected", "no_harm_seen", "too_few"]
    """`suspected` means that its `incident` cannot tell it from another change, or that `check` looks worse so far."""
    sessions: int
    controls: int
    """The sessions with it and without it that the verdict rests on."""
    could_hide: float | None = None
    """With `no_harm_seen`, the largest share of sessions that it may yet be spoiling at one check."""
    incident: str | None = None
    check: Check | None = None
    moved: list[SideEffect] = []
    left_out: int = 0
    """The checks of which `could_hide` says nothing, since an incident or a review has to do with them."""


class Change(Struct, kw_only=True):
    """An entry of the ledger: a new version of a part, an announced change, or a change to seamwatch itself."""

    kind: ChangeKind | Literal["grading"]
    """`grading` is a change to seamwatch itself. Its `subject` is the one grader that changed, if only one did."""
    agent: str | None
    subject: str | None
    first_seen: datetime
    summary: str
    diff: str
    """The changed passages, with `[-removed-]` and `{+added+}` words."""
    new_baselines: list[str] = []
    """For a change to seamwatch, each rise that it explained, and that therefore paged nobody."""
    reversal: Reversal | None = None
    """Set if the part has had this version before. A `rollback` is to an older one, and a `return` to a newer."""
    effect: Effect | None = None
    id: str | None = None
    """Like `effect`, only in a pipeline's list of changes."""


class VersionStatus(Struct, array_like=True):
    """A version of a prompt, a model, its parameters or a deploy, by the ids under which sessions met it."""

    ids: list[int]
    part: Part
    text: str
    """Empty for a prompt, which is long."""
    first_seen: datetime
    change: str | None
    """The id of the change that brought it."""
