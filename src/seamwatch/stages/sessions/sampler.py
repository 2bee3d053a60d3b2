"""Deciding which text the sessions stage sends on, without knowing any verdict."""

from zlib import crc32

from msgspec import Struct

from seamwatch.judging.allowance import Allowance
from seamwatch.model.change import Fingerprint
from seamwatch.model.session import PipelineKey
from seamwatch.model.span import SECOND
from seamwatch.primitives.bounded import keep_latest
from seamwatch.primitives.codec import pack

_FIRST_OF_A_KIND = 3
_SHORT_TEXT = 200
_RESEND_AFTER = 600
_MAX_KINDS, _MAX_TEXTS = 2_048, 256


class Sampler(Struct):
    """Picks the sessions to keep as samples, and leaves out long texts that were sent recently."""

    kinds: dict[int, int] = {}
    sent: dict[bytes, float] = {}
    texts: dict[PipelineKey, Allowance] = {}

    def has_room_for_text(self, pipeline: PipelineKey, per_hour: int, now: float) -> bool:
        allowance = self.texts[pipeline] = self.texts.pop(pipeline, Allowance())
        keep_latest(self.texts, _MAX_KINDS)
        return per_hour > 0 and allowance.take(int(now * SECOND), per_hour, per_hour)

    def wants(self, sample_key: object, one_in: int) -> bool:
        """Whether to sample a session: the first few with each `sample_key`, and then one in `one_in` of them."""
        kind = crc32(pack(sample_key))
        seen = self.kinds[kind] = self.kinds.pop(kind, 0) + 1
        keep_latest(self.kinds, _MAX_KINDS)
        return seen <= _FIRST_OF_A_KIND or seen % one_in == 0

    def abridge(self, fingerprints: list[Fingerprint], pipeline: PipelineKey, now: float) -> list[Fingerprint]:
        """Drop long texts that were sent recently. They are resent now and then, in case the ledger has lost them."""
        return [self._once(f, pipeline, now) if f.text and len(f.text) > _SHORT_TEXT else f for f in fingerprints]

    def _once(self, fingerprint: Fingerprint, pipeline: PipelineKey, now: float) -> Fingerprint:
        key = pack((pipeline, fingerprint.part, fingerprint.digest))
        if key in self.sent and now - self.sent[key] < _RESEND_AFTER:
            return Fingerprint(fingerprint.part, fingerprint.digest, None)
        self.sent.pop(key, None)
        self.sent[key] = now
        keep_latest(self.sent, _MAX_TEXTS)
        return fingerprint
