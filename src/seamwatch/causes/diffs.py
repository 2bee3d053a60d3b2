"""Describing a change between two versions, as a sentence and as a word diff."""

import re
from collections import Counter

from seamwatch.causes.prompt_templates import matching_runs
from seamwatch.causes.prose_edits import prose_edits, quoted
from seamwatch.causes.sentences import tokens
from seamwatch.model.change import VALUES, Change, Part, Reversal
from seamwatch.model.span import as_datetime
from seamwatch.primitives.phrases import some

_VERBS = {None: "changed", "rollback": "was rolled back", "return": "changed again"}
_CONTEXT = 6
_QUOTED_ITEMS = 4
_MAX_DIFF = 4_000
_SCHEMA = re.compile(r' (?=\{\s*["}])')
_SCHEMA_ITEM = re.compile(r'"((?:[^"\\]|\\.)+)"|""|([^\s"{}\[\],:]+)')
_EDIT = re.compile(r"\[-(.*?)(?:-\]|\Z)|\{\+(.*?)(?:\+\}|\Z)")
"""The last edit of a diff may have been cut short."""


def describe(part: Part, before: str, after: str, first_seen: int, reversal: Reversal | None = None) -> Change:
    if part.subject and part.kind == "tool":
        what = f"the {part.aspect} of {part.agent}'s tool {part.subject}"
    else:
        what = f"{part.subject or part.agent}'s {part.aspect}"
    changed = f"{what} {_VERBS[reversal]}"
    if part.aspect == VALUES:
        summary = f"{changed}; {after}"
    elif part.kind in ("model", "deploy", "parameters"):
        summary = f"{changed} from {before} to {after}"
    else:
        summary = "; ".join([changed, *_details(part, before, after)])
    return Change(
        kind=part.kind,
        agent=part.agent,
        subject=part.subject,
        first_seen=as_datetime(first_seen),
        summary=summary,
        diff="" if part.aspect == VALUES else word_diff(before, after)[:_MAX_DIFF],
        reversal=reversal,
    )


def _details(part: Part, before: str, after: str) -> list[str]:
    if part.kind == "prompt":
        return prose_edits(before, after)
    if part.aspect != "definition":
        # A stand-in such as "(none)" is worth quoting only when there is nothing else.
        old, new = ([] if text.startswith("(") else text.split() for text in (before, after))
        return _item_edits(old, new) or _item_edits([before], [after])
    (old_prose, old), (new_prose, new) = _definition(before), _definition(after)
    return [*_item_edits(old, new, " from its parameters", " to its parameters"), *prose_edits(old_prose, new_prose)]


def _definition(text: str) -> tuple[str, list[str]]:
    """A tool's description, and the keys and values of its schema. Masking may have left that invalid as JSON."""
    description, *schema = _SCHEMA.split(text, maxsplit=1)
    return description, [string or plain for string, plain in _SCHEMA_ITEM.findall("".join(schema)) if string or plain]


def _item_edits(old: list[str], new: list[str], source: str = "", target: str = "") -> list[str]:
    moves = [(_only_in(old, new), f"removed{source}"), (_only_in(new, old), f"added{target}")]
    return [
        f"{some([quoted(item) for item in items], _QUOTED_ITEMS)} {'was' if len(items) == 1 else 'were'} {verb}"
        for items, verb in moves
        if items
    ]


def _only_in(items: list[str], others: list[str]) -> list[str]:
    known = set(others)
    return [item for item in dict.fromkeys(items) if item not in known]


def moved_words(diff: str) -> str:
    """The words that a word diff removes or adds, less those that it only moves or punctuates anew."""
    edits = _EDIT.findall(diff)
    removed, added = ([word for edit in edits for word in tokens(edit[side])] for side in (0, 1))
    balance = Counter(map(str.lower, removed))
    balance.subtract(map(str.lower, added))
    return " ".join([*(w for w in removed if balance[w.lower()] > 0), *(w for w in added if balance[w.lower()] < 0)])


def word_diff(before: str, after: str) -> str:
    old, new = before.split(), after.split()
    pieces: list[str] = []
    ours = theirs = 0
    for next_ours, next_theirs, size in [*matching_runs(old, new), (len(old), len(new), 0)]:
        if removed := old[ours:next_ours]:
            pieces.append(f"[-{' '.join(removed)}-]")
        if added := new[theirs:next_theirs]:
            pieces.append(f"{{+{' '.join(added)}+}}")
        ours, theirs = next_ours + size, next_theirs + size
        shared = old[next_ours:ours]
        opening = shared[:_CONTEXT] if pieces else []
        closing = [] if (ours, theirs) == (len(old), len(new)) else shared[-_CONTEXT:]
        pieces += shared if len(shared) <= len(opening) + len(closing) else [*opening, "…", *closing]
    return " ".join(pieces)
