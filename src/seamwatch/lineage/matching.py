"""Whether a text carries a value, or a wrong one in its place.

A value is bound to its label, sign and unit. A wrong "altered" costs far more than a missed one, so a stand-in is of
the value's own sort and dimension, and is tied to it by a label or by a near miss in spelling.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from seamwatch.model.fact import Fact
from seamwatch.model.quantity import Quantity
from seamwatch.text.addresses import sort_of_id, without_scheme
from seamwatch.text.labels import Label, ends_clause, flag_statements, label_before, labels_of, name_before
from seamwatch.text.mentions import Mentions
from seamwatch.text.quantities import gaps, is_exactly, quantity_of, same_quantity
from seamwatch.text.tokens import Token, canonical_number, day_of
from seamwatch.text.units import unit_of_key
from seamwatch.text.words import phrase, squash

_DECIMAL = re.compile(r"\d+(?:\.\d+)?(?:e[+-]\d+)?")
_COUNT = re.compile(r"\b(?:count|quantity|qty)$|^(?:num|n|number of) ")
_SUM = re.compile(r"\b(?:amount|price|fee|balance)$")
_TOTAL = re.compile(r"\btotal\b")
_RESCALINGS = (100, 1000, 0.01, 0.001)
_MOST_SUSPECTS, _MOST_PLACES = 1_000, 50
_RECORD_REACH = 120
_CLOSE = 0.05
_LARGE = 10_000
"""From here on, people leave out the last digits and the cents without saying so."""

Explained = Callable[[Token], bool]
"""Whether a token has some other origin in the session, and so stands in for nothing."""


def carries(text: Mentions, fact: Fact) -> bool:
    value = fact.value
    match value.kind:
        case "id":
            return value.canonical in text.readings or _spells_id(text, value.canonical)
        case "date":
            day = day_of(value.canonical)
            return value.canonical in text.readings or day in (text.days if day == value.canonical else text.readings)
        case "currency":
            return text.has_currency(value.canonical)
        case "name":
            return text.says(value.canonical)
        case "flag":
            is_named = _names(text, fact) or any(flag_statements(text.flat, _bare_name(fact)))
            return is_named and not _opposite(text, fact)
        case "number":
            return _carries_number(text, fact)


def _spells_id(text: Mentions, canonical: str) -> bool:
    sort = sort_of_id(canonical)
    if sort in ("id", "time"):
        return text.says(phrase(canonical))
    bare = without_scheme(canonical)
    if bare in text.readings or (bare in text.flat and _whole(bare).search(text.flat)):
        return True
    # A status such as `in_progress` is written "in progress", but `page_size` is not in `max_page_size`.
    return sort in ("symbol", "path") and text.says(phrase(bare)) and bool(_in_words(bare).search(text.flat))


@lru_cache(maxsize=1_024)
def _whole(address: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w/.@-])v?{re.escape(address)}(?![\w@]|[/.-]\w)", re.ASCII)


@lru_cache(maxsize=1_024)
def _in_words(symbol: str) -> re.Pattern[str]:
    words = r"[\W_]{0,2}".join(map(re.escape, phrase(symbol).split()))
    return re.compile(rf"(?<![\w/.-]){words}(?!\w|[/.-]\w)", re.ASCII)


def _bare_name(fact: Fact) -> str:
    return phrase(fact.name).removeprefix("is ").removeprefix("has ") or fact.name


def _names(text: Mentions, fact: Fact) -> bool:
    name = _bare_name(fact)
    return text.says(name) or text.says(squash(name)) or text.says(name.removesuffix("s"))


def _opposite(text: Mentions, fact: Fact) -> str | None:
    """The words that contradict a flag, if none in the text bear it out."""
    truth = fact.value.canonical == "true"
    said = dict(flag_statements(text.flat, _bare_name(fact)))
    return None if truth in said else said.get(not truth)


def _quantity(fact: Fact) -> Quantity | None:
    if fact.quantity or not _DECIMAL.fullmatch(fact.value.canonical):
        return fact.quantity
    return quantity_of(float(fact.value.canonical), unit_of_key(fact.name))


def _carries_number(text: Mentions, fact: Fact) -> bool:
    number, true = fact.value.canonical, _quantity(fact)
    if true is None:
        return number in text.readings
    for token in _candidates(text, number, true):
        if _is_the_value(text, token, fact, true):
            # Nearly any text has a 0 or a 1 in it somewhere.
            if number in ("0", "1") and not _has_unit_of(text, token, true) and not _names(text, fact):
                continue
            return not _swapped(text, fact, true, token)
    return False


def _candidates(text: Mentions, number: str, true: Quantity) -> Iterator[Token]:
    """First those that are spelled alike, since they nearly always settle it."""
    if number in text.readings:
        yield from text.by_reading[number][: -_MOST_PLACES - 1 : -1]
    for size in {abs(true.amount), abs(true.base), *([abs(true.base) * 100] if true.dimension == "percent" else [])}:
        yield from text.numbers_near(size)


def _has_unit_of(text: Mentions, token: Token, true: Quantity) -> bool:
    return bool(true.dimension) and any(said.dimension == true.dimension for said in text.figure(token).meanings)


def _is_the_value(text: Mentions, token: Token, fact: Fact, true: Quantity) -> bool:
    for said in text.figure(token).meanings:
        said = _without_idle_minus(said, true)
        if is_exactly(said, true):
            if not _counts_something_else(text, token, said, fact):
                return True
        elif (
            same_quantity(said, true)
            and _is_evident_rounding(text, token, said, fact, true)
            and not _loses_cents(text, token, said, fact, true)
        ):
            return True
    return False


def _without_idle_minus(said: Quantity, true: Quantity) -> Quantity:
    """A credit of 20 is often written -$20, and a discount -20%."""
    if said.amount < 0 <= true.amount and said.dimension in ("money", "percent"):
        return Quantity(-said.amount, said.unit, said.dimension, -said.base, said.step)
    return said


def _counts_something_else(text: Mentions, token: Token, said: Quantity, fact: Fact) -> bool:
    """A count of 6 is neither in "Chiller 6" nor in "$6"."""
    key = phrase(fact.name)
    is_a_count = bool(_COUNT.search(key))
    if said.dimension:
        return is_a_count and said.dimension in ("money", "percent")
    if not (is_a_count or _TOTAL.search(key)):
        return False
    name = name_before(text.original, token.start, token.end)
    return bool(name) and name not in phrase(fact.path) and not _COUNT.search(name) and not _TOTAL.search(name)


def _is_evident_rounding(text: Mentions, token: Token, said: Quantity, fact: Fact, true: Quantity) -> bool:
    """Any text has some number of about the right size, so more than that has to point at the value."""
    if said.dimension == true.dimension not in ("", "money") or _has_label(text, token, fact):
        return True
    if text.is_hedged(token):
        return True
    is_close = any(gap <= _CLOSE * size for gap, _, size in gaps(said, true))
    drops_decimals = not true.base.is_integer() and (abs(said.amount) >= 10 or not said.amount.is_integer())
    return is_close and (drops_decimals or abs(true.base) >= _LARGE or text.spelling(token)[-1].isalpha())


def _loses_cents(text: Mentions, token: Token, said: Quantity, fact: Fact, true: Quantity) -> bool:
    """Rounding changes what is paid, unless a hedge or a scale such as `k` owns up to it."""
    is_money = "money" in (said.dimension, true.dimension) or (not true.dimension and _SUM.search(phrase(fact.name)))
    if not is_money or abs(true.base) >= _LARGE or is_exactly(said, true):
        return False
    has_cents = not true.base.is_integer() and abs(round(true.base, 2) - true.base) < 1e-9
    return has_cents and not text.is_hedged(token) and not text.spelling(token)[-1].isalpha()


def _label(text: Mentions, token: Token) -> Label:
    return label_before(text.flat, text.figure(token).start)


def _has_label(text: Mentions, token: Token, fact: Fact) -> bool:
    label = _label(text, token)
    if label.words.replace(" ", "") not in labels_of(fact.name):
        return False
    return label.is_key or ends_clause(text.flat, text.figure(token).end)


def _labelled(text: Mentions, fact: Fact) -> list[Token]:
    """The tokens that the text gives as this field's value."""
    words = phrase(fact.name).split()
    found = text.tokens_after(words[0]) if words else []
    return [token for token in found if token.kind == fact.value.kind and _has_label(text, token, fact)]


