"""The versions that each part of a pipeline has had, and when each appeared."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from msgspec import Struct, field

from seamwatch.causes import prompt_templates
from seamwatch.causes.diffs import describe
from seamwatch.causes.presence import Comeback, Presence
from seamwatch.config.rules import Limits
from seamwatch.model.change import RESULT, VALUES, Change, Fingerprint, Part, Posted, Reversal, VersionStatus
from seamwatch.model.ids import change_name
from seamwatch.model.span import as_datetime
from seamwatch.primitives.bounded import keep_latest

_ESTABLISHED = 4
"""Sessions after which a text counts as a version of its own, rather than as one filling of a template."""
_SETTLED = 20
"""A version that appears within a part's first sessions was there from the start."""
_RETIRED = 300
"""Sessions without a version after which it is no filling of a new template, and any return is a new change."""
_FEW_RETURNS = 3
"""A version that has come back more often takes turns with another."""
_FILLINGS_OF_SHORT_SLOT, _FILLINGS_OF_LONG_SLOT = 3, 8
_MISSES, _RETRY_EVERY = 8, 100
"""Comparing texts is slow, so after `_MISSES` failures to find a template only one text in `_RETRY_EVERY` is tried."""
_SUDDEN = 5
"""A version is a rollout if its part went this many times longer without it than it then took to be established."""
_MAX_DIGESTS = 512
_MAX_POSTED = 100
_LISTED_IDS, _LISTED_TEXT = 16, 120


class Version(Struct, kw_only=True):
    """One version of a part: its text or template, and the sessions that met it."""

    ids: list[int]
    """Its own id first, then those of the texts that turned out to be fillings of its template."""
    text: str
    template: prompt_templates.Template | None = None
    first_seen: int = 0
    sessions: int = 0
    first_session: int = 0
    last_session: int = 0
    change: Change | None = None
    presence: Presence = field(default_factory=Presence)
    returns: int = 0
    """How often its text had come back before this. Each time is a version of its own."""
    returned_as: int = 0
    born: int = 0
    """For one that has come back, the `first_session` of the first with its text."""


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


class PartVersions(Struct):
    """One part's versions, oldest first."""

    part: Part
    versions: list[Version] = []
    digests: dict[str, int] = {}
    sessions: int = 0
    misses: int = 0
    """How many new texts in a row came among many other new ones, without a template being found."""

    def find(self, version_id: int | None) -> Version | None:
        for version in self.versions[::-1]:
            if version_id in version.ids:
                return version
        return None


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
            line = self.histories[part]
            if version := line.find(line.digests.get(fingerprint.digest)) or self._place(line, fingerprint):
                found[part] = version.ids[0]
            if len(line.versions) > limits.versions_per_part:
                limit_hits["versions_per_part"] += 1
                line.versions.remove(_least_needed(line.versions))
        return found

    def recognise(self, fingerprints: list[Fingerprint]) -> dict[int, int]:
        """Like `identify`, for digests that it has seen. Nothing is added."""
        found = {}
        for fingerprint in fingerprints:
            if (part := self.parts.get(fingerprint.part)) is not None:
                line = self.histories[part]
                if version := line.find(line.digests.get(fingerprint.digest)):
                    found[part] = version.ids[0]
        return found

    def renamed(self, versions: dict[int, int], began: int) -> dict[int, int]:
        """With the new ids of versions that have come back since the session's were identified."""
        moved = {}
        for part in self.returned.keys() & versions.keys():
            line = self.histories[part]
            version = line.find(versions[part])
            while version and (version := line.find(version.returned_as)) and began >= version.first_seen:
                moved[part] = version.ids[0]
        return versions | moved if moved else versions

    def count(self, versions: dict[int, int], began: int) -> list[Arrival]:
        """Count one session's versions, in span order."""
        arrivals = []
        for part, version_id in versions.items():
            line = self.histories[part]
            if version := line.find(version_id):
                line.sessions += 1
                if version.sessions >= _SETTLED and not version.presence.gaps:  # format 1 kept none
                    version.presence = Presence.of(version.sessions, version.last_session - version.first_session)
                comeback = version.presence.meet(line.sessions, version.last_session, began)
                if not version.sessions:
                    version.first_seen, version.first_session = began, line.sessions
                elif began < version.first_seen:
                    version.first_seen = began
                version.sessions += 1
                version.last_session = line.sessions
                is_news = version.first_session > _SETTLED and version.sessions >= _ESTABLISHED and not version.change
                if is_news and (previous := _announce(line, version)):
                    arrivals.append(
                        Arrival(part, line.part.agent, version, previous.ids[0], _is_rollout(line, version))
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
                v for line in self.histories for v in line.versions if v is not version and v.returns == version.returns
            )
            version.change = next((v.change for v in others if v.change and v.change.summary == change.summary), change)

    def rolled_out_as(self, change: Change, rollouts: Collection[int]) -> tuple[int, list[int]]:
        """The part and the ids of the change's version. There are none unless it is among the `rollouts`."""
        for part, line in enumerate(self.histories):
            for version in line.versions:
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
        for version in (version for line in self.histories for version in line.versions):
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
                line.part,
                "" if line.part.kind == "prompt" else version.text[:_LISTED_TEXT],
                as_datetime(version.first_seen),
                change_name(version.change) if version.change else None,
            )
            for line in self.histories
            if line.part.kind != "tool"
            for version in line.versions
            if version.sessions
        ]

    def _place(self, line: PartVersions, fingerprint: Fingerprint) -> Version | None:
        """The version for an unknown digest: one whose template the text fits, or a new one. None without the text."""
        if (text := fingerprint.text) is None:
            return None
        fitting = (known for known in line.versions if known.template and prompt_templates.fits(known.template, text))
        version = next(fitting, None) or self._add(line, text)
        line.digests[fingerprint.digest] = version.ids[0]
        keep_latest(line.digests, _MAX_DIGESTS)
        return version

    def _add(self, line: PartVersions, text: str) -> Version:
        self.next_id += 1
        version = Version(ids=[self.next_id], text=text, last_session=line.sessions)
        line.versions.append(version)
        return (_merge_fillings(line) if line.part.kind == "prompt" else None) or version

    def _bring_back(self, part: int, old: Version, comeback: Comeback) -> Arrival | None:
        """A version that returns gets an id of its own, so that the sessions before are told from those after."""
        line, is_an_answer = self.histories[part], self.histories[part].part.aspect in (RESULT, VALUES)
        meanwhile = [v for v in line.versions if v is not old and v.last_session > comeback.left]
        previous = max((v for v in meanwhile if v.sessions >= _ESTABLISHED), key=lambda v: v.last_session, default=None)
        takes_turns = (is_an_answer or old.returns >= _FEW_RETURNS) and comeback.away <= _RETIRED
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
            last_session=line.sessions,
            returns=old.returns + 1,
        )
        version.born = old.born or old.first_session
        reversal: Reversal = "return" if version.born > (previous.born or previous.first_session) else "rollback"
        version.change = describe(line.part, previous.text, version.text, version.first_seen, reversal)
        line.versions.append(version)
        line.digests = {key: self.next_id if known in old.ids else known for key, known in line.digests.items()}
        old.template, old.returned_as, self.returned[part] = None, self.next_id, None
        old.sessions, old.last_session = old.sessions - comeback.sessions, comeback.left
        return Arrival(part, line.part.agent, version, previous.ids[0], not is_an_answer, was=old.ids[0])


