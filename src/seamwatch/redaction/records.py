"""Masking whole records. Every string is looked at, so a field that is added to one later is covered too."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, TypeVar

from msgspec import Struct, msgpack, structs

from seamwatch.model.grading import Grading
from seamwatch.model.session import Turn
from seamwatch.primitives.codec import pack, unpack
from seamwatch.primitives.digest import digest
from seamwatch.redaction.text import may_be_sensitive, redact

_Record = TypeVar("_Record", bound=Struct)

_SPAN_ID = re.compile("[0-9a-f]{16}")
"""One in 40,000 of these is also a valid card number."""
_NEVER_A_SPAN_ID = frozenset(
    {"text", "input", "output", "system", "arguments", "result", "message", "label", "segment", "session_id", "summary"}
)
_parts_may_be_sensitive = lru_cache(maxsize=128)(may_be_sensitive)
"""Session after session meets the same prompts, models and tools."""


def redact_record(record: _Record) -> _Record:
    packed = pack(record)
    return unpack(masked, type(record)) if (masked := _redact_packed(packed)) is not packed else record


def redact_turn(turn: Turn) -> Turn:
    return redact_record(turn)


def redact_session_id(session_id: str, began: int) -> str:
    """Masks are short, so the time that a session began keeps it apart from others with the same one."""
    masked = redact(session_id)
    return session_id if masked == session_id else f"{masked}-{digest(str(began))[:6]}"


def redact_grading(grading: Grading) -> Grading:
    """Its text has been masked already. This is for its names: of the session, and of agents, tools and fields."""
    parts = pack([fingerprint.part for fingerprint in grading.fingerprints])
    others = pack(structs.replace(grading, fingerprints=[], sampled_turns=[], kept_turn=b"", candidate=None))
    if not (may_be_sensitive(others) or _parts_may_be_sensitive(parts)):
        return grading
    return structs.replace(
        redact_record(structs.replace(grading, session_id="", evidence={}, sampled_turns=[], kept_turn=b"")),
        session_id=redact_session_id(grading.session_id, grading.began),
        evidence={grader: _redact_packed(evidence) for grader, evidence in grading.evidence.items()},
        sampled_turns=grading.sampled_turns,
        kept_turn=grading.kept_turn,
    )


def _redact_packed(packed: bytes) -> bytes:
    return pack(_walk(msgpack.decode(packed), cache(redact))) if may_be_sensitive(packed) else packed


def _walk(node: Any, mask: Callable[[str], str], field: object = None) -> Any:
    if isinstance(node, str):
        return node if field not in _NEVER_A_SPAN_ID and _SPAN_ID.fullmatch(node) else mask(node)
    if isinstance(node, dict):
        return {_walk(key, mask): _walk(child, mask, key) for key, child in node.items()}
    return tuple([_walk(child, mask) for child in node]) if isinstance(node, list | tuple) else node
