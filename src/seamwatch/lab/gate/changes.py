"""How the candidate's prompts, models, tools and versions differ from the baseline's."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from seamwatch.causes.diffs import describe
from seamwatch.causes.ledger import Ledger
from seamwatch.config.rules import Rules
from seamwatch.lab.recordings import Recording


def changes(baseline: Sequence[Recording], candidate: Sequence[Recording], rules: Rules) -> list[str]:
    """A summary for each part whose text in most candidate runs is one that no baseline run met."""
    ledger = Ledger()
    before, after = _versions(baseline, ledger, rules), _versions(candidate, ledger, rules)
    found = []
    for number, history in enumerate(ledger.histories):
        # Only now is it known which texts were fillings of one template.
        old, new = (
            Counter(version.text for met in side[number] if (version := history.find(met))) for side in (before, after)
        )
        if old and new:
            text, runs = new.most_common(1)[0]
            if text not in old and 2 * runs > len(after[number]):
                found.append(describe(history.part, old.most_common(1)[0][0], text, 0).summary)
    return list(dict.fromkeys(found))


def _versions(recordings: Sequence[Recording], ledger: Ledger, rules: Rules) -> defaultdict[int, list[int]]:
    met = defaultdict(list)
    for recording in recordings:
        fingerprints = [found for grading in recording.gradings for found in grading.fingerprints]
        versions = ledger.identify(fingerprints, rules.limits, Counter())
        ledger.count(versions, recording.gradings[0].began)
        for part, version in versions.items():
            met[part].append(version)
    return met
