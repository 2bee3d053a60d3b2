"""The lines that a running server logs about what its stages find."""

import logging

from seamwatch.model.incident import Incident
from seamwatch.model.verdict import Judged
from seamwatch.primitives.phrases import printable
from seamwatch.stages.core.records import Output, SetAside
from seamwatch.stages.core.stage import Stage
from seamwatch.wording.limits import limit_name, remedy
from seamwatch.wording.sentences import cause_line, finding

log = logging.getLogger("seamwatch")


def log_first_hits(stage: Stage) -> None:
    for limit in stage.newly_hit():
        log.warning("`%s` was reached for the first time. %s", limit_name(limit), remedy(limit))


def log_output(output: Output) -> None:
    match message := output.record.message:
        case Incident(resolved_at=None):
            log.warning("incident %s: %s", message.id, printable(f"{finding(message)} {cause_line(message.cause)}"))
        case Incident():
            log.info("incident %s has resolved", message.id)
        case Judged():
            for notice in message.notices:
                names = (notice.subject, message.pipeline.name, notice.assertion)
                log.warning("%s: %r of pipeline %r, for assertion %s", notice.action, *names)
        case SetAside():
            log.error("the %s stage set %r aside: %s", message.stage, message.key, printable(message.reason))
