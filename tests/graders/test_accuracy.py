"""The graders' accuracy on the travel desk is what the manual says, so that it cannot fall unseen."""

import re
from pathlib import Path

from benchmarks.grading import SOUND, tally

MANUAL = Path(__file__).parents[2] / "docs" / "accuracy.md"


def test_the_graders_find_the_faults_that_the_manual_says_and_flag_no_sound_session():
    counts, flagged, traced = tally(seed=1)
    rows = re.findall(r"^\| `(\w+)`: [^|]+\| (\d+) \| (\d+) \| (\d+) \|$", MANUAL.read_text(), re.MULTILINE)
    stated = {kind: tuple(map(int, figures)) for kind, *figures in rows if kind in counts}
    assert {kind: (counts[kind], flagged[kind], traced[kind]) for kind in counts if kind != SOUND} == stated
    assert (flagged[SOUND], counts[SOUND]) == (0, 100)
