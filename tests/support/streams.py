"""Streams of verdicts fed straight to a monitor, for tests and benchmarks that need many sessions."""

from collections import Counter
from itertools import pairwise

from seamwatch.config.rules import Rules
from seamwatch.incidents.context import IncidentContext
from seamwatch.incidents.monitor import Monitor
from seamwatch.model.change import Fingerprint, Part
from seamwatch.model.grading import Grading
from seamwatch.model.session import PipelineKey
from seamwatch.model.span import SECOND
from seamwatch.model.verdict import Hop, Verdict

AGENTS = "abcde"
KEY = PipelineKey("default", "desk")
START = 1_796_000_000 * SECOND


def field(edge, name, failed, inherited=False):
    """A payload verdict on an edge such as "ab"."""
    outcome, reason = ("fail", "missing") if failed else ("pass", None)
    return Verdict("payload", *edge, name, outcome, reason, edge[0], "", AGENTS.index(edge[0]), inherited)


def own(dimension, agent, name, failed=None, value=None):
    """A verdict on one agent, or with None on the whole run."""
    outcome = "unknown" if failed is None else "fail" if failed else "pass"
    position = AGENTS.index(agent or AGENTS[-1]) - 0.5
    return Verdict(dimension, None, agent, name, outcome, None, agent or "", "", position, value=value)


def model(agent):
    return Part("model", agent, "model")


def prompt(agent):
    return Part("prompt", agent, "prompt")


class Stream:
    def __init__(self, spacing=3.0, rules=None):
        self.monitor, self.spacing, self.sessions = Monitor(KEY), spacing, 0
        self.announced = []
        self._context = IncidentContext(rules or Rules(), Counter(), lambda session_id: False, self.announced.append)

    @property
    def incidents(self):
        return self.monitor.incidents

    @property
    def changes(self):
        return self.monitor.changes(self.incidents, self._context.rules)

    @property
    def now(self):
        return START + int(self.sessions * self.spacing * SECOND)

    def add(self, verdicts, versions=None, path=AGENTS, readings=(), **details):
        """One session. `versions` gives parts their text."""
        fingerprints = [Fingerprint(part, text, text) for part, text in (versions or {}).items()]
        defaults = {
            "session_id": f"s{self.sessions}",
            "trace_id": f"t{self.sessions}",
            "began": self.now,
            "end": self.now + SECOND,
            "handoffs": [Hop("transfer", *edge) for edge in pairwise(path)],
            "efforts": dict.fromkeys(path, (1.0, 100)),
        }
        grading = Grading(pipeline=KEY, fingerprints=fingerprints, readings=list(readings), **defaults | details)
        self.monitor.add(grading, verdicts, self.monitor.identify(grading, self._context), self._context)
        self.sessions += 1

    def add_late(self, number, verdicts):
        """Verdicts on an earlier session, such as its scores."""
        began = START + int(number * self.spacing * SECOND)
        grading = Grading(pipeline=KEY, session_id=f"s{number}", trace_id="", began=began, end=began + SECOND, gap=0)
        self.monitor.add(grading, verdicts, {}, self._context)
