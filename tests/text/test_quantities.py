import pytest

from seamwatch.text.mentions import Mentions
from seamwatch.text.parsed import Text
from seamwatch.text.quantities import same_quantity


def said(text):
    mentions = Mentions(text)
    return mentions.quantity(mentions.tokens[0])


@pytest.mark.parametrize(
    ("text", "sort", "base", "step", "written"),
    [
        ("about $3.0M in all", "money", 3e6, 1e5, "$3.0M"),
        ("1,2 Mio. Euro", "money", 1.2e6, 1e5, "1,2 Mio. Euro"),
        ("3万円です", "money", 3e4, 1e4, "3万円"),
        ("down -€120.50", "money", -120.5, 0.01, "-€120.50"),
        ("50 500 kr", "money", 50_500, 100, "50 500 kr"),
        ("TRY 45", "money", 45, 1, "TRY 45"),
        ("try 45", "number", 45, 1, "45"),
        ("in 2m30s", "duration", 150, 1, "2m30s"),
        ("1560 ms", "duration", 1.56, 0.01, "1560 ms"),
        ("por 3 días", "duration", 259_200, 86_400, "3 días"),
        ("через 2 часа", "duration", 7_200, 3_600, "2 часа"),
        ("a 90-day supply", "duration", 7_776_000, 86_400, "90-day"),
        ("50mg daily", "quantity", 0.05, 0.001, "50mg"),
        ("8 Mb", "quantity", 1e6, 125_000, "8 Mb"),
        ("8 MB", "quantity", 8e6, 1e6, "8 MB"),
        ("12.5 %", "percent", 0.125, 0.001, "12.5 %"),
        ("It is 5 in the box", "number", 5, 1, "5"),
        ("Bake the 3 pies", "number", 3, 1, "3"),
        ("seat 12A", "number", 12, 1, "12A"),
        ("200 rows", "number", 200, 10, "200"),
        ("about 200 rows", "number", 200, 100, "200"),
    ],
)
def test_a_number_has_a_unit_and_a_precision(text, sort, base, step, written):
    mentions = Mentions(text)
    token, quantity = mentions.tokens[0], said(text)
    assert (mentions.sort(token), mentions.written(token)) == (sort, written)
    assert (quantity.base, quantity.step) == pytest.approx((base, step))


def test_a_dash_between_numbers_is_no_sign():
    mentions = Mentions("10-20, $10-$20\n- 5")
    assert not any(mentions.quantity(token).is_signed for token in mentions.tokens)


@pytest.mark.parametrize(
    ("record", "unit", "base"),
    [
        ('{"latency_ms": 1560}', "millisecond", 1.56),
        ('{"amountCents": 250}', "cent", 2.5),
        ('{"size_gib": "2"}', "gibibyte", 2**31),
        ('{"value": 50, "n": 2, "unit": "mg"}', "milligram", 0.05),
        ('{"weight": 2, "weight_unit": "kg"}', "kilogram", 2_000),
        ('{"price": 2, "unit": "kg"}', "", 2),
        ('{"price_per_night": 80}', "", 80),
        ('{"price_min": 80}', "", 80),
        ('{"year": 2021}', "", 2021),
    ],
)
def test_a_leaf_takes_its_unit_from_its_key_or_its_record(record, unit, base):
    quantity = Text(record).cells[0].quantity
    assert (quantity.unit, quantity.base) == (unit, pytest.approx(base))


@pytest.mark.parametrize(
    ("text", "record", "is_same"),
    [
        ("0.05 g", '{"dose_mg": 50}', True),
        ("50 g", '{"dose_mg": 50}', False),
        ("50 ml", '{"dose_mg": 50}', False),
        ("120.50", '{"change": -120.5}', True),
        ("+120.50", '{"change": -120.5}', False),
        ("$3.0M", '{"sum": 3004000}', True),
        ("$3.0M", '{"sum": 3104000}', False),
    ],
)
def test_conversion_and_honest_rounding_change_nothing(text, record, is_same):
    assert same_quantity(said(text), Text(record).cells[0].quantity) is is_same


def test_a_number_word_that_is_another_word_too_states_nothing():
    assert Mentions("once, sei, due").spelled == []
    assert [token.readings for token in Mentions("once personas").number_words] == [("11",)]
    assert not Mentions("Pay it once it is due.").number_words
    assert [token.readings for token in Mentions("drei Tage, treinta y uno").spelled] == [("3",), ("31",)]


def test_a_currency_at_the_end_of_a_line_is_not_the_next_lines():
    assert said("All in USD\n3. Blue Heron").dimension == ""
