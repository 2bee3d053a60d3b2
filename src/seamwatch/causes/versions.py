"""The versions of one part of a pipeline, and telling an edit of a prompt from another filling of its template."""

from msgspec import Struct, field

from seamwatch.causes import prompt_templates
from seamwatch.causes.diffs import describe
from seamwatch.causes.presence import Presence
from seamwatch.model.change import RESULT, VALUES, Change, Part

ESTABLISHED = 4
"""Sessions after which a text counts as a version of its own, rather than as one filling of a template."""
SETTLED = 20
"""A version that appears within a part's first sessions was there from the start."""
RETIRED = 300
"""Sessions without a version after which it is no filling of a new template, and any return is a new change."""
_FILLINGS_OF_SHORT_SLOT, _FILLINGS_OF_LONG_SLOT = 3, 8
_MISSES, _RETRY_EVERY = 8, 100
"""Comparing texts is slow, so after `_MISSES` failures to find a template only one text in `_RETRY_EVERY` is tried."""
_SUDDEN = 5
"""A version is a rollout if its part went this many times longer without it than it then took to be established."""
MAX_DIGESTS = 512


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

    def drop_least_needed(self) -> None:
        """Settled versions and the others each have half of the room, so neither can keep the other out."""
        versions = self.versions
        settled = [version for version in versions if version.sessions >= SETTLED]
        crowded = settled if 2 * len(settled) > len(versions) else [v for v in versions if v.sessions < SETTLED]
        versions.remove(min(crowded, key=lambda version: version.last_session))

    def merge_fillings(self) -> Version | None:
        """Merge rarely seen prompts that differ in the same places into one templated version. A real edit recurs."""
        young = [
            version
            for version in self.versions
            if not version.template
            and version.sessions < ESTABLISHED
            and self.sessions - version.last_session < RETIRED
        ]
        self.misses = self.misses + 1 if len(young) >= _FILLINGS_OF_LONG_SLOT else 0
        if self.misses > _MISSES and self.misses % _RETRY_EVERY:
            return None
        for needed in (_FILLINGS_OF_SHORT_SLOT, _FILLINGS_OF_LONG_SLOT):
            template = (
                prompt_templates.generalise([version.text for version in young[-needed:]])
                if len(young) >= needed
                else None
            )
            slots = [piece for piece in template or () if isinstance(piece, int)]
            if template and (needed == _FILLINGS_OF_LONG_SLOT or max(slots, default=0) <= prompt_templates.SHORT_SLOT):
                fillings = [v for v in self.versions if v in young[-needed:] or prompt_templates.fits(template, v.text)]
                # A version that lasted on its own was the prompt before the slot was added.
                oldest, *others = [v for v in fillings if v.sessions < SETTLED or v.template]
                oldest.template, oldest.text = template, prompt_templates.spell(template)
                for other in others:
                    oldest.ids = (oldest.ids + other.ids)[:MAX_DIGESTS]
                    oldest.sessions += other.sessions
                    self.versions.remove(other)
                oldest.last_session, self.misses = self.sessions, 0
                return oldest
        return None

    def is_rollout(self, version: Version) -> bool:
        """Whether a version arrived suddenly, unlike a rare variant such as a tool's "not found" or a fallback model.

        A rare variant comes with the hard sessions, so testing those on their own would raise a false alarm.
        """
        is_sudden = version.first_session >= _SUDDEN * (version.last_session - version.first_session)
        return is_sudden and self.part.aspect not in (RESULT, VALUES)

    def announce(self, version: Version) -> Version | None:
        """Gives the version that it follows."""
        earlier = [other for other in self.versions if 0 < other.first_session < version.first_session]
        if not earlier:
            return None
        previous = max(
            earlier, key=lambda other: (other.sessions >= SETTLED or bool(other.returns), other.last_session)
        )
        version.change = describe(self.part, previous.text, version.text, version.first_seen)
        return previous
