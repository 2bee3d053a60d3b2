import pytest

from seamwatch.config.settings import load_settings
from seamwatch.primitives.errors import UnusableInput


def kafka(**settings):
    return load_settings(None, {f"kafka.{name}": value for name, value in settings.items()}).kafka


@pytest.mark.parametrize("brokers", ["a:1,[::1]:2", " a:1, [::1]:2, ", ["a:1", "[::1]:2"]])
def test_brokers_may_be_spelled_as_people_do(brokers):
    assert kafka(brokers=brokers).brokers == "a:1,[::1]:2"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"brokers": "kafka"}, "expected HOST:PORT"),
        ({"brokers": "PLAINTEXT://kafka:9092"}, "expected HOST:PORT"),
        ({"role": "worker"}, "needs brokers"),
        ({"prefix": "team/a"}, "only letters"),
        ({"username": "me", "password": "hunter2"}, "takes all of `sasl`"),
        ({"password": "hunter2", "password_file": "file"}, "not both"),
        ({"key_file": "key.pem"}, "needs `cert_file`"),
        ({"sasl": "oauthbearer"}, "exactly one of `token_url`"),
        ({"sasl": "OAUTHBEARER", "token_file": "token", "aws_region": "eu-west-1"}, "exactly one of `token_url`"),
        ({"aws_region": "eu-west-1"}, "`aws_region` needs `sasl: OAUTHBEARER`"),
        ({"sasl": "OAUTHBEARER", "aws_region": "Ireland"}, "such as eu-west-1"),
        ({"sasl": "OAUTHBEARER", "token_url": "https://login.example/token", "username": "me"}, "the client's id"),
        ({"sasl": "OAUTHBEARER", "token_url": "https://me:hunter2@login.example/token"}, "no login or query"),
        ({"sasl": "OAUTHBEARER", "token_file": "token", "password": "hunter2"}, "takes no `username`"),
        ({"sasl": "OAUTHBEARER", "token_file": "token", "token_scope": "kafka"}, "need `token_url`"),
        ({"sasl": "OAUTHBEARER", "token_file": "token", "sasl_extensions": {"pool-id": "1"}}, "only letters"),
    ],
)
def test_a_wrong_setting_is_named_without_the_password(settings, message):
    with pytest.raises(UnusableInput, match=message) as refusal:
        kafka(**settings)
    assert "hunter2" not in str(refusal.value)
