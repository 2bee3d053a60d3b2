import pytest

from seamwatch.redaction import redact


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
    ],
)
def test_the_secret_goes_and_the_text_around_it_stays(text, secret):
    before, after = text.format("\0").split("\0")
    masked = redact(text.format(secret))
    assert secret not in masked
    assert masked.startswith(before)
    assert masked.endswith(after)


def test_equal_values_get_equal_masks():
    assert redact("4111 1111 1111 1111") == redact("4111111111111111") != redact("5500000000000004")
    assert redact("Ada@Example.com") == redact("ada@example.com") != redact("bo@example.com")


@pytest.mark.parametrize("text", ["order 4111111111111112", "on 2026-11-19 pay $1,181.00", "the bearer of bad news"])
def test_ordinary_values_stay(text):
    assert redact(text) == text
