"""What a change's summary says, and which words count as moved."""

import json
import re
from random import Random

import pytest

from seamwatch.causes.attribution import _names
from seamwatch.causes.diffs import describe
from seamwatch.model.change import RESULT, VALUES, Part

PROMPT = Part("prompt", "lead", "prompt")
FIELDS = "Pass on the id, amount, currency and due date."
LIMIT = "Whenever a customer names a spending limit, repeat it word for word in your task."


def details(before, after, part=PROMPT):
    what, _, rest = describe(part, before, after, 0).summary.partition("; ")
    assert what.endswith(" changed")
    return rest


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        (
            f"You lead. {LIMIT}",
            "You lead. Keep your task to one sentence.",
            f'"{LIMIT}" was removed; "Keep your task to one sentence." was added',
        ),
        (FIELDS, FIELDS.replace(", currency", ""), f'"currency" was removed from "{FIELDS}"'),
        ("Refund up to 1,500 euros.", "Refund up to 50 euros.", '"1,500" became "50" in "Refund up to 50 euros."'),
        ("Do refund it.", "Do not refund it.", '"not" was added in "Do not refund it."'),
        ("Ask Ann before Bob.", "Ask Bob before Ann.", '"Ask Ann before Bob." became "Ask Bob before Ann."'),
        ("Pay if x > 5.", "Pay if x < 5.", '">" became "<" in "Pay if x < 5."'),
        ("Be kind. Be brief. Sign off.", "Sign off. Be kind. Be brief.", "its sentences were reordered"),
        (f"Be kind. {LIMIT} Sign off.", "Sign off. Be kind.", f'"{LIMIT}" was removed'),
        ("Send:\n- the id\n- due date\n- sum", "Send:\n- the id\n- sum", '"- due date" was removed'),
        ("Send: - the id - due date - sum", "Send: - the id - sum", '"- due date" was removed'),
        ("Send:\nid\ndue date\nsum\nBe kind.", "Send: id due date sum Be kind. Go.", '"Go." was added'),
        ("1. Greet.\n2. Ask why.\n3. Pay up.", "1. Greet.\n2. Pay up.", '"Ask why." was removed'),
        ("Go. Name a unit, e.g. kg. Stop.", "Go. Stop.", '"Name a unit, e.g. kg." was removed'),
        (LIMIT.replace(" it ", "\nit ") + " Go.", "Go.", f'"{LIMIT}" was removed'),
        (LIMIT, LIMIT.replace(" a ", "\na "), "only its spacing differs"),
        ("It is <date>. Quote <id> first.", "It is <date>.", '"Quote <id> first." was removed'),
        ("你是客服。不要按门铃。请简短。", "你是客服。请简短。", '"不要按门铃。" was removed'),
        ("请转交金额和币种。", "请转交金额。", '"和币种" was removed from "请转交金额和币种。"'),
    ],
)
def test_a_prompt_edit_is_told_in_whole_sentences(before, after, said):
    assert details(before, after) == said


def test_a_long_sentence_is_cut_around_its_edit():
    long = f"First {'read and ' * 30}pass on the currency and the sum, {'then wait and ' * 30}stop."
    said = details(long, long.replace("the currency and ", ""))
    assert re.fullmatch(r'"[a-z ]*currency[a-z ]*" was removed from "….* the currency and the sum.*…"', said)
    assert len(said) < 150


def test_a_rewrite_quotes_a_few_sentences_and_counts_the_rest():
    said = details(" ".join(f"Rule{n} holds{n}." for n in range(50)), "Improvise. Smile.")
    assert said.endswith('"Rule2 holds2." was removed; 47 more sentences were removed; 2 more sentences were added')


def test_whatever_is_quoted_was_written():
    dice, words = Random(1), [*LIMIT.split(), *FIELDS.split(), "\n-", "\n", "Stop!", "金额。", "(so)", "\n2."]
    for _ in range(500):
        old = dice.choices(words, k=dice.randint(0, 80))
        new = [each for word in old for each in dice.choices([[word], [], [word, dice.choice(words)]], [20, 1, 1])[0]]
        texts = [" ".join(" ".join(side).split()) for side in (old, new)]
        said = details(" ".join(old), " ".join(new))
        assert len(said) < 400 and (said or old == new)
        for quote in re.findall(r'"([^"]*)"', said):
            assert quote and any(quote.strip("…") in text for text in texts)


def definition(description, *names, required=()):
    schema = {"properties": {name: {"type": "string"} for name in names}, "required": required}
    return f"{description} {json.dumps(schema)}"


@pytest.mark.parametrize(
    ("aspect", "before", "after", "said"),
    [
        ("list of tools", "ask find pay", "find wire", '"ask", "pay" were removed; "wire" was added'),
        ("list of tools", "(none)", "find", '"find" was added'),
        ("list of tools", "a b c d e f z", "z", '"a", "b", "c", "d" and 2 more were removed'),
        (RESULT, "id:text sum:number", "id:text sum:text", '"sum:number" was removed; "sum:text" was added'),
        (RESULT, "(text)", "(empty)", '"(text)" was removed; "(empty)" was added'),
        ("definition", definition("Pays. Ask first.", "id"), definition("Pays.", "id"), '"Ask first." was removed'),
        (
            "definition",
            definition("Pays.", "id", "currency"),
            definition("Pays.", "id"),
            '"currency" was removed from its parameters',
        ),
    ],
)
def test_what_is_not_prose_is_told_item_by_item(aspect, before, after, said):
    assert details(before, after, Part("tool", "lead", aspect, "pay")) == said


@pytest.mark.parametrize(
    ("part", "before", "after", "named"),
    [
        (PROMPT, FIELDS, FIELDS.replace(", currency", ""), {"currency"}),
        (PROMPT, FIELDS, "Pass on the id, amount and currency.", {"due_date"}),
        (PROMPT, f"{FIELDS} {LIMIT}", f"{LIMIT} {FIELDS}", set()),
        (PROMPT, "请转交amount和currency。", "请转交amount。", {"currency"}),
        (Part("tool", "lead", RESULT, "t"), "amount:number id:text", "amount_cents:number id:text", {"amount"}),
        (Part("tool", "lead", VALUES, "t"), "", "`amount` is 100 times as large", {"amount"}),
    ],
)
def test_a_change_names_only_the_fields_whose_words_it_moved(part, before, after, named):
    change = describe(part, before, after, 0)
    assert {field for field in ("amount", "currency", "due_date") if _names(change, f"t.{field}")} == named
