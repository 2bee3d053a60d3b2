"""Tying changed source text to prompts, tools and models, however the source spells them."""

from difflib import unified_diff

import pytest

from seamwatch.lab.impact.edits import read_diff
from seamwatch.lab.impact.inventory import Inventory
from seamwatch.lab.impact.passages import no_longer_mentions
from seamwatch.lab.impact.touches import touches
from seamwatch.model.observation import Deployment, Message, ModelCall, ToolDefinition, Visit
from seamwatch.model.session import Turn
from seamwatch.primitives.errors import UnusableInput

SHARED = "Never make a value up."
PROMPTS = {
    "triage": f"You triage claims for Acme Mutual today. {SHARED}\nHand over these:\n- claim id\n- due date\n- amount",
    "adjuster": f"You adjust the customer's claims. {SHARED} Report the claim id, the amount and your decision.",
}
TOOLS = {
    "triage": [ToolDefinition("find_claim", "Fetch one claim by its number.")],
    "adjuster": [ToolDefinition("search")],
}


def inventory():
    observations = []
    for agent, prompt in PROMPTS.items():
        when = {"start": 0, "end": 1}
        call = ModelCall(span_id="call", visit=agent, system=prompt, tools=TOOLS[agent], **when)
        call.request_model, call.inputs = f"{agent}-4o", [Message("user", f"Work through the {agent} checklist first.")]
        observations += [Visit(span_id=agent, agent=agent, deployment=Deployment("desk"), **when), call]
    found = Inventory()
    found.add(Turn(session_id="s", trace_id="t", observations=observations))
    return found


def touched(source, old, new, path="app.py", paths=None):
    assert old in source
    lines = [f"{text}\n".splitlines(keepends=True) for text in (source, source.replace(old, new))]
    (file,) = read_diff("".join(unified_diff(*lines, f"a/{path}", f"b/{path}")))
    return touches(file, inventory(), paths or {})


def named(*arguments, **more):
    return {(touch.agent, touch.through, touch.subject) for touch in touched(*arguments, **more)}


@pytest.mark.parametrize(
    "source",
    [
        'PROMPT = "You triage claims for Acme Mutual today."',
        "prompt = f'You triage claims for {firm} today.'",
        "const prompt = `You triage claims for ${firm} today.\\n`;",
        "instructions: You triage claims for {{ firm }} today.",
        '{"system": "You triage claims for %s today."}',
        'P = (\n    "You triage "\n    "claims for Acme Mutual "\n    "today."\n)',
    ],
)
def test_a_prompt_is_found_in_any_language(source):
    assert named(source, "You triage", "You sort") == {("triage", "prompt", "")}


def test_an_apostrophe_is_no_quote():
    assert named("You adjust the customer's claims.", "adjust", "settle", "a.txt") == {("adjuster", "prompt", "")}


def test_traces_from_after_the_edit_will_do():
    assert named('"You sort claims for Acme"', "sort", "triage") == {("triage", "prompt", "")}


def test_a_sentence_that_prompts_share_touches_them_all():
    assert named(f'RULE = "{SHARED}"', "Never", "Do not") == {("triage", "prompt", ""), ("adjuster", "prompt", "")}


def test_an_inserted_line_is_known_by_its_neighbours():
    assert named(PROMPTS["triage"], "these:\n", "these:\n- region\n", "triage.md") == {("triage", "prompt", "")}
    assert named(PROMPTS["adjuster"], "decision.", "decision.\nBe as brief as you can.") == {("adjuster", "prompt", "")}


def test_code_beside_a_prompt_is_not_the_prompt():
    source = f'PROMPT = "{PROMPTS["adjuster"]}"\nretries = 3'
    assert not named(source, "= 3", "= 4")
    assert not named(source, "\nretries", "\nimport os\nretries")


def test_a_task_in_the_users_message_counts_as_a_prompt():
    assert named("description: Work through the triage checklist first.", "first", "last") == {("triage", "prompt", "")}


def test_a_tool_is_touched_by_its_body_its_name_or_its_description():
    source = "def find_claim(\n    number,\n):\n    return db[number]\n\ndef other():\n    return 1"
    tool = {("triage", "tool", "find_claim")}
    assert named(source, "db[number]", "db.get(number)") == tool
    assert not named(source, "return 1", "return 2")
    assert named("tools = [find_claim]", "find_claim", "") == tool
    assert named('"""Fetch one claim by its number."""', "number", "id") == tool


def test_a_tools_name_in_passing_is_not_the_tool():
    assert not named("found = re.search(pattern, text)", "text", "line")
    assert not named("Call find_claim first.", "first", "now", "README.md")
    assert named("def search(query):", "query", "words") == {("adjuster", "tool", "search")}


def test_a_model_is_touched_when_its_name_goes():
    assert named('model="triage-4o", seed=1', "triage-4o", "triage-4o-mini") == {("triage", "model", "triage-4o")}
    assert not named('model="triage-4o", seed=1', "seed=1", "seed=2")


