"""Which agents a changed file touches, and through what."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from seamwatch.config.patterns import is_among, is_named
from seamwatch.lab.impact.edits import ChangedFile, Edit, Line
from seamwatch.lab.impact.inventory import Inventory
from seamwatch.lab.impact.owners import split_by_text

Through = Literal["prompt", "tool", "model", "path"]

_PROSE_FILES = (".md", ".mdx", ".rst", ".txt", ".adoc")
"""Documentation may hold a prompt, but naming a tool or a model in it changes nothing."""


class Touch(NamedTuple):
    """A match between a changed file and an agent's prompt, tool, model or `impact.paths` pattern."""

    agent: str
    through: Through
    subject: str
    path: str
    edit: Edit | None = None
    """For a prompt or a tool, only the lines that belong to it."""
    prompt: str = ""
    """The recorded text that the edit was found in."""


def touches(file: ChangedFile, inventory: Inventory, paths: Mapping[str, tuple[str, ...]]) -> list[Touch]:
    pattern = next((pattern for pattern in paths if is_named(file.path, pattern)), None)
    agents = [agent for agent in inventory.agents if pattern is None or is_among(agent, paths[pattern])]
    found = []
    for edit in file.edits:
        found += _by_text(file.path, edit, inventory, agents)
        if not file.path.lower().endswith(_PROSE_FILES):
            found += _by_name(file.path, edit, inventory, agents)
    if pattern is not None:
        found += [Touch(agent, "path", pattern, file.path) for agent in agents]
    return found


def _by_text(path: str, edit: Edit, inventory: Inventory, agents: list[str]) -> list[Touch]:
    makeups = [(agent, inventory.agents[agent]) for agent in agents]
    prompts = [Touch(agent, "prompt", "", path, edit, text) for agent, made in makeups for text in made.prompts]
    tools = [Touch(agent, "tool", n, path, edit, text) for agent, made in makeups for n, text in made.tools.items()]
    requests = [Touch(agent, "prompt", "", path, edit, text) for agent, made in makeups for text in made.requests]
    candidates = [*prompts, *tools, *requests]
    shares = split_by_text(edit, [touch.prompt for touch in candidates], preferred=len(prompts) + len(tools))
    # Of an agent's recorded prompts, the one with the most of the lines, and of those the latest.
    found = sorted(shares.items(), key=lambda share: len(share[1].removed) + len(share[1].added))
    best = {(candidates[at].agent, candidates[at].subject): candidates[at]._replace(edit=own) for at, own in found}
    return sorted(best.values(), key=lambda touch: touch.edit.line if touch.edit else 0)


def _by_name(path: str, edit: Edit, inventory: Inventory, agents: list[str]) -> Iterator[Touch]:
    for agent in agents:
        makeup = inventory.agents[agent]
        for tool in makeup.tools:
            removed, added = _of_tool(tool, edit.removed), _of_tool(tool, edit.added)
            if removed or added:
                yield Touch(agent, "tool", tool, path, edit._replace(removed=removed, added=added))
        for model in sorted(makeup.models):
            if _count(model, edit.removed) > _count(model, edit.added):
                yield Touch(agent, "model", model, path, edit)


def _of_tool(tool: str, lines: list[Line]) -> list[Line]:
    return [line for line in lines if tool in line.within or _is_used(tool, line.text)]


def _is_used(tool: str, code: str) -> bool:
    """Whether the code names the tool. A name that is a plain word, such as `search`, must be defined or quoted."""
    if not tool or tool not in code:
        return False
    name = re.escape(tool)
    is_plain = tool.isalpha() and tool.islower()
    return bool(
        re.search(rf"""\b(?:def|function|func|fn) {name}\b|["']{name}["']""" if is_plain else rf"\b{name}\b", code)
    )


def _count(model: str, lines: Iterable[Line]) -> int:
    return sum(len(re.findall(rf"(?<![\w.-]){re.escape(model)}(?![\w.-])", line.text)) for line in lines)
