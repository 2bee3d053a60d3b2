"""Whether the turns stage is linear in the spans of one trace, however they are arranged.

python -m benchmarks.trace_shapes [--spans 100 1000 10000] [SHAPE ...]
"""

import argparse
import json
import time
from collections.abc import Callable
from itertools import pairwise

from seamwatch.formats import otlp
from seamwatch.model.export import Export
from seamwatch.model.span import Link, Span
from seamwatch.stages.core.records import Record, Tick
from seamwatch.stages.turns.stage import Turns
from tests.support.span_trees import agent, answered, asked, chat, said, step, tool

Tree = list[Span]
SHAPES: dict[str, Callable[[int], Tree]] = {}


def shape(build: Callable[[int], Tree]) -> Callable[[int], Tree]:
    SHAPES[build.__name__] = build
    return build


def nested(trees: list[Tree]) -> Tree:
    for outer, inner in pairwise(trees):
        inner[0].parent_id = outer[0].span_id
    return [span for tree in trees for span in tree]


@shape
def agents_in_a_row(size: int) -> Tree:
    return step("run", 0, size, *(agent(f"agent {n % 50}", n, n + 1) for n in range(size // 2)))


@shape
def agents_at_once(size: int) -> Tree:
    rounds = [step("round", n, n + 1, *(agent(f"agent {m}", n, n + 1) for m in range(size // 4))) for n in range(2)]
    return step("run", 0, 2, *rounds)


@shape
def nested_agents(size: int) -> Tree:
    levels = range(size // 2)
    tier = {"customer.tier": "gold"}
    return nested([agent(f"agent {n % 2}", n, size - n, chat(n, n + 1), attributes=tier) for n in levels])


@shape
def agents_beside_each_level(size: int) -> Tree:
    links = [Link("2" * 32, "2" * 16)]
    return nested([step("level", 0, 9, agent(f"agent {n}", 1, 2), links=links) for n in range(size // 3)])


@shape
def nested_clocks(size: int) -> Tree:
    """Two services take turns, and the clock of one is a day behind."""
    starts = [n - n % 2 * 86_400 for n in range(size // 2)]
    return nested([agent(f"agent {n % 2}", at, at + 1, service=f"app {n % 2}") for n, at in enumerate(starts)])


@shape
def linked_agents(size: int) -> Tree:
    workers = [agent(f"agent {n}", 0, 1, service=f"app {n}") for n in range(size // 2 - 1)]
    links = [Link(worker[0].trace_id, worker[0].span_id) for worker in workers]
    return step("run", 0, 3, *workers, agent("summary", 2, 3, links=links))


@shape
def tool_calls_in_a_row(size: int) -> Tree:
    calls = []
    for n in range(size // 2):
        sent = [said("user", "Go."), answered("Found.", f"c{n - 1}")]
        calls += [chat(n, n + 0.5, sent=sent, reply=asked("look", f"c{n}")), tool("look", n + 0.5, n + 1)]
    return agent("clerk", 0, size, *calls)


@shape
def tool_calls_at_once(size: int) -> Tree:
    reply = {"role": "assistant", "parts": [asked("look", f"c{n}", n=n)["parts"][0] for n in range(size - 3)]}
    results = [answered("Found.", f"c{n}") for n in range(size - 3)]
    tools = [
        tool("look", 1, 2, attributes={"gen_ai.tool.call.arguments": json.dumps({"n": n})}) for n in range(size - 3)
    ]
    return agent("clerk", 0, 3, chat(0, 1, reply=reply), *tools, chat(2, 3, sent=results))


@shape
def supervisor(size: int) -> Tree:
    """A graph that runs another agent to answer each of its calls."""
    runs = []
    for n in range(size // 4):
        sent = [said("user", "Go."), answered("Found.", f"c{n - 1}")]
        runs.append(agent("boss", n, n + 0.5, chat(n, n + 0.5, sent=sent, reply=asked("clerk", f"c{n}"))))
        runs.append(agent("clerk", n + 0.5, n + 1))
    return step("run", 0, size, *runs)


def _cpu_seconds(spans: Tree) -> float:
    """The spans come ten to a request, as they end."""
    ordered = sorted(spans, key=lambda span: span.end)
    exports = [Export("default", *otlp.encode(ordered[at : at + 10])[0]) for at in range(0, len(ordered), 10)]
    records = [*(Record(1, export) for export in exports), *(Record(second, Tick()) for second in range(2, 15))]
    stage, began = Turns(), time.process_time()
    for offset, record in enumerate(records):
        stage.apply(record, offset)
    spent = time.process_time() - began
    assert (stage.counts["turns"], stage.counts["set_aside"]) == (1, 0)
    return spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", default=list(SHAPES), help=", ".join(SHAPES))
    parser.add_argument("--spans", nargs="+", type=int, default=[100, 1000, 10_000])
    arguments = parser.parse_args()
    for name in arguments.shapes:
        costs = [f"{size:6}: {_cpu_seconds(SHAPES[name](size - 5)) / size * 1e6:4.0f} µs" for size in arguments.spans]
        print(f"{name:25}", *costs, "a span", flush=True)


if __name__ == "__main__":
    main()