def _swapped(text: Mentions, fact: Fact, true: Quantity, place: Token) -> Token | None:
    """The token that has the field's label while its value, right beside it, has another's."""
    theirs = _label(text, place)
    if not theirs.words or any(name in theirs.words.replace(" ", "") for name in labels_of(fact.name)):
        return None
    labelled = _labelled(text, fact)
    if not labelled or any(same_quantity(said, true) for token in labelled for said in text.figure(token).meanings):
        return None
    if not theirs.is_key and not ends_clause(text.flat, text.figure(place).end):
        return None
    dimension = text.figure(place).meanings[0].dimension
    for token in labelled:
        said = text.quantity(token)
        is_alike = said and said.dimension == dimension and _label(text, token).link == theirs.link
        if is_alike and abs(token.start - place.start) <= _RECORD_REACH:
            return token
    return None


def stand_in(text: Mentions, facts: list[Fact], explained: Explained) -> str | None:
    """The wrong value that a text has in place of a field whose own values, `facts`, it lacks. As `flat` spells it."""
    fact = facts[-1]
    match fact.value.kind:
        case "name":
            return None
        case "flag":
            return _opposite(text, fact)
        case "currency":
            return _other_currency(text, fact, explained)
        case "number":
            token = _other_number(text, facts, explained)
        case _:
            token = _other_id_or_date(text, facts, explained)
    return text.written(token).lower() if token else None


