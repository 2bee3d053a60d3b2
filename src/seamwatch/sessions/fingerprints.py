"""Which version of each prompt, model, tool and service a turn met."""

import re
from collections.abc import Iterator
from functools import lru_cache

from seamwatch.facts.extract import Leaf
from seamwatch.facts.tokens import find_tokens
from seamwatch.model.change import RESULT, Fingerprint, Part
from seamwatch.model.observation import ModelCall, Visit
from seamwatch.model.session import Turn
from seamwatch.model.stored import digest
from seamwatch.redaction import redact
from seamwatch.sessions.measures import tool_results

MAX_TEXT = 32_000

_WEEKDAY = re.compile(r"\b(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day(?=,? <date>)")
_TYPE_NAMES = {bool: "flag", int: "number", float: "number", str: "text"}


def fingerprints(turn: Turn) -> list[Fingerprint]:
    """One for each part, from its first use in the turn."""
    texts: dict[Part, str] = {}
    for part, text in _parts(turn):
        if text:
            texts.setdefault(part, text)
    return [_fingerprint(part, text[:MAX_TEXT]) for part, text in texts.items()]


@lru_cache(maxsize=256)
def _fingerprint(part: Part, text: str) -> Fingerprint:
    text = _without_dates_and_ids(redact(text, alike=True)) if part.kind == "prompt" else redact(text)
    return Fingerprint(part, digest(text), text)


def _parts(turn: Turn) -> Iterator[tuple[Part, str | None]]:
    agents = {}
    for visit in turn.all(Visit):
        agents[visit.span_id] = visit.agent
        release = " ".join(filter(None, (visit.deployment.version, visit.deployment.commit)))
        yield Part("deploy", visit.agent, "deployed version", visit.deployment.service), release
    unread = dict(agents)
    for call in turn.all(ModelCall):
        if not call.failure and (agent := unread.pop(call.visit, None)):
            yield from _parts_of_call(agent, call)
    for agent, tool, pairs in tool_results(turn):
        yield Part("tool", agent, RESULT, tool), _shape(pairs)


def _parts_of_call(agent: str, call: ModelCall) -> Iterator[tuple[Part, str | None]]:
    yield Part("prompt", agent, "prompt"), call.system
    yield Part("model", agent, "requested model"), call.request_model
    yield Part("model", agent, "model"), call.response_model
    if call.parameters is not None:
        settings = " ".join(f"{name}={value}" for name, value in sorted(call.parameters.items()))
        yield Part("parameters", agent, "parameters"), settings or "(defaults)"
    for tool in call.tools or ():
        yield Part("tool", agent, "definition", tool.name), f"{tool.description} {tool.parameters}"
    if call.tools is not None:
        yield Part("tool", agent, "list of tools"), " ".join(sorted(tool.name for tool in call.tools)) or "(none)"


def _shape(pairs: list[Leaf] | None) -> str:
    if pairs is None:
        return "(text)"
    types: dict[str, str] = {}
    for path, leaf in pairs:
        if leaf is None or leaf == "":
            types.setdefault(path, "empty")
        else:
            types[path] = _TYPE_NAMES.get(type(leaf), "text")
    return " ".join(f"{path}:{name}" for path, name in sorted(types.items())) or "(empty)"


def _without_dates_and_ids(prompt: str) -> str:
    """Plain numbers stay, since a changed limit is an edit. What else varies, the ledger learns across sessions."""
    flat = "".join(char.lower()[0] for char in prompt) if not prompt.isascii() else prompt.lower()
    pieces, position = [], 0
    for token in find_tokens(flat):
        if token.start >= position and (token.kind == "date" or ":" in flat[token.start : token.end]):
            pieces += [prompt[position : token.start], "<date>" if token.kind == "date" else "<time>"]
            position = token.end
        elif token.kind == "id" and sum(map(str.isdigit, token.readings[0])) >= 4:
            pieces += [prompt[position : token.start], "<id>"]
            position = token.end
    return _WEEKDAY.sub("<day>", "".join([*pieces, prompt[position:]]))
