"""Which agents a changed file touches, and through what."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from seamwatch.config.patterns import is_among, is_named
from seamwatch.lab.impact import passages
from seamwatch.lab.impact.edits import ChangedFile, Edit
from seamwatch.lab.impact.inventory import Inventory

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
    return _found_in(edit, [*prompts, *tools]) or _found_in(edit, requests)


def _found_in(edit: Edit, candidates: list[Touch]) -> list[Touch]:
    """The candidates whose text matches the edit. It may have been recorded before the edit or after it."""
    found = (
        _by_line(edit.removed, candidates)
        or _best(candidates, [passages.words_around(edit, touch.prompt) for touch in candidates])
        or _by_line(edit.added, candidates)
    )
    return list(found.values())


def _by_line(lines: list[str], candidates: list[Touch]) -> dict[tuple[str, str], Touch]:
    """For each line, the candidates whose text has the most of its words, since prompts share phrases."""
    found: dict[tuple[str, str], Touch] = {}
    for pieces in map(passages.pieces, lines):
        found |= _best(candidates, [passages.words_found(pieces, touch.prompt) for touch in candidates])
    return found


def _best(candidates: list[Touch], scores: list[int]) -> dict[tuple[str, str], Touch]:
    top = max(scores, default=0)
    return {(t.agent, t.subject): t for t, score in zip(candidates, scores, strict=True) if score == top > 0}


def _by_name(path: str, edit: Edit, inventory: Inventory, agents: list[str]) -> Iterator[Touch]:
    changed = "".join((*edit.removed, *edit.added))
    for agent in agents:
        makeup = inventory.agents[agent]
        for tool in makeup.tools:
            if tool in edit.within or _is_used(tool, changed):
                yield Touch(agent, "tool", tool, path, edit)
        for model in sorted(makeup.models):
            if _count(model, edit.removed) > _count(model, edit.added):
                yield Touch(agent, "model", model, path, edit)


def _is_used(tool: str, code: str) -> bool:
    """Whether the code names the tool. A name that is a plain word, such as `search`, must be defined or quoted."""
    if not tool or tool not in code:
        return False
    name = re.escape(tool)
    is_plain = tool.isalpha() and tool.islower()
    return bool(
        re.search(rf"""\b(?:def|function|func|fn) {name}\b|["']{name}["']""" if is_plain else rf"\b{name}\b", code)
    )


def _count(model: str, lines: Iterable[str]) -> int:
    return sum(len(re.findall(rf"(?<![\w.-]){re.escape(model)}(?![\w.-])", line)) for line in lines)
