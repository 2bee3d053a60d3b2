"""A secret has one mask wherever it stands, and none of it shows."""

import json
from random import Random
from urllib.parse import quote

import pytest

from seamwatch.diagnostics.explain import explain
from seamwatch.model.verdict import Sample
from seamwatch.primitives.digest import digest
from seamwatch.redaction import redact
from seamwatch.testing.chats import Chat
from tests.support.chats import grade

KEY = "sk-proj-Zq7xWv4821_Kp9Lm3Rt"
PEM = "-----BEGIN PRIVATE KEY-----\n" + "MIIEvQ2zqxjADANBgkq7hkiG9w0BAQEF\n" * 12 + "-----END PRIVATE KEY-----"
ADDRESSES = [
    "ada@example.com",
    "sean.o'brien@example.com",
    "d’arcy.o’neil+shop@example.co.uk",
    "r&d@example.com",
    "zoë.müller@exämple.com",
    "zoe\u0308.x@example.com",
    "अनिता@उदाहरण.भारत",
    "+15551234567@sms.example.com",
    "ada_x.com#EXT#@example.com",
    '"ada lovelace"@example.com',
    "4111111111111111@example.com",
]
PASSWORDS = ["hunter22", "Summer2024!", "p&ss,w0rd;x", "it's-4-me", "pa(ss)", "a[1]{b}c", "pä55wörd", 'pa\\ss"x9']
WRAPPED = ["{}", "'{}'", '"{}"', "`{}`", "“{}”", "\u2018{}’", "«{}»", "({})", "**{}**"]
ENDINGS = ["", ".", ";", ",", ":", "...", "; then go on", ", and more", "—see", "。", "</b>", ";User Id=bob", "&next=1"]
ENCODINGS = [str, json.dumps, repr, lambda text: json.dumps(json.dumps({"note": f"see\n{text}\nbye"}))]
ANY_QUOTES = str.maketrans({"'": '"', "\\": None})
"""A repr chooses its quotes, and so what it escapes, by what it holds."""


def mask(kind, value):
    return f"{kind}_0{digest(value.lower())[:5]}"


def mismatches(places, secret, expected):
    cases = [(encode(p.format(secret)), encode(p.format(expected))) for p in places for encode in ENCODINGS]
    return [
        redact(text) for text, wanted in cases if redact(text).translate(ANY_QUOTES) != wanted.translate(ANY_QUOTES)
    ]


@pytest.mark.parametrize("address", ADDRESSES)
def test_an_address_has_one_mask_in_any_surroundings(address):
    places = [f"Write to {wrapped}{ending}" for wrapped in WRAPPED for ending in ENDINGS]
    places += [
        "<{}>",
        "[{}]",
        "to={}",
        "mailto:{}?x=1",
        "|{}|",
        "/users/{}/a",
        "b'{}'",
        "['a','{}']",
        "_{}_",
        "so...{}",
    ]
    assert mismatches(places, address, mask("email", address.replace("’", "'"))) == []


@pytest.mark.parametrize(
    "spelling",
    [
        "sean.o’brien@example.com",
        "sean.o''brien@example.com",
        "sean.o&#39;brien@example.com",
        "sean.o\\u0027brien@example.com",
        quote("sean.o’brien@example.com"),
    ],
)
def test_the_spellings_of_an_address_share_its_mask(spelling):
    assert redact(f"?to={spelling}&a=%20") == f"?to={redact(ADDRESSES[1])}&a=%20"
    assert redact(spelling) != redact("mary.o'brien@example.com")


@pytest.mark.parametrize("lead", ["USER#", "a!b$", "x%", "a*", "bounce+bo="])
def test_what_may_be_part_of_an_address_is_hidden_and_leaves_its_mask_alone(lead):
    assert redact(f"see {lead}ada@example.com") == f"see {redact('ada@example.com')}"


@pytest.mark.parametrize("password", PASSWORDS)
def test_a_password_has_one_mask_in_any_surroundings(password):
    expected = mask("credential", password)
    places = [f"Use password: {wrapped}{ending}" for wrapped in WRAPPED for ending in ENDINGS]
    places += ["(password={})", "[password={}]", "**Password:** {}", "**password: {}**", "`password={}`"]
    assert mismatches(places, password, expected) == []
    for encode in (json.dumps, repr, lambda record: json.dumps(json.dumps(record))):
        masked, wanted = redact(encode({"password": password, "a": "b"})), encode({"password": expected, "a": "b"})
        assert masked.translate(ANY_QUOTES) == wanted.translate(ANY_QUOTES)
    assert redact(f"(db://app:{quote(password)}@db.example.com/x).") == f"(db://app:{expected}@db.example.com/x)."


