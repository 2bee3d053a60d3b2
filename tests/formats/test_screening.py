import json
import random

import pytest

from seamwatch.formats import otlp
from seamwatch.formats.screening import screen_json, screen_protobuf
from seamwatch.primitives.errors import UnusableInput
from tests.support.telemetry import as_json, protobuf, record, span


@pytest.mark.parametrize(("signal", "make"), [("traces", span), ("logs", record)])
def test_text_cut_within_a_character_costs_one_item(signal, make):
    body = protobuf(make(1), make(2, attributes={"note": "cut.."}), make(3)).replace(b"cut..", b"cut\xe2\x82")
    screened = screen_protobuf(signal, body)
    assert (screened.accepted, screened.rejected) == (2, 1)
    assert "UTF-8" in screened.remark
    assert otlp.decode(signal, screened.body) == [make(1), make(3)]


def test_a_span_too_deep_for_protobuf_costs_one_span():
    value = "core"
    for _ in range(60):
        value = [value]
    screened = screen_protobuf("traces", protobuf(span(1, attributes={"deep": value}), span(2)))
    assert otlp.decode("traces", screened.body) == [span(2)]


def test_half_an_emoji_in_json_costs_nothing():
    body = json.dumps(as_json(span(name="HALF"))).replace("HALF", r"\ud83d\ude00 \ud83d").encode()
    assert otlp.decode("traces", screen_json("traces", body).body) == [span(name="😀 \ufffd")]


def test_json_under_other_keys_is_warned_about():
    screened = screen_json("traces", b'{"resource_spans": [{}]}')
    assert (screened.rejected, screened.remark) == (0, "nothing was read, because the request has no `resourceSpans`")


@pytest.mark.parametrize("screen", [screen_protobuf, screen_json])
def test_whatever_is_accepted_of_a_damaged_request_can_be_decoded(screen):
    spans = [span(n, attributes={"n": n, "map": {"list": [1.5, True, "x"]}}) for n in range(1, 4)]
    whole = protobuf(*spans) if screen is screen_protobuf else json.dumps(as_json(*spans)).encode()
    dice, outcomes = random.Random(1), set()
    for _ in range(2000):
        body = bytearray(whole)
        body[dice.randrange(len(body))] = dice.randrange(256)
        try:
            screened = screen("traces", bytes(body))
        except UnusableInput:
            outcomes.add("malformed")
        else:
            outcomes.add("partial" if screened.rejected else "whole")
            assert len(otlp.decode("traces", screened.body)) == screened.accepted
    assert outcomes == {"malformed", "partial", "whole"}
