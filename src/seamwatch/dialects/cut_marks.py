"""Marks that a framework leaves where it cut a string inside a structure, so that the JSON around it stays whole."""

import re

from seamwatch.dialects.tree import Node

_MARK = re.compile(r"…\[(?:truncated|\d+ \w+)\]|\n\n\[TRUNCATED - [^\]\n]{0,60}\]")
_LAST_WORD = re.compile(r'[^\s"]*\Z')
_LONGEST_WORD = 100


def is_marked(text: str | None) -> bool:
    return _MARK.search(text or "") is not None


def unmarked(node: Node, text: str) -> str:
    """Without each mark and the word that it cut, so that `264.5` is not read where `264.57` was written."""
    *cut, rest = _MARK.split(text)
    node.cut |= bool(cut)
    return "".join(part[:-_LONGEST_WORD] + _LAST_WORD.sub("", part[-_LONGEST_WORD:]) for part in cut) + rest
