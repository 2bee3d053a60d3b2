"""Settings of the Kafka runtime."""

from seamwatch.config.types import Section


class KafkaSettings(Section):
    brokers: str = ""
    """Bootstrap servers, separated by commas. Without them `serve` is embedded."""
    prefix: str = "seamwatch"
    """The start of every topic's and consumer group's name."""
