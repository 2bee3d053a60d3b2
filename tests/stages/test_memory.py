"""What open traces hold in memory."""

import json
from contextlib import closing
from random import Random

import pytest

from seamwatch.formats import otlp
from seamwatch.model.observation import ModelCall
from seamwatch.model.session import Turn
from seamwatch.runtime import memory
from seamwatch.runtime.memory import DiskShelf
from tests.support import traffic
from tests.support.span_trees import agent, answered, asked, chat, said
from tests.support.stages import Rig

RESULT = 8_000


def loop(calls):
    dice, history, spans = Random(1), [said("user", "Hello \U0001f600")], []
    for number in range(calls):
        spans.append(chat(number, number + 0.5, sent=history, reply=asked("search", f"c{number}")))
        history = [*history, asked("search", f"c{number}"), answered(dice.randbytes(RESULT // 2).hex(), f"c{number}")]
    top, *below = agent("reader", 0, calls, *spans)
    return [*below, top]


def test_a_repeated_history_is_held_once():
    with closing(DiskShelf(2**30)) as shelf:
        rig = Rig(shelf=shelf)
        for span in loop(60):
            rig.send([span])
        assert 60 * RESULT < shelf.in_memory < 2 * 60 * RESULT
        rig.finish()
        assert shelf.in_memory == 0


def test_what_is_repeated_does_not_close_a_trace_early():
    rig = Rig(limits={"open_trace_bytes": 4 * 60 * RESULT})
    for span in loop(60):
        rig.send([span])
    assert "open_trace_bytes" not in rig.finish().limit_hits


def test_long_texts_read_as_they_were_sent():
    spans = loop(5)
    [(signal, body)] = otlp.encode(spans)
    for kept, sent in zip(otlp.decode(signal, body, keeps_long_texts=True), spans, strict=True):
        assert dict(kept.attributes) == kept.attributes | {} == dict(kept.attributes.items()) == sent.attributes
        assert list(kept.attributes.values()) == list(map(kept.attributes.get, sent.attributes))
    assert len(json.dumps(spans[-2].attributes)) > 2**14


@pytest.mark.parametrize("budget", [1, 2**19])
def test_spilling_changes_no_result(budget):
    spans = loop(12) + traffic.spans([traffic.HEALTHY] * 5)
    Random(2).shuffle(spans)

    def emitted(shelf):
        rig = Rig(shelf=shelf)
        for span in spans:
            rig.send([span])
            assert not shelf or shelf.in_memory <= budget / 8
        rig.finish()
        assert len(rig.all(Turn)[0].all(ModelCall)) > 0
        return rig.emitted

    with closing(DiskShelf(budget)) as shelf:
        assert emitted(shelf) == emitted(None)
        assert shelf.spills


@pytest.mark.parametrize(("stated", "in_file", "expected"), [(5, "7", 5), (None, "7\n", 7), (None, "max", 2**31)])
def test_the_budget_is_what_is_stated_or_else_the_containers_limit(tmp_path, monkeypatch, stated, in_file, expected):
    (path := tmp_path / "memory.max").write_text(in_file)
    monkeypatch.setattr(memory, "_CGROUP_LIMITS", [tmp_path / "absent", path])
    assert memory.budget(stated) == expected


def test_past_their_bytes_the_quietest_sessions_end_early_and_are_counted():
    room = 30_000
    rig = Rig(limits={"open_session_bytes": room})
    for spans in traffic.sessions([traffic.HEALTHY] * 60):
        rig.send(spans)
        rig.wait(1)
        sessions = rig.stages["sessions", 0]
        assert sessions.held_bytes <= 1.5 * room
    assert sessions.held_bytes > room / 2
    report = rig.finish()
    assert (report.totals.sessions, report.totals.handoffs) == (60, 120)
    assert report.limit_hits.keys() == {"open_session_bytes"}
