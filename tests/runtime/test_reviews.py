"""A review takes effect on either live runtime, and is still in force after a restart."""

from tests.support import hunches, traffic
from tests.support.live import eventually, send, settled
from tests.support.reviews import logged, review


async def test_a_review_resolves_the_incident_and_survives_a_restart(live):
    async with live() as runtime:
        await send(runtime, traffic.prompt_edit())
        [incident] = (await settled(runtime)).incidents
        await runtime.append(logged(review(incident.id, "false_alarm"), from_reviewer=False))
        await runtime.append(logged(review(incident.id, "expected")))
        await eventually(lambda: runtime.published.report().incidents[0].resolved_at, "the review to take effect")

    async with live() as runtime:
        await send(runtime, traffic.spans([traffic.EDITED] * 150, seed=2, start=traffic.START + 400 * traffic.SPACING))
        await settled(runtime)
        [pipeline] = runtime.published.pipelines()
    assert pipeline.sessions == 550
    assert [(each.id, each.ruling) for each in pipeline.incidents] == [(incident.id, "expected")]
    assert [entry.answer for entry in pipeline.reviews.log] == ["expected"]


async def test_an_answer_on_a_standing_finding_survives_a_restart(live):
    def handoffs(numbers):
        return [span for number in numbers for span in hunches.without_the_batch(number).spans]

    async with live() as runtime:
        await send(runtime, handoffs(range(6)))
        await settled(runtime)
        [pipeline] = runtime.published.pipelines()
        await runtime.append(logged(review(pipeline.standing[0].id, "real", pipeline.key)))
        await eventually(lambda: runtime.published.pipelines()[0].reviews.log, "the review to take effect")

    async with live() as runtime:
        await send(runtime, handoffs(range(6, 8)))
        [after] = (await settled(runtime)).pipelines
    assert [(finding.state, finding.failed) for finding in after.standing] == [("confirmed", 8)]
    assert sum(count.count for count in after.verdicts if count.outcome == "fail") == 2
