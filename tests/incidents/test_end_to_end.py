"""From spans to incidents, for each kind of change."""

from dataclasses import replace

import pytest
from msgspec import structs

from seamwatch.causes.diffs import word_diff
from seamwatch.dialects.changes import as_record
from seamwatch.lab.scripted.agents import Release
from seamwatch.model.change import Posted
from seamwatch.model.session import PipelineKey
from tests.support import traffic

CONTENT = ("messages", "instructions", "arguments", "result")


def stream(after, **options):
    return traffic.spans([traffic.HEALTHY] * 250 + [after] * 120, **options)


@pytest.mark.parametrize(
    ("after", "edge", "reason", "cause"),
    [
        (Release(rounding_model=True), ("approval", "payment"), "altered", ("model", "approval", None)),
        (
            Release(cents_from_tool=True),
            ("intake", "approval"),
            "missing_at_source",
            ("tool", "intake", "fetch_invoice"),
        ),
    ],
)
def test_a_wrong_amount_is_traced_to_its_change(after, edge, reason, cause):
    [incident] = traffic.analyze(stream(replace(after, version="2"))).incidents
    assert (incident.sender, incident.receiver, incident.field) == (*edge, "fetch_invoice.amount")
    assert incident.reason == reason
    assert (incident.cause.kind, incident.cause.agent, incident.cause.subject) == cause


def test_harmless_changes_are_listed_and_page_nobody():
    posted = Posted(
        pipeline=PipelineKey("default", "invoice-desk"),
        kind="parameters",
        agent=None,
        subject=None,
        summary="raised the cache's size",
        time=traffic.START,
    )
    spans = stream(Release(version="2", new_intake_model=True, reworded_reviewer=True))
    report = traffic.analyze([*spans, as_record(posted)])
    assert report.incidents == []
    assert [change.summary for change in report.pipelines[0].changes] == [
        "raised the cache's size",
        "invoice-desk's deployed version changed from 1.0.0 to 2",
        "intake's model changed from scripted-2026-03 to scripted-2026-09",
        'approval\'s prompt changed; "with care" was added in '
        '"Check the invoice with care, and pass on all its details."',
    ]


def test_content_capture_turning_off_is_a_coverage_incident_and_no_other():
    def without_content(span):
        return structs.replace(span, attributes={k: v for k, v in span.attributes.items() if not k.endswith(CONTENT)})

    sessions = traffic.sessions([traffic.HEALTHY] * 300)
    spans = [span if n < 200 else without_content(span) for n, session in enumerate(sessions) for span in session]
    report = traffic.analyze(spans)
    assert [incident.dimension for incident in report.incidents] == ["coverage"]
    assert report.pipelines[0].changes == []


def test_a_bad_prompt_in_staging_leaves_production_quiet():
    def deployed(spans, environment):
        return [structs.replace(s, resource=s.resource | {"deployment.environment.name": environment}) for s in spans]

    report = traffic.analyze(
        deployed(traffic.prompt_edit(), "staging") + deployed(stream(traffic.HEALTHY, seed=2), "production")
    )
    assert [pipeline.environment for pipeline in report.pipelines] == ["production", "staging"]
    assert [incident.environment for incident in report.incidents] == ["staging"]


def test_the_diff_of_a_long_prompt_shows_only_what_moved():
    words = [f"w{number}" for number in range(3000)]
    edited = [*words[:1500], "new", *words[1501:]]
    assert word_diff(" ".join(words), " ".join(edited)) == " ".join(
        ["…", *words[1494:1500], "[-w1500-] {+new+}", *words[1501:1507], "…"]
    )
