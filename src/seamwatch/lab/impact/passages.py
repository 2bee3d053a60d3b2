"""Finding a line of source code in a prompt. Both are reduced to their words, so quoting and wrapping do not matter."""

import re
from collections.abc import Iterator, Sequence

from seamwatch.lab.impact.edits import Edit, Line
from seamwatch.text.words import phrase

_TELLING = 4
"""The fewest words in a row that count as a match. Fewer turn up by chance."""

Match = tuple[int, int]
"""How many words of a line a text has, and how many in a row with the lines next to it. Those place a short line."""

_ESCAPE = re.compile(r"\\[nrt]")
_WORD = re.compile(r"\w+")
_BREAK = re.compile(
    r"""(?:\b[frbuFRBU]{1,2})?["`]+|(?<!\w)[frbuFRBU]{0,2}'+|'+(?!\w)"""  # a quote, but no apostrophe
    r"""|\$?\{\{?(?![^{}]*: ?["'`])[^{}]*\}\}?|%\(\w+\)s|%s|\$\w+"""  # a placeholder, but no object
)
_KEY = re.compile(r"^\s*(?:- )?[\w.-]+\s*[:=]\s")


def spaced(text: str) -> str:
    return f" {' '.join(_WORD.findall(_ESCAPE.sub(' ', text).lower()))} "


def pieces(line: str) -> list[str]:
    """The stretches of a line that might be literal text. What looks like a key stands alone, as it may be YAML's."""
    key = found[0] if (found := _KEY.match(line)) else ""
    return [words for piece in (key, *_BREAK.split(line[len(key) :])) if (words := spaced(piece)).strip()]


def matches(edit: Edit, side: list[Line], texts: Sequence[str]) -> Iterator[list[Match]]:
    """For each line of one side of the edit, how well it matches each text."""
    by_line = [pieces(line.text) for line in side]
    before = pieces(edit.before)[-1:]
    stretches = [*before, *(piece for own in by_line for piece in own), *pieces(edit.after)[:1]]
    start = len(before)
    for own in by_line:
        places = range(start, start + len(own))
        yield [_match(stretches, [at for at in places if stretches[at] in text], text) for text in texts]
        start += len(own)


def _match(stretches: list[str], found: list[int], text: str) -> Match:
    own = sum(_in_a_row([stretches[at]], text) for at in found)
    windows = (
        stretches[start : end + 1]
        for at in found
        for start in range(max(0, at - _TELLING + 1), at + 1)
        for end in range(at, start + _TELLING)
    )
    return own, max((_in_a_row(window, text) for window in windows), default=0)


def words_around_insertion(edit: Edit, text: str) -> int:
    """How many words of the neighbouring lines the text has, side by side or as its end."""
    before, after = pieces(edit.before)[-1:], pieces(edit.after)[:1]
    between = _in_a_row([*before, *after], text) if before and after else 0
    return max(between, words_appended_to(edit.before, edit.added, text))


def words_appended_to(line: str, added: list[Line], text: str) -> int:
    """How many words of the line end the text, if what was added below it is prose."""
    last = pieces(line)[-1:]
    return _in_a_row(last, text) if last and text.endswith(last[0]) and _is_prose([new.text for new in added]) else 0


def _in_a_row(stretches: list[str], text: str) -> int:
    words = "".join(stretches).split()
    return len(words) if len(words) >= _TELLING and f" {' '.join(words)} " in text else 0


def _is_prose(lines: list[str]) -> bool:
    return any(
        re.search(r"(?:\b[^\W\d_]+,? ){4}", line) and not line.lstrip().startswith(("#", "//")) for line in lines
    )


def mentions(name: str, text: str) -> int:
    """How often a text names a field, as `due_date`, `due date` or `dueDate`."""
    spelling = "[_ ]?".join(map(re.escape, phrase(name).split()))
    return len(re.findall(rf"\b{spelling}s?\b", text)) if spelling else 0


def no_longer_mentions(name: str, prompt: str, edits: list[Edit]) -> bool:
    """Whether the edits took the last mention of a field out of the prompt."""
    removed = _mentioning(name, [line for edit in edits for line in edit.removed])
    if not removed or _mentioning(name, [line for edit in edits for line in edit.added]):
        return False
    for piece in removed:
        prompt = prompt.replace(piece, " ", 1)
    return not mentions(name, prompt)


def _mentioning(name: str, lines: list[Line]) -> list[str]:
    return [piece for line in lines for piece in pieces(line.text) if mentions(name, piece)]
