from seamwatch.model.span import Event, Link
from tests.support import exports
from tests.support.telemetry import NOON


def test_what_jaeger_folds_into_tags_logs_and_references_is_unfolded(read):
    [download] = exports.jaeger()
    tags = {"span.kind": "server", "otel.scope.name": "lib", "otel.status_code": "ERROR", "kept": 3}
    download["data"][0]["spans"][0] |= {
        "traceID": "abc",
        "tags": [{"key": key, "value": value} for key, value in tags.items()],
        "logs": [{"timestamp": NOON // 1000, "fields": [{"key": "event", "value": "said"}, {"key": "n", "value": 1}]}],
        "references": [
            {"refType": "FOLLOWS_FROM", "traceID": "def", "spanID": "1"},
            {"refType": "CHILD_OF", "traceID": "abc", "spanID": "2"},
        ],
    }
    span = read([download])[0]
    assert (span.trace_id, span.parent_id, span.remote_parent) == ("abc".zfill(32), "2".zfill(16), True)
    assert (span.attributes, span.scope, span.failed, span.service) == ({"kept": 3}, "lib", True, "shop")
    assert span.events == [Event("said", NOON, {"n": 1})]
    assert span.links == [Link("def".zfill(32), "1".zfill(16))]
