"""A review takes effect on either live runtime, and is still in force after a restart."""

import pytest

from seamwatch.metrics.health import Health
from seamwatch.runtime.embedded import embedded
from seamwatch.runtime.kafka.runtime import on_kafka
from tests.support import traffic
from tests.support.live import eventually, quick_settings, send, settled
from tests.support.reviews import logged, review


@pytest.mark.parametrize("name", ["embedded", "kafka"])
async def test_a_review_resolves_the_incident_and_survives_a_restart(name, request, tmp_path, prefix):
    if name == "kafka":
        run, settings = on_kafka, request.getfixturevalue("broker").settings(prefix)
    else:
        run, settings = embedded, quick_settings(embedded={"data_dir": tmp_path, "checkpoint_every": "200ms"})
    async with run(settings, Health()) as runtime:
        await send(runtime, traffic.prompt_edit())
        [incident] = (await settled(runtime)).incidents
        await runtime.append(logged(review(incident.id, "false_alarm"), from_reviewer=False))
        await runtime.append(logged(review(incident.id, "expected")))
        await eventually(lambda: runtime.board.report().incidents[0].resolved_at, "the review to take effect")

    async with run(settings, Health()) as runtime:
        await send(runtime, traffic.spans([traffic.EDITED] * 150, seed=2, start=traffic.START + 400 * traffic.SPACING))
        await settled(runtime)
        [pipeline] = runtime.board.pipelines()
    assert pipeline.sessions == 550
    assert [(each.id, each.ruling) for each in pipeline.incidents] == [(incident.id, "expected")]
    assert [entry.answer for entry in pipeline.reviews.log] == ["expected"]
