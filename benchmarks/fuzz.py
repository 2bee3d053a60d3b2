"""Fuzz a parser, and the stages behind it, with atheris.

    uv pip install atheris
    python -m benchmarks.fuzz TARGET [--seconds 60]
    python -m benchmarks.fuzz TARGET --replay FILE

It stops at the first finding and saves that input: any exception but UnusableInput, anything set aside, ten seconds
on one input, or 2 GB of memory. The seeds are the tests' samples.
"""

import argparse
import ast
import io
import json
import random
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import atheris
import msgspec

with atheris.instrument_imports(include=["seamwatch"]):
    from seamwatch.config.rules import Rules
    from seamwatch.config.settings import load_settings
    from seamwatch.formats import files, json_text, otlp
    from seamwatch.formats.screening import screen_json, screen_protobuf
    from seamwatch.model.export import Export
    from seamwatch.model.span import LogRecord, Span
    from seamwatch.primitives.codec import pack, unpack
    from seamwatch.primitives.errors import UnusableInput
    from seamwatch.runtime.chain import Chain
    from seamwatch.stages.core.records import Record, SetAside, Tick
    from seamwatch.testing.chats import Chat
    from tests.support import captures, exports

ROOT = Path(__file__).parent.parent
RULES = Rules.model_validate(
    {
        "sessions": dict.fromkeys(("turn_grace", "rootless_quiet", "idle"), "1s"),
        "mapping": load_settings(ROOT / "config/mapping-monocle.yaml").mapping,
    }
)
DEEP = "stands for lists a thousand deep"
ODD = [None, True, 0, -1, 2**63 - 1, 10**30, 0.5, 1e300, [], (None,), {}, DEEP]
ODD += ["", "{", "1e999", "9" * 5000, "²", "İ", "\0", r"\ud800", "[REDACTED]"]


def grade(requests: list[tuple[Any, bytes]]) -> None:
    chain = Chain(with_trends=False)
    for stage in chain.stages.values():
        stage.rules = RULES
    records = [Record(1, Export("default", *request)) for request in requests]
    for record in records + [Record(second, Tick()) for second in range(3, 13, 2)]:
        for output in chain.apply(record):
            message = unpack(pack(output.record), Record).message
            assert not isinstance(message, SetAside), message.reason


def file(data: bytes) -> None:
    """A small `WHOLE` has short files take the paths of huge ones too."""
    stdin = io.TextIOWrapper(io.BufferedReader(io.BytesIO(data)))
    with mock.patch("sys.stdin", stdin), mock.patch.object(json_text, "WHOLE", 2 ** (7 + len(data) % 2 * 15)):
        grade(otlp.encode(list(files.read([Path("-")], lambda warning: None))))


def request(data: bytes) -> None:
    screen = screen_json if data.startswith(b"{") else screen_protobuf
    grade([(signal, screen(signal, data).body) for signal in ("traces", "logs")])


def trace(data: bytes) -> None:
    requests = []
    for item in _listed(data):
        with suppress(ValueError, TypeError, RecursionError):  # the mutation left nothing that could be sent
            requests += otlp.encode([msgspec.json.decode(item, type=Span if b'"start"' in bytes(item) else LogRecord)])
    grade([(signal, screen_protobuf(signal, body).body) for signal, body in requests])


def _listed(data: bytes) -> list[msgspec.Raw]:
    with suppress(ValueError, RecursionError):
        return msgspec.json.decode(data, type=list[msgspec.Raw])
    return []


def conversation(data: bytes) -> None:
    try:
        asked, arguments, result, note, answer = msgspec.json.decode(data, type=tuple[Any, Any, Any, Any, Any])
    except (ValueError, RecursionError):
        return
    chat = Chat()
    payer = chat.user(asked).call("get_order", arguments, result).pass_to("payer", note)
    payer.call("pay", note, answer).say(answer)
    grade(otlp.encode(chat.spans))


def _documents() -> list[bytes]:
    samples = (exports.otlp, exports.jaeger, exports.langfuse, exports.braintrust, exports.mlflow, exports.console)
    return [json.dumps(sample()).encode() for sample in samples]


def _files() -> list[bytes]:
    return [*_documents(), *(path.read_bytes() for path in (ROOT / "tests/data/collector").iterdir())]


def _requests() -> list[bytes]:
    runs = (captures.capture(name)[:2] for name in captures.names("tool_error"))
    return [json.dumps(exports.otlp()[0]).encode(), *(body for run in runs for _, body in otlp.encode(run))]


def _traces() -> list[bytes]:
    """Each capture in pieces, since a short input is tried many more times."""
    runs = [sorted(captures.capture(name), key=files.ended) for name in captures.names("*healthy")]
    return [msgspec.json.encode(run[at : at + 6]) for run in runs for at in range(0, min(len(run), 24), 6)]


