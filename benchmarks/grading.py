"""How many faults of each kind the graders find, and how many sound sessions they flag.

    python -m benchmarks.grading [--seed N]

`data/trips.jsonl.xz` holds sessions of a travel desk with five agents, as Pydantic AI's instrumentation recorded them.
The model was a script, which also planted the faults and wrote the labels. The rules were developed on these sessions.
To keep the file small, ids are renumbered, times keep only their order, and usage and server attributes are left out.
"""

import argparse
import lzma
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random

import msgspec
import orjson

from seamwatch.config.settings import load_settings
from seamwatch.formats import otlp_json
from seamwatch.model.report import SessionReport
from seamwatch.model.span import SECOND, Telemetry
from seamwatch.runtime.batch import Batch

DATA = Path(__file__).parent / "data" / "trips.jsonl.xz"
ASSERTIONS = Path(__file__).parent.parent / "config" / "assertions.yaml"
COORDINATION = {"payload", "state", "termination", "conflict", "routing"}
"""Not `error` or `contention`: in a sound session too, a tool may raise or time out, and be honestly reported."""
LEARNING, BACKGROUND = 300, 400
SOUND = "healthy"
_IN_EVERY_ID = "cafebabe"
_APART = 30 * SECOND


class Label(msgspec.Struct):
    kind: str
    dimension: str | None
    agent: str | None
    session: str


def failed_dimensions(session: SessionReport) -> set[str]:
    return {verdict.dimension for verdict in session.verdicts if verdict.outcome == "fail"}


def _own_ids(text: str, place: int) -> str:
    return text.replace(_IN_EVERY_ID, f"c{place:07x}")


def _spans(lines: list[str]) -> Iterator[Telemetry]:
    for place, line in enumerate(lines):
        for span in otlp_json.spans(orjson.loads(_own_ids(line, place)), print):
            yield msgspec.structs.replace(span, start=span.start + place * _APART, end=span.end + place * _APART)


def _stream(dice: Random) -> list[tuple[str, Label | None]]:
    """Half of the sound sessions teach and are the background. The other half, and each fault, are graded once."""
    with lzma.open(DATA, "rt", encoding="utf-8") as lines:
        sessions = [(line, msgspec.json.decode(line, type=Label)) for line in lines]
    dice.shuffle(sessions)
    sound = [session for session in sessions if session[1].kind == SOUND]
    unscored = [(line, None) for line, _ in sound[::2]]
    mixed = [session for session in sessions if session[1].kind != SOUND]
    mixed += sound[1::2] + dice.choices(unscored, k=BACKGROUND)
    dice.shuffle(mixed)
    return dice.choices(unscored, k=LEARNING) + mixed


def tally(seed: int) -> tuple[Counter[str], Counter[str], Counter[str]]:
    """By kind: the sessions, those that were flagged, and those that were also traced to the right agent."""
    stream = _stream(Random(seed))
    rules = load_settings(ASSERTIONS).rules
    # A skipped approval breaks a policy, so it takes a rule: the first of the examples.
    rules = rules.model_copy(update={"assertions": rules.assertions[:1]})
    sessions = {session.id: session for session in Batch(rules).report(_spans([line for line, _ in stream])).sessions}
    counts, flagged, traced = Counter(), Counter(), Counter()
    for place, (_, label) in enumerate(stream):
        if label:
            session = sessions[_own_ids(label.session, place)]
            watched = {label.dimension} if label.dimension else {*COORDINATION, "assertion"}
            is_flagged = bool(failed_dimensions(session) & watched)
            counts[label.kind] += 1
            flagged[label.kind] += is_flagged
            traced[label.kind] += is_flagged and session.origin.agent == label.agent
    return counts, flagged, traced


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=1)
    counts, flagged, traced = tally(parser.parse_args().seed)
    print("| Planted fault | Sessions | Failed in its dimension | And traced to the right agent |\n|---|---|---|---|")
    for kind in sorted(counts.keys() - {SOUND}):
        print(f"| `{kind}` | {counts[kind]} | {flagged[kind]} | {traced[kind]} |")
    print(f"\nSound sessions flagged: {flagged[SOUND]} of {counts[SOUND]}")


if __name__ == "__main__":
    main()
