"""Offering ended sessions to the judge. This stage has their text, and knows neither changes nor verdicts."""

from msgspec import Struct

from seamwatch.config.scores import JudgeRules
from seamwatch.contracts import canary
from seamwatch.judging.allowance import Allowance
from seamwatch.model.judge import Candidate
from seamwatch.model.session import PipelineKey
from seamwatch.primitives.bounded import keep_latest
from seamwatch.redaction import redact_session_id
from seamwatch.stages.sessions.open_session import OpenSession

_PER_HOUR, _SAVED_UP = 1_800, 120
_PIPELINES = 1_000


class Candidates(Struct):
    """Offers the random sample, and at a bounded rate other sessions, for bursts and second looks to choose from."""

    spare: dict[PipelineKey, Allowance] = {}

    def offer(self, session: OpenSession, pipeline: PipelineKey, rules: JudgeRules) -> Candidate | None:
        if pipeline.name == canary.PIPELINE:
            return None
        summary = session.summary
        is_drawn = rules.picks(redact_session_id(session.id, summary.began))
        if not is_drawn:
            allowance = self.spare[pipeline] = self.spare.pop(pipeline, Allowance())
            keep_latest(self.spare, _PIPELINES)
            if not allowance.take(summary.end, _PER_HOUR, _SAVED_UP):
                return None
        return Candidate(
            turns=session.sample(),
            handoffs=summary.handoffs,
            is_whole=len(session.turns) >= session.lineage.turns and not session.is_resumed,
            is_drawn=is_drawn,
            met=session.met,
        )