def as_written(text: Mentions, instead: str, fact: Fact) -> str:
    """What `stand_in` gave, in the text's own letters."""
    words = text.currency_word(instead.lower()) if fact.value.kind == "currency" else None
    at = text.flat.rfind(instead)
    return words or (text.original[at : at + len(instead)] if at >= 0 else instead)


def _other_currency(text: Mentions, fact: Fact, explained: Explained) -> str | None:
    others = [code for code in text.currencies if not explained(Token("id", (code,), 0, 0))]
    if not others or len(others) < len(text.currencies):
        return None
    is_priced = text.says(phrase(fact.name)) or any(map(text.currency, text.tokens))
    return others[0].upper() if is_priced else None


def _suspects(text: Mentions, fact: Fact, explained: Explained) -> Iterator[Token]:
    for token in text.tokens[-_MOST_SUSPECTS:]:
        if token.kind == fact.value.kind and not explained(token):
            yield token


def _other_id_or_date(text: Mentions, facts: list[Fact], explained: Explained) -> Token | None:
    fact = facts[-1]
    ours, labelled = fact.value.canonical, _labelled(text, fact)
    sort = "date" if fact.value.kind == "date" else sort_of_id(ours)
    for token in _suspects(text, fact, explained):
        theirs = token.readings[0]
        # Among many values of one field, something always looks alike.
        is_tied = token in labelled or (len(facts) == 1 and _is_mistyped(ours, theirs, sort))
        # A longer or shorter way to the same file or symbol is not a wrong one.
        is_same_place = sort in ("path", "symbol", "link") and (ours.endswith(theirs) or theirs.endswith(ours))
        if is_tied and text.sort(token) == sort and not is_same_place and not text.is_code(token):
            return token
    return None


def _is_mistyped(ours: str, theirs: str, sort: str) -> bool:
    """Neighbouring files, pages, symbols and versions differ by a character or two, so their looks prove nothing."""
    if sort not in ("id", "email") or not len(ours) == len(theirs) >= 6:
        return False
    return sum(one != other for one, other in zip(ours, theirs, strict=True)) <= 2


