"""Which recorded texts each changed line of an edit belongs to. They may be from before the edit or after it."""

from collections import Counter
from collections.abc import Sequence

from seamwatch.causes.prompt_templates import matching_runs
from seamwatch.lab.impact import passages
from seamwatch.lab.impact.edits import Edit, Line

Owners = frozenset[int]
"""Indices into the texts."""


def split_by_text(edit: Edit, texts: Sequence[str], preferred: int) -> dict[int, Edit]:
    """By text, the edit with that text's lines alone. A line goes to one of the first `preferred` if it can."""
    removed = [_best(scores, preferred) for scores in passages.matches(edit, edit.removed, texts)]
    if any(removed):
        added = _inherited(edit.added, edit.removed, removed)
        if added and added[0] is None:
            appended = [(passages.words_appended_to(edit.before, edit.added[:1], text), 0) for text in texts]
            added[0] = _best(appended, preferred) or None
        owners = removed, _filled(added, removed[0])
    else:
        around = [0 if edit.removed else passages.words_around_insertion(edit, text) for text in texts]
        found = [_of_added(scores, around, preferred) for scores in passages.matches(edit, edit.added, texts)]
        if not any(found):
            return {}
        owners = _filled(_inherited(edit.removed, edit.added, found), found[0]), found
    return {
        text: edit._replace(removed=_own(edit.removed, owners[0], text), added=_own(edit.added, owners[1], text))
        for text in sorted(frozenset().union(*owners[0], *owners[1]))
    }


def _own(lines: list[Line], owners: list[Owners], text: int) -> list[Line]:
    return [line for line, own in zip(lines, owners, strict=True) if text in own]


def _best(scores: list[passages.Match], preferred: int) -> Owners:
    """The texts that have the most of a line, since prompts share phrases."""
    for among in (range(preferred), range(preferred, len(scores))):
        if any(top := max((scores[text] for text in among), default=(0, 0))):
            return frozenset(text for text in among if scores[text] == top)
    return frozenset()


def _of_added(scores: list[passages.Match], around: list[int], preferred: int) -> Owners:
    """Where a line stands counts for more than its words, which may have been copied from another prompt."""
    placed = [(max(gap, run if run > own else 0), 0) for (own, run), gap in zip(scores, around, strict=True)]
    return _best(placed, preferred) or _best(scores, preferred)


def _inherited(lines: list[Line], others: list[Line], owners: list[Owners]) -> list[Owners | None]:
    """For each line, the owners of the line on the other side that it is a version of. None if there is none."""
    (our_lines, ours), (their_lines, theirs) = _words(lines), _words(others)
    shared: list[Counter[int]] = [Counter() for _ in lines]
    for here, there, size in matching_runs(ours, theirs):
        for step in range(size):
            shared[our_lines[here + step]][their_lines[there + step]] += 1
    lengths = Counter(our_lines)
    found: list[Owners | None] = []
    for at, counted in enumerate(shared):
        if len(lines) == len(others) and 2 * counted.total() <= lengths[at]:
            found.append(owners[at])
        else:
            found.append(owners[counted.most_common(1)[0][0]] if counted else None)
    return found


def _words(lines: list[Line]) -> tuple[list[int], list[str]]:
    """The index of each word's line, and the words."""
    words = [(at, word) for at, line in enumerate(lines) for word in passages.spaced(line.text).split()]
    return [at for at, _ in words], [word for _, word in words]


def _filled(owners: list[Owners | None], first: Owners) -> list[Owners]:
    """A line that is known by nothing else goes on from the one above it."""
    filled = [first]
    for own in owners:
        filled.append(filled[-1] if own is None else own)
    return filled[1:]
