"""The review queue, and the outcome of an answer, in the terminal."""

from seamwatch.cli.output.standing import show_standing
from seamwatch.cli.output.terminal import say
from seamwatch.model.report import Report
from seamwatch.model.review import PipelineReviews, Precision, Review, Reviewed
from seamwatch.primitives.phrases import percent
from seamwatch.wording.sentences import cause_line, finding, pipeline_title, verdict_line


def show_waiting(report: Report, pipelines: list[PipelineReviews]) -> None:
    incidents = [incident for incident in report.incidents if not incident.ruling]
    for incident in incidents:
        state = ("resolved", "green") if incident.resolved_at else ("open", "bold red")
        say((incident.id, "bold"), "  ", state, " incident")
        say(finding(incident), indent=2)
        say(cause_line(incident.cause), indent=2)
    standing = [(found, p) for p in report.pipelines for found in p.standing if found.state == "open"]
    for found, pipeline in standing:
        show_standing(found, pipeline_title(pipeline.name, pipeline.environment), from_files=False)
    for reviews in pipelines:
        for item in reviews.queue:
            say((item.id, "bold"), f"  {item.offer}, in {reviews.pipeline.name}")
            say(verdict_line(item.check, item.outcome, item.reason), indent=2)
            say((f"seamwatch explain {item.trace_id}", "dim"), indent=2)
    if incidents or standing or any(reviews.queue for reviews in pipelines):
        say()
        say("Answer with `seamwatch review ID real|expected|false-alarm`, or for a verdict `real|fine`.")
        if standing:
            say("`real` confirms a standing finding, and any other answer dismisses it.")
    else:
        say("Nothing to review.")
    for reviews in pipelines:
        for precision in reviews.graders:
            say((f"{reviews.pipeline.name}, {precision.grader} grader: ", "bold"), _record(precision))


def show_outcome(review: Review) -> None:
    if not isinstance(review, Reviewed):
        say("Logged. It takes effect once the traces before it are graded.")
        return
    say((f"Marked {review.answer.replace('_', ' ')}: ", "bold"), review.finding)
    say(review.effect)
    if review.contract:
        say()
        say("The same in the config:")
        for line in review.contract.splitlines():
            say(line, indent=2)


def _record(precision: Precision) -> str:
    parts = []
    if precision.flagged:
        share = percent(precision.upheld / precision.flagged)
        parts.append(f"right in {precision.upheld} of {precision.flagged} that it flagged ({share})")
    if precision.cleared:
        parts.append(f"missed a fault in {precision.missed} of {precision.cleared} that it did not flag")
    return "; ".join(parts)
