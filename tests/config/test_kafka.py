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
        ({"username": "me", "password": "secret"}, "takes all of `sasl`"),
        ({"password": "secret", "password_file": "file"}, "not both"),
        ({"key_file": "key.pem"}, "needs `cert_file`"),
    ],
)
def test_a_wrong_setting_is_named_without_the_password(settings, message):
    with pytest.raises(UnusableInput, match=message) as refusal:
        kafka(**settings)
    assert "secret" not in str(refusal.value)