def _conversations() -> list[bytes]:
    order = {"order_id": "ORD-4502", "amount": 1265.15, "currency": "EUR", "due": "2026-03-04T05:00:00Z", "gift": False}
    notes = [
        order,
        repr({"orders": [order, order]}),
        "**Order**: ORD-4502\n- amount: €1,265.15\n\n| due | gift |\n|---|---|\n| 4 March 2026 | no |",
        "About twelve hundred euros, 15% less than $1.5k, for Ann Lee (ann@example.org) by 3/4/26. No stopovers.",
    ]
    return [json.dumps([notes[3], {"id": "ORD-4502"}, a, b, notes[3]]).encode() for a in notes for b in notes]


class Target(NamedTuple):
    run: Callable[[bytes], None]
    seeds: Callable[[], list[bytes]]
    folder: str = ""
    """For JSON that is mutated as a structure: the source whose strings are put into it."""


TARGETS = {
    "files": Target(file, _files),
    "requests": Target(request, _requests),
    "formats": Target(file, _documents, "formats"),
    "dialects": Target(trace, _traces, "dialects"),
    "facts": Target(conversation, _conversations, "facts"),
}


@cache
def vocabulary(folder: str) -> list[str]:
    """The keys, names and marks that the parsers look for."""
    trees = [ast.parse(path.read_text()) for path in (ROOT / "src/seamwatch" / folder).rglob("*.py")]
    constants = {node.value for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant)}
    return sorted(value for value in constants if isinstance(value, str) and 0 < len(value) < 50)


class Mutator:
    """Changes JSON as a structure, also inside strings that hold JSON themselves. Each place has the same chance."""

    def __init__(self, folder: str, seed: int, size: int) -> None:
        self.words, self.dice = vocabulary(folder), random.Random(seed)
        self.chance = min(self.dice.choice([40, 160, 640]) / max(size, 1), 0.2)

    def text(self, text: str) -> str:
        value = json.loads(text)
        if (changed := self.within(value)) == value:
            return text
        return json.dumps(changed).replace(f'"{DEEP}"', "[" * 1000 + "]" * 1000)

    def within(self, value: Any) -> Any:
        if isinstance(value, dict):
            kept = {key: self.member(member) for key, member in value.items() if not self.strikes(0.2)}
            return kept | {self.dice.choice(self.words): self.invented(value)} if self.strikes() else kept
        if isinstance(value, list):
            kept = [self.member(member) for member in value if not self.strikes(0.2)]
            return [*kept, self.invented(value)] if self.strikes() else kept
        if isinstance(value, str) and value.startswith(("{", "[")):
            with suppress(ValueError, RecursionError):
                return self.text(value)
        return value

    def member(self, value: Any) -> Any:
        if not self.strikes():
            return self.within(value)
        if not isinstance(value, str) or self.dice.random() < 0.5:
            return self.invented(value)
        at, word = self.dice.randint(0, len(value)), str(self.dice.choice(self.dice.choice([self.words, ODD])))
        noise = atheris.Mutate(value.encode(errors="replace"), len(value) * 4 + 16).decode(errors="replace")
        return self.dice.choice([value[:at], value[:at] + word + value[at:], value[:at][:50] * 1000, noise])

    def invented(self, old: Any) -> Any:
        word, other = self.dice.choices(self.words, k=2)
        value = self.dice.choice([old, word, *self.dice.choices(ODD, k=2)])
        return self.dice.choice([value, value, [value], {other: value}, {"type": word, other: value}])

    def strikes(self, share: float = 1) -> bool:
        return self.dice.random() < self.chance * share


def fuzz(target: Target, seconds: int) -> None:
    def one(data: bytes) -> None:
        with suppress(UnusableInput):
            target.run(data)

    def mutate(data: bytes, longest: int, seed: int) -> bytes:
        with suppress(ValueError, RecursionError):
            if len(text := Mutator(target.folder, seed, len(data)).text(data.decode())) <= longest:
                return text.encode()
        return data

    corpus = Path(tempfile.mkdtemp(prefix="seamwatch-fuzz-"))
    for number, seed in enumerate(target.seeds()):
        (corpus / str(number)).write_bytes(seed)
    limits = [f"-max_total_time={seconds}", "-timeout=10", "-rss_limit_mb=2048", "-max_len=200000"]
    options = [*limits, f"-artifact_prefix={corpus}-", "-print_final_stats=1"]
    atheris.Setup([sys.argv[0], str(corpus), *options], one, **{"custom_mutator": mutate} if target.folder else {})
    atheris.Fuzz()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--replay", type=Path, metavar="FILE", help="run one saved input")
    arguments = parser.parse_args()
    if arguments.replay:
        TARGETS[arguments.target].run(arguments.replay.read_bytes())
    else:
        fuzz(TARGETS[arguments.target], arguments.seconds)


if __name__ == "__main__":
    main()
