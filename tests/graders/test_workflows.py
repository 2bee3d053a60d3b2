"""The scripts of benchmarks/workflows play, and repeat, so that their figures can be reproduced."""

from random import Random

import pytest

from benchmarks.workflows import scripts
from benchmarks.workflows.recorder import record
from benchmarks.workflows.sessions import GROUP
from benchmarks.workflows.traffic import START

FLOWS = [flow for flows in scripts.load(scripts.FOLDERS).values() for flow in flows]
each_script = pytest.mark.parametrize("flow", FLOWS, ids=scripts.name_of)


def spans(flow, seed, fault=None, change=None):
    return record(flow, Random(seed), START, fault, {change} if change else set()).spans


def test_a_name_is_a_script_or_a_folder():
    (research,) = scripts.load(["research"])["developed"]
    whole = scripts.load(["developed", "research"])
    assert list(whole) == ["developed"]
    assert whole["developed"].count(research) == 1 < len(whole["developed"])


@each_script
def test_a_script_plays_each_fault_and_change_and_the_same_seed_gives_the_same_spans(flow):
    cases = [(None, None), *((fault, None) for fault in flow.FAULTS)]
    cases += [(change.fault, name) for name, change in flow.CHANGES.items()]
    for seed, case in enumerate(cases):
        assert spans(flow, seed, *case) == spans(flow, seed, *case), case
    assert spans(flow, 1) != spans(flow, 2)


@each_script
def test_a_script_labels_only_with_kinds_agents_and_faults_that_exist(flow):
    assert {fault.kind for fault in flow.FAULTS.values()} <= GROUP.keys()
    assert {label.agent for label in (*flow.FAULTS.values(), *flow.CHANGES.values())} <= flow.AGENTS.keys()
    assert {change.fault for change in flow.CHANGES.values()} <= {None, *flow.FAULTS}