def test_a_path_pattern_overrides_the_text():
    source, paths = f'RULE = "{SHARED}"', {"tests/*": (), "adjust/*": ("adj*",)}
    assert not named(source, "Never", "Do not", "tests/test_app.py", paths=paths)
    assert named(source, "Never", "Do not", "adjust/deep/a.py", paths=paths) == {
        ("adjuster", "prompt", ""),
        ("adjuster", "path", "adjust/*"),
    }


@pytest.mark.parametrize(
    ("agent", "old", "new", "field", "is_lost"),
    [
        ("triage", "- due date\n", "", "due_date", True),
        ("triage", "- due date\n", "", "dueDate", True),
        ("triage", "- due date\n", "", "amount", False),
        ("triage", "- due date\n", "- the due_date\n", "due_date", False),
        ("triage", "triage claims", "triage them", "claim", False),
        ("adjuster", ", the amount", "", "amount", True),
    ],
)
def test_a_field_is_lost_with_its_last_mention(agent, old, new, field, is_lost):
    (touch,) = touched(PROMPTS[agent], old, new, "prompt.txt")
    assert no_longer_mentions(field, touch.prompt, [touch.edit]) == is_lost


TRIAGE = 'triage = "You triage claims for Acme Mutual today."'
ADJUSTER = 'adjuster = "Report the claim id, the amount and your decision."'


def lines_of(old, new, above="", below=""):
    """By agent or tool, the lines that were removed from it and added to it."""
    found = touched("\n".join([above, *old, below]), "\n".join(old), "\n".join(new))
    sides = ((touch.subject or touch.agent, touch.edit.removed, touch.edit.added) for touch in found)
    return {name: tuple([line.text.strip() for line in side] for side in both) for name, *both in sides}


def test_a_word_that_the_next_lines_prompt_lost_is_not_lost_to_this_one():
    old = f"{TRIAGE}\n{ADJUSTER}"
    found = touched(old, old, old.replace("today", "now").replace(" and your decision", ""))
    assert [touch.agent for touch in found if no_longer_mentions("decision", touch.prompt, [touch.edit])] == [
        "adjuster"
    ]


@pytest.mark.parametrize(
    ("triage", "adjuster"),
    [
        ([TRIAGE.replace("today", "and the amount")], [ADJUSTER.replace(", the amount", "")]),
        ([TRIAGE.replace("today", "now"), '"Be brief."'], [ADJUSTER.replace("your", "a")]),
        (['triage = "Sort them."'], ['adjuster = "Settle them."']),
        ([], [ADJUSTER.replace("your", "a")]),
    ],
)
def test_each_line_of_a_run_belongs_to_its_own_prompt(triage, adjuster):
    expected = {"triage": ([TRIAGE], triage), "adjuster": ([ADJUSTER], adjuster)}
    assert lines_of([TRIAGE, ADJUSTER], [*triage, *adjuster]) == expected


def test_the_lines_are_told_apart_with_traces_from_after_the_edit():
    old = [TRIAGE.replace("today", "now"), ADJUSTER.replace("your", "a")]
    assert lines_of(old, [TRIAGE, ADJUSTER]) == {"triage": ([old[0]], [TRIAGE]), "adjuster": ([old[1]], [ADJUSTER])}


def test_short_lines_beside_another_prompt_are_known_by_their_neighbours():
    found = lines_of(["- due date", "- amount", ADJUSTER], [ADJUSTER.replace("your", "a")], above="- claim id")
    assert found["triage"] == (["- due date", "- amount"], []) and found["adjuster"][0] == [ADJUSTER]


def test_one_prompts_copy_of_a_shared_sentence_touches_it_alone():
    assert list(lines_of([SHARED], ["Guess."], above="You adjust the customer's claims.")) == ["adjuster"]


def test_a_run_that_spans_two_tools_touches_both():
    old, new = ["    return db[n]", "def search(q):"], ["    return db.get(n)", "def search(q, n):"]
    assert lines_of(old, new, above="def find_claim(n):") == {
        "find_claim": (["return db[n]"], ["return db.get(n)"]),
        "search": (["def search(q):"], ["def search(q, n):"]),
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("app.py | 2 +-\n", "not a unified diff"),
        ("\x1b[1mdiff --git a/a b/a\x1b[m\n", "colour codes"),
        ("--- a/a\n+++ b/a\n@@ -1,5 +1,5 @@\n-one\n", "cut short"),
    ],
)
def test_what_is_no_diff_is_refused(text, cause):
    with pytest.raises(UnusableInput, match=cause):
        read_diff(text)


def test_a_path_that_git_quoted_is_read_as_it_is_named():
    diff = 'diff --git a/a.md "b/caf\\303\\251 menu.md"\nsimilarity index 100%\nrename from a.md\n'
    assert [file.path for file in read_diff(diff + 'rename to "caf\\303\\251 menu.md"\n')] == ["café menu.md"]
