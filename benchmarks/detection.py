"""Delays, false alarms and the naming of causes, on simulated verdicts.

python -m benchmarks.detection [bare] [quiet] [small] [drops] [causes] [numeric]
"""

import math
import sys
from collections import deque
from random import Random
from statistics import fmean, geometric_mean, median

from river import drift

from seamwatch.drift.rate_rise import RateRise
from tests.support.streams import Stream, field, model, own, prompt

RATES = (0.001, 0.02, 0.05, 0.30)
# Each with the threshold that gives an oracle CUSUM about one false alarm in 100,000; `bare` prints its true rate.
DROPS = {(0.02, 0.10): 8.05, (0.05, 0.15): 8.10, (0.05, 0.30): 9.17, (0.30, 0.45): 8.21, (0.001, 0.05): 7.47}
MISSED = 2_000


class Cusum:
    def __init__(self, before, after, threshold):
        self.steps = (math.log((1 - after) / (1 - before)), math.log(after / before))
        self.threshold, self.sum, self.drift_detected = threshold, 0.0, False

    def update(self, failed):
        self.sum = max(0.0, (0.0 if self.drift_detected else self.sum) + self.steps[failed])
        self.drift_detected = self.sum >= self.threshold


class FrozenCusum:
    """Learns its baseline from 500 samples, and looks for a doubling."""

    def __init__(self):
        self.first, self.cusum, self.drift_detected = [], None, False

    def update(self, failed):
        if self.cusum:
            self.cusum.update(failed)
            self.drift_detected = self.cusum.drift_detected
            return
        self.first.append(failed)
        if len(self.first) == 500:
            rate = (sum(self.first) + 0.5) / 501
            self.cusum = Cusum(rate, min(2 * rate, 0.99), 8.0)


class Threshold:
    """As a Prometheus rule would have it: over 10% of the last 100."""

    def __init__(self):
        self.window, self.drift_detected = deque(maxlen=100), False

    def update(self, failed):
        self.window.append(failed)
        self.drift_detected = len(self.window) == 100 and sum(self.window) > 10
        if self.drift_detected:
            self.window.clear()


DETECTORS = {
    "seamwatch": RateRise,
    "ADWIN": drift.ADWIN,
    "Page-Hinkley": lambda: drift.PageHinkley(mode="up"),
    "DDM": drift.binary.DDM,
    "frozen CUSUM": FrozenCusum,
    "threshold": Threshold,
}


def false_alarms(make, rate, streams, dice):
    alarms = 0
    for _ in range(streams):
        detector = make()
        for _ in range(50_000):
            detector.update(dice.random() < rate)
            alarms += detector.drift_detected
    return alarms / streams * 2


def delay(make, before, after, healthy, dice):
    detector = make()
    for _ in range(healthy):
        detector.update(dice.random() < before)
    for waited in range(1, MISSED):
        detector.update(dice.random() < after)
        if detector.drift_detected:
            return waited
    return MISSED


