"""What the carried-values grader sees in a turn."""

from typing import Literal

from msgspec import Struct

from seamwatch.grading.verdicts import Place
from seamwatch.model.verdict import Quote

Result = Literal["arrived", "missing", "excused", "altered", "contradicted", "stale"]
"""`excused` is an absence that is nobody's fault, as when the receiver can see the value in a shared history."""

ANY_TOOL = "*"


class Told(Struct, array_like=True):
    """A value that an agent had from the user, from another agent, or from its own offer to the user."""

    source: str
    sort: str
    circumstances: list[int]
    """Cues that many values share, such as having been said in a later turn."""
    cues: list[int]
    quote: Quote
    is_users: bool
    """The user is its origin, whoever passed it on."""


class Passage(Struct, array_like=True, omit_defaults=True):
    """What became of one value at one destination."""

    told: int
    """An index into `Carriage.told`."""
    result: Result
    is_repeat: bool = False
    """The destination has been used in an earlier turn since the value was said."""
    found: Quote | None = None
    """The value there, or what stands in its place."""
    is_tied: bool = False
    """More than its sort shows that the stand-in is meant as this value."""
    has_peers: bool = False
    """Other values of its sort did arrive, so that the agent may have chosen among them."""


class Destination(Struct, array_like=True):
    """All that one agent sent in a turn to one agent, to the user, to one tool, or to `ANY_TOOL`."""

    asker: str
    """Who set the agent going."""
    receiver: str
    is_tool: bool
    at: Place
    quote: Quote
    passages: list[Passage]


class Carriage(Struct, array_like=True):
    told: list[Told]
    destinations: list[Destination]
    is_later_turn: bool
