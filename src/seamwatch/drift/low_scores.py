"""Watching a numeric score through the share of its values that are unusually low."""

from msgspec import Struct

from seamwatch.model.verdict import Verdict

_LEARNED_FROM = 100
_USUALLY_BELOW = 0.15


class LowMark(Struct, omit_defaults=True):
    """A learned threshold that turns a numeric score into passes and failures, to be watched like any other check."""

    value: float | None = None
    first: list[float] = []
    is_turned: bool = False
    """The scores come negated, because lower is better."""

    @property
    def as_scored(self) -> float | None:
        return -self.value if self.is_turned and self.value else self.value

    def is_low(self, verdict: Verdict) -> bool | None:
        """Whether the verdict's score is under the threshold. None while the threshold is being learned."""
        score, self.is_turned = verdict.merit or 0.0, verdict.lower_is_better
        if self.value is not None:
            return score < self.value
        self.first.append(score)
        if len(self.first) == _LEARNED_FROM:
            scores = sorted(self.first)
            mark = scores[int(_USUALLY_BELOW * _LEARNED_FROM)]
            # On a coarse scale the lowest step may be common, and nothing could ever be under it.
            self.value = mark if mark > scores[0] else next((score for score in scores if score > mark), mark)
            self.first = []
        return None
