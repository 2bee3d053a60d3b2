"""What a server shows of a table that is full."""

import re
from collections import Counter
from html import unescape

from msgspec import structs

from seamwatch.metrics.results import Results
from tests.support import traffic
from tests.support.server import Server
from tests.support.stages import Rig

HEALTHY = traffic.HEALTHY


def test_a_pipeline_that_was_put_out_leaves_no_series_and_breaks_no_page(tmp_path):
    server = Server(
        tmp_path / "data", env={"SEAMWATCH_LIMITS__PIPELINES": "1", "SEAMWATCH_LIMITS__SAMPLE_BYTES": "2000"}
    )
    with server:
        [preview] = traffic.sessions([HEALTHY], service="preview")
        for body in traffic.bodies(preview):
            server.send(body)
        server.report_after(1)
        assert 'pipeline="preview"' in server.get("/metrics")
        for seed, (service, sessions) in enumerate([("live", 13), ("crowded", 25)], 2):
            for body in traffic.bodies(traffic.spans([HEALTHY] * 12, service=service, seed=seed)):
                server.send(body)
            server.report_after(sessions)
        metrics = server.get("/metrics").splitlines()
        assert not [line for line in metrics if 'pipeline="preview"' in line]
        assert [line for line in metrics if line.startswith("seamwatch_unwatched") and not line.endswith(" 0.0")] == [
            'seamwatch_unwatched_total{limit="pipelines",partition="0",step="trends"} 2.0'
        ]
        assert "limits.sample_bytes" in (overview := server.get("/"))
        assert "limits.pipelines" in overview
        [link] = set(re.findall(r'href="\.?(/session\?[^"]*preview[^"]*)"', server.get("/sessions")))
        assert preview[0].trace_id[:8] in server.get(unescape(link))


def test_the_other_pipelines_of_two_partitions_are_one_series():
    rig = Rig(sessions={"idle": "1s", "lateness": "1s"})
    rig.send(traffic.spans([HEALTHY], service="(other)"))
    rig.finish()
    [other] = rig.published().pipelines()
    families = Results(list, lambda: [other, structs.replace(other, partition=1)]).collect()
    samples = [sample for family in families for sample in family.samples]
    assert max(Counter((sample.name, *sample.labels.values()) for sample in samples).values()) == 1
    assert [sample.value for sample in samples if sample.name == "seamwatch_sessions_total"] == [2]
