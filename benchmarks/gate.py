"""How often the gate fails an unchanged release, and how often a broken one, on the demo's scripted workflow.

python -m benchmarks.gate [SPLITS]
"""

import sys
from collections import Counter
from random import Random

from seamwatch.config.rules import Rules
from seamwatch.lab.gate.decision import decide
from tests.support import traffic
from tests.support.recordings import invoices, side

SIZES = (10, 30, 100)
POOL = 600


def main(splits):
    healthy, edited = invoices(traffic.HEALTHY, POOL, 1), invoices(traffic.EDITED, POOL, 2)
    print("| Runs a side | Unchanged: failed | Unchanged: inconclusive | Edited: failed | Edited: inconclusive |")
    print("|---|---|---|---|---|")
    for size in SIZES:
        dice, unchanged, broken = Random(size), Counter(), Counter()
        for _ in range(splits):
            both = dice.sample(healthy, 2 * size)
            baseline = side(both[:size])
            unchanged[decide(side(both[size:]), baseline, Rules()).status] += 1
            broken[decide(side(dice.sample(edited, size)), baseline, Rules()).status] += 1
        counts = [f"{found[status]}/{splits}" for found in (unchanged, broken) for status in ("fail", "inconclusive")]
        print(f"| {size} | {' | '.join(counts)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 50)
