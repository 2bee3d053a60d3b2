"""Values are taken out and swapped however they are spelled."""

from random import Random

import pytest

from seamwatch.lab.inject.rewriting import with_another, without
from seamwatch.model.fact import Value


@pytest.mark.parametrize(
    ("value", "text", "left"),
    [
        (Value("number", "1250.5"), "Pay $1,250.50, not 250.", "Pay $, not 250."),
        (Value("number", "12.5"), '{"total": 12.5, "n": 1}', '{"total": null, "n": 1}'),
        (Value("id", "ord1234"), r"Order:\nORD-1234.", r"Order:\n."),
        (Value("date", "2027-03-04"), "By March 4 or 2027-03-04", "By  or "),
        (Value("currency", "eur"), "€5 is 5 EUR in Europe", "5 is 5  in Europe"),
        (Value("name", "dune catering"), "İ: Dune Catering's bill", "İ: 's bill"),
    ],
)
def test_a_value_is_taken_out(value, text, left):
    assert without(value)(text) == left


@pytest.mark.parametrize("seed", range(10))
def test_a_wrong_value_keeps_the_form_of_the_right_one(seed):
    number = with_another(Value("number", "1250.5"), [], Random(seed))("$1,250.50")
    date = with_another(Value("date", "2027-03-04"), [], Random(seed))("2027-03-04")
    assert number != "$1,250.50" and number[2:] == ",250.50" and number[1] != "0"
    assert date != "2027-03-04" and "2027-03-01" <= date <= "2027-03-28"


def test_a_word_is_swapped_for_another_that_the_field_has_had():
    euro, pound = Value("currency", "eur"), Value("currency", "gbp")
    assert with_another(euro, [euro, pound], Random(1))("5 EUR") == "5 GBP"
    assert with_another(euro, [euro], Random(1)) is None
