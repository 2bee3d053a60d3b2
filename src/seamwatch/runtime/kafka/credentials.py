"""Where the password and OAUTHBEARER's tokens come from. No message here holds either."""

import re
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote_plus

import msgspec
from pydantic import SecretStr

from seamwatch.config.kafka import KafkaSettings
from seamwatch.primitives.errors import Unavailable, UnusableInput, first_cause

_ENDPOINT_SECONDS = 10
_UNSTATED_LIFETIME = 60
_AWS_LIFETIME = 300
"""A signature lasts 15 minutes, but the temporary credentials that made it may end sooner."""
_BEARER = re.compile(r"[!-~]+")
_QUOTED_CHARACTERS = 300


class Token(NamedTuple):
    value: SecretStr
    lifetime: float
    """For how many seconds it may be used again."""


TokenSource = Callable[[], Token]
"""It blocks, and raises `UnusableInput` or `Unavailable`."""


class _Answer(msgspec.Struct):
    """A token endpoint's, by RFC 6749, sections 5.1 and 5.2."""

    access_token: str | None = None
    expires_in: float | None = None
    error: str | None = None
    error_description: str | None = None


def token_source(settings: KafkaSettings) -> TokenSource:
    if settings.token_file:
        return partial(_from_file, settings.token_file)
    return partial(_from_aws, settings.aws_region) if settings.aws_region else partial(_from_endpoint, settings)


def password(settings: KafkaSettings) -> str:
    if settings.password_file:
        return _read(settings.password_file, "kafka.password_file")
    return settings.password.get_secret_value() if settings.password else ""


def quoted(text: str, *secrets: str) -> str:
    """Another party's words as one short line, without the secrets that it may have echoed."""
    for secret in filter(None, secrets):
        text = text.replace(secret, "***")
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())[:_QUOTED_CHARACTERS]


def _read(file: Path, setting: str) -> str:
    try:
        secret = file.read_text(encoding="utf-8-sig").rstrip("\r\n")
    except OSError as error:
        raise UnusableInput(f"cannot read {setting}: {error}") from error
    except UnicodeError:
        raise UnusableInput(f"{setting} is not in UTF-8: {file}") from None
    if not secret:
        raise UnusableInput(f"{setting} is empty: {file}")
    return secret


def _from_file(file: Path) -> Token:
    token = _read(file, "kafka.token_file").strip()
    if not _BEARER.fullmatch(token) or token.startswith(("{", '"')):
        raise UnusableInput(f"kafka.token_file must hold the token alone, on one line of UTF-8: {file}")
    return Token(SecretStr(token), 0)


def _from_endpoint(settings: KafkaSettings) -> Token:
    endpoint, secret = f"the token endpoint {settings.token_url}", password(settings)
    status, body = _ask(settings, secret)
    if status >= 500 or status in (408, 429):
        raise Unavailable(f"{endpoint} answers with status {status}")
    try:
        answer = msgspec.json.decode(body, type=_Answer, strict=False)
    except (msgspec.DecodeError, UnicodeError):
        answer = _Answer()
    if status == 200 and answer.access_token and _BEARER.fullmatch(answer.access_token):
        return Token(SecretStr(answer.access_token), answer.expires_in or _UNSTATED_LIFETIME)
    if answer.error or status in (401, 403):
        reason = ": ".join(filter(None, (answer.error, answer.error_description))) or f"status {status}"
        reason = quoted(reason, secret, quote_plus(secret))
        raise UnusableInput(f"{endpoint} refused the client {settings.username!r} ({reason})")
    raise UnusableInput(f"{endpoint} answers with status {status} and no access token (kafka.token_url)")


def _ask(settings: KafkaSettings, secret: str) -> tuple[int, bytes]:
    import requests  # Here, so that only those who use an endpoint pay for it.

    endpoint = f"the token endpoint {settings.token_url}"
    form = {"grant_type": "client_credentials", "scope": settings.token_scope, "audience": settings.token_audience}
    try:
        response = requests.post(
            settings.token_url,
            {name: value for name, value in form.items() if value},
            auth=(quote_plus(settings.username), quote_plus(secret)),  # RFC 6749, section 2.3.1
            headers={"Accept": "application/json"},
            verify=str(settings.token_ca_file) if settings.token_ca_file else True,
            timeout=_ENDPOINT_SECONDS,
            allow_redirects=False,
        )
    except requests.Timeout as error:
        raise Unavailable(f"{endpoint} does not answer") from error
    except ValueError as error:
        raise UnusableInput(f"kafka.token_url is not a usable URL: {error}") from error
    except OSError as error:
        cause = first_cause(error)
        if distrust := getattr(cause, "verify_message", None):
            message = f"{endpoint} has a certificate that is not trusted: {distrust} (kafka.token_ca_file)"
            raise UnusableInput(message) from error
        raise Unavailable(
            f"cannot reach {endpoint} ({getattr(cause, 'strerror', None) or type(cause).__name__})"
        ) from error
    return response.status_code, response.content


def _from_aws(region: str) -> Token:
    try:
        from aws_msk_iam_sasl_signer import MSKAuthTokenProvider
        from botocore import exceptions
    except ImportError as error:
        raise UnusableInput("kafka.aws_region needs AWS's signer: pip install '.[msk]' in a checkout") from error
    try:
        token, expires_ms = MSKAuthTokenProvider.generate_auth_token(region)
    except AttributeError as error:  # The signer does not check that it found any.
        advice = "give the process a role, a profile, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        raise UnusableInput(f"found no AWS credentials for kafka.aws_region: {advice}") from error
    except (exceptions.ConnectionError, exceptions.HTTPClientError, exceptions.CredentialRetrievalError) as error:
        raise Unavailable(f"cannot get AWS credentials: {quoted(str(error))}") from error
    except (exceptions.BotoCoreError, exceptions.ClientError, OSError, ValueError) as error:
        raise UnusableInput(f"cannot get AWS credentials for kafka.aws_region: {quoted(str(error))}") from error
    return Token(SecretStr(token), min(expires_ms / 1000 - time.time(), _AWS_LIFETIME))
