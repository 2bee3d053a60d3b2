"""Creating topics on a service that may refuse some of their settings."""

import logging
from typing import Any, NamedTuple

from aiokafka import errors
from aiokafka.admin import AIOKafkaAdminClient, NewTopic

from seamwatch.primitives.errors import Unavailable, UnusableInput

_OF_SETTINGS = (errors.PolicyViolationError, errors.InvalidConfigurationError, errors.InvalidRequestError)

log = logging.getLogger(__name__)


class Order(NamedTuple):
    """A topic to create."""

    name: str
    partitions: int
    replicas: int
    needs: dict[str, Any]
    preferences: dict[str, Any]

    def with_only(self, config: dict[str, Any]) -> NewTopic:
        return NewTopic(self.name, self.partitions, self.replicas, None, {k: str(v) for k, v in config.items()})


async def create(admin: AIOKafkaAdminClient, orders: list[Order]) -> None:
    """Create each topic with all that it needs, and with as many of its preferences as the service allows."""
    refusals = await _request(admin, [order.with_only(order.preferences | order.needs) for order in orders])
    for order in orders:
        if order.name not in refusals:
            continue
        # Each service words its refusal in its own way, and names one setting at most. So dry runs find them.
        if reason := await _objection(admin, order, order.needs):
            raise UnusableInput(await _unmet(admin, order, reason))
        config, left_out = dict(order.needs), []
        for setting, value in order.preferences.items():
            if reason := await _objection(admin, order, {setting: value} | config):
                left_out.append(f"{setting}={value} ({reason})")
            else:
                config.setdefault(setting, value)
        if reason := (await _request(admin, [order.with_only(config)])).get(order.name):
            raise UnusableInput(_not_created(order.name, reason))
        if left_out:
            log.warning(
                "Kafka refused settings of %s, which works with the defaults: %s", order.name, "; ".join(left_out)
            )


async def _unmet(admin: AIOKafkaAdminClient, order: Order, reason: str) -> str:
    """Why a topic is refused even with nothing but what it needs."""
    if await _objection(admin, order, {}):
        return _not_created(order.name, reason)
    refused = [f"{k}={v}" for k, v in order.needs.items() if await _objection(admin, order, {k: v})]
    settings = " and ".join(refused or (f"{k}={v}" for k, v in order.needs.items()))
    advice = "Have that allowed, or create the topics yourself as docs/kafka.md says"
    refusal = f"Kafka would not create the topic {order.name} with {settings}, which seamwatch depends on"
    return f"{refusal} ({reason}). {advice}"


async def _objection(admin: AIOKafkaAdminClient, order: Order, config: dict[str, Any]) -> str | None:
    return (await _request(admin, [order.with_only(config)], validate_only=True)).get(order.name)


async def _request(admin: AIOKafkaAdminClient, topics: list[NewTopic], validate_only: bool = False) -> dict[str, str]:
    """The reason for each topic that other settings might save. Any other refusal raises."""
    refusals = {}
    for name, code, reason in (await admin.create_topics(topics, validate_only=validate_only)).topic_errors:
        error = errors.for_code(code)
        if error in _OF_SETTINGS:
            refusals[name] = reason or error.__name__
        elif error is errors.TopicAuthorizationFailedError:
            raise UnusableInput(_not_created(name, "this login may not create it, or may not describe it if it exists"))
        elif error not in (errors.NoError, errors.TopicAlreadyExistsError):
            raise (Unavailable if error.retriable else UnusableInput)(_not_created(name, reason or error.__name__))
    return refusals


def _not_created(name: str, reason: str) -> str:
    return f"Kafka would not create the topic {name}: {reason}"
