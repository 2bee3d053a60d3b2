"""Value types and the base class that all sections of the settings share."""

import re
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, WithJsonSchema
from pydantic_settings import NoDecode

_SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_DURATION_PART = re.compile(r"(\d+(?:\.\d+)?) ?(ms|s|m|h|d) ?")
_DURATION_TEXT = WithJsonSchema({"type": "string", "pattern": f"^({_DURATION_PART.pattern})+$"})
_ADDRESS_TEXT = WithJsonSchema({"type": "string", "pattern": r"^[^/]+:\d+$"})


class Section(BaseModel):
    """A field's docstring is its entry in docs/settings.md."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, validate_default=True)


def written(text: str) -> Any:
    """A default, spelled as a user would write it."""
    return Field(default=text)


def seconds(value: object) -> float:
    text = str(value).strip().lower()
    if not text or _DURATION_PART.sub("", text):
        raise ValueError("expected a duration with its unit, such as 500ms, 10s, 5m or 1h30m")
    return sum(float(amount) * _SECONDS_IN[unit] for amount, unit in _DURATION_PART.findall(text))


def _spell(length: float) -> str:
    for unit in "dhms":
        if length % _SECONDS_IN[unit] == 0:
            return f"{length // _SECONDS_IN[unit]:.0f}{unit}"
    return f"{length * 1000:.0f}ms"


Duration = Annotated[float, Field(gt=0), BeforeValidator(seconds), PlainSerializer(_spell), _DURATION_TEXT]
"""Seconds in the program, and text such as `10s` outside it."""


class HostPort(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def _host_and_port(value: object) -> HostPort:
    host, _, port = str(value).strip().rpartition(":")
    if not host or "/" in host or not port.isdecimal() or int(port) > 65535:
        raise ValueError("expected HOST:PORT, such as 127.0.0.1:4317")
    return HostPort(host.strip("[]"), int(port))


Address = Annotated[HostPort, NoDecode, BeforeValidator(_host_and_port), PlainSerializer(str), _ADDRESS_TEXT]


def _base_url(url: str) -> str:
    url = url.strip().rstrip("/")
    if url and not re.fullmatch(r"(?i)https?://[^\s@?#/][^\s@?#]*", url):
        raise ValueError("expected a URL with no login or query, such as https://seamwatch.example.com")
    return url


BaseUrl = Annotated[str, AfterValidator(_base_url)]
