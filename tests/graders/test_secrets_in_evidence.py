"""A secret is known by its whole shape or its label, so no quote may be cut or respelled before it is masked."""

import pytest

from seamwatch.primitives.codec import pack
from seamwatch.redaction import redact_grading
from seamwatch.testing.chats import Chat
from tests.support.chats import grade

_BODY = "MIIEvQ2zqxjADANBgkq7hkiG9w0BAQEF\nAASC4zqxjBKcwggSj8AgEAAoIBAQC7\n"
SECRETS = {
    "key's body": f"-----BEGIN RSA PRIVATE KEY-----\n{_BODY}-----END RSA PRIVATE KEY-----",
    "far label": 'password: "the quick brown fox jumps over the lazy zqxj dog 48213 zqxj times"',
    "label cut off": "password: zqxjkvwy-horse-battery-staple for 48213",
    "long key": f"sk-{'zqxj' * 12} costs $41.35",
    "capitals": "AKIAZQXJZQXJZQXJZQXJ",
    "link": "postgres://admin:zqxj4471zqxj@db.internal/orders 48213",
}


def kept(chat):
    graded = grade(chat)
    evidence = [packed for grading in graded.gradings for packed in redact_grading(grading).evidence.values()]
    return b"".join([*evidence, pack(graded.verdicts)]).lower()


def handed_on(request="Look it up.", result="Fine."):
    front = (chat := Chat()).user(request).call("read_note", {}, result)
    front.ask("helper", "Carry on.").call("file_note", {"ref": "NT-77120"}, "ok").say("Filed.")
    front.say("It costs $43.15.")
    return chat


@pytest.mark.parametrize("secret", SECRETS.values(), ids=SECRETS)
@pytest.mark.parametrize(
    "place",
    [
        lambda secret: handed_on(request=f"Use this. {secret}"),
        lambda secret: handed_on(result=f"The note says {secret}"),
        lambda secret: handed_on(result=RuntimeError(f"{'so ' * 50}{secret}")),
    ],
    ids=["request", "result", "error"],
)
def test_a_secret_in_prose_is_in_no_quote(secret, place):
    assert b"zqxj" not in kept(place(secret))


@pytest.mark.parametrize(
    "result",
    [
        {"password": "open zqxj sesame"},
        {"passphrase": "the quick brown fox jumps over zqxj 48213 zqxj lazy dogs and then goes home"},
        {"note": SECRETS["key's body"]},
    ],
)
def test_a_secret_in_a_record_is_in_no_quote(result):
    assert b"zqxj" not in kept(handed_on(result=result))


def test_the_values_beside_a_secret_are_still_quoted_as_spelled():
    assert b"amount: 41.35" in kept(handed_on(result={"password": "open zqxj sesame", "amount": 41.35}))
    assert b"costs $41.35" in kept(handed_on(result=f"The note says {SECRETS['long key']}"))


def test_a_guessed_secret_is_not_quoted_without_its_label():
    first = (chat := Chat()).user("Go.").call("get_login", {}, {"api_key": "KY-7712045"})
    first.pass_to("reader", "Read it.").call("open_box", {"api_key": "ZQXJ-4471902"}, "Error: not found").say("Sorry.")
    assert ("needed_reference", "guessed", "front") in grade(chat).failures("payload")
    assert b"zqxj" not in kept(chat)
