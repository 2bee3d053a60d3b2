import base64

import pytest

from seamwatch.access import watched
from seamwatch.access.tokens import OPEN, Tokens, only_token
from seamwatch.config.security import AccessSettings
from seamwatch.config.settings import load_settings
from seamwatch.primitives.errors import UnusableInput

ONE, TWO, THREE = "first-0123456789abcdef", "second/0123456789abcde==", "third-0123456789abcdef"


@pytest.fixture
def load(tmp_path):
    def load(ingest=None, read=None):
        files = {}
        for name, content in (("ingest", ingest), ("read", read)):
            if content is not None:
                file = files[f"{name}_tokens_file"] = tmp_path / name
                file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Tokens(AccessSettings(**files))

    return load


def test_without_files_anyone_sends_as_the_default_tenant_and_reads_everything():
    assert (OPEN.sender(None), OPEN.sender("Bearer any"), OPEN.reader(None)) == ("default", "default", "*")


def test_a_token_gives_its_tenant_and_only_on_its_own_side(load):
    tokens = load(f"north {ONE}\nsouth {TWO}", f"north {THREE}")
    assert [tokens.sender(f"Bearer {token}") for token in (ONE, TWO, THREE)] == ["north", "south", None]
    assert [tokens.reader(f"Bearer {token}") for token in (ONE, TWO, THREE)] == [None, None, "north"]


def test_without_tenants_a_bare_token_does_it_all(load):
    tokens = load(ONE, TWO)
    assert (tokens.sender(f"bearer  {ONE} "), tokens.reader(f"Bearer {TWO}")) == ("default", "*")


def test_a_browser_gives_the_token_as_the_password_of_any_user(load):
    assert load(read=ONE).reader("Basic " + base64.b64encode(f"me:{ONE}".encode()).decode()) == "*"


@pytest.mark.parametrize(
    "header",
    [
        None,
        "",
        "Bearer",
        "Bearer ",
        ONE,
        f"Bearer {ONE[:-1]}",
        f"Bearer {ONE}x",
        "Basic ???",
        "Basic /w==",
        "Basic é",
        "Bearer \udcff",
    ],
)
def test_anything_else_is_nobody(load, header):
    assert load(ONE).sender(header) is None


@pytest.mark.parametrize(
    "text",
    [
        "north {}\n",
        "\ufeffnorth {}\r\n",
        "north\t{}  ",
        "north\u00a0{}",
        "# ours\n\n north {} # since May\n",
        "north {0}\nnorth {0}",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(load, text):
    assert load(read=text.format(ONE)).reader(f"Bearer {ONE}") == "north"


@pytest.mark.parametrize(
    ("ingest", "read", "cause"),
    [
        ("hunter2", None, "line 1: a token needs 16 characters"),
        (f"{ONE} north", None, "comes last"),
        (f'\n"{ONE}"', None, "line 2: .* no spaces, quotes"),
        (f"north: {ONE}", None, "no colon"),
        (f"Bearer {ONE}", None, "and nothing else"),
        (ONE.encode("utf-16"), None, "not UTF-8"),
        (f"north {ONE}\nsouth {ONE}", None, "another tenant's"),
        (None, f"north {ONE}\n{TWO}", "on every line, or on none"),
        (f"* {ONE}", None, "only for reading"),
        (f"north {ONE}", None, "could read one another's"),
        (f"north {ONE}", TWO, "could read one another's"),
        (ONE, ONE, "in both"),
    ],
)
def test_a_doubtful_file_is_refused_by_its_cause_and_never_quoted(load, ingest, read, cause):
    with pytest.raises(UnusableInput, match=cause) as refusal:
        load(ingest, read)
    assert not any(secret in str(refusal.value) for secret in (ONE, TWO, "hunter2"))


def test_a_missing_file_or_a_blank_setting_does_not_open_the_door(tmp_path, monkeypatch):
    with pytest.raises(UnusableInput, match=r"cannot read .*absent: No such file"):
        Tokens(AccessSettings(read_tokens_file=tmp_path / "absent"))
    monkeypatch.setenv("SEAMWATCH_ACCESS__READ_TOKENS_FILE", "")
    with pytest.raises(UnusableInput, match="read_tokens_file: has no value"):
        load_settings()


def test_a_key_left_empty_in_the_file_does_not_open_it_either(tmp_path):
    (config := tmp_path / "seamwatch.yaml").write_text("access:\n  read_tokens_file:\n")
    with pytest.raises(UnusableInput, match="read_tokens_file: has no value"):
        load_settings(config)


def test_tokens_are_replaced_while_running_and_a_bad_edit_changes_nothing(load, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(watched, "LOOK_EVERY", 0)
    tokens, file = load(ONE), tmp_path / "ingest"

    def admitted():
        return [token for token in (ONE, TWO) if tokens.sender(f"Bearer {token}")]

    file.write_text(TWO)
    assert admitted() == [TWO]
    file.write_text("short")
    assert admitted() == [TWO]
    assert caplog.text.count("stays in force") == 1
    file.unlink()
    assert admitted() == [TWO]
    file.write_text("# all revoked")
    assert admitted() == []


def test_a_client_takes_a_file_with_one_token(tmp_path):
    (file := tmp_path / "token").write_text(f"north {ONE}\n")
    assert only_token(file) == ONE
    file.write_text(f"{ONE}\n{TWO}")
    with pytest.raises(UnusableInput, match="one token, and has 2"):
        only_token(file)
