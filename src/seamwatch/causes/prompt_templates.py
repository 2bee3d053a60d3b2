"""The fixed part of prompts that have a name or retrieved text filled in."""

import re
from difflib import SequenceMatcher

Template = list[str | int]
"""Runs of fixed words, and slots, each given as the most words that it has been seen to hold."""

SLOT = "<varies>"
SHORT_SLOT = 6
_MIN_RUN = 3
_MAX_COMPARED = 1_500
_SENTENCE_BREAK = re.compile(r"\w{3}[.!?] ")


def generalise(texts: list[str]) -> Template | None:
    """The template that the texts share, or None if they share no more than a phrase."""
    first, *others = [text.split() for text in texts]
    places = [{at: at for at in range(len(first))}, *(_alignment(first, other) for other in others)]
    lengths = [len(words) for words in (first, *others)]
    template: Template = []
    previous = [-1] * len(texts)
    shared = [at for at in range(len(first)) if all(at in place for place in places)]
    for at in [*shared, None]:
        here = lengths if at is None else [place[at] for place in places]
        if skipped := max(now - before - 1 for now, before in zip(here, previous, strict=True)):
            template.append(skipped)
        if at is not None:
            run = template.pop() if template and isinstance(template[-1], str) else ""
            template.append(f"{run} {first[at]}".lstrip())
        previous = here
    return template if len(shared) > _MIN_RUN else None


def _alignment(first: list[str], other: list[str]) -> dict[int, int]:
    """Map word positions in `first` to those in `other`. Short runs are left out, as passages share them by chance."""
    return {
        ours + step: theirs + step
        for ours, theirs, size in matching_runs(first, other)
        if size >= _MIN_RUN or ours == theirs == 0 or (ours + size, theirs + size) == (len(first), len(other))
        for step in range(size)
    }


def matching_runs(first: list[str], other: list[str]) -> list[tuple[int, int, int]]:
    """Each shared run of words, as its start in each list and its length. Quadratic between the common ends."""
    shortest = min(len(first), len(other))
    head = next((at for at in range(shortest) if first[at] != other[at]), shortest)
    tail = next((at for at in range(shortest - head) if first[-1 - at] != other[-1 - at]), shortest - head)
    ours, theirs = first[head : len(first) - tail], other[head : len(other) - tail]
    matcher = SequenceMatcher(None, ours, theirs, autojunk=max(len(ours), len(theirs)) > _MAX_COMPARED)
    middle = [(head + block.a, head + block.b, block.size) for block in matcher.get_matching_blocks()]
    return [run for run in [(0, 0, head), *middle, (len(first) - tail, len(other) - tail, tail)] if run[2]]


def fits(template: Template, text: str) -> bool:
    rest, slot = f" {' '.join(text.split())} ", 0
    for index, piece in enumerate(template):
        if isinstance(piece, int):
            slot = piece
            continue
        filler, found, rest = (rest.rpartition if index == len(template) - 1 else rest.partition)(f" {piece} ")
        if not found or not _holds(slot, filler):
            return False
        rest, slot = f" {rest}", 0
    return _holds(slot, rest)


def _holds(slot: int, filler: str) -> bool:
    """Whether a slot can hold this text. A short slot, as for a name, must not hide a new sentence."""
    if slot > SHORT_SLOT or not filler.strip():
        return True
    return slot > 0 and len(filler.split()) <= slot + 3 and not _SENTENCE_BREAK.search(filler.strip())


def spell(template: Template) -> str:
    return " ".join(piece if isinstance(piece, str) else SLOT for piece in template)
