"""Describing a change between two versions, as a sentence and as a word diff."""

from seamwatch.causes.prompt_templates import matching_runs
from seamwatch.model.change import VALUES, Change, Part
from seamwatch.model.span import as_datetime

_CONTEXT = 6
_QUOTED_WORDS = 8
_MAX_DIFF = 4_000
_PUNCTUATION = ".,;:!?\"'`()"


def describe(part: Part, before: str, after: str, first_seen: int) -> Change:
    if part.subject and part.kind == "tool":
        what = f"the {part.aspect} of {part.agent}'s tool {part.subject}"
    else:
        what = f"{part.subject or part.agent}'s {part.aspect}"
    if part.aspect == VALUES:
        summary = f"{what} changed; {after}"
    elif part.kind in ("model", "deploy", "parameters"):
        summary = f"{what} changed from {before} to {after}"
    else:
        moves = [(_only_in(before, after), "removed"), (_only_in(after, before), "added")]
        summary = "; ".join([f"{what} changed", *(f"{_quote(words)} {verb}" for words, verb in moves if words)])
    return Change(
        kind=part.kind,
        agent=part.agent,
        subject=part.subject,
        first_seen=as_datetime(first_seen),
        summary=summary,
        diff="" if part.aspect == VALUES else word_diff(before, after)[:_MAX_DIFF],
    )


def _only_in(text: str, other: str) -> list[str]:
    known = {word.strip(_PUNCTUATION) for word in other.split()}
    return [word for word in (word.strip(_PUNCTUATION) for word in text.split()) if word and word not in known]


def _quote(words: list[str]) -> str:
    return f'"{" ".join(words)}" was' if len(words) <= _QUOTED_WORDS else f"{len(words)} words were"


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
