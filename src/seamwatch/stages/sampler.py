"""Deciding which text the sessions stage sends on, without knowing any verdict."""

from msgspec import Struct, structs

from seamwatch.model.change import Fingerprint
from seamwatch.model.session import PipelineKey
from seamwatch.model.stored import digest

_FIRST_OF_A_KIND = 3
_SHORT_TEXT = 200
_RESEND_AFTER = 600
_MAX_KINDS, _MAX_TEXTS = 2_048, 256


class Sampler(Struct):
    kinds: dict[str, int] = {}
    sent: dict[str, float] = {}

    def wants(self, gist: object, one_in: int) -> bool:
        """The first few sessions that go a new way, and then a share of those that go any way."""
        kind = digest(repr(gist))
        seen = self.kinds[kind] = self.kinds.pop(kind, 0) + 1
        if len(self.kinds) > _MAX_KINDS:
            del self.kinds[next(iter(self.kinds))]
        return seen <= _FIRST_OF_A_KIND or seen % one_in == 0

    def abridge(self, fingerprint: Fingerprint, pipeline: PipelineKey, now: float) -> Fingerprint:
        """A long text travels once per version, and again now and then in case the ledger has forgotten it."""
        if len(fingerprint.text or "") <= _SHORT_TEXT:
            return fingerprint
        key = digest(repr(pipeline), repr(fingerprint.part), fingerprint.digest)
        if key in self.sent and now - self.sent[key] < _RESEND_AFTER:
            return structs.replace(fingerprint, text=None)
        self.sent.pop(key, None)
        self.sent[key] = now
        if len(self.sent) > _MAX_TEXTS:
            del self.sent[next(iter(self.sent))]
        return fingerprint
