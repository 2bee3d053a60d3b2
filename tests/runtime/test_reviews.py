"""A review takes effect on either live runtime, and is still in force after a restart."""

from tests.support import traffic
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
