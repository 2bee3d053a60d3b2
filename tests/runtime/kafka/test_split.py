from random import Random

import pytest

from seamwatch.formats import otlp
from seamwatch.runtime.kafka.split import split
from tests.support.telemetry import protobuf, record, span


@pytest.mark.parametrize("partitions", [1, 2, 5])
def test_every_item_arrives_unchanged_and_a_trace_stays_together_across_signals(partitions):
    dice, places = Random(1), {}

    def details():
        resource = {"service.name": dice.choice("ab")}
        return {"trace_id": f"{dice.randrange(1, 30):032x}", "resource": resource, "attributes": {"n": dice.random()}}

    spans = [span(number, scope=dice.choice("xy"), **details()) for number in range(200)]
    records = [record(number, **details()) for number in range(50)] + [record(trace_id="", span_id="")]
    for signal, sent in (("traces", spans), ("logs", records)):
        shares = {at: otlp.decode(signal, body) for at, body in split(signal, protobuf(*sent), partitions).items()}
        assert sorted(shares) == list(range(partitions))
        assert sorted(repr(item) for items in shares.values() for item in items) == sorted(map(repr, sent))
        assert all(places.setdefault(item.trace_id, at) == at for at, items in shares.items() for item in items)
