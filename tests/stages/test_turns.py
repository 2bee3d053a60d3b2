"""The turns stage by itself: what it counts, and what its snapshots hold."""

from seamwatch.formats import otlp
from seamwatch.model.export import Export
from seamwatch.model.observation import Visit
from seamwatch.model.session import Turn
from seamwatch.stages.core.records import Record, Tick
from seamwatch.stages.turns.stage import Turns
from tests.support.span_trees import agent, in_trace, step


def export(spans, time=1000.0):
    return Record(time, Export("default", *otlp.encode(spans)[0]))


def closed_turns(stage):
    outputs = [output for second in range(1, 15) for output in stage.apply(Record(1000.0 + second, Tick()))]
    return [output.record.message for output in outputs if isinstance(output.record.message, Turn)]


def test_a_snapshot_leaves_out_the_traces_that_only_wait():
    stage = Turns()
    waiting = export([in_trace(number, step("root", 0, 1, step("work", 0, 1)))[1] for number in range(1, 2001)])
    stage.apply(waiting, 0)
    first = stage.snapshot()
    fresh = export(in_trace(3000, agent("a", 0, 1)))
    stage.apply(fresh, 1)
    second = stage.snapshot()
    assert sum(map(len, second.parts.values())) < sum(map(len, first.parts.values())) / 10
    assert second.needs == [0, 1]

    restored = Turns()
    restored.restore(first.parts | second.parts, [(0, waiting), (1, fresh)])
    assert len(restored) == 2001
    assert [turn.all(Visit)[0].agent for turn in closed_turns(restored)] == ["a"]


def test_an_agent_that_follows_more_agents_than_are_kept_is_counted():
    stage = Turns()
    workers = [agent(f"worker {number}", 0, 1) for number in range(70)]
    stage.apply(export(step("run", 0, 3, *workers, agent("summary", 2, 3))))
    (turn,) = closed_turns(stage)
    assert (len(turn.all(Visit)[-1].follows), stage.counts["wide_joins"]) == (64, 1)
