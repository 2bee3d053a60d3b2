"""The parts of a text that are code, a diff, a schema, a log or a traceback, and so state nobody's facts."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple


class Block(NamedTuple):
    start: int
    end: int
    kind: Literal["code", "log"]


_FENCE = re.compile(r"(?:```|~~~)([\w+#-]{0,20})[ \t]*\n(.*?)(?:```|~~~|\Z)", re.DOTALL)
_DATA_FENCES = frozenset(("", "json", "jsonl", "yaml", "yml", "csv", "text", "txt", "plaintext", "markdown", "md"))
_DATA = re.compile(r"\s*+(?:[{\[|]|[-*] |[\w ]{1,40}: |[^\n=(){};$]{0,200}+\s*+\Z)")
_TIME = r"\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2} [ \d]\d )?\d\d:\d\d:\d\d"
_LEVEL = r"(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|CRITICAL)\b"
_LINE = re.compile(
    r"^(?:(?P<trace>[^\n]{0,200}?Traceback \(most recent call last\):(?:\n[ \t][^\n]*+)*+(?:\n[\w.]++(?::[^\n]*+|$))?)"
    r"|(?P<diff>(?:diff --git |--- \S[^\n]*+\n\+\+\+ |@@ -\d)[^\n]*+(?:\n(?:[-+ @\\]|index |diff )[^\n]*+)*+)"
    r"|[\w./-]{1,200}+:\d++:(?P<found>[^\n]++)"
    rf"|(?P<log>{_TIME}[^\n]{{0,60}}?(?:{_LEVEL}|\w\[\d+\]:|level=)|\[?{_LEVEL}|[ \t]++at [\w.$<> ]++\(|E {{3}})"
    r"|(?P<code> *+\d++(?:→|\t(?=[^\t\n]*+$))|[ \t]*+(?:"
    r"(?:async )?(?:def|func|fn|function) [\w.]++[(<]|class \w++(?:[(:]| \{| extends)|@[\w.]++(?:\(|$)|#include|#!/"
    r"|import [\w.{*\"][^\n]{0,120}+(?<!\.)$|from [\w.]++ import |(?:const|let|var) \w++ ?[=:]"
    r"|(?:if|elif|else|for|while|with|try|except)\b[^\n]{0,200}+(?<=[:{])$|(?<=[ \t])(?:return|raise|assert|yield)\b"
    r"|(?:SELECT|FROM|WHERE|GROUP BY|ORDER BY|(?:LEFT |INNER )?JOIN|INSERT INTO|CREATE TABLE)\b"
    r"|[a-z_][\w.\[\]]*+ [-+:]?= (?:[\w.]*+[(\[{]|\w++\.[a-z])|(?<=[ \t])[a-z_][\w.]*+ [-+]?= "
    r"|[a-z_][\w.]*+\([^\n]{0,200}+(?<=[(),;])$"
    r"|[^\n]{0,200}+(?:(?<=\);)|(?<=\) \{))$)))[^\n]*+",
    re.MULTILINE,
)
_WITHIN_A_BLOCK = re.compile(r"(?:\n(?:[ \t][^\n]*+|[})\];,]*+|(?:# |// )[^\n]*+)(?=\n|\Z))*+")
_SCHEMA = re.compile(r"""["'](?:\$schema|openapi|swagger)["']: ?["']|["']type["']: ?["']object["']""")
_BRACE = re.compile("[{}]")
_FEWEST_LINES = 2


def find_blocks(text: str) -> list[Block]:
    """In order, and apart. `text` is in its own case, which tells `return x` from "Return the list"."""
    found = list(_schemas(text))
    if "\n" in text:
        position = 0
        for fence in _FENCE.finditer(text) if "```" in text or "~~~" in text else ():
            language = fence[1].lower()
            if language not in _DATA_FENCES or not (language or _DATA.match(fence[2])):
                found += _evident(text, position, fence.start())
                inner = {block.kind for block in _evident(text, *fence.span(2))}
                found.append(Block(*fence.span(), "log" if language == "log" or inner == {"log"} else "code"))
                position = fence.end()
        found += _evident(text, position, len(text))
    blocks: list[Block] = []
    for block in sorted(found):
        if blocks and block.start < blocks[-1].end:
            blocks[-1] = blocks[-1]._replace(end=max(block.end, blocks[-1].end))
        else:
            blocks.append(block)
    return blocks


def _evident(text: str, position: int, limit: int) -> Iterator[Block]:
    """One line may look like code by chance, so it takes two, with nothing but indented lines between them."""
    start, lines, reach = 0, 0, -2
    while line := _LINE.search(text, position, limit):
        position = line.end()
        if line["found"]:
            yield Block(*line.span("found"), "code")
        elif line["trace"] or line["diff"]:
            begins = text.index("Traceback", line.start()) if line["trace"] else line.start()
            yield Block(begins, position, "log" if line["trace"] else "code")
        else:
            start, lines = (start, lines + 1) if line.start() <= reach + 1 else (line.start(), 1)
            if position > reach and (rest := _WITHIN_A_BLOCK.match(text, position, limit)):
                reach = rest.end()
            if lines >= _FEWEST_LINES:
                yield Block(start, reach, "log" if line["log"] else "code")


def _schemas(text: str) -> Iterator[Block]:
    """The objects that say that they are a JSON Schema or an API description."""
    if "properties" not in text and "paths" not in text:
        return
    marks = [mark.start() for mark in _SCHEMA.finditer(text)][::-1]
    opened: list[int] = []
    schemas: set[int] = set()
    for brace in _BRACE.finditer(text) if marks else ():
        while marks and marks[-1] < brace.start():
            marks.pop()
            schemas.update(opened[-1:])
        if brace[0] == "{":
            opened.append(brace.start())
        elif opened and (start := opened.pop()) in schemas:
            yield Block(start, brace.end(), "code")
    yield from (Block(start, len(text), "code") for start in opened if start in schemas)


def without_blocks(text: str, blocks: list[Block]) -> str:
    starts, ends = [0, *(block.end for block in blocks)], [*(block.start for block in blocks), len(text)]
    return "\n".join([text[start:end] for start, end in zip(starts, ends, strict=True)])