def _least_needed(versions: list[Version]) -> Version:
    """Settled versions and the others each have half of the room, so neither can keep the other out."""
    settled = [version for version in versions if version.sessions >= _SETTLED]
    crowded = settled if 2 * len(settled) > len(versions) else [v for v in versions if v.sessions < _SETTLED]
    return min(crowded, key=lambda version: version.last_session)


def _merge_fillings(line: PartVersions) -> Version | None:
    """Merge rarely seen prompts that differ in the same places into one templated version. A real edit recurs."""
    young = [
        version
        for version in line.versions
        if not version.template and version.sessions < _ESTABLISHED and line.sessions - version.last_session < _RETIRED
    ]
    line.misses = line.misses + 1 if len(young) >= _FILLINGS_OF_LONG_SLOT else 0
    if line.misses > _MISSES and line.misses % _RETRY_EVERY:
        return None
    for needed in (_FILLINGS_OF_SHORT_SLOT, _FILLINGS_OF_LONG_SLOT):
        template = (
            prompt_templates.generalise([version.text for version in young[-needed:]]) if len(young) >= needed else None
        )
        slots = [piece for piece in template or () if isinstance(piece, int)]
        if template and (needed == _FILLINGS_OF_LONG_SLOT or max(slots, default=0) <= prompt_templates.SHORT_SLOT):
            fillings = [v for v in line.versions if v in young[-needed:] or prompt_templates.fits(template, v.text)]
            # A version that lasted on its own was the prompt before the slot was added.
            oldest, *others = [v for v in fillings if v.sessions < _SETTLED or v.template]
            oldest.template, oldest.text = template, prompt_templates.spell(template)
            for other in others:
                oldest.ids = (oldest.ids + other.ids)[:_MAX_DIGESTS]
                oldest.sessions += other.sessions
                line.versions.remove(other)
            oldest.last_session, line.misses = line.sessions, 0
            return oldest
    return None


def _is_rollout(line: PartVersions, version: Version) -> bool:
    """Whether a version arrived suddenly, unlike a rare variant such as a tool's "not found" or a fallback model.

    A rare variant comes with the hard sessions, so testing those on their own would raise a false alarm.
    """
    is_sudden = version.first_session >= _SUDDEN * (version.last_session - version.first_session)
    return is_sudden and line.part.aspect not in (RESULT, VALUES)


def _announce(line: PartVersions, version: Version) -> Version | None:
    """Gives the version that it follows."""
    earlier = [other for other in line.versions if 0 < other.first_session < version.first_session]
    if not earlier:
        return None
    previous = max(earlier, key=lambda other: (other.sessions >= _SETTLED or bool(other.returns), other.last_session))
    version.change = describe(line.part, previous.text, version.text, version.first_seen)
    return previous