def _other_number(text: Mentions, facts: list[Fact], explained: Explained) -> Token | None:
    fact = facts[-1]
    if not (true := _quantity(fact)):
        return None
    if fact.value.canonical in text.readings and (token := _misread(text, facts, true)):
        return token
    labelled = _labelled(text, fact)
    for token in _suspects(text, fact, explained):
        is_labelled = token in labelled
        if not is_labelled and not (len(facts) == 1 and _may_resemble(token.readings[0], true)):
            continue
        meanings = [said for said in text.figure(token).meanings if _is_comparable(said, true)]
        if meanings and not text.is_code(token) and _is_wrong(text, token, meanings[0], fact, true, is_labelled):
            return token
    return None


def _misread(text: Mentions, facts: list[Fact], true: Quantity) -> Token | None:
    """The right digits with the wrong label, sign or unit. They have an origin, and are wrong all the same."""
    fact = facts[-1]
    for token in text.by_reading[fact.value.canonical][-_MOST_PLACES:]:
        meanings = text.figure(token).meanings
        if not meanings or text.is_code(token):
            continue
        if any(same_quantity(_without_idle_minus(said, true), true) for said in meanings):
            if len(facts) == 1 and (other := _swapped(text, fact, true, token)):
                return other
        elif _is_comparable(meanings[0], true) and not _is_commonplace(text, token, fact, true):
            return token
    return None


def _is_commonplace(text: Mentions, token: Token, fact: Fact, true: Quantity) -> bool:
    """Three days and three hours meet in one text by chance."""
    is_small = true.amount.is_integer() and abs(true.amount) <= (60 if true.dimension == "time" else 9)
    return is_small and not _has_label(text, token, fact)


def _is_comparable(said: Quantity, true: Quantity) -> bool:
    """A number with no unit may be an amount of money, but its hours or grams cannot be told from another unit's."""
    return said.dimension == true.dimension or not said.dimension or (not true.dimension and said.dimension == "money")


def _may_resemble(reading: str, true: Quantity) -> bool:
    if not _DECIMAL.fullmatch(reading):
        return False
    said = float(reading)
    return any(abs(said - abs(size)) <= abs(size) / 4 or _is_rescaled(said, size) for size in (true.amount, true.base))


def _is_rescaled(said: float, true: float) -> bool:
    """Its digits with the point in another place. One significant digit is too few to tell."""
    if abs(true) < 10 or len(canonical_number(true).strip("0.")) < 2:
        return False
    return any(abs(abs(true) * by - abs(said)) <= abs(said) * 1e-9 for by in _RESCALINGS)


def _is_wrong(text: Mentions, token: Token, said: Quantity, fact: Fact, true: Quantity, is_labelled: bool) -> bool:
    said = _without_idle_minus(said, true)
    is_whole = said.base.is_integer()  # "2,764.00" is as round as "2,764"
    is_rounded = any(gap < max(step, is_whole) for gap, step, _ in gaps(said, true))
    if is_rounded and _loses_cents(text, token, said, fact, true):
        # A bare number of about the right size may be anything.
        is_a_sum = said.dimension == "money" or text.spelling(token).endswith((".00", ",00"))
        return is_labelled or (is_a_sum and abs(true.base) >= 10)
    every = [_without_idle_minus(other, true) for other in text.figure(token).meanings]
    # A hedge may round up or down.
    reach = 1 if text.is_hedged(token) else 0
    if any(same_quantity(one, true) or any(gap < step * reach for gap, step, _ in gaps(one, true)) for one in every):
        return False
    if is_labelled:
        # Without its unit, a number may be the value in another one.
        return bool(said.dimension) or true.dimension in ("", "money") or bool(unit_of_key(_label(text, token).words))
    # Two digits meet by chance in one bare number of ninety.
    is_telling = bool(said.dimension) or len(canonical_number(true.base).replace(".", "").strip("-0")) > 2
    is_like = said.dimension in (true.dimension, "money")
    return not reach and is_telling and is_like and _is_rescaled(said.base, true.base)