def bare(dice):
    print("| Detector | False alarms per 100,000 at 0.1, 2, 5, 30% | Delay over oracle after 500 | after 2,000 |")
    print("|---|---|---|---|")
    oracles = {drop: (lambda drop=drop: Cusum(*drop, DROPS[drop])) for drop in DROPS}
    best = {drop: fmean(delay(oracles[drop], *drop, 200, dice) for _ in range(2_000)) for drop in DROPS}
    noise = fmean(false_alarms(oracles[drop], drop[0], 40, dice) for drop in DROPS)
    print(f"| oracle CUSUM | {noise:.2f} | {', '.join(f'{d:.0f}' for d in best.values())} sessions | the same |")
    for name, make in DETECTORS.items():
        streams, runs = (120, 400) if make is RateRise else (10, 80)
        cells = [", ".join(f"{round(false_alarms(make, rate, streams, dice), 2):,g}" for rate in RATES)]
        for healthy in (500, 2_000):
            ratios = [fmean(delay(make, *drop, healthy, dice) for _ in range(runs)) / best[drop] for drop in DROPS]
            cells.append(f"{geometric_mean(ratios):.2f}× (worst {max(ratios):.2f}×)")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def stressed(stream, sessions, dice):
    """Six correlated series at 2, 5 and 30%, a daily swing of ±30%, and each day an outage and a harmless change."""
    per_day, outage = int(86_400 / stream.spacing), max(1, int(60 / stream.spacing))
    phase, offset = dice.random() * math.tau, dice.randrange(600, per_day - outage)
    for number in range(sessions):
        swing = 1 + 0.3 * math.sin(math.tau * number / per_day + phase)
        is_down, shared = 0 <= number % min(per_day, sessions) - offset % sessions < outage, dice.random()
        verdicts = [
            field(edge, f"f{rate}", is_down or (shared if dice.random() < 0.55 else dice.random()) < rate * swing)
            for edge in ("ab", "bc")
            for rate in RATES[1:]
        ]
        stream.add(verdicts, {model("a"): str((number + per_day // 2) // per_day)}, path="abc")
    return len(stream.incidents)


def edited_daily(stream, days, dice, harm=0.0):
    """100 sessions a day, and a prompt edit on each. The last spoils `harm` of the sessions, at one of three checks.

    Twelve checks in all, which fail together at up to 30%, with a daily swing of ±30% and an outage a day.
    """
    phase, edits = dice.random() * math.tau, dict.fromkeys("ab", 0)
    for day in range(days):
        agent, at, outage = "a" if harm else dice.choice("ab"), dice.randrange(100), dice.randrange(100)
        for number in range(100):
            edits[agent] += day > 0 and number == (0 if harm else at)
            swing, shared = 1 + 0.3 * math.sin(math.tau * number / 100 + phase), dice.random()
            spoiled = dice.randrange(3) if day == days - 1 and dice.random() < harm else None
            verdicts = [
                field(
                    edge,
                    f"f{place}",
                    number == outage
                    or (edge, place) == ("ab", spoiled)
                    or (shared if dice.random() < 0.55 else dice.random()) < rate * swing,
                )
                for edge in ("ab", "bc")
                for place, rate in enumerate((0.01, 0.02, 0.02, 0.05, 0.1, 0.3))
            ]
            stream.add(verdicts, {prompt(agent): f"Edit {edit}." for agent, edit in edits.items()}, path="abc")
            if harm and stream.incidents:
                return number + 1
    return None


def small(dice, runs=50):
    print("| An edit after 100 sessions spoils | Found within 100 | Median sessions | Named then |\n|---|---|---|---|")
    for harm in (0.7, 0.4, 0.2):
        streams = [Stream(864) for _ in range(runs)]
        delays = [edited_daily(stream, 2, dice, harm) for stream in streams]
        found = [delay for delay in delays if delay]
        named = sum(stream.incidents[0].cause.agent == "a" for stream in streams if stream.incidents)
        print(f"| {harm:.0%} | {len(found)} of {runs} | {median(found or [math.nan]):.0f} | {named} |", flush=True)


def found_after(rate_at, healthy, dice, versions_at=lambda number: None, patience=10_000):
    """Sessions from the onset to the incident, in a pipeline with five other series."""
    stream = Stream()
    for number in range(-healthy, patience):
        versions = versions_at(number)
        others = [field("bc", f"g{other}", dice.random() < 0.05) for other in range(5)]
        stream.add([field("ab", "f", dice.random() < rate_at(number, versions)), *others], versions, path="abc")
        if stream.incidents:
            return number
    return patience


def quiet(dice):
    print("| Traffic | Sessions | Days | False incidents |\n|---|---|---|---|")
    for spacing, streams, sessions in ((43.2, 5, 60_000), (3, 3, 300_000), (0.1, 1, 300_000)):
        incidents = sum(stressed(Stream(spacing), sessions, dice) for _ in range(streams))
        total = streams * sessions
        print(f"| one every {spacing} s | {total:,} | {total * spacing / 86_400:.3g} | {incidents} |", flush=True)
    teams, days = [Stream(864) for _ in range(12)], 30
    for team in teams:
        edited_daily(team, days, dice)
    incidents, total = sum(len(team.incidents) for team in teams), len(teams) * days
    print(f"| 100 a day, with a prompt edit on each | {100 * total:,} | {total} | {incidents} |")


def drops(dice):
    def canary(number):
        return {model("a"): "new" if number >= 0 and dice.random() < 0.1 else "old"}

    cases = {
        "5% → 30%": (lambda number, _: 0.3 if number >= 0 else 0.05, lambda number: None),
        "5% → 15%": (lambda number, _: 0.15 if number >= 0 else 0.05, lambda number: None),
        "5% → 30% in a 10% canary": (lambda _, versions: 0.3 if "new" in versions.values() else 0.05, canary),
        "5% → 30% over 10,000 sessions": (lambda number, _: 0.05 + max(number, 0) / 40_000, lambda number: None),
    }
    print("| Drop | Median sessions to the incident | Worst | Runs |\n|---|---|---|---|")
    for (name, (rate_at, versions_at)), runs in zip(cases.items(), (100, 20, 20, 10), strict=True):
        delays = [found_after(rate_at, 1_000, dice, versions_at) for _ in range(runs)]
        print(f"| {name} | {median(delays):.0f} | {max(delays)} | {runs} |", flush=True)


def blamed(dice, share, recorded=True):
    """The cause 200 sessions after the incident opens. Agent a's change is guilty; b, c and d change within ±100."""
    starts = {"a": 0} | {agent: dice.randint(-100, 100) for agent in "bcd"}
    shares = {"a": share} | {agent: dice.choice([1, 1, 1, 0.1, 0.25, 0.5]) for agent in "bcd"}
    stream, remaining = Stream(), 200
    for number in range(-800, 3_000):
        met = {agent: number >= starts[agent] and dice.random() < shares[agent] for agent in starts}
        versions = {model(agent): str(met[agent]) for agent in starts if recorded or agent != "a"}
        stream.add([field("de", "f", dice.random() < (0.3 if met["a"] else 0.05))], versions)
        if not (remaining := remaining - bool(stream.incidents)):
            return stream.incidents[0].cause
    return None


def causes(dice, runs=200):
    print(
        "| True cause | Named first | Called confirmed | A decoy called confirmed | or likely |\n|---|---|---|---|---|"
    )
    cases = {"10% canary": (0.1, True), "25% canary": (0.25, True), "full rollout": (1, True), "unrecorded": (1, False)}
    for name, case in cases.items():
        found = [blamed(dice, *case) for _ in range(runs)]
        right = [cause for cause in found if cause and cause.agent == ("a" if case[1] else None)]
        wrong = [cause.confidence for cause in found if cause and cause.agent not in ("a", None)]
        cells = (
            len(right),
            sum(c.confidence == "confirmed" for c in right),
            *map(wrong.count, ("confirmed", "likely")),
        )
        print(f"| {name} | {' | '.join(f'{cell / runs:.1%}' for cell in cells)} |", flush=True)


class WatchedScore:
    def __init__(self):
        self.stream, self.drift_detected = Stream(), False

    def update(self, score):
        known = len(self.stream.incidents)
        self.stream.add([own("score", "a", "quality", value=score)], path="a")
        self.drift_detected = len(self.stream.incidents) > known


def numeric(dice, runs=20):
    """A score falls by one standard deviation, on three scales. A detector must not need to be told the scale."""
    print("| Detector | Median delay on 0-1, 1-5, 0-100 | False alarms per 100,000, with a blip a day |\n|---|---|---|")
    detectors = {
        "seamwatch": WatchedScore,
        "ADWIN": drift.ADWIN,
        "Page-Hinkley": lambda: drift.PageHinkley(mode="down"),
    }
    for name, make in detectors.items():
        delays, alarms = [], 0
        for mean, spread in ((0.8, 0.1), (3.8, 0.6), (80, 10)):
            waits = []
            for _ in range(runs):
                detector = make()
                for number in range(-1_000, MISSED):
                    detector.update(dice.gauss(mean - spread * (number >= 0), spread))
                    if number >= 0 and detector.drift_detected:
                        break
                waits.append(number)
            delays.append(f"{median(waits):.0f}")
            detector = make()
            for number in range(100_000):
                detector.update(0 if 5_000 <= number % 28_800 < 5_020 else dice.gauss(mean, spread))
                alarms += detector.drift_detected
        print(f"| {name} | {', '.join(delays)} | {alarms / 3:.1f} |", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (bare, quiet, small, drops, causes, numeric)}
    for name in sys.argv[1:] or parts:
        parts[name](Random(name))
        print()
