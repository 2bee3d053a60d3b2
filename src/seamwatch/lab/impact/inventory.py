"""What each agent was seen to be made of: the texts and names that a diff might touch."""

from collections import defaultdict
from dataclasses import dataclass, field

from seamwatch.lab.impact.passages import spaced
from seamwatch.model.observation import ModelCall, ToolCall, Visit
from seamwatch.model.session import Turn
from seamwatch.primitives.bounded import keep_latest

_TEXTS_PER_AGENT = 16
"""How many of the latest distinct texts are kept. A prompt with a name filled in has a new text every time."""


@dataclass
class Makeup:
    """One agent's prompts, tools and models, as the traces show them."""

    prompts: dict[str, None] = field(default_factory=dict)
    requests: dict[str, None] = field(default_factory=dict)
    """The user messages of its first model calls, where some frameworks put the task's instructions."""
    tools: dict[str, str] = field(default_factory=dict)
    """Each tool's description and parameters, by name."""
    models: set[str] = field(default_factory=set)


class Inventory:
    """Collects each agent's `Makeup` from turns."""

    def __init__(self) -> None:
        self.agents: defaultdict[str, Makeup] = defaultdict(Makeup)

    def add(self, turn: Turn) -> None:
        makeups = {visit.span_id: self.agents[visit.agent] for visit in turn.all(Visit)}
        for tool in turn.all(ToolCall):
            if tool.visit in makeups:
                makeups[tool.visit].tools.setdefault(tool.tool, "")
        for call in turn.all(ModelCall):
            if makeup := makeups.pop(call.visit, None):
                makeup.models |= {call.request_model} - {""}
                makeup.tools |= {
                    tool.name: spaced(f"{tool.description} {tool.parameters}") for tool in call.tools or ()
                }
                _keep(makeup.prompts, call.system or "")
                _keep(makeup.requests, "\n".join(m.text for m in call.inputs or () if m.role == "user"))


def _keep(texts: dict[str, None], text: str) -> None:
    if text:
        words = spaced(text)
        texts.pop(words, None)
        texts[words] = None
        keep_latest(texts, _TEXTS_PER_AGENT)
