"""A YAML file that remembers on which line each key stood."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from seamwatch.primitives.errors import UnusableInput

Location = Sequence[str | int]

_TAG = "tag:yaml.org,2002:"
_PLAIN_SCALARS = {
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(?:0|[1-9][\d_]*)",
    "float": r"[-+]?(?:\d*\.\d+(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+)",
    "null": r"~|null|Null|NULL|",
    "merge": r"<<",
}
_ODD_SPACE = re.compile("[\u00a0\u2000-\u200b\u202f\u2060\u3000]")
_CURLY_QUOTED = re.compile("[\u201c\u201e\u2018].*[\u201d\u201c\u2019]", re.DOTALL)
_ADVICE = {
    "'\\t'": "indent with spaces, not tabs",
    "'`'": "remove the lines of ``` around it, or put the value in quotes",
    "alias": 'put a value that starts with * in quotes, as in "*"',
    "mapping values": "check the indentation, and put a value that holds `: ` in quotes",
    "escape character": "put text with backslashes in single quotes",
}


class _Loader(yaml.SafeLoader):
    """YAML 1.1 would read the country `NO` as false, `010` as 8 and `12:30` as 750. Here they are text."""


_Loader.yaml_implicit_resolvers = {}
for _kind, _spelling in _PLAIN_SCALARS.items():
    _Loader.add_implicit_resolver(_TAG + _kind, re.compile(f"(?:{_spelling})$"), None)


class Document:
    def __init__(self, file: Path) -> None:
        self.file = file
        self._root: yaml.Node | None = None
        self._text = ""
        try:
            self.values = self._parse(file.read_bytes())
        except OSError as error:
            raise UnusableInput(f"cannot read the settings in {file}: {error.strerror}") from error
        except yaml.reader.ReaderError as error:
            raise UnusableInput(f"{file} is not text in UTF-8 or UTF-16: {str(error).splitlines()[0]}") from error
        except yaml.MarkedYAMLError as error:
            raise UnusableInput(self._explain(error)) from error
        except (ValueError, RecursionError) as error:
            raise UnusableInput(f"{file} is not YAML that can be read: {error}") from error

    def place(self, location: Location) -> str:
        """The file and line of a key, or of the nearest thing around it that is there."""
        node, line = self._root, 0
        for part in location:
            if isinstance(node, yaml.SequenceNode) and isinstance(part, int) and part < len(node.value):
                node = node.value[part]
                line = node.start_mark.line
            elif isinstance(node, yaml.MappingNode) and (pairs := [p for p in node.value if p[0].value == str(part)]):
                line, node = pairs[-1][0].start_mark.line, pairs[-1][1]
            else:
                break
        return f"{self.file}:{line + 1}"

    def odd_spaces(self) -> list[str]:
        """Characters that come with text pasted from a page, and that nobody can see."""
        found = [(n, odd[0]) for n, line in enumerate(self._text.splitlines(), 1) if (odd := _ODD_SPACE.search(line))]
        return [f"{self.file}:{n}: has a {unicodedata.name(odd).lower()}: use a plain space" for n, odd in found[:3]]

    def _parse(self, content: bytes) -> dict[str, Any]:
        loader = _Loader(content)
        self._text = content.decode(loader.encoding or "utf-8")
        roots = []
        while loader.check_node():
            if (node := loader.get_node()) and node.tag != _TAG + "null":
                roots.append(node)
        if not roots:
            return {}
        if len(roots) > 1:
            raise _fault("a second document starts here: remove the `---` before it", roots[1])
        if not isinstance(roots[0], yaml.MappingNode):
            raise _fault("expected sections such as `sessions:`", roots[0])
        self._root = roots[0]
        _refuse_slips(self._root, set())
        values = loader.construct_document(self._root)
        return {name: section for name, section in values.items() if section is not None}

    def _explain(self, error: yaml.MarkedYAMLError) -> str:
        mark, started = error.problem_mark, error.context_mark
        line = mark.line + 1 if mark else 1
        context = f" ({error.context} from line {started.line + 1})" if started and started.line + 1 != line else ""
        advice = [f": {words}" for sign, words in _ADVICE.items() if sign in f"{error.context} {error.problem}"]
        return "\n".join([*self.odd_spaces(), f"{self.file}:{line}: {error.problem}{context}{''.join(advice[:1])}"])


def _refuse_slips(node: yaml.Node, visited: set[int]) -> None:
    """YAML takes these without a word, and the result would be silently wrong."""
    if id(node) in visited:
        return
    visited.add(id(node))
    if isinstance(node, yaml.ScalarNode):
        if not node.style and _CURLY_QUOTED.fullmatch(node.value):
            raise _fault('curly quotes do not quote: use straight ones, as in "this"', node)
        return
    children = node.value
    if isinstance(node, yaml.MappingNode):
        children = [child for pair in node.value for child in pair]
        lines: dict[str, int] = {}
        for key, _ in node.value:
            if str(key.value) in lines:
                raise _fault(f"`{key.value}` was already given on line {lines[key.value]}", key)
            lines[str(key.value)] = key.start_mark.line + 1
    for child in children:
        _refuse_slips(child, visited)


def _fault(problem: str, node: yaml.Node) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
