"""The changes of a pipeline: which version of each part a session met, and when one is new or has come back."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from msgspec import Struct, field

from seamwatch.causes import prompt_templates
from seamwatch.causes.diffs import describe
from seamwatch.causes.presence import Comeback, Presence
from seamwatch.causes.versions import ESTABLISHED, MAX_DIGESTS, RETIRED, SETTLED, PartVersions, Version
from seamwatch.config.rules import Limits
from seamwatch.model.change import RESULT, VALUES, Change, Fingerprint, Part, Posted, Reversal, VersionStatus
from seamwatch.model.ids import change_name
from seamwatch.model.span import as_datetime
from seamwatch.primitives.bounded import keep_latest

_FEW_RETURNS = 3
"""A version that has come back more often takes turns with another."""
_MAX_POSTED = 100
_LISTED_IDS, _LISTED_TEXT = 16, 120


class Arrival(NamedTuple):
    """A change that has just been recognised."""

    part: int
    agent: str
    version: Version
    follows: int
    """The id of the version before it."""
    is_rollout: bool
    was: int | None = None
    """For a version that has come back, the id under which its first sessions were counted."""


class Ledger(Struct):
    """A pipeline's changes: the versions of each part, and the changes that no span shows."""

    parts: dict[Part, int] = {}
    histories: list[PartVersions] = field(default_factory=list, name="lifelines")
    posted: list[Change] = []
    next_id: int = 0
    returned: dict[int, None] = {}
    """The parts of which a version has come back."""

    def identify(self, fingerprints: list[Fingerprint], limits: Limits, limit_hits: Counter[str]) -> dict[int, int]:
        """By part number, the id of the version that each fingerprint matches. A new text becomes a new version."""
        found = {}
        for fingerprint in fingerprints:
            if (part := self.parts.get(fingerprint.part)) is None:
                if len(self.parts) >= limits.parts_per_pipeline:
                    limit_hits["parts_per_pipeline"] += 1
                    continue
                part = self.parts[fingerprint.part] = len(self.histories)
                self.histories.append(PartVersions(fingerprint.part))
            history = self.histories[part]
            if version := history.find(history.digests.get(fingerprint.digest)) or self._place(history, fingerprint):
                found[part] = version.ids[0]
            if len(history.versions) > limits.versions_per_part:
                limit_hits["versions_per_part"] += 1
                history.drop_least_needed()
        return found

    def recognise(self, fingerprints: list[Fingerprint]) -> dict[int, int]:
        """Like `identify`, for digests that it has seen. Nothing is added."""
        found = {}
        for fingerprint in fingerprints:
            if (part := self.parts.get(fingerprint.part)) is not None:
                history = self.histories[part]
                if version := history.find(history.digests.get(fingerprint.digest)):
                    found[part] = version.ids[0]
        return found

    def renamed(self, versions: dict[int, int], began: int) -> dict[int, int]:
        """With the new ids of versions that have come back since the session's were identified."""
        moved = {}
        for part in self.returned.keys() & versions.keys():
            history = self.histories[part]
            version = history.find(versions[part])
            while version and (version := history.find(version.returned_as)) and began >= version.first_seen:
                moved[part] = version.ids[0]
        return versions | moved if moved else versions

    def count(self, versions: dict[int, int], began: int) -> list[Arrival]:
        """Count one session's versions, in span order."""
        arrivals = []
        for part, version_id in versions.items():
            history = self.histories[part]
            if version := history.find(version_id):
                history.sessions += 1
                if version.sessions >= SETTLED and not version.presence.gaps:  # format 1 kept none
                    version.presence = Presence.of(version.sessions, version.last_session - version.first_session)
                comeback = version.presence.meet(history.sessions, version.last_session, began)
                if not version.sessions:
                    version.first_seen, version.first_session = began, history.sessions
                elif began < version.first_seen:
                    version.first_seen = began
                version.sessions += 1
                version.last_session = history.sessions
                is_news = version.first_session > SETTLED and version.sessions >= ESTABLISHED and not version.change
                if is_news and (previous := history.announce(version)):
                    arrivals.append(
                        Arrival(part, history.part.agent, version, previous.ids[0], history.is_rollout(version))
                    )
                elif comeback and (arrival := self._bring_back(part, version, comeback)):
                    arrivals.append(arrival)
        for arrival in arrivals:
            self._share(arrival.version)
        return arrivals

    def _share(self, version: Version) -> None:
        """Every agent of a service reports the same deploy, each from its own first session. It is one change."""
        if (change := version.change) and change.kind == "deploy":
            others = (
                v
                for history in self.histories
                for v in history.versions
                if v is not version and v.returns == version.returns
            )
            version.change = next((v.change for v in others if v.change and v.change.summary == change.summary), change)

    def rolled_out_as(self, change: Change, rollouts: Collection[int]) -> tuple[int, list[int]]:
        """The part and the ids of the change's version. There are none unless it is among the `rollouts`."""
        for part, history in enumerate(self.histories):
            for version in history.versions:
                if version.change == change and version.ids[0] in rollouts:
                    return part, list(version.ids)
        return 0, []

    def post(self, posted: Posted) -> None:
        change = Change(
            kind=posted.kind,
            agent=posted.agent,
            subject=posted.subject,
            first_seen=as_datetime(posted.time),
            summary=posted.summary,
            diff="",
        )
        self.note(change)

    def note(self, change: Change) -> None:
        """Record a change that no span shows."""
        if change not in self.posted:
            self.posted = [*self.posted, change][-_MAX_POSTED:]

    def changes(self) -> list[Change]:
        found: dict[object, Change] = {}
        for version in (version for history in self.histories for version in history.versions):
            if change := version.change:
                found.setdefault(
                    (change.summary, version.returns) if change.kind == "deploy" else version.ids[0], change
                )
        return sorted([*found.values(), *self.posted], key=lambda change: change.first_seen)

    def versions(self) -> list[VersionStatus]:
        """Those of the agents' own parts. A tool's would be most of the list, and show in a session's calls."""
        return [
            VersionStatus(
                version.ids[:_LISTED_IDS],
                history.part,
                "" if history.part.kind == "prompt" else version.text[:_LISTED_TEXT],
                as_datetime(version.first_seen),
                change_name(version.change) if version.change else None,
            )
            for history in self.histories
            if history.part.kind != "tool"
            for version in history.versions
            if version.sessions
        ]

    def _place(self, history: PartVersions, fingerprint: Fingerprint) -> Version | None:
        """The version for an unknown digest: one whose template the text fits, or a new one. None without the text."""
        if (text := fingerprint.text) is None:
            return None
        fitting = (
            known for known in history.versions if known.template and prompt_templates.fits(known.template, text)
        )
        version = next(fitting, None) or self._add(history, text)
        history.digests[fingerprint.digest] = version.ids[0]
        keep_latest(history.digests, MAX_DIGESTS)
        return version

    def _add(self, history: PartVersions, text: str) -> Version:
        self.next_id += 1
        version = Version(ids=[self.next_id], text=text, last_session=history.sessions)
        history.versions.append(version)
        return (history.merge_fillings() if history.part.kind == "prompt" else None) or version

    def _bring_back(self, part: int, old: Version, comeback: Comeback) -> Arrival | None:
        """A version that returns gets an id of its own, so that the sessions before are told from those after."""
        history, is_an_answer = self.histories[part], self.histories[part].part.aspect in (RESULT, VALUES)
        meanwhile = [v for v in history.versions if v is not old and v.last_session > comeback.left]
        previous = max((v for v in meanwhile if v.sessions >= ESTABLISHED), key=lambda v: v.last_session, default=None)
        takes_turns = (is_an_answer or old.returns >= _FEW_RETURNS) and comeback.away <= RETIRED
        if not previous or previous.text == old.text or takes_turns or old.returned_as:
            return None
        self.next_id += 1
        version = Version(
            ids=[self.next_id],
            text=old.text,
            template=old.template,
            first_seen=comeback.began,
            sessions=comeback.sessions,
            first_session=comeback.left + comeback.away,
            last_session=history.sessions,
            returns=old.returns + 1,
        )
        version.born = old.born or old.first_session
        reversal: Reversal = "return" if version.born > (previous.born or previous.first_session) else "rollback"
        version.change = describe(history.part, previous.text, version.text, version.first_seen, reversal)
        history.versions.append(version)
        history.digests = {key: self.next_id if known in old.ids else known for key, known in history.digests.items()}
        old.template, old.returned_as, self.returned[part] = None, self.next_id, None
        old.sessions, old.last_session = old.sessions - comeback.sessions, comeback.left
        return Arrival(part, history.part.agent, version, previous.ids[0], not is_an_answer, was=old.ids[0])