@pytest.mark.parametrize(("kind", "key"), [("secret", KEY), ("credential", "wJalrXUtnFEMI/K7MDENG+9==")])
@pytest.mark.parametrize("label", ["api_key=", "access token: ", "Authorization: Bearer "])
def test_a_key_has_one_mask_after_any_label(label, kind, key):
    places = [f"{label}{wrapped}{end}" for wrapped in [*WRAPPED, "<{}>", "[{}]"] for end in [*ENDINGS, "!", "?", ")"]]
    assert mismatches(places, key, mask(kind, key)) == []


@pytest.mark.parametrize("secret", [KEY, PEM, "ada@example.com", "4111 1111 1111 1111"])
def test_a_label_does_not_change_the_mask_of_what_is_known_without_one(secret):
    assert json.loads(redact(json.dumps({"private_key": secret}))) == {"private_key": redact(secret)}


@pytest.mark.parametrize(
    "lead",
    [
        "sk-",
        "pk_live_",
        "rk_test_",
        "ghp_",
        "hf_",
        "npm_",
        "whsec_",
        "lsv2_pt_",
        "xoxb-",
        "glpat-",
        "AIza",
        "ya29.",
        "eyJabcdefgh.abcdefgh.",
    ],
)
def test_each_issuers_key_ends_before_punctuation(lead):
    key = lead + "a1" * 16
    assert redact(f"Use {key}; or ({key}).") == "Use {0}; or ({0}).".format(mask("secret", key))


@pytest.mark.parametrize("password", ["p@ss", "it's4me", "ab/cd9", "a:b;c"])
def test_a_urls_password_is_hidden_whole(password):
    url = "smtp://{}:{}@mail.example.com:25/a,{}"
    expected = url.format(redact("ada@example.com"), mask("credential", password), redact("bo@example.com"))
    assert redact(url.format("ada@example.com", password, "bo@example.com")) == expected
    assert redact(expected) == expected


@pytest.mark.parametrize(
    "text",
    [
        "password: ${DB_PASSWORD}",
        "password: {password}, api_key: <KEY_1>, secret: [REDACTED]",
        "The secret: none.",
        '{"password": "<PASSWORD_1>", "secret": "****", "url": "db://app:<password>@db.example.com"}',
        "password=&user=bobby",
        '{"prompt": "Enter password:", "user": "bobby"}',
        "{'prompt': 'Enter password:', 'user': 'bobby'}",
        '{"secret": [1234], "scope":"@types.node"}',
        "http://[::1]:8080/a@b",
    ],
)
def test_what_holds_no_secret_stays(text):
    assert redact(text) == text


def test_stored_masks_of_plain_values_still_fit():
    text = f"ada.l+shop@example.co.uk {KEY} password: Summer2024! db://a:p4ss@h 4111 1111 1111 1111"
    assert (
        redact(text) == "email_09e4f4 secret_01cf2b password: credential_0896b6 db://a:credential_0b59bc@h card_0bdcf9"
    )


def test_masked_json_still_parses():
    pieces = [
        "password",
        "api_key",
        ": ",
        "=",
        '"',
        "'",
        "\\",
        "\n",
        ",",
        "}",
        " ",
        "abc1",
        "é",
        "😀",
        "@x.org",
        "://u:",
    ]
    dice = Random(1)
    for _ in range(5_000):
        first, second = ("".join(dice.choices(pieces, k=7)) for _ in range(2))
        assert len(json.loads(redact(json.dumps([first, {"password": second}, 5])))) == 3


def test_a_secret_that_arrived_is_explained_as_arrived():
    result = {"api_key": KEY, "password": "hunter22", "mail": "sean.o’brien@example.com"}
    clerk = (chat := Chat()).user("Go.", "clerk").call("get_login", {}, result)
    clerk.pass_to("payer", f"Use {KEY}; password: hunter22; tell 'sean.o'brien@example.com'.").say("Seen.")
    [handoff] = explain(Sample(grade(chat).sample, [])).turns[0].handoffs
    assert [field.fate for field in handoff.fields] == ["arrived"] * 3
