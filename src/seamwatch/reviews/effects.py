"""What each answer on an incident or a standing finding does to the pipeline, with a sentence that says so."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import yaml
from msgspec import structs

from seamwatch.contracts.declared import declared
from seamwatch.drift.recovery import Tolerance
from seamwatch.drift.series import Series
from seamwatch.graders.registry import traits
from seamwatch.incidents.breaches.tracker import BreachTracker
from seamwatch.incidents.context import IncidentContext
from seamwatch.incidents.monitor import Monitor
from seamwatch.model.incident import Incident, Ruling, Shift
from seamwatch.model.standing import NEVER_ARRIVES, StandingFinding
from seamwatch.model.status import EdgeStatus
from seamwatch.model.verdict import Check
from seamwatch.primitives.phrases import percent
from seamwatch.reviews.amendments import Amendments, is_about_a_field, needs_of
from seamwatch.reviews.standing import StandingFindings
from seamwatch.wording.sentences import subject


@dataclass
class ReviewEffects:
    """Applies a reviewer's ruling on an incident or a standing finding to one pipeline's state."""

    monitor: Monitor
    assertions: BreachTracker
    amendments: Amendments
    standing: StandingFindings
    edges: list[EdgeStatus]
    context: IncidentContext

    def rule(self, incident: Incident, ruling: Ruling) -> tuple[str, str]:
        """Apply a ruling, replacing any earlier one. Returns its effect in words, and the equivalent YAML."""
        earlier, incident.ruling = incident.ruling, ruling
        if traits(incident.dimension).has_own_incidents:
            return self._on_assertion(incident, ruling)
        held = self._withdraw(incident) if earlier in ("expected", "false_alarm") else {}
        self.amendments.forget(incident.check)
        if ruling != "real":
            return self._accept(incident, ruling, held)
        restored = ""
        if (own := held.get(self.monitor.checks.number_of(incident.check))) and own.open_since is not None:
            incident = self.monitor.tracker.reopen(incident, held, self.monitor.facts(self.context))
            restored = "It is open again, and the earlier baseline is back. "
        elif earlier in ("expected", "false_alarm"):
            restored = "The earlier baseline is back, so a lasting drop opens a new incident. "
        effect, contract = self._uphold(incident)
        return restored + effect, contract

    def settle(self, finding: StandingFinding, is_real: bool) -> tuple[str, str]:
        """Confirm or dismiss a standing finding, replacing any earlier answer. It returns what `rule` does."""
        check, rules, pipeline = finding.check, self.context.rules, self.monitor.key.name
        self.standing.answer(check, "confirmed" if is_real else "dismissed", rules.limits.findings_per_pipeline)
        if finding.reason != NEVER_ARRIVES:
            if is_real:
                return f"From now on {subject(check)} fails sessions again.", ""
            return f"Its failures stay `unknown`, and the rate of {subject(check)} is still watched.", ""
        if not is_real:
            self.amendments.forget(check)
            return f"`{check.field}` is taken as not needed here.", ""
        self.amendments.pin(check)
        effect = f"`{check.field}` is pinned, so a verdict that finds it missing fails."
        contract = self.amendments.as_config(pipeline, [check], self.edges, declared(rules, pipeline))
        return f"{effect} Declare it in a contract to have every handoff checked for it.", contract

    def _withdraw(self, incident: Incident) -> dict[int, Tolerance]:
        """Gives, by series, the incident's tolerances that had not lapsed."""
        held = {}
        for shift, series in self._free_series(incident):
            if series.tolerance and series.tolerance.incident == incident.id:
                held[self.monitor.checks.number_of(shift.check)] = series.tolerance
            self.amendments.waived.pop(shift.check, None)
            series.recover(shift.before, self.monitor.clock.now)
            series.tolerate(None)
        return held

    def _uphold(self, incident: Incident) -> tuple[str, str]:
        self.context.announce(incident)
        kept = f"`gate --cases` holds {subject(incident)} to its earlier {percent(incident.before.rate)} failing."
        if self.standing.keeps_back(incident.check):
            kept += " Its failures stay `unknown` unless its standing finding is confirmed too."
        if not is_about_a_field(incident.check):
            return kept, ""
        self.amendments.pin(incident.check)
        return f"`{incident.field}` is pinned: it must arrive. {kept}", self._config(incident, [incident])

    def _accept(self, incident: Incident, ruling: Ruling, held: dict[int, Tolerance]) -> tuple[str, str]:
        monitor, sentences = self.monitor, []
        now = monitor.clock.not_before(monitor.clock.now)
        incident, fresh = monitor.tracker.dismiss(incident, ruling, now, monitor.facts(self.context), self.context)
        for shift, series in self._free_series(incident, fresh):
            anew = Tolerance(incident=incident.id, ruling=ruling, normal=shift.before, level=shift.after)
            tolerance = fresh.get(shift.check) or held.get(monitor.checks.number_of(shift.check)) or anew
            level = tolerance.level
            series.recover(level if ruling == "expected" else shift.before, monitor.clock.now)
            series.tolerate(structs.replace(tolerance, ruling=ruling))
            if shift is incident:
                baseline = f"The baseline is now {percent(level.rate)} failing. " if ruling == "expected" else ""
                again = f"alerts only above {percent(series.tolerated)}" if series.tolerated < 1 else "no longer alerts"
                sentences.append(f"{baseline}The check of {subject(shift)} {again}, until its rate has recovered.")
        if count := len(incident.symptoms):
            sentences.append(f"The same holds for its {count} symptom{'s' * (count > 1)}.")
        if ruling == "false_alarm":
            return " ".join(sentences), ""
        fields = [shift for shift in incident.shifts if is_about_a_field(shift.check)]
        for shift in fields:
            self.amendments.waive(shift.check, shift.reason)
        written = declared(self.context.rules, incident.pipeline)
        if any(needs_of(shift.check, written) is not None for shift in fields):
            sentences.append("The config declares what the edge needs, so sessions go on failing until it is changed.")
        elif fields:
            sentences.append(f"`{fields[0].field}` no longer fails a session in this way.")
        return " ".join(sentences), self._config(incident, fields)

    def _free_series(self, incident: Incident, own: Collection[Check] = ()) -> list[tuple[Shift, Series]]:
        """Its shifts with their series, except those that another incident now has, or the answer on another."""
        checks = self.monitor.checks
        taken = {number for ongoing in self.monitor.tracker.open for number in ongoing.members}
        numbers = ((shift, checks.number_of(shift.check)) for shift in incident.shifts)
        return [
            (shift, series)
            for shift, number in numbers
            if number not in taken
            and (
                not (series := checks.series[number]).tolerance
                or series.tolerance.incident in ("", incident.id)
                or shift.check in own
            )
        ]

    def _config(self, incident: Incident, shifts: list[Shift] | list[Incident]) -> str:
        written = declared(self.context.rules, incident.pipeline)
        return self.amendments.as_config(incident.pipeline, [shift.check for shift in shifts], self.edges, written)

    def _on_assertion(self, incident: Incident, ruling: Ruling) -> tuple[str, str]:
        self.assertions.set_dismissed(incident, ruling != "real", self.monitor.clock.now, self.context)
        if ruling == "real":
            return f"`gate --cases` replays a session that broke `{incident.field}`.", ""
        effect = "This breach is no longer an incident. The assertion holds as declared until the config is changed."
        if not (target := math.floor(100 * (1 - incident.after.rate)) / 100):
            return f"{effect} No session passes it, so it should be rewritten or removed.", ""
        config = yaml.safe_dump({"assertions": [{"id": incident.field, "target": target}]})
        return effect, f"# Beside the assertion's other keys:\n{config}"
