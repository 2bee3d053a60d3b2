"""Settings of the Kafka runtime."""

import re
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, PositiveInt, SecretStr, field_validator, model_validator

from seamwatch.config.types import Duration, Section, written

_BROKER = re.compile(r"(\[[0-9a-fA-F:]+\]|[\w.-]+):(\d{1,5})")
_TOPIC = re.compile(r"[A-Za-z0-9._-]{1,200}")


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
    """Connect with TLS. Giving `ca_file` or `cert_file` implies it."""
    ca_file: Path | None = None
    """The authorities to trust, in PEM, in place of the system's."""
    cert_file: Path | None = None
    """A client certificate in PEM, for mutual TLS."""
    key_file: Path | None = None
    """Its unencrypted key, unless that is in `cert_file`."""
    sasl: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] | None = None
    """`PLAIN`, `SCRAM-SHA-256` or `SCRAM-SHA-512`."""
    username: str = ""
    """For SASL."""
    password: SecretStr | None = None
    """For SASL."""
    password_file: Path | None = None
    """A file that holds the password, read at start."""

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

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.role != "all" and not self.brokers:
            raise ValueError(f"the role `{self.role}` needs brokers: give --kafka HOST:PORT")
        if self.password and self.password_file:
            raise ValueError("give `password` or `password_file`, not both")
        login = [self.sasl, self.username, self.password or self.password_file]
        if any(login) and not all(login):
            raise ValueError("logging in takes all of `sasl`, `username`, and `password` or `password_file`")
        if self.key_file and not self.cert_file:
            raise ValueError("`key_file` needs `cert_file`")
        return self
