"""An edit of prose in a few words. Whatever is quoted is one passage of the old text or of the new."""

from collections import Counter
from difflib import SequenceMatcher
from typing import NamedTuple

from seamwatch.causes.prompt_templates import matching_runs
from seamwatch.causes.sentences import MOST_COMPARED, Sentence, is_word, split_alike
from seamwatch.primitives.phrases import many

_QUOTE, _LEAD = 90, 30
"""The most characters in a quote, and how many of them come before the edit if it has to be cut."""
_SMALL_EDIT, _MOST_SPOTS = 40, 2
"""The most characters, and places in one sentence, for which the words that moved are named."""
_MOST_TOLD, _ROOM = 3, 260
_ALIKE = 0.5
_MOST_PAIRED, _MOST_TOKENS = 40, 400
"""Bounds on the quadratic search for the sentences that were reworded."""

_Span = tuple[int, int]


class _Told(NamedTuple):
    rank: int
    """What is lost comes first, as it is the likeliest cause of a fault."""
    verb: str
    text: str


def prose_edits(before: str, after: str) -> list[str]:
    """The most telling edits, and then a count of the others."""
    old, new = split_alike(before, after)
    removed, added = _only_in(old, new), _only_in(new, old)
    if not (removed or added):
        is_moved = [sentence.tokens for sentence in old] != [sentence.tokens for sentence in new]
        return ["its sentences were reordered"] if is_moved else ["only its spacing differs"] * (before != after)
    pairs = _pairs(removed, added)
    told = [_reworded(removed[ours], added[theirs]) for ours, theirs in sorted(pairs.items())]
    told += [_Told(1, "removed", f"{quoted(s.text)} was removed") for at, s in enumerate(removed) if at not in pairs]
    told += [_Told(4, "added", f"{quoted(s.text)} was added") for at, s in enumerate(added) if at not in pairs.values()]
    told.sort(key=lambda each: each.rank)
    shown = min(len(told), _MOST_TOLD)
    while shown > 1 and sum(len(each.text) for each in told[:shown]) > _ROOM:
        shown -= 1
    rest = Counter(each.verb for each in told[shown:])
    counts = [f"{many(n, 'more sentence')} {'was' if n == 1 else 'were'} {verb}" for verb, n in rest.items()]
    return [*(each.text for each in told[:shown]), *counts]


def quoted(text: str, around: int = 0) -> str:
    """The text in quotes, cut between words to the part `around` an offset if it is long."""
    start = 0 if around < _QUOTE - _LEAD else max(0, min(around - _LEAD, len(text) - _QUOTE))
    end = start + _QUOTE
    if start and (space := text.find(" ", start - 1, around)) >= 0:
        start = space + 1
    if end < len(text) and (space := text.rfind(" ", end - _LEAD, end + 1)) >= 0:
        end = space
    return f'"{"…" if start else ""}{text[start:end]}{"…" if end < len(text) else ""}"'


def _only_in(sentences: list[Sentence], others: list[Sentence]) -> list[Sentence]:
    """Wherever they stand, so that a sentence that was moved is in neither list."""
    left, found = Counter(sentence.tokens for sentence in others), []
    for sentence in sentences:
        left[sentence.tokens] -= 1
        if left[sentence.tokens] < 0:
            found.append(sentence)
    return found


def _pairs(removed: list[Sentence], added: list[Sentence]) -> dict[int, int]:
    """Which added sentence is a rewording of which removed one, the most alike first."""
    old, new = ([_words(sentence) for sentence in side[:_MOST_PAIRED]] for side in (removed, added))
    alike = sorted(
        (-ratio, ours, theirs)
        for ours, words in enumerate(old)
        for theirs, others in enumerate(new)
        if (matcher := SequenceMatcher(None, words, others)).quick_ratio() >= _ALIKE
        and (ratio := matcher.ratio()) >= _ALIKE
    )
    pairs: dict[int, int] = {}
    for _, ours, theirs in alike:
        if ours not in pairs and theirs not in pairs.values():
            pairs[ours] = theirs
    return pairs


def _words(sentence: Sentence) -> list[str]:
    return [token.lower() for token in sentence.tokens if is_word(token)][:_MOST_TOKENS]


def _reworded(old: Sentence, new: Sentence) -> _Told:
    if max(len(old.tokens), len(new.tokens)) > MOST_COMPARED:
        at = next((at for at, (a, b) in enumerate(zip(old.text, new.text, strict=False)) if a != b), 0)
        return _Told(2, "reworded", f"{quoted(old.text, at)} became {quoted(new.text, at)}")
    spots = _spots(old, new, is_exact=False) or _spots(old, new, is_exact=True)
    (ours, _), (theirs, _) = spots[0]
    moves = [(old.text[slice(*gone)], new.text[slice(*come)]) for gone, come in spots]
    lost, gained = ({word for move in moves for word in move[side].split()} for side in (0, 1))
    is_small = len(moves) <= _MOST_SPOTS and sum(len(gone) + len(come) for gone, come in moves) <= _SMALL_EDIT
    if lost & gained or not is_small or not all(is_word(gone + come) for gone, come in moves):
        return _Told(2, "reworded", f"{quoted(old.text, ours)} became {quoted(new.text, theirs)}")
    said = " and ".join(_move(gone, come) for gone, come in moves)
    if not any(come for _, come in moves):
        return _Told(0, "reworded", f"{said} from {quoted(old.text, ours)}")
    return _Told(0 if any(gone for gone, _ in moves) else 3, "reworded", f"{said} in {quoted(new.text, theirs)}")


def _move(gone: str, come: str) -> str:
    return f'"{gone}" became "{come}"' if gone and come else f'"{gone}" was removed' if gone else f'"{come}" was added'


def _spots(old: Sentence, new: Sentence, *, is_exact: bool) -> list[tuple[_Span, _Span]]:
    """Where the two differ, as a span of each text. Unless `is_exact`, case and punctuation are passed over."""
    places = [[at for at, token in enumerate(s.tokens) if is_exact or is_word(token)] for s in (old, new)]
    ours, theirs = (
        [sentence.tokens[at] if is_exact else sentence.tokens[at].lower() for at in own]
        for sentence, own in zip((old, new), places, strict=True)
    )
    spots: list[tuple[_Span, _Span]] = []
    here = there = 0
    for next_here, next_there, size in [*matching_runs(ours, theirs), (len(ours), len(theirs), 0)]:
        if (here, there) != (next_here, next_there) and len(spots) <= _MOST_SPOTS:
            spots.append((_span(old, places[0], here, next_here), _span(new, places[1], there, next_there)))
        here, there = next_here + size, next_there + size
    return spots


def _span(sentence: Sentence, places: list[int], start: int, end: int) -> _Span:
    first = places[start] if start < len(places) else len(sentence.tokens)
    return sentence.span(first, places[end - 1] + 1 if end > start else first)
