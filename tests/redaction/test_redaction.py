import json
from random import Random
from uuid import UUID

import pytest

from seamwatch.model.observation import ToolCall
from seamwatch.model.session import Turn
from seamwatch.primitives.codec import pack
from seamwatch.redaction import redact, redact_session_id, redact_turn
from seamwatch.redaction import text as masking


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("write to {}.", "ada.l+shop@example.co.uk"),
        ('{{"note": "mail:\\n{}"}}', "ada@example.com"),
        ("card {} expires soon", "4111 1111 1111 1111"),
        ("card:{}", "5500-0000-0000-0004"),
        ('{{"password": "{}"}}', "hunter22"),
        ('{{\\"api_key\\": \\"{}\\"}}', "abcd1234"),
        ("Authorization: Bearer {}", "0123456789abcdefghij"),
        ("use {} for it", "sk-" + "a1" * 12),
        ("token {}", "eyJhbGciOiJI.eyJzdWIiOiIx.c2ln"),
        ("{} 12/28 123", "4111 1111 1111 1111"),
        ("in 2026 {}", "3782\u00a0822463\u00a010005"),
        ("session-{}", "4111111111111111"),
        ("key:\\n{}", "sk-" + "a1" * 12),
        ("?to={}&x=1", "zoë%40exämple.com"),
        ('{{"password": "{}", "a": "b"}}', "it's a correct horse"),
        ("postgres://app:{}@db:5432/shop", "p4ss"),
        ("AWS_SECRET_ACCESS_KEY={}", "wJalrXUtnFEMI/K7MDENG"),
        ("'Authorization': 'Basic {}'", "dXNlcjpwYXNzd29yZA=="),
        ("{} and so on", "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4\nMIIE\n-----END RSA PRIVATE KEY-----"),
    ],
)
def test_the_secret_goes_and_the_text_around_it_stays(text, secret):
    before, after = text.format("\0").split("\0")
    masked = redact(text.format(secret))
    assert secret not in masked
    assert masked.startswith(before)
    assert masked.endswith(after)
    assert len(masked) - len(before + after) <= len("credential_012345")
    assert redact(masked) == masked


def test_equal_values_get_equal_masks():
    assert redact("4111 1111 1111 1111") == redact("4111111111111111") != redact("5500000000000004")
    assert redact("Ada@Example.com") == redact("ada@example.com") != redact("bo@example.com")


@pytest.mark.parametrize(
    "text",
    [
        "order 4111111111111112",
        "on 2026-11-19 pay $1,181.00",
        "the bearer of bad news",
        "shop@1.2.3",
        "pk_customer_orders_table",
        "risk-assessment-coordinator",
        '{"secret": false}',
        "0.4111111111111111",
        "http://host:8080/a@b",
    ],
)
def test_ordinary_values_stay(text):
    assert redact(text) == text


def test_random_ids_are_not_taken_for_cards():
    dice = Random(1)
    ids = [spell(UUID(int=dice.getrandbits(128))) for _ in range(20_000) for spell in (str, lambda id: id.hex)]
    assert [each for each in ids if redact(each) != each] == []


def test_json_still_parses_when_a_number_is_masked():
    inner = json.dumps({"card": 4111111111111111, "password": 123456})
    assert json.loads(redact(inner)) == json.loads(json.loads(redact(json.dumps(inner))))
    assert json.loads(redact(inner))["card"] == redact("4111111111111111")


def test_the_quick_look_never_hides_what_the_full_one_would_find(monkeypatch):
    pieces = [
        "4111",
        "1111",
        "4111 1111 1111 1111",
        "3782-822463-10005",
        " ",
        "-",
        "\u202f",
        "é",
        "@",
        "%40",
        ".",
        "ab",
    ]
    pieces += ["sk-", "a1" * 9, "Password", "Bearer ", ":", "=", '"', "\\n", "://", "x.org", "\u017fecret", "\ud83d"]
    dice = Random(1)
    texts = ["".join(dice.choices(pieces, k=8)) for _ in range(20_000)]
    quickly = list(map(redact, texts))
    monkeypatch.setattr(masking, "may_be_sensitive", lambda _: True)
    assert [text for text, masked in zip(texts, quickly, strict=True) if redact(text) != masked] == []
    assert sum(text != masked for text, masked in zip(texts, quickly, strict=True)) > 2_000


def test_ids_and_floats_do_not_send_a_record_the_slow_way():
    dice = Random(1)
    record = [(dice.randbytes(8).hex(), dice.randbytes(16).hex(), dice.uniform(2, 50)) for _ in range(100)]
    assert not masking.may_be_sensitive(pack([("ab" + "4" * 28 + "cd", "4111111111111abc"), record]))


@pytest.mark.parametrize("card", ["4111111111111111", "378282246310005", "4222222222222"])
@pytest.mark.parametrize("before", ["", "°", "x" * 160 + " "])
def test_a_card_is_not_taken_for_an_id(before, card):
    assert masking.may_be_sensitive(pack([f"{before}{card}", *b"abc"]))


def test_a_span_id_that_could_be_a_card_number_stays_an_id():
    digits = "4111111111111111"
    call = ToolCall(span_id=digits, start=0, end=1, visit=digits, tool="pay", result=digits)
    [masked] = redact_turn(Turn(session_id="s", trace_id="t", observations=[call])).observations
    assert (masked.span_id, masked.visit, masked.result) == (digits, digits, redact(digits))


def test_sessions_whose_ids_share_a_mask_stay_apart():
    assert redact_session_id("Ada@example.com", 1) != redact_session_id("ada@example.com", 2)
    assert redact_session_id("chat-7", 1) == "chat-7"
