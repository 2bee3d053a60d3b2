"""Settings of the Kafka runtime."""

import re
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, PositiveInt, SecretStr, field_validator, model_validator

from seamwatch.config.types import Duration, Section, written

_BROKER = re.compile(r"(\[[0-9a-fA-F:]+\]|[\w.-]+):(\d{1,5})")
_TOPIC = re.compile(r"[A-Za-z0-9._-]{1,200}")
_TOKEN_URL = re.compile(r"(?i)https?://[^\s@?#/]+(/[^\s?#]*)?")
_TOKEN_SOURCES = ("token_url", "token_file", "aws_region")


class KafkaSettings(Section):
    brokers: str = ""
    """Bootstrap servers, separated by commas. Without them `serve` is embedded."""
    role: Literal["all", "receiver", "worker"] = "all"
    """`receiver` writes spans to Kafka, `worker` grades them, and `all` does both."""
    prefix: str = "seamwatch"
    """The start of every topic's and consumer group's name."""
    partitions: int = Field(4, ge=1, le=64)
    """Of each stage. It cannot change under one prefix."""
    replicas: PositiveInt | None = None
    """Of the topics that seamwatch creates. Unless given, 3, or the number of brokers if that is less."""
    retention: Duration = written("3d")
    """How long the topics keep records. Receivers push back when the workers are half of it behind."""
    checkpoint_every: Duration = written("2s")
    """How often a stage saves its state and passes its results on."""
    session_timeout: Duration = written("15s")
    """The silence after which a worker's partitions go to the others."""
    collector_traces_topic: str = ""
    """A topic to which a Collector writes spans as `otlp_proto`. Receivers read it as well as their ports."""
    collector_logs_topic: str = ""
    """The same for log records."""
    tls: bool = False
    """Connect with TLS. Giving `ca_file`, `cert_file` or `aws_region` implies it."""
    ca_file: Path | None = None
    """The authorities to trust, in PEM, in place of the system's."""
    cert_file: Path | None = None
    """A client certificate in PEM, for mutual TLS."""
    key_file: Path | None = None
    """Its unencrypted key, unless that is in `cert_file`."""
    sasl: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"] | None = None
    """`PLAIN`, `SCRAM-SHA-256`, `SCRAM-SHA-512`, or `OAUTHBEARER` with `token_url`, `token_file` or `aws_region`."""
    username: str = ""
    """For SASL. With `token_url`, the client's id."""
    password: SecretStr | None = None
    """For SASL. With `token_url`, the client's secret."""
    password_file: Path | None = None
    """A file that holds the password, read at start. With `token_url`, it is read for each token."""
    token_url: str = ""
    """An OAuth 2 token endpoint, which is asked with the client credentials grant."""
    token_scope: str = ""
    """The `scope` to ask it for."""
    token_audience: str = ""
    """The `audience` to ask it for."""
    token_ca_file: Path | None = None
    """The authorities to trust for it, in PEM, in place of the public ones."""
    token_file: Path | None = None
    """A file that holds a token, which something else renews. It is read for each connection."""
    aws_region: str = ""
    """The region of an Amazon MSK cluster, to log in with IAM. It needs the extra `msk`."""
    sasl_extensions: dict[str, str] = Field(default={})
    """Sent with each token, such as Confluent Cloud's `logicalCluster` and `identityPoolId`."""

    @field_validator("brokers", mode="before")
    @classmethod
    def _tidy_brokers(cls, value: object) -> str:
        text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
        brokers = text.replace(",", " ").split()
        for broker in brokers:
            if not (match := _BROKER.fullmatch(broker)) or int(match[2]) > 65535:
                raise ValueError(f"expected HOST:PORT, such as kafka:9092, and not {broker!r}")
        return ",".join(brokers)

    @field_validator("sasl", mode="before")
    @classmethod
    def _in_capitals(cls, value: object) -> object:
        return value.upper() or None if isinstance(value, str) else value

    @field_validator("prefix", "collector_traces_topic", "collector_logs_topic")
    @classmethod
    def _fit_for_a_topic(cls, name: str) -> str:
        if name and not _TOPIC.fullmatch(name):
            raise ValueError("a topic's name takes only letters, digits, dots, dashes and underscores")
        return name

    @field_validator("token_url")
    @classmethod
    def _fit_to_be_logged(cls, url: str) -> str:
        if (url := url.strip()) and not _TOKEN_URL.fullmatch(url):
            raise ValueError("expected a URL with no login or query, such as https://login.example.com/oauth2/token")
        return url

    @field_validator("aws_region")
    @classmethod
    def _is_a_region(cls, region: str) -> str:
        if (region := region.strip().lower()) and not re.fullmatch(r"[a-z]+(-[a-z]+)+-\d+", region):
            raise ValueError("expected a region's code, such as eu-west-1")
        return region

    @field_validator("sasl_extensions")
    @classmethod
    def _fit_for_sasl(cls, extensions: dict[str, str]) -> dict[str, str]:
        for name, value in extensions.items():
            if name == "auth" or not (re.fullmatch("[A-Za-z]+", name) and re.fullmatch("[ -~]+", value)):
                raise ValueError(
                    "an extension's name takes only letters and is not `auth`, and its value is ASCII text"
                )
        return extensions

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.role != "all" and not self.brokers:
            raise ValueError(f"the role `{self.role}` needs brokers: give --kafka HOST:PORT")
        if self.password and self.password_file:
            raise ValueError("give `password` or `password_file`, not both")
        self._check_login()
        if self.key_file and not self.cert_file:
            raise ValueError("`key_file` needs `cert_file`")
        return self

    def _check_login(self) -> None:
        sources = [name for name in _TOKEN_SOURCES if getattr(self, name)]
        if self.sasl == "OAUTHBEARER" and len(sources) != 1:
            raise ValueError("OAUTHBEARER takes exactly one of `token_url`, `token_file` and `aws_region`")
        if self.sasl != "OAUTHBEARER" and (sources or self.sasl_extensions):
            raise ValueError(f"`{sources[0] if sources else 'sasl_extensions'}` needs `sasl: OAUTHBEARER`")
        if not self.token_url and (self.token_scope or self.token_audience or self.token_ca_file):
            raise ValueError("`token_scope`, `token_audience` and `token_ca_file` need `token_url`")
        user = [self.username, self.password or self.password_file]
        if self.token_url and not all(user):
            raise ValueError(
                "`token_url` needs the client's id as `username`, and its secret as `password` or in `password_file`"
            )
        if sources and not self.token_url and any(user):
            raise ValueError(f"`{sources[0]}` takes no `username` or `password`")
        if not sources and any([self.sasl, *user]) and not all([self.sasl, *user]):
            raise ValueError("logging in takes all of `sasl`, `username`, and `password` or `password_file`")
