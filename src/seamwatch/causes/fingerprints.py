"""Which version of each prompt, model, tool and service a turn met."""

import re
from functools import lru_cache

from seamwatch.causes.measures import Results
from seamwatch.model.change import RESULT, Fingerprint, Part
from seamwatch.model.observation import Deployment, ModelCall, ToolDefinition, Visit
from seamwatch.model.session import Turn
from seamwatch.primitives.digest import digest
from seamwatch.redaction import redact
from seamwatch.text.structures import Leaf
from seamwatch.text.tokens import find_tokens

MAX_TEXT = 256_000

_WEEKDAY = re.compile(r"\b(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day(?=,? <date>)")
_TYPE_NAMES = {bool: "flag", int: "number", float: "number", str: "text"}


def fingerprints(turn: Turn, results: Results) -> list[Fingerprint]:
    """One fingerprint for each part, from its first use in the turn."""
    found: list[Fingerprint] = []
    unread = {}
    for visit in turn.all(Visit):
        unread[visit.span_id] = visit.agent
        found += _of_deployment(visit.agent, visit.deployment)
    for call in turn.all(ModelCall):
        if not call.failure and (agent := unread.pop(call.visit, None)):
            if call.system:
                found.append(_fingerprint(Part("prompt", agent, "prompt"), call.system))
            parameters = None if call.parameters is None else tuple(call.parameters.items())
            tools = None if call.tools is None else tuple(call.tools)
            found += _of_model(agent, call.request_model, call.response_model, parameters, tools)
    for (agent, tool), leaves in results.items():
        found.append(_fingerprint(Part("tool", agent, RESULT, tool), _shape(leaves)))
    first: dict[Part, Fingerprint] = {}
    for fingerprint in found:
        first.setdefault(fingerprint.part, fingerprint)
    return list(first.values())


@lru_cache(maxsize=128)
def _fingerprint(part: Part, text: str) -> Fingerprint:
    text = text[:MAX_TEXT]
    text = _without_dates_and_ids(redact(text, alike=True)) if part.kind == "prompt" else redact(text)
    return Fingerprint(part, digest(text), text)


@lru_cache(maxsize=256)
def _of_deployment(agent: str, deployment: Deployment) -> list[Fingerprint]:
    release = " ".join(filter(None, (deployment.version, deployment.commit)))
    return _of_texts([(Part("deploy", agent, "deployed version", deployment.service), release)])


@lru_cache(maxsize=128)
def _of_model(
    agent: str,
    requested: str,
    answering: str,
    parameters: tuple[tuple[str, str], ...] | None,
    tools: tuple[ToolDefinition, ...] | None,
) -> list[Fingerprint]:
    texts = [(Part("model", agent, "requested model"), requested), (Part("model", agent, "model"), answering)]
    if parameters is not None:
        settings = " ".join(f"{name}={value}" for name, value in sorted(parameters))
        texts.append((Part("parameters", agent, "parameters"), settings or "(defaults)"))
    if tools is not None:
        texts += [(Part("tool", agent, "definition", t.name), f"{t.description} {t.parameters}") for t in tools]
        texts.append((Part("tool", agent, "list of tools"), " ".join(sorted(t.name for t in tools)) or "(none)"))
    return _of_texts(texts)


def _of_texts(texts: list[tuple[Part, str]]) -> list[Fingerprint]:
    return [_fingerprint(part, text) for part, text in texts if text]


def _shape(leaves: list[Leaf] | None) -> str:
    if leaves is None:
        return "(text)"
    types: dict[str, str] = {}
    for path, leaf, _ in leaves:
        if leaf is None or leaf == "":
            types.setdefault(path, "empty")
        else:
            types[path] = _TYPE_NAMES.get(type(leaf), "text")
    return " ".join([f"{path}:{types[path]}" for path in sorted(types)]) or "(empty)"


def _without_dates_and_ids(prompt: str) -> str:
    """Mask dates, times and ids. Plain numbers stay, since a changed limit is an edit."""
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
