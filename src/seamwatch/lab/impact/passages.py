"""Finding a line of source code in a prompt. Both are reduced to their words, so quoting and wrapping do not matter."""

import re
from collections.abc import Iterable

from seamwatch.lab.impact.edits import Edit
from seamwatch.text.words import phrase

_TELLING = 4
"""The fewest words in a row that count as a match. Fewer turn up by chance."""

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


def words_found(stretches: Iterable[str], text: str) -> int:
    """How many of their words the text has, in stretches too long for chance."""
    return sum(_in_a_row([stretch], text) for stretch in stretches if stretch in text)


def words_around(edit: Edit, text: str) -> int:
    """How many words match with the neighbouring lines included, which locates a short line or an insertion."""
    found = 0
    before, after = pieces(edit.before)[-1:], pieces(edit.after)[:1]
    for side in (edit.removed, edit.added):
        if own := [piece for line in side for piece in pieces(line)]:
            found = max(found, _in_a_row([*before, *own], text), _in_a_row([*own, *after], text))
    if not edit.removed and before and after:
        found = max(found, _in_a_row([*before, *after], text))
    if not edit.removed and before and _is_prose(edit.added):
        found = max(found, _in_a_row(before, text) if text.endswith(before[0]) else 0)
    return found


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
    removed = [piece for edit in edits for line in edit.removed for piece in pieces(line) if mentions(name, piece)]
    if not removed or any(mentions(name, piece) for edit in edits for line in edit.added for piece in pieces(line)):
        return False
    for piece in removed:
        prompt = prompt.replace(piece, " ", 1)
    return not mentions(name, prompt)
